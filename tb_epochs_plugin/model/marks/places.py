"""Where the points of a marked log stand: at their marks, and else as they would without them."""

from __future__ import annotations

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.model.apply.numbers import scored_later
from tb_epochs_plugin.model.marks.count import Marks
from tb_epochs_plugin.model.marks.results import Results
from tb_epochs_plugin.model.series import gaps
from tb_epochs_plugin.model.streams import Place
from tb_epochs_plugin.model.timeline import EPSILON, Timeline


def place_of(results: Results, marks: Marks, unmarked: Place, timeline: Timeline) -> Place:
    """Return the place of a series, given the one that it would have if it were `unmarked`."""
    counter, ramp, steps = results.counter, timeline.ramps["epoch"], timeline.ramps.get("step")
    has_steps = steps is not None and counter.kind == "same" and not results.bursts
    epoch, unsure = results.epoch.copy(), results.unsure.copy()
    late = _score_checkpoints(results, marks, epoch, unsure, has_steps=has_steps)
    if not has_steps:
        _follow_numbers(results, marks, epoch, unsure)
    free = np.isnan(epoch)
    tick = ramp.inverse(np.nan_to_num(epoch))
    if free.any():
        wanted = (
            unmarked.tick
            if unmarked.timeline is timeline and not results.bursts
            else counter.bracket[0]
        )
        # Whatever its step says, a point belongs to the epoch in which it was written.
        edges = np.concatenate([[-np.inf], ramp.inverse(marks.epoch), [np.inf]])
        inside = np.where(late, wanted, wanted.clip(edges[results.part], edges[results.part + 1]))
        tick[free] = inside[free]
        by_steps = has_steps and marks.batches is not None and not counter.progress.rough
        by_steps &= counter.series.last >= counter.progress.interval  # or it fits only by chance
        unsure |= free & ((abs(inside - wanted) > EPSILON) | (not by_steps))
    has_own_steps = has_steps and steps is not None and steps.is_exact(counter.tick).all()
    step = timeline.convert(counter.tick, "step") if has_own_steps else None
    per = "batch" if results.bursts else unmarked.per if free.all() else "epoch"
    return Place(timeline, tick, per, step, by_epoch=~free, unsure=unsure)


def _score_checkpoints(
    results: Results, marks: Marks, epoch: Array, unsure: Array, *, has_steps: bool
) -> Array:
    """Move what was written after the training back to its steps, if they walk through its past.

    Return which points those are.
    """
    series = results.series
    late: Array = (results.part == len(marks)) & (
        results.at_marks | (results.part[0] == len(marks))
    )
    step, last = series.step[late], marks.epoch[-1]
    if len(step) < 2 or len(np.unique(step)) < len(step):
        if len(step) == 1 and not results.part[0] < len(marks):
            # The first of several checkpoints, or the best one.
            end = (
                results.counter.progress.last
                if step[0] > last + 1 and marks.batches and not results.counter.progress.rough
                else last - 1
            )
            unsure[late] |= 0 < step[0] < end
        return np.zeros(len(late), bool)
    if series.label.rate == "batch" or (
        not late[0] and (results.bursts or not series.label.held_out)
    ):
        return np.zeros(len(late), bool)  # the batches of one evaluation, or an epoch under way
    if has_steps:
        epoch[late] = np.nan
    elif (numbers := scored_later(step, last)) is not None:
        epoch[late], unsure[late] = numbers, ~results.at_marks[late] | (not late[0])
        results.bursts = False
    elif len(step) == len(marks) and not results.bursts and gaps(step).min() > 0:
        epoch[late], unsure[late] = marks.epoch, True
    else:  # the batches of a test, unless they are so few that they may be checkpoints
        unsure[late] |= len(step) <= last + 1
        return np.zeros(len(late), bool)
    return late


def _follow_numbers(results: Results, marks: Marks, epoch: Array, unsure: Array) -> None:
    """Where its steps are the epochs' numbers at the marks, they are so before and after them."""
    series, known = results.series, results.at_marks & ~results.unsure & (results.epoch > 0)
    offsets = (epoch - series.step)[known]
    if not len(offsets) or np.ptp(offsets) or offsets[0] not in (0, 1) or results.bursts:
        return
    rest = np.isnan(epoch) & (np.diff(series.step, prepend=-1) > 0) & (series.first < series.last)
    epoch[rest] = series.step[rest] + offsets[0]
    unsure |= rest & ((results.part == len(marks)) | (len(offsets) < 2) | (series.stride is None))
