"""Ends: the places at which epochs would end, by one reading of a log."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.model.measure.counters import Counter
from tb_epochs_plugin.model.measure.description import Kind, Stated
from tb_epochs_plugin.model.series import gaps


@dataclass(eq=False, slots=True)
class Ends:
    """So many `epoch`s were completed at some tick from `low` to `high`."""

    kind: Kind
    epoch: Array  # rising, and never empty
    low: Array
    high: Array
    counter: Counter | None = None  # whose points they are
    stated: Stated = None
    shift: int | None = None  # added to the log's own numbers, gave `epoch`
    # What is known past the last end. open: nothing. within: the next epoch has not ended.
    # steady: the line goes on.
    beyond: Literal["open", "within", "steady"] = "open"
    ticks_are_epochs: bool = False  # and not updates
    exact: Array | None = None  # where that differs from `low == high`
    oddity: str = ""  # what keeps it from being believed outright

    @property
    def lengths(self) -> tuple[float, float] | None:
        """The least and most ticks in an epoch, on average. One end tells none."""
        if len(self.epoch) < 2:
            return None
        epochs = self.epoch.item(-1) - self.epoch.item(0)
        least = self.low.item(-1) - self.high.item(0)
        return max(least, 0) / epochs, (self.high.item(-1) - self.low.item(0)) / epochs

    def numberings(self, shifts: Sequence[int] = (1, 0)) -> Iterator[Ends]:
        """Yield these ends, which hold the log's own numbers, once for each way to count them."""
        known = self.counter.label.shift if self.counter else None
        for shift in shifts if known is None else (known,):
            if len(self.epoch) and self.epoch[-1] + shift > 0 and self.epoch[0] + shift >= 0:
                yield replace(self, epoch=self.epoch + shift, shift=shift)


def equal_lengths(epoch: Array, low: Array, high: Array, origin: float) -> range:
    """Return the whole lengths with which equal epochs from `origin` meet every end."""
    first = int(epoch.searchsorted(0, "right"))
    if first == len(epoch) or (first and low[:first].max() > origin + 1):
        return range(0)
    least = ((low[first:] - origin) / epoch[first:]).max()
    most = ((high[first:] - origin) / epoch[first:]).min()
    return range(max(math.ceil(least - 1e-6), 1), int(most + 1e-6) + 1)


def evaluations_in(counter: Counter, low: Array, high: Array) -> Array | None:
    """Return the tick of the evaluation in each bracket (or NaN), if evaluations end epochs."""
    if not len(tick := counter.ends) or np.count_nonzero(gaps(low) == 0):
        return None
    found = tick[np.maximum(tick.searchsorted(high, "right") - 1, 0)]
    inside = (found >= low) & (found <= high)
    if not (count := np.count_nonzero(inside)):
        return None
    # An evaluation every so many steps may fall into a bracket by chance; then others do not.
    only_ends = tick.searchsorted(low[-1]) == count - inside[-1]
    return np.where(inside, found, np.nan) if only_ends or count == len(low) > 1 else None
