"""A training's state: whether it has diverged, finished, still runs, or has gone silent.

The state follows from the log and from the time at which the log was read. A file's own time counts
only for a table that holds none, so a copied event file is as old as its original.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tb_epochs_plugin.conventions import vocabulary as vocab
from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.hparams.keys import planned
from tb_epochs_plugin.model.remembered import remembered
from tb_epochs_plugin.model.timeline import Axis, Stopwatch
from tb_epochs_plugin.model.training import Stream, Training
from tb_epochs_plugin.views.trainings.speed import seconds_per_epoch

State = Literal["diverged", "silent", "running", "finished"]
STATES: tuple[State, ...] = ("diverged", "silent", "running", "finished")  # the most urgent first

_FLUSH = 150.0  # seconds; TensorBoard's writers keep their points for up to two minutes
_WAITS = 3  # so many times its longest wait is still no silence
_RAREST_EVALUATION = 10  # epochs; a training that has had none by then is taken to have none
_HOUR = 3600.0  # the patience where the log has no rhythm to go by
_DAY = 86_400.0  # a point from so far in the future tells nothing; so long a quiet is silence
_LAST_WORDS = "totals/train_runtime"  # transformers logs it when `train` returns


@dataclass(frozen=True)
class Activity:
    """How a training stands at one moment. None is unknown."""

    state: State | None
    seconds_silent: float | None
    seconds_left: float | None  # only a running training has any


@dataclass(frozen=True)
class _Outlook:
    """All that the state takes from the log. It holds until the log grows."""

    ended: State | None
    past_its_plan: bool
    last_write: float
    patience: float
    seconds_left: float | None  # from its last write
    may_be_copy: bool = False  # so its true last write may be earlier


def activity(training: Training, now: float) -> Activity:
    """Return how `training` stands, given that its log was read at the Unix time `now`."""
    outlook = _outlook(training)
    silence: float | None = max(now - outlook.last_write, 0)
    is_recent = now - outlook.last_write < outlook.patience
    if not 0 < outlook.last_write < now + _DAY or (is_recent and outlook.may_be_copy):
        silence = None
    if outlook.ended:
        return Activity(outlook.ended, silence, None)
    if silence is not None and is_recent:
        left = outlook.seconds_left
        if left and left > silence:  # else it is late, and has as much to do as before
            left -= silence
        return Activity("running", silence, left and max(round(left), 1))
    if outlook.past_its_plan:
        return Activity("finished", silence, None)
    return Activity(None if silence is None else "silent", silence, None)


def planned_epochs(training: Training) -> float | None:
    """Return the epoch at which it is to end, unless a number of steps ends it elsewhere."""
    plan = planned_end(training)
    if plan is None or plan[0] == "epoch":
        return plan and plan[1]
    epochs, reached = planned(training.hparams.settings)[1], _share_done(training, 0)
    epoch = training.position(training.span[1], "epoch")
    return (
        epochs if epochs and epoch and math.isclose(epoch, reached * epochs, rel_tol=0.01) else None
    )


def planned_end(training: Training) -> tuple[Axis, float] | None:
    """Return the epoch or the step at which it is to end, by its logger or its settings."""
    if training.planned_epochs:
        return "epoch", training.planned_epochs
    steps, epochs = planned(training.hparams.settings)
    return ("step", steps) if steps else ("epoch", epochs) if epochs else None


@remembered()
def _outlook(training: Training) -> _Outlook:
    if training.empty:
        return _Outlook(None, False, math.nan, 0, None)
    # A trainer may log nothing at its very last steps, so the end may lie just beyond the log's.
    before, done, next_point = (_share_done(training, n * training.interval) for n in (-1, 0, 1))
    is_past = before > 1 + 1e-6  # the setting may have been no plan, so it can still be running
    table = training.table
    has_last_words = any(stream.metric == _LAST_WORDS for stream in training.streams)
    is_over = training.closed or has_last_words or (table and table.ended)
    ended: State | None = None
    if _has_diverged(training.streams):
        ended = "diverged"
    elif is_over or (not is_past and (done > 1 - 1e-6 or next_point > 1 + 1e-6)):
        ended = "finished"
    left = _seconds_left(training, done) if 0 < done < 1 else None
    if table is None or training.has_wall_times:
        return _Outlook(ended, is_past, training.written[1], _patience(training), left)
    by_files = _FLUSH + _WAITS * table.wait if table.wait else _DAY
    patience = _patience(training) if table.times else by_files
    return _Outlook(ended, is_past, table.written or 0, patience, left, table.wait is None)


def _share_done(training: Training, further: float) -> float:
    """Return how much of its plan is done `further` ticks after its last point; 0 if unknown."""
    if plan := planned_end(training):
        return (training.position(training.span[1] + further, plan[0]) or 0) / plan[1]
    return 0


def _seconds_left(training: Training, done: float) -> float | None:
    plan, spent = planned_end(training), training.position(training.span[1], "time")
    if plan and plan[0] == "epoch" and (usual := seconds_per_epoch(training)):
        return (1 - done) * plan[1] * usual
    return (1 - done) * spent / done if spent else None


def _patience(training: Training) -> float:
    """Return the seconds of quiet that its own rhythm explains."""
    clock = training.timeline.ramp("time")
    if not isinstance(clock, Stopwatch):
        return _HOUR
    # The last two thirds of its time hold each pause that recurs, but not the setting up.
    elapsed = float(clock.value[-1])
    later = clock.value[max(clock.value.searchsorted(elapsed / 3) - 1, 0) :]
    latest_evaluation = training.written[1] - float(clock.wall_time[-1])
    pause = _WAITS * max(float(np.diff(later).max(initial=0)), latest_evaluation)
    return _FLUSH + max(pause, _first_evaluation(training, elapsed))


def _first_evaluation(training: Training, elapsed: float) -> float:
    """Return the seconds that an evaluation may take, while the log has shown none."""
    if any(stream.held_out for stream in training.streams):
        return 0
    epochs = training.position(training.span[1], "epoch") or 0
    if training.timeline.source == "assumed" or epochs < 0.5:
        return min(2 * elapsed, _HOUR)
    return 2 * elapsed / epochs if epochs <= _RAREST_EVALUATION else 0


def _has_diverged(streams: Sequence[Stream]) -> bool:
    trained = [stream for stream in streams if stream.role == "value" and not stream.held_out]
    losses = (
        [stream for stream in trained if vocab.meaning(stream.metric) == {"loss"}]
        or [stream for stream in trained if vocab.is_loss(stream.metric)]
        or [stream for stream in trained if vocab.words(stream.metric) & vocab.ERROR_WORDS]
    )
    # One bad batch spoils its epoch's mean, so the batches decide where there are any.
    losses = [stream for stream in losses if stream.per == "batch"] or losses
    # A part of the loss that never was a number is only switched off.
    losses = [stream for stream in losses if np.isfinite(stream.value).any()] or losses
    if any(stream.value[-1] == 0 for stream in losses):  # as transformers logs a NaN loss
        losses += [stream for stream in trained if stream.metric == "grad_norm"]
    return any(_ends_badly(stream.value, 2 if stream.per == "batch" else 1) for stream in losses)


def _ends_badly(value: Array, least: int) -> bool:
    """Tell whether it ends in `least` bad values or more, and more than it ever recovered from."""
    if math.isfinite(value[-1]):
        return False
    good = np.flatnonzero(np.isfinite(value))
    *earlier, last = (np.diff(good, prepend=-1, append=len(value)) - 1).tolist()
    return bool(last >= least and last > max(earlier, default=0))
