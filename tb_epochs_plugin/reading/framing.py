"""Find the records in a chunk of a file, and check them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tb_epochs_plugin.reading.checksums import (
    FRAME_BYTES,
    HEADER_BYTES,
    all_intact,
    at_every_byte,
    header_checksums,
    is_intact,
    short_header_checksums,
)

Offsets = NDArray[np.intp]

_BLOCK_BYTES = 1 << 17  # searched at a time, so that the masks stay in the cache
_SEARCH_FROM_BYTES = 1024  # in less, stepping from header to header is quicker than a search


@dataclass(frozen=True, slots=True)
class Records:
    """The whole records with which `data` begins."""

    data: bytes
    starts: Offsets  # of the intact payloads
    lengths: Offsets
    end: int  # where the first record that is not whole begins
    damaged: list[tuple[int, int]]  # start and end of each record whose payload is damaged


def claimed_length(data: bytes, at: int = 0) -> int | None:
    """Return the length in the header at `at`, or None if no intact header stands there."""
    length = data[at : at + 8]
    if is_intact(length, data[at + 8 : at + HEADER_BYTES]):
        return int.from_bytes(length, "little")
    return None


def find_headers(data: bytes, *, short: bool) -> tuple[Offsets, Offsets]:
    """Return start and end of what each intact header claims, be it inside a payload or not.

    Only lengths above 0 are found, and only those that fit 32 bits, or 16 if `short`.
    """
    raw = np.frombuffer(data, np.uint8)
    blocks = range(0, max(1, len(data)), _BLOCK_BYTES)
    starts = np.concatenate(
        [at + _lengths_in(raw[at : at + _BLOCK_BYTES + HEADER_BYTES - 1], short) for at in blocks]
    )
    headers = at_every_byte(data, f"V{HEADER_BYTES}")[starts].view("<u4").reshape(-1, 3)
    lengths = headers[:, 0]
    expected = short_header_checksums().take(lengths) if short else header_checksums(lengths)
    found = np.flatnonzero(headers[:, 2] == expected)
    starts = starts.take(found)
    return starts, starts + lengths[found] + FRAME_BYTES


def split(data: bytes) -> Records:
    """Return the records from the start of `data` up to a damaged header or a cut."""
    ends = _record_ends(data)
    if not len(ends):
        return Records(data, ends, ends, 0, [])
    starts, end = np.concatenate(([0], ends[:-1])), int(ends[-1])
    damaged = []
    if not all_intact(data, starts, ends):
        spans = list(zip(starts.tolist(), ends.tolist(), strict=True))
        intact = [is_intact(data[a + HEADER_BYTES : b - 4], data[b - 4 : b]) for a, b in spans]
        damaged = [span for span, good in zip(spans, intact, strict=True) if not good]
        starts, ends = starts[intact], ends[intact]
    return Records(data, starts + HEADER_BYTES, ends - starts - FRAME_BYTES, end, damaged)


def _lengths_in(block: NDArray[np.uint8], short: bool) -> Offsets:
    """Return where a header could start, to judge by the zero bytes of its length."""
    places = max(0, len(block) - HEADER_BYTES + 1)
    zero = block == 0
    two = zero[:-1] & zero[1:]
    high = two[4 : places + 4] & two[6 : places + 6]
    if short:
        high &= two[2 : places + 2]
        low = two[:places]
    else:
        low = two[:places] & two[2 : places + 2]
    return np.flatnonzero(np.greater(high, low, out=high))


def _record_ends(data: bytes) -> Offsets:
    """Follow the lengths from byte 0, in one stride wherever the found headers form a chain."""
    starts, ends = find_headers(data if len(data) >= _SEARCH_FROM_BYTES else b"", short=True)
    chain_ends = np.append(np.flatnonzero(ends[:-1] != starts[1:]) + 1, len(starts))
    strides: list[Offsets | list[int]] = [ends[:0]]
    at = 0
    while at < len(data):
        first = starts.searchsorted(at)
        if first < len(starts) and starts[first] == at:
            strides.append(ends[first : chain_ends[chain_ends.searchsorted(first, "right")]])
        elif (length := claimed_length(data, at)) is not None and length < len(data):
            strides.append([at + length + FRAME_BYTES])
        else:
            break
        at = int(strides[-1][-1])
    found: Offsets = np.concatenate(strides)
    return found[:-1] if at > len(data) else found
