"""Find where records go on after a damaged header.

A payload may itself hold records, so the next intact record need not be the file's next. The
damaged record's own checksum, where it survived, proves where that record ended.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from itertools import islice

import google_crc32c
import numpy as np

from tb_epochs_plugin.reading.checksums import FRAME_BYTES, HEADER_BYTES, header_checksums, masked
from tb_epochs_plugin.reading.framing import find_headers
from tb_epochs_plugin.reading.limits import MAX_RECORD_BYTES

Read = Callable[[int, int], bytes]  # offset and count to bytes

_BLOCK_BYTES = 1 << 20  # read at a time, and searched for proof past the next intact record
_MAX_TRIES = 16  # checksums per kind of guess, which keeps a search linear in the bytes


def resync(read: Read, start: int, size: int) -> tuple[int, float]:
    """Return where to go on after the damage at `start` in a file of `size` bytes.

    Also return the least file size at which the answer could be another.
    """
    guesses = _ends_by_header(read(start, HEADER_BYTES), start)
    for end in guesses:
        if end <= size and _has_intact_payload(read, start, end):
            return end, math.inf

    first = size
    for tries, (at, end) in enumerate(islice(_headers(read, start + 1, size), _MAX_TRIES), 1):
        if end <= size and _has_intact_payload(read, at, end):
            first = at
            break
        guesses.append(end)
        if tries == _MAX_TRIES:
            first = at + 1  # the search goes on from there, as one more damage

    starts, ends = find_headers(read(first, min(_BLOCK_BYTES, size - first)), short=False)
    # An outer payload ends after its inner records, so the next record continues no chain.
    heads = (first + np.setdiff1d(starts, ends)[:_MAX_TRIES]).tolist()
    sees_the_end = size < first + _BLOCK_BYTES
    for end in [*heads, size] if sees_the_end else heads:
        if _has_intact_payload(read, start, end):
            return end, math.inf

    # A gap too small for a record is no second damage: it is the end of an outer record.
    breaks = np.flatnonzero(ends[:-1] != starts[1:])
    if len(breaks) and 4 <= starts[breaks[0] + 1] - ends[breaks[0]] < FRAME_BYTES:
        first += int(starts[breaks[0] + 1])
    if sees_the_end:
        return first, size + 1
    return first, min((end for end in guesses if end > size), default=math.inf)


def _ends_by_header(header: bytes, start: int) -> list[int]:
    """Return where the record ends if one byte of its length is wrong, or only the checksum."""
    length = int.from_bytes(header[:4], "little")
    changes = np.arange(256, dtype=np.uint32)[:, None] << np.array([0, 8, 16, 24], np.uint32)
    variants = np.unique(changes ^ np.uint32(length))
    repaired = variants[header_checksums(variants) == int.from_bytes(header[8:], "little")]
    lengths = repaired.tolist() or [length]
    return [start + FRAME_BYTES + n for n in lengths if 0 < n <= MAX_RECORD_BYTES]


def _headers(read: Read, start: int, size: int) -> Iterator[tuple[int, int]]:
    """Yield start and end of what each intact header from `start` on claims."""
    for block in range(start, size, _BLOCK_BYTES):
        data = read(block, min(_BLOCK_BYTES + HEADER_BYTES - 1, size - block))
        for at, end in zip(*find_headers(data, short=False), strict=True):
            yield block + int(at), block + int(end)


def _has_intact_payload(read: Read, start: int, end: int) -> bool:
    if not 0 < end - start - FRAME_BYTES <= MAX_RECORD_BYTES:
        return False
    crc: int = 0
    for block in range(start + HEADER_BYTES, end - 4, _BLOCK_BYTES):
        crc = google_crc32c.extend(crc, read(block, min(_BLOCK_BYTES, end - 4 - block)))
    return masked(crc).to_bytes(4, "little") == read(end - 4, 4)
