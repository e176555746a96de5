"""A histogram as a row of PERCENTILES, with its values spread evenly inside each bucket."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from itertools import accumulate
from typing import Any

from tb_epochs_plugin.reading.snapshot import PERCENTILES
from tb_epochs_plugin.reading.tensors import numbers

_INNER_SHARES = [percentile / 100 for percentile in PERCENTILES[1:-1]]


def of_histo(histo: Any) -> list[float] | None:
    """Return the row of a HistogramProto, or None if it is empty. Raise ValueError if malformed."""
    counts, rights = histo.bucket[:], histo.bucket_limit[:]
    if len(counts) != len(rights):
        raise ValueError("buckets and limits differ in number")
    return _row([histo.min, *rights], rights, counts, (histo.min, histo.max))


def of_tensor(tensor: Any) -> list[float] | None:
    """Like `of_histo`, for a tensor whose rows are left edge, right edge and count."""
    if [dim.size for dim in tensor.tensor_shape.dim][1:] != [3]:
        raise ValueError("not k x 3")
    flat = numbers(tensor).tolist()
    return _row(flat[0::3], flat[1::3], flat[2::3], None)


def _row(
    lefts: list[float],
    rights: list[float],
    counts: list[float],
    extremes: tuple[float, float] | None,
) -> list[float] | None:
    if not any(counts):
        return None
    below = [0.0, *accumulate(counts)]
    total = below[-1]
    if min(counts) < 0 or not math.isfinite(total):
        raise ValueError("a count is negative or not finite")
    first, last = bisect_right(below, 0.0) - 1, bisect_left(below, total) - 1
    low, high = extremes or (lefts[first], rights[last])
    row = [low]
    for share in _INNER_SHARES:
        rank = share * total
        bucket = bisect_right(below, rank, 0, last + 1) - 1
        left = low if bucket == first or lefts[bucket] < low else lefts[bucket]
        right = high if bucket == last or rights[bucket] > high else rights[bucket]
        row.append(left + (right - left) * (rank - below[bucket]) / counts[bucket])
    return [*row, high]
