"""Whether a loss goes on from where it was, which tells a resumed model from a new one."""

from __future__ import annotations

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.model.series import gaps, median

_FEW = 5  # points whose median stands for a place on a noisy curve
_ENDS = 100  # points at either end of a curve that are looked at
# A loss has gone on if it resumes within this share of its whole fall from where it had got to.
_GONE_ON = 0.25


def way_back(earlier: Array, later: Array) -> float | None:
    """Return how far `later` begins from the end of `earlier`: 0 at its end, and 1 at its start.

    None: the values moved too little to tell, or are histograms.
    """
    if later.ndim > 1:
        return None
    parts = earlier[:_ENDS], earlier[-10 * _ENDS :], later[:_ENDS]
    head, tail, later = (part[np.isfinite(part)].astype(float) for part in parts)
    if min(len(head), len(later)) == 0 or len(tail) < 2:
        return None
    few = min(_FEW, len(tail) // 10 + 1)
    began, ended, resumed = head[0], median(tail[-few:]), later[0]
    noise = median(abs(gaps(gaps(tail[-4 * _FEW :])))) if len(tail) > 2 else 0.0
    if abs(began - ended) <= 2 * noise:
        return None
    # A first point may be far out, so that all others look near the end: compare the next too.
    count = min(_FEW, len(head) // 3 + 1, len(later))
    early, next_ones = head[:count].mean(), later[:count].mean()
    shares = [(resumed - ended) / (began - ended), (next_ones - ended) / ((early - ended) or 1e-30)]
    if min(began, ended, resumed) > 0:
        shares.append(np.log(resumed / ended) / np.log(began / ended))
    # One that begins far beyond the end is another model's, or another loss.
    return float(max(shares)) if min(shares) > -1 or max(shares) > _GONE_ON else None


def goes_on(earlier: Array, later: Array) -> bool | None:
    """Tell whether `later` begins where `earlier` ended, or where it began. None for neither."""
    share = way_back(earlier, later)
    return None if share is None or _GONE_ON <= share <= 1 - _GONE_ON else share < _GONE_ON


def goes_partway_back(earlier: Array, later: Array) -> bool:
    """Tell whether `later` begins clearly after `earlier` did, and before it ended."""
    tail = earlier[-4 * _FEW :].astype(float)
    if tail.ndim > 1 or len(tail) < 3 or not np.isfinite(tail).all():
        return False
    margin = 3 * median(abs(gaps(tail)))
    low, high = sorted([float(earlier[0]), tail[-1]])
    return bool(low + margin < later[0] < high - margin)


def jump(earlier: Array, later: Array) -> float | None:
    """Return how far the loss would jump from `earlier` to `later`, in its usual moves."""
    before, after = earlier[-2 * _FEW :].astype(float), later[: 2 * _FEW].astype(float)
    with np.errstate(invalid="ignore"):
        moves = abs(np.append(gaps(before), gaps(after)))
    if not len(before) or not len(moves) or not np.isfinite(moves).all() or not median(moves):
        return None
    few = min(len(before), len(after)) // 3 + 1
    return float(abs(after[:few].mean() - before[-few:].mean()) / median(moves) / few)
