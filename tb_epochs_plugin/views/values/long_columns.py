"""Work on columns that may be larger than memory: nothing here copies more than a block."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Literal, Protocol

import numpy as np

from tb_epochs_plugin.conventions.labels import Array

BLOCK = 1 << 17  # points; small enough for the processor's cache


class Rising(Protocol):
    """A column that never falls. It may compute its values only when they are asked for."""

    def __len__(self) -> int: ...

    def __getitem__(self, index: slice | Array, /) -> Array: ...


def blocks(part: slice) -> Iterator[slice]:
    for start in range(part.start, part.stop, BLOCK):
        yield slice(start, min(start + BLOCK, part.stop))


def ends_of(x: Rising, part: slice) -> tuple[float, float]:
    """Return the first and the last value of a `part` that is not empty."""
    first, last = x[np.array([part.start, part.stop - 1])].tolist()
    return first, last


def search(x: Rising, values: Array, side: Literal["left", "right"] = "left") -> Array:
    """Like `np.searchsorted`, which would copy all of `x` to give it the type of `values`."""
    if len(x) <= max(BLOCK, len(values)):
        return x[:].searchsorted(values, side)
    is_before = np.less if side == "left" else np.less_equal
    found = np.zeros(len(values), int)
    for bit in reversed(range(len(x).bit_length())):
        further = np.minimum(found + (1 << bit), len(x))
        found = np.where(is_before(x[further - 1], values), further, found)
    return found


def totals(read: Callable[[slice], Array], starts: Array, ends: Array) -> Array:
    """Return the sum of what `read` gives from each of `starts` up to its end."""
    whole = slice(starts.item(starts.argmin()), ends.item(ends.argmax()))
    if whole.stop - whole.start <= BLOCK and _abut(starts, ends):  # as a short training's epochs do
        with np.errstate(over="ignore", invalid="ignore"):
            return np.asarray(np.add.reduceat(read(whole), starts - whole.start, dtype=float))
    # The pieces between all edges are summed first: a running total would lose all after a spike.
    edges = np.unique(np.concatenate([starts, ends, np.arange(whole.start, whole.stop, BLOCK)]))
    pieces = [np.empty(0)]
    with np.errstate(over="ignore", invalid="ignore"):
        for block in blocks(whole):
            first, last = np.searchsorted(edges, [block.start, block.stop])
            pieces.append(
                np.add.reduceat(read(block), edges[first:last] - block.start, dtype=float)
            )
        return _sums(np.concatenate(pieces), edges.searchsorted(starts), edges.searchsorted(ends))


def _abut(starts: Array, ends: Array) -> bool:
    return not (np.count_nonzero(starts[1:] != ends[:-1]) or np.count_nonzero(starts >= ends))


def _sums(pieces: Array, starts: Array, ends: Array) -> Array:
    """Return the sum of each `pieces[start:end]`, in a time that hardly grows with its length.

    Each round takes the odd piece at either end of a span, and then adds all pieces in pairs.
    """
    sums = np.zeros(len(starts))
    while (left := starts < ends).any():
        first, last = left & (starts & 1 == 1), left & (ends & 1 == 1)
        sums[first] += pieces[starts[first]]
        sums[last] += pieces[ends[last] - 1]
        starts, ends = (starts + 1) >> 1, ends >> 1
        pieces = pieces[:-1:2] + pieces[1::2]
    return sums


def finite_means(y: Array, starts: Array, ends: Array) -> Array:
    """Return the mean of the finite `y` from each start to its end; NaN if there is none."""
    # Sums are taken around one of the values, so that a constant has itself as its mean.
    sample = y[:: len(y) // 9 + 1]
    sample = sample[np.isfinite(sample)]
    level = float(sample[np.abs(sample).argmin()]) if len(sample) else 0.0

    def around_level(block: slice) -> Array:
        values = np.subtract(y[block], level, dtype=float)
        values[~np.isfinite(y[block])] = 0
        return values

    counts = totals(lambda block: np.isfinite(y[block]), starts, ends)
    with np.errstate(over="ignore", invalid="ignore"):
        return np.asarray(level + totals(around_level, starts, ends) / counts)
