"""Where the points of a marked log stand: at their marks, and else as they would without them."""

from __future__ import annotations

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.conventions.vocabulary import Per
from tb_epochs_plugin.model.apply.numbers import scored_later
from tb_epochs_plugin.model.marks.proof import in_proportion
from tb_epochs_plugin.model.marks.results import Results
from tb_epochs_plugin.model.marks.standing import Standing
from tb_epochs_plugin.model.series import gaps
from tb_epochs_plugin.model.streams import Place
from tb_epochs_plugin.model.timeline import EPSILON, Timeline
from tb_epochs_plugin.model.tolerances import may_be_chosen


def place_of(standing: Standing, unmarked: Place, timeline: Timeline) -> Place:
    """Return the place of a series, given the one that it would have if it were `unmarked`."""
    r, ramp, steps = standing.results, timeline.ramps["epoch"], timeline.ramps.get("step")
    counter, progress = r.counter, r.counter.progress
    has_steps = steps is not None and counter.kind == "same" and not r.bursts
    epoch, unsure, part = (
        one.repeat(r.points) for one in (standing.epoch, standing.unsure, r.part)
    )
    late = (part == len(r.marks)) & (~np.isnan(epoch) | r.is_open[0])
    if walk := _checkpoints(r, late, trained_on=np.isnan(epoch[-1]), has_steps=has_steps):
        epoch[late], unsure[late] = walk
    else:
        unsure[late] |= _may_be_checkpoints(r, r.series.step[late])
        late[:] = False
    if not has_steps and not r.bursts:
        _follow_numbers(standing, epoch, unsure)

    free = np.isnan(epoch)
    is_placed = unmarked.timeline is timeline and not r.bursts
    wanted = unmarked.tick if is_placed else counter.bracket[0]
    # Whatever its step says, a point belongs to the epoch in which it was written.
    edges = np.concatenate([[-np.inf], ramp.inverse(r.marks.epoch), [np.inf]])
    inside = np.where(late, wanted, wanted.clip(edges[part], edges[part + 1]))
    tick = np.where(free, inside, ramp.inverse(np.nan_to_num(epoch)))
    by_steps = has_steps and r.marks.batches and not progress.rough
    by_steps = by_steps and r.series.last >= progress.interval  # or they fit only by chance
    unsure |= free & ((abs(inside - wanted) > EPSILON) | (not by_steps))

    has_own_steps = has_steps and steps and steps.is_exact(counter.tick).all()
    step = timeline.convert(counter.tick, "step") if has_own_steps else None
    per: Per | None = "epoch" if r.held_out or free.mean() < 0.5 else unmarked.per
    per = "batch" if r.bursts and not walk else per
    return Place(timeline, tick, per, step, by_epoch=~free, unsure=unsure)


def _checkpoints(
    r: Results, late: Array, *, trained_on: bool, has_steps: bool
) -> tuple[Array | float, bool] | None:
    """Return the epochs of the `late` points and whether they are unsure, if they score the past.

    NaN leaves them to their steps.
    """
    step, marked = r.series.step[late], r.marks.epoch
    if len(step) < 2 or len(np.unique(step)) < len(step) or r.series.label.rate == "batch":
        return None
    one_each = len(step) == len(marked) and gaps(step).min() > 1
    if one_each and in_proportion(step, marked) and not may_be_chosen(gaps(step)[0]):
        return marked, False
    if has_steps:
        return np.nan, False
    if (numbers := scored_later(step, marked[-1])) is not None:
        return numbers, trained_on or not late[0]
    return (marked, True) if one_each else None


def _may_be_checkpoints(r: Results, step: Array) -> bool:
    """Tell whether a few late points may be the first scores of checkpoints, or the best one's."""
    progress, last = r.counter.progress, r.marks.epoch[-1]
    if len(step) != 1 or not r.is_open[0]:
        is_few = 1 < len(step) <= last + 1 and r.series.label.rate != "batch"
        return bool(is_few and r.is_open[0] and np.ptp(step))
    if step[0] <= 0 or len(r.marks) == last == 1:
        return False
    is_last_number = max(last - 1, 2) <= step[0] <= last + 1
    if not r.marks.batches or progress.rough:
        return not is_last_number and step[0] not in r.marks.last_steps
    since_ends = step[0] - progress.tick[r.marks.points_before(progress.lead)[:-1] - 1]
    is_earlier_end = ((since_ends >= 0) & (since_ends <= progress.interval)).any()
    return bool(step[0] < progress.last and (is_earlier_end or not is_last_number))


def _follow_numbers(standing: Standing, epoch: Array, unsure: Array) -> None:
    """Where its steps are the epochs' numbers at the marks, they are so before and after them.

    Where they are a multiple of those, they tell about where it stood before the first mark.
    """
    r, sure = standing.results, standing.sure
    offsets, lengths = (standing.epoch - r.step)[sure], r.step[sure] / standing.epoch[sure]
    rest = np.isnan(epoch) & (np.diff(r.step, prepend=-1) > 0)
    if len(offsets) and not np.ptp(offsets) and offsets[0] in (0, 1) and np.ptp(r.step):
        epoch[rest] = r.step[rest] + offsets[0]
        unsure |= rest & (r.is_open | (len(offsets) < 2 or r.series.stride is None))
    elif len(lengths) > 1 and not np.ptp(lengths) and lengths[0] > 1:
        rest &= r.step < r.step[sure][0]
        epoch[rest], unsure[rest] = r.step[rest] / lengths[0], True
