"""The pace: the series that marks a training's progress best, and so defines its ticks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.conventions.vocabulary import LOSS_WORDS, is_result, words
from tb_epochs_plugin.model.series import Series, falls, usual_gap


@dataclass(frozen=True, eq=False)
class Pace:
    """Its ticks are its steps, unless its counter starts again or stands still."""

    series: Series
    tick: Array  # never falling
    rebuilt_from: int | None = None  # the index of the first tick that is not the logged step
    turns: Array = field(default_factory=lambda: np.empty(0, int))  # where the counter began anew

    def __len__(self) -> int:
        return len(self.tick)

    @cached_property
    def interval(self) -> float:
        return usual_gap(self.tick if len(self) > 1 else np.append(0, self.tick))

    @cached_property
    def origin(self) -> float:
        """The tick before the first update: -1 where steps count from 0."""
        return -1.0 if self.tick[0] in (0, self.interval - 1) else 0.0

    @property
    def fresh(self) -> bool:
        """Whether the log begins where its counter does."""
        return bool(self.tick[0] - self.origin <= self.interval + 1)

    @property
    def rough(self) -> bool:
        """Whether its ticks were rebuilt without knowing how many updates lie between them."""
        return self.rebuilt_from == 0 or (self.rebuilt_from is not None and self.interval > 1)

    def bracket(self, before: Array) -> tuple[Array, Array]:
        """Return the least and most ticks that were done when `before` points had been written."""
        start = min(self.tick[0] - 1.0, max(self.origin, self.tick[0] - self.interval))
        low = np.where(before > 0, self.tick[(before - 1).clip(0)], start)
        following = self.tick[before.clip(0, len(self) - 1)]
        high = np.where(before < len(self), following, self.tick[-1] + self.interval) - 1
        return low, np.maximum(low, high)


def named_for_epochs(series: Series) -> bool:
    """Tell whether the trainer, or its name together with its steps, says it counts epochs."""
    label = series.label
    if label.at_epochs:
        return True
    if label.role == "epoch":
        apart = set(series.value[[0, -1]] - series.step[[0, -1]])
        return apart in ({0}, {1}) and series.stride == 1
    if label.rate != "epoch" or label.role != "value" or not is_result(label.metric):
        return False
    return series.stride == 1 or bool(len(series) == 1 and series.step[0] <= 1)


def find_pace(everything: Sequence[Series], *, stairs: bool) -> Pace:
    """Return the pace. `stairs` says that batches were logged at their epoch's number."""
    series = _fastest(everything)
    step = series.step
    drops = falls(step[:0] if series.plain else step)
    if len(drops) and len(np.unique(step)) == len(step):  # only written out of order
        return Pace(series, np.maximum.accumulate(step))
    if len(drops):
        offset = np.zeros(len(step), np.int64)
        offset[drops] = step[drops - 1] - step[drops] + int(usual_gap(step))
        return Pace(series, step + offset.cumsum(), int(drops[0]), drops)
    if len(step) > 1 and (step[0] == step[-1] or _at_epoch_numbers(series, everything, stairs)):
        return Pace(series, np.arange(1, len(step) + 1), 0, np.flatnonzero(np.diff(step)) + 1)
    return Pace(series, step)


def _fastest(everything: Sequence[Series]) -> Series:
    """Return a train loss on the fastest counter, or the nearest thing to it."""
    named = [series for series in everything if named_for_epochs(series)]
    others = [s for s in everything if s.evaluation is None and s.label.role != "placeholder"]
    if named:
        last, length = max(int(s.step[-1]) for s in named), max(map(len, named))
        others = [
            series
            for series in others
            if series.step[-1] > last + (series.stride == 1 or series.label.held_out)
            or len(series) > length + 1
            or series.label.rate == "batch"
        ]
    pool = _preferring(others or named or list(everything))
    longest = max(pool, key=len)
    if any(_alike(s, longest) for s in everything if s.label.held_out):
        # Short epochs may outnumber the logged batches.
        sparse = [
            s for s in pool if 1 < len(s) < len(longest) and s.step[-1] / 2 > longest.step[-1]
        ]
        pool = sparse or pool
        longest = max(pool, key=len)
    results = [
        series
        for series in pool
        if is_result(series.label.metric)
        and len(series) * 8 > len(longest)
        and series.step[-1] >= longest.step[-1] / 2
        and (series.label.rate != "epoch" or series is longest)
    ]
    losses = [series for series in results if words(series.label.metric) & LOSS_WORDS]
    return max(losses or results, key=len, default=longest)


def _preferring(pool: list[Series]) -> list[Series]:
    pool = [series for series in pool if series.label.role != "histogram"] or pool
    pool = [series for series in pool if len(series) > 1] or pool
    pool = [series for series in pool if not series.label.held_out] or pool
    return [series for series in pool if series.label.role == "value"] or pool


def _alike(series: Series, other: Series) -> bool:
    return abs(len(series) - len(other)) < 2 and series.stride == other.stride == 1


def _at_epoch_numbers(series: Series, everything: Sequence[Series], known: bool) -> bool:
    """Tell whether its step moves by one per epoch, as the evaluations' step does."""
    first, last = int(series.step[0]), int(series.step[-1])
    if (last - first + 1) * 2 > len(series) or np.diff(series.step).max() > 1:
        return False
    return known or any(
        (other.label.held_out or other.label.rate == "epoch")
        and abs(int(other.step[0]) - first) < 2
        and abs(int(other.step[-1]) - last) < 2
        and np.diff(other.step).max(initial=0) < 2
        for other in everything
    )
