"""Whether a result is sure to stand at its mark.

Where every batch is logged, the order of writing proves it. Elsewhere training may lie unseen
between the two, so its steps, its times or its pattern must bear it out.
"""

from __future__ import annotations

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.conventions.layout import FINAL_RESULTS
from tb_epochs_plugin.conventions.vocabulary import words
from tb_epochs_plugin.model.marks.results import SHORTEST_EPOCH, Results
from tb_epochs_plugin.model.series import gaps, median
from tb_epochs_plugin.model.tolerances import MANY_MORE, is_round

_MOMENT = 0.02  # seconds that a clock may not tell apart
# Of an epoch's time, no more than this is spent after its last train value, or its evaluation.
_AFTER_TRAINING, _AFTER_EVALUATION = 0.5, 0.25


def at_ends(r: Results, epoch: Array, usual: Array, trained: Array, *, follows: bool) -> Array:
    """Tell which of the `usual` results end their `epoch`, and do not come near it by chance."""
    if r.sees_each_batch or not usual.any() or r.is_open[0]:
        return usual
    if _has_merged_evaluations(r, usual):
        return np.zeros(len(r), bool)
    is_immediate = (r.wait <= _MOMENT) & (not follows)
    by_time = is_immediate & (r.share_left > 0) & r.is_measured
    is_even = _comes_evenly(r, usual, trained, follows=follows)
    if is_on_schedule(r, trained):
        # Had one that follows a mark come after some training, a batch would be logged with it.
        is_each = (r.counter.bracket[0] == r.step)[trained & ~usual].all()
        is_each &= usual.sum() >= max(len(r.marks) - 1, 2)
        is_next = is_each and r.marks.has_batches_in_each if follows else is_immediate[usual].all()
        return np.asarray(by_time | (is_next and in_proportion(r.step[usual], epoch[usual])))
    if follows:
        has_batches = (r.starts & ~r.ends & ~r.is_open)[usual].any()
        has_none_first = r.is_open[-1] and r.part[trained][0] > 0
        by_steps = has_batches and _steps_are_ends(r, epoch, usual)
        return np.full(len(r), by_steps or (is_even and (has_batches or has_none_first)))
    waits_long = r.share_left > (_AFTER_EVALUATION if r.held_out else _AFTER_TRAINING)
    is_rate = not r.is_measured and r.starts[usual].all()  # it may be set as an epoch begins
    by_pattern = is_even and not is_rate and not waits_long[usual].any()
    comes_late = r.share_left[usual].min() <= _AFTER_TRAINING
    sure = by_time | by_pattern | (comes_late and _steps_are_ends(r, epoch, usual))
    # The first may have come before any training, unlike those that follow it.
    sure[0] &= not (r.starts[0] and waits_long[0] and r.share_left[0] > 2 * r.share_left[1:2].sum())
    return np.asarray(sure)


def after_the_training(r: Results, usual: Array, trained: Array) -> Array:
    """Tell which results after the last mark belong neither to more training nor to another."""
    if not r.is_open[0]:
        may_open = ~usual | (not r.is_measured or not trained[0])
        begins = (may_open & (r.step <= r.step[0])) | (np.diff(r.step, prepend=0) < 0)
        return ~np.logical_or.accumulate(begins & r.is_open)
    if r.held_out:
        is_final = "test" in r.series.label.split or "test" in words(r.series.tag)
    else:
        is_final = not r.counter.with_lead or r.series.key[0] == FINAL_RESULTS
    is_next = r.marks.has_batches_in_each and not is_on_schedule(r, trained)
    return np.full(len(r), is_final or r.sees_each_batch or is_next)


def is_on_schedule(r: Results, trained: Array) -> bool:
    """Tell whether it comes at steps that someone may have chosen, such as every 500th."""
    step = r.step[trained & (~r.is_open | (np.diff(r.step, prepend=-1) > 0))]
    if not len(step) or step[-1] <= r.marks.epoch[-1] + 1 or r.bursts:
        return False
    strides = gaps(np.unique(step)) if step[0] < step[-1] else step[:1] + (step[0] % 5 == 4)
    return not np.ptp(strides) and (strides[0] % 5 == 0 or is_round(strides[0]))


def in_proportion(step: Array, epoch: Array) -> bool:
    """Tell whether these are the last steps of equal epochs, counted from 0 or from 1."""
    return any(not np.ptp((step + first) / epoch) for first in (0, 1, -1))


def _steps_are_ends(r: Results, epoch: Array, usual: Array) -> bool:
    """Tell whether its steps are the epochs' numbers, or those of their last updates."""
    step, epoch = r.step[usual], epoch[usual]
    if len(step) < 2 or gaps(step).min() <= 0 or r.bursts or not r.is_measured:
        return False
    if r.held_out and step[0] <= 0 and r.is_open[-1] and r.starts[0] and r.ends[0]:
        return False  # it may have begun untrained, and follow each mark
    return in_proportion(step, epoch)


def _comes_evenly(r: Results, usual: Array, trained: Array, *, follows: bool) -> bool:
    """Tell whether every nth epoch has as many results, and ends with one."""
    marks = r.marks
    counted = trained & (follows | ~r.is_open) & (r.part >= marks.whole.start)
    sizes = np.bincount(r.part[counted], minlength=len(marks) + 1)
    sizes = sizes[1:] if follows else sizes[marks.whole]
    filled = np.flatnonzero(sizes)
    if len(filled) < 2:  # it would have come again by now, if it came every nth epoch
        is_even = len(filled) == 1 and len(sizes) < 2 * (filled[0] + 1) + follows
    else:
        is_even = not (np.ptp(gaps(filled)) or np.ptp(sizes[filled]))
    return bool(is_even and (usual[counted].all() or (sizes.all() and not follows)))


def _has_merged_evaluations(r: Results, usual: Array) -> bool:
    """Tell whether the batches of several evaluations, with unseen training between, look one."""
    if not r.bursts:
        return False
    waits = gaps(r.series.wall_time[: r.points[0]])
    pauses = len(waits) and waits.max() > MANY_MORE * median(waits) + SHORTEST_EPOCH
    return bool(np.ptp(r.points[usual]) or (pauses and not r.marks.batches))
