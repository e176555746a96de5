"""The epochs of a counter whose steps are their numbers, beside the one that told the timeline."""

from __future__ import annotations

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.model.lead import named_for_epochs
from tb_epochs_plugin.model.measure.counters import Counter
from tb_epochs_plugin.model.series import median, usual_gap
from tb_epochs_plugin.model.timeline import Ramp
from tb_epochs_plugin.model.tolerances import EPOCH_STRIDES, MOST, SAME_EPOCH


def epochs_of(counter: Counter, ramp: Ramp, finished: float) -> Array | None:
    """Return the epochs completed at each point, if its steps count them."""
    series, label = counter.series, counter.label
    is_stated = label.counts == "epochs" or series.numbered
    if is_stated and label.shift is not None:
        return np.asarray((series.number if series.numbered else series.step) + float(label.shift))
    if counter.kind != "bursts" and not counter.interleaved:
        return scored_later(series.step, finished, named=named_for_epochs(series))
    shift = _fitting_shift(counter, ramp) if counter.kind == "slow" else None
    if shift is None and is_stated:  # as the user says, whatever the order of writing
        shift = int(series.first == 0)
    return None if shift is None else np.asarray(series.step + float(shift))


def scored_later(step: Array, finished: float, *, named: bool = False) -> Array | None:
    """Scores that were written after the training count epochs if their steps cover them."""
    apart = usual_gap(np.sort(step))
    covers = -1 <= finished - step.max() <= apart + 1e-3 and len(np.unique(step)) == len(step)
    if not (named or (covers and apart in EPOCH_STRIDES)):
        return None
    is_short = step.max() < round(finished)
    from_zero = is_short if step.min() == 0 and covers else step.min() == 0
    return np.asarray(step + float(from_zero or (step.min() + 1 == apart > 1 and is_short)))


def numbered_apart(counter: Counter) -> int:
    """Return 1 or -1 where it counts epochs from 0 and the lead from 1, or the other way round."""
    lead, series = counter.progress.lead, counter.series
    apart = series.first - lead.first
    if abs(apart) != 1 or series.stride != 1 or lead.stride != 1 or counter.before[0] != 1:
        return 0
    since, until = series.wall_time[0] - lead.wall_time[0], lead.wall_time[1] - series.wall_time[0]
    return apart if since < until or series.last - lead.last == apart else 0


def _fitting_shift(counter: Counter, ramp: Ramp) -> int | None:
    """Return what makes a slow counter's steps the epochs in which they were written."""
    # After the lead has ended, the order of writing tells only of the first point.
    inside = int(np.count_nonzero(counter.before < len(counter.progress)))
    step = counter.series.step[: inside + 1]
    low, high = (ramp(side[: inside + 1] + late) for late, side in enumerate(counter.bracket))
    shift = round(median(((low + high) / 2 - step)[: max(inside, 1)]))
    if abs(shift) > 1 or step[0] + shift < 0:
        return None
    high[inside:] = np.inf
    fits = (step + shift > low - SAME_EPOCH) & (step + shift < high + SAME_EPOCH)
    return shift if fits.mean() >= MOST else None
