"""Find where records go on after a damaged header, or after a record that was torn off.

A payload may itself hold records, so the next intact record need not be the file's next. The
damaged record's own checksum, where it survived, proves where that record ended.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Callable

import google_crc32c
import numpy as np

from tb_epochs_plugin.reading.checksums import FRAME_BYTES, HEADER_BYTES, header_checksums, masked
from tb_epochs_plugin.reading.framing import claimed_length, find_headers
from tb_epochs_plugin.reading.limits import MAX_RECORD_BYTES

Read = Callable[[int, int], bytes]  # offset and count to bytes

_BLOCK_BYTES = 1 << 20  # read at a time, and searched for proof past the next intact header
_FIRST_BLOCK_BYTES = 1 << 13  # most damage is short
_MAX_CHAINS = 256  # tried as the place where the damaged record ends
_WALL_TIME, _WALL_TIME_TAG = struct.Struct("<Bd"), 0x09  # an event's first field


def resync(read: Read, start: int, size: int) -> tuple[int, float]:
    """Return where to go on after the damage at `start` in a file of `size` bytes.

    Also return the least file size at which the answer could be another.
    """
    guesses = _ends_by_header(read(start, HEADER_BYTES), start)
    if proven := _proven_end(read, start, guesses, size):
        return proven, math.inf

    first = _next_header(read, start + 1, size)
    starts, ends = find_headers(read(first, min(_BLOCK_BYTES, size - first)))
    # An outer payload ends after its inner records, so the next record continues no chain.
    breaks = np.flatnonzero(ends[:-1] != starts[1:])[:_MAX_CHAINS]
    heads = [first, *(first + starts[breaks + 1]).tolist()]
    sees_the_end = size < first + _BLOCK_BYTES
    if sees_the_end:
        heads += range(size - HEADER_BYTES + 1, size + 1)  # the next header may be half-written
    if proven := _proven_end(read, start, heads, size):
        return proven, math.inf

    if len(starts) and not _proven_end(read, first, [first + int(ends[0])], size):
        guesses.append(first + int(ends[0]))
        first += 1  # a header without its record: the search goes on, as one more damage
    elif len(breaks) and 4 <= starts[breaks[0] + 1] - ends[breaks[0]] < FRAME_BYTES:
        first = heads[1]  # a gap too small for a record is the end of an outer one
    if sees_the_end:
        return first, size + 1
    return first, min((end for end in guesses if end > size), default=math.inf)


def after_tear(data: bytes, end: int) -> int | None:
    """Return where another writer went on inside the record with which `data` begins, if one did.

    That record claims to stop at `end`. `data` goes on for a header's length more, or to the file's
    end. Records that were appended lead up to there, and those in a payload stop before.
    """
    if claimed_length(data, end) is not None and bytes(4) not in data[HEADER_BYTES : end - 4]:
        return None  # the usual case, told quickly: a header holds four zeros
    starts, ends = find_headers(data[HEADER_BYTES:])
    starts, ends = starts + HEADER_BYTES, ends + HEADER_BYTES
    if end <= len(data):
        return int(starts[0]) if ((starts < end) & (ends >= end)).any() else None
    # A half-written payload leads up to the file's end too, but is older than its record.
    if not (ends > len(data) - HEADER_BYTES).any():
        return None
    has_time = starts[0] >= HEADER_BYTES + _WALL_TIME.size
    began = _wall_time(data, 0) if has_time else 0
    is_later = any(_wall_time(data, start) >= began for start in starts[-2:].tolist())
    return int(starts[0]) if is_later else None


def _wall_time(data: bytes, start: int) -> float:
    """Return the time with which the event in the record at `start` begins, or else NaN."""
    field = data[start + HEADER_BYTES : start + HEADER_BYTES + _WALL_TIME.size]
    tag, time = _WALL_TIME.unpack(field.ljust(_WALL_TIME.size, b"\xff"))
    return time if tag == _WALL_TIME_TAG and time > 0 else math.nan


def _ends_by_header(header: bytes, start: int) -> list[int]:
    """Return where the record ends if one byte of its length is wrong, or only the checksum."""
    length = int.from_bytes(header[:4], "little")
    changes = np.arange(256, dtype=np.uint32)[:, None] << np.array([0, 8, 16, 24], np.uint32)
    variants = np.unique(changes ^ np.uint32(length))
    repaired = variants[header_checksums(variants) == int.from_bytes(header[8:], "little")]
    lengths = repaired.tolist() or [length]
    return [start + FRAME_BYTES + n for n in lengths if 0 < n <= MAX_RECORD_BYTES]


def _next_header(read: Read, at: int, size: int) -> int:
    """Return where the first intact header from `at` on stands, or `size`."""
    count = _FIRST_BLOCK_BYTES
    while at < size:
        starts, _ = find_headers(read(at, min(count + HEADER_BYTES - 1, size - at)))
        if len(starts):
            return at + int(starts[0])
        at, count = at + count, _BLOCK_BYTES
    return size


def _proven_end(read: Read, start: int, ends: list[int], size: int) -> int | None:
    """Return the first of `ends` at which the record at `start` has an intact payload."""
    most = min(size, start + FRAME_BYTES + MAX_RECORD_BYTES)
    ends = sorted((end for end in ends if start + FRAME_BYTES < end <= most), reverse=True)
    at = start + HEADER_BYTES
    crc: int = 0
    while ends:
        base = at
        block = read(base, min(_BLOCK_BYTES + 4, ends[0] - base))
        while ends and ends[-1] <= base + _BLOCK_BYTES + 4:
            stop = ends.pop() - 4
            crc, at = google_crc32c.extend(crc, block[at - base : stop - base]), stop
            if masked(crc).to_bytes(4, "little") == block[stop - base : stop - base + 4]:
                return stop + 4
        crc, at = google_crc32c.extend(crc, block[at - base : _BLOCK_BYTES]), base + _BLOCK_BYTES
    return None
