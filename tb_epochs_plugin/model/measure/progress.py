"""A training's own counter, the *tick*: the step of its lead, rebuilt if that is no use."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.model.lead import (
    is_stray,
    named_for_epochs,
    out_of_order,
    shares_steps,
)
from tb_epochs_plugin.model.series import Series, falls, gaps, usual_gap
from tb_epochs_plugin.model.tolerances import EPOCH_STRIDES

_NONE = np.empty(0, int)


class Progress:
    """The `tick` of each point of the `lead`. It never falls."""

    def __init__(
        self,
        lead: Series,
        tick: Array,
        *,
        rebuilt_from: int | None = None,
        rounds: Array = _NONE,
        shares_steps: bool = False,
    ) -> None:
        self.lead, self.tick = lead, tick
        self.rebuilt_from = rebuilt_from  # the index of the first tick that is not the logged step
        self.rounds = rounds  # where the step started again, or moved on after standing still
        self.shares_steps = shares_steps  # many batches have the same step
        self.first: int = tick.item(0)
        self.last: int = tick.item(-1)
        stride = lead.stride if tick is lead.step else None
        self.interval = stride or usual_gap(tick if len(tick) > 1 else np.append(0, tick))
        self.origin = -1.0 if self.first in (0, self.interval - 1) else 0.0  # before any update
        self.fresh = self.first - self.origin <= self.interval + 1  # it begins with its counter
        self.cycles = rebuilt_from is not None and len(lead.drops) > 0  # its step starts again
        self.stuck = shares_steps and not len(rounds)  # its step never moves
        # Its ticks were rebuilt without knowing how many updates lie between them.
        self.rough = rebuilt_from == 0 or (rebuilt_from is not None and self.interval > 1)

    def __len__(self) -> int:
        return len(self.tick)

    def bracket(self, other: Series, before: Array) -> tuple[Array, Array]:
        """Return the least and most ticks that were done when each point of `other` was written.

        `before` is how many of the lead's points came before each.
        """
        following = self.tick[np.minimum(before, len(self) - 1)]
        if other.tracks[0].file is not self.lead.tracks[0].file:  # a coarse clock leaves it open
            before = self.lead.written_before(other, "left")
        start = min(self.first - 1.0, max(self.origin, self.first - self.interval))
        low = np.where(before > 0, self.tick[before - 1], start)
        high = np.where(following > low, following, low + self.interval) - 1
        return low, np.maximum(low, high)


def progress_of(everything: Sequence[Series], lead: Series) -> Progress:
    """Return the progress of a training."""
    if named_for_epochs(lead):  # Keras logs its evaluations a second time, at the update
        lead = max((s for s in everything if s.label.role == "repeat"), key=len, default=lead)
    if lead.label.every_batch:
        return Progress(lead, np.arange(1, len(lead) + 1), rebuilt_from=0)
    if not lead.stride and not len(lead.drops) and _stands_still(lead, everything):
        return counted(lead)
    return along(lead)


def counted(lead: Series) -> Progress:
    """Return the progress of batches that share their steps, and so can only be counted."""
    tick, rounds = np.arange(1, len(lead) + 1), gaps(lead.step).nonzero()[0] + 1
    return Progress(lead, tick, rebuilt_from=0, rounds=rounds, shares_steps=True)


def along(lead: Series) -> Progress:
    """Return the progress by the steps of `lead`, which go on wherever they start again."""
    step, drops = lead.step, _NONE if lead.stride else lead.drops
    if len(drops) and out_of_order(step):
        return Progress(lead, np.maximum.accumulate(step))
    if len(drops) and (stray := is_stray(step, drops)).any():
        step = step.copy()
        step[drops[stray]] = step[drops[stray] - 1]
        drops = falls(step)
    if len(drops):
        offset = np.zeros(len(step), np.int64)
        offset[drops] = step[drops - 1] - step[drops] + int(usual_gap(step))
        return Progress(lead, step + offset.cumsum(), rebuilt_from=int(drops[0]), rounds=drops)
    if len(lead.tracks) > 1:
        added = np.array([track.steps_before for track in lead.tracks])
        if len(seams := lead.starts[1:][gaps(added) != 0]):
            rounds = seams if len(seams) > 2 else _NONE  # a file for each epoch, or a few resumes
            return Progress(lead, step, rebuilt_from=int(seams[0]), rounds=rounds)
    return Progress(lead, step)


def _stands_still(lead: Series, everything: Sequence[Series]) -> bool:
    """Tell whether its step never moves, or only by one per epoch."""
    if not shares_steps(lead):
        return False
    if lead.first == lead.last:
        return True
    # Micro-batches share a step too, but then evaluations are rarer than steps.
    held_out = (other for other in everything if other.label.held_out and len(other) > 1)
    return all(usual_gap(other.step) in EPOCH_STRIDES for other in held_out) and not any(
        other.label.counts == "updates" for other in everything
    )
