"""What each series' step counts, judged by when it was written beside the pace."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.model.pace import Pace, named_for_epochs
from tb_epochs_plugin.model.series import Series, falls

# step: the pace's counter. tally: a slow counter of its own, perhaps of epochs.
# bursts: the batches of evaluations. other: any other counter, or none.
Counter = Literal["step", "tally", "bursts", "other"]
_FIRST_NUMBERS = 10  # a lone point at a larger step is not taken for an epoch's
_LONGEST_STRIDE = 50  # nobody evaluates more rarely than every so many epochs


@dataclass(frozen=True, eq=False)
class Counted:
    """A series beside the pace."""

    series: Series
    pace: Pace

    @cached_property
    def before(self) -> Array:
        """For each point, how many of the pace's were written before it."""
        return self.pace.series.written_before(self.series)

    @cached_property
    def bracket(self) -> tuple[Array, Array]:
        return self.pace.bracket(self.before)

    @property
    def interleaved(self) -> bool:
        """Whether the order of writing tells where its points stand."""
        return len(self.series) == 1 or bool(self.before[0] != self.before[-1])

    @cached_property
    def number(self) -> Array:
        """What it counts."""
        return self.series.step if self.series.evaluation is None else self.series.evaluation

    @cached_property
    def _with_pace(self) -> bool:
        own, paced = self.series.step, self.pace.series.step
        if self.pace.rebuilt_from is not None and not 0 <= len(paced) - len(own) <= 1:
            return False
        if len(own) * 2 <= len(paced) or len(own) > len(paced) + 1:
            return False
        shared = min(len(own), len(paced))
        sample = slice(shared - 1, None, -(shared // 1000 + 1))  # of a long series, enough to tell
        return bool((own[sample] == paced[sample]).all())

    @cached_property
    def counter(self) -> Counter:
        series, label = self.series, self.series.label
        if series.evaluation is not None:
            return "bursts"
        if self._with_pace:
            return "step"
        if named_for_epochs(self.pace.series):
            return "step" if series.step.max() <= self.pace.tick[-1] + 1 else "other"
        if named_for_epochs(series):
            return "tally"
        if label.held_out and (label.rate == "batch" or self._in_bursts()):
            return "bursts"
        if self._slow():
            return "tally"
        if self._in_step().mean() >= 0.8 or self._late():
            return "step"
        return "other"

    def _in_bursts(self) -> bool:
        if not self.series.comes_in_bursts(self.before):
            return False
        # Evaluations may also come several to a logged batch, each at its own step.
        return bool(np.diff(self.series.step).min() < 2 or not self._in_step().all())

    def _slow(self) -> bool:
        """Tell whether it counts evenly, and at most half as fast as the pace."""
        series = self.series
        if len(series) == 1:
            return bool(series.step[0] <= _FIRST_NUMBERS and self.before[0] > 1 and self._behind())
        if series.stride is None or series.stride > _LONGEST_STRIDE:
            return False
        low, high = self.bracket
        return bool(
            self.interleaved
            and high[-1] - low[0] >= 2 * (series.step[-1] - series.step[0])
            and (self.pace.rebuilt_from is not None or self._in_step().mean() < 0.8)
        )

    def _behind(self) -> bool:
        return self.pace.rebuilt_from is not None or self.series.step[0] < self.bracket[0][0]

    def _in_step(self) -> Array:
        """Tell for each point whether its step is the one that the pace had when it was written."""
        pace, step = self.pace, self.series.step
        if pace.rebuilt_from == 0:
            return np.zeros(len(step), bool)
        low, high = self.bracket
        return np.asarray((self._own_tick >= low - 1) & (self._own_tick <= high + 2))

    def _late(self) -> bool:
        """Tell whether it may be on the pace's counter, but written afterwards or out of order."""
        step, pace = self.series.step, self.pace
        if pace.rebuilt_from is not None or step.max() > pace.tick[-1] + pace.interval:
            return False
        if len(step) > 1 and len(np.unique(step)) * 2 <= len(step):
            return False
        if not self.interleaved:
            return self.series.stride != 1 or not self.series.label.held_out
        return self.series.label.held_out == (len(step) > 1) or bool(
            step[-1] * 3 > 2 * pace.tick[-1]
        )

    @cached_property
    def _own_tick(self) -> Array:
        pace, step = self.pace, self.series.step
        if pace.rebuilt_from is None:
            return step
        # Each step belongs to the turn of the point before it, unless the counter went back since.
        last = (self.before - 1).clip(0)
        beside = np.where(step >= pace.series.step[last], last, self.before.clip(0, len(pace) - 1))
        rebuilt = step + pace.tick[beside] - pace.series.step[beside]
        # Some series go on counting while the pace starts again.
        low, high = self.bracket
        rebuilt = np.where(
            np.isin(self.before, pace.turns) & (beside == last), rebuilt.clip(None, high), rebuilt
        )
        rebuilt = np.where((self.before == len(pace)) & (rebuilt < low), low + 1, rebuilt)
        went_on = (step >= low) & (step <= high + pace.interval)
        return np.asarray(step if went_on.all() and not len(falls(step)) else rebuilt)

    @cached_property
    def tick(self) -> Array:
        """Its ticks: exact on the pace's counter, and otherwise the least that it can be."""
        if self.counter != "step":
            return self.bracket[0]
        if self._with_pace and self.pace.rebuilt_from is not None:
            return self.pace.tick[: len(self.series)]
        return self._own_tick

    @cached_property
    def groups(self) -> Array:
        """The index of the first point of each evaluation."""
        if self.counter != "bursts":
            return np.arange(len(self.series))
        if self.series.evaluation is not None:
            return np.flatnonzero(np.diff(self.series.evaluation, prepend=-1))
        starts = np.diff(self.before, prepend=-1) != 0
        starts[falls(self.series.step)] = True
        return np.flatnonzero(starts)

    @cached_property
    def stated(self) -> Array | None:
        """The tick at which each evaluation took place, where its steps state that."""
        if self.counter == "step":
            return self.tick
        if self.counter != "bursts" or self.pace.rebuilt_from is not None:
            return None
        first: Array = self.series.step[self.groups]
        return first if self._in_step()[self.groups].all() else None
