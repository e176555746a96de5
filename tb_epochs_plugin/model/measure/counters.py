"""Counters: the series that have the same steps, and how these compare with the lead's."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Literal

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.conventions.vocabulary import is_loss, is_result
from tb_epochs_plugin.model.lead import is_stray, named_for_epochs
from tb_epochs_plugin.model.measure.progress import Progress
from tb_epochs_plugin.model.series import Series, falls, gaps, usual_gap
from tb_epochs_plugin.model.tolerances import EPOCH_STRIDES, MANY_MORE, MOST

# same: the lead's counter. slow: a slower one, perhaps of epochs. bursts: the batches of
# evaluations. own: any other counter, or none.
Kind = Literal["same", "slow", "bursts", "own"]


class Counter:
    """`members` are series of one kind with the same steps, and `series` speaks for all."""

    def __init__(self, progress: Progress, series: Series, members: Sequence[Series]) -> None:
        self.progress, self.series, self.members = progress, series, members
        self.label, self.tag = series.label, series.tag
        # Whether it has the lead's very steps, though either may lack the last few.
        self.with_lead = series is progress.lead or self._has_leads_steps()
        self.kind: Kind = "same" if series is progress.lead else self._kind()

    def __len__(self) -> int:
        return len(self.series)

    @cached_property
    def before(self) -> Array:
        """For each point, how many of the lead's were written before it."""
        return self.progress.lead.written_before(self.series)

    @cached_property
    def bracket(self) -> tuple[Array, Array]:
        """For each point, the least and most ticks that were done when it was written."""
        return self.progress.bracket(self.series, self.before)

    @property
    def interleaved(self) -> bool:
        """Whether the order of writing tells where its points stand."""
        return len(self) == 1 or bool(self.before[0] != self.before[-1])

    @cached_property
    def strays(self) -> Array:
        """The index of each single point whose step is out of line."""
        drops = self.series.drops
        if not len(drops):
            return drops
        # A checkpoint may be evaluated late, but no batch is.
        most = 1 if self.label.held_out or self.with_lead else self.series.step[drops - 1] // 2
        return np.asarray(drops[is_stray(self.series.step, drops, most)])

    @cached_property
    def tick(self) -> Array:
        """Its ticks: exact on the lead's counter, and otherwise the least that they can be."""
        progress, tick = self.progress, self.series.step
        if self.kind != "same":
            return self.bracket[0]
        if self.with_lead and progress.rebuilt_from is not None:
            return progress.tick[: len(self)]
        if len(self.strays):
            tick = tick.copy()
            tick[self.strays] = np.maximum(self.bracket[0][self.strays], tick[self.strays - 1])
        return tick

    @cached_property
    def groups(self) -> Array:
        """The index of the first point of each evaluation."""
        series = self.series
        if self.kind != "bursts":
            return np.arange(len(self))
        if series.numbered:
            return np.flatnonzero(np.diff(series.number, prepend=-1))
        starts = np.diff(self.before, prepend=-1) != 0
        starts[series.drops] = True
        return np.flatnonzero(starts)

    @cached_property
    def stated(self) -> Array | None:
        """The tick at which each evaluation took place, where its steps state that."""
        if self.kind == "same":
            return self.tick
        if self.kind != "bursts" or self.progress.rebuilt_from is not None:
            return None
        (low, high), first = self.bracket, self.series.step[self.groups]
        late = self.before[self.groups] == len(self.progress)
        fits = (first >= low[self.groups] - 1) & ((first <= high[self.groups] + 2) | late)
        return first if fits.all() and not len(falls(first)) else None

    @cached_property
    def ends(self) -> Array:
        """The `stated` ticks at which it may end epochs: not twice, and not before training."""
        stated = np.empty(0) if self.stated is None else self.stated
        tick = stated[stated > min(self.progress.first - self.with_lead, 1)]
        tick = tick if self.series.stride else np.unique(tick)
        return self.last_batches(tick) if len(tick) else tick

    def last_batches(self, tick: Array) -> Array:
        """Return the tick of the last batch before each of some of its `stated` ticks.

        A loop that logs a batch, then counts up, then evaluates, marks the end one step later.
        """
        progress, rises = self.progress, gaps(tick)
        if self.with_lead:
            return tick
        written = self.before[self.before > 0]
        if _any_in(progress.tick[written - 1], tick):  # a batch of the same step came first
            return tick
        is_even = len(rises) and rises[0] > 2 and not np.count_nonzero(rises != rises[0])
        if is_even and (late := int((tick[0] - progress.origin) % rises[0])) <= 1:
            return tick - late
        following = progress.tick[np.minimum(self.before, len(progress) - 1)]
        return tick - 1 if progress.interval == 1 or _any_in(following, tick) else tick

    def _has_leads_steps(self) -> bool:
        progress = self.progress
        own, leads = self.series.step, progress.lead.step
        if progress.rebuilt_from is not None and not 0 <= len(leads) - len(own) <= 1:
            return False
        if not len(leads) / 2 < len(own) <= len(leads) + 1:
            return False
        sample = _sample(min(len(own), len(leads)))
        return not np.count_nonzero(own[sample] != leads[sample])

    def _kind(self) -> Kind:
        series, label, progress = self.series, self.label, self.progress
        leads = progress.lead.label
        if series.numbered:
            return "bursts"
        if label.counts == "samples" != leads.counts:
            return "own"
        if label.counts == "epochs" and leads.counts and not progress.shares_steps:
            return "same" if leads.counts == "epochs" else "slow"
        if self.with_lead:
            return "same"
        if named_for_epochs(series):
            together = named_for_epochs(progress.lead) or (len(progress) > 1 and self._in_step())
            return "same" if together and not progress.shares_steps else "slow"
        if label.held_out and (label.rate == "batch" or self._in_bursts()):
            return "bursts"
        is_stated = label.counts == "updates" and label.role != "repeat"
        if is_stated or self._in_step() or self._late():
            return "same"
        return "slow" if self._slow() else "own"

    def _in_bursts(self) -> bool:
        if len(self) >= 2 * MANY_MORE and 0 < self.before[0] == self.before[-1] < len(
            self.progress
        ):
            return True  # the first evaluation, after which the training has gone on
        if not self.series.comes_in_bursts(self.before):
            return False
        # Evaluations may also come several to a logged batch, each at its own step.
        return bool(gaps(self.series.step).min() < 2 or not self._in_step())

    def _slow(self) -> bool:
        """Tell whether it counts as epochs do, and at most half as fast as the lead."""
        step = self.series.step
        if len(step) == 1:
            return bool(step[0] <= EPOCH_STRIDES[-1])
        if gaps(step).min() <= 0 or usual_gap(step) not in EPOCH_STRIDES:
            return False
        low, high = self.bracket
        inside = max(int(np.count_nonzero(self.before < len(self.progress))), 1)
        last = min(inside, len(step) - 1)
        return bool(high[last] - low[0] >= 2 * (step[last] - step[0]))

    def _in_step(self) -> bool:
        """Tell whether its steps are those that the lead had when they were written."""
        progress, step = self.progress, self.series.step
        if progress.shares_steps or (progress.cycles and len(self.series.drops)):
            return False
        low, high = self.bracket
        # The lead may lack its first or its last files.
        early, late = self.before == 0, self.before == len(progress)
        fits = ((step >= low - 1) | early) & ((step <= high + 2) | late)
        if np.count_nonzero(inside := ~(early | late)) > 1:
            fits = fits[inside | ~fits]
        elif len(progress) > 1:
            fits &= step >= low - 1
        return bool(np.count_nonzero(fits) >= len(fits) * MOST)

    def _late(self) -> bool:
        """Tell whether it may be on the lead's counter, but scores checkpoints after their time."""
        step, progress = self.series.step, self.progress
        if progress.rebuilt_from is not None or step.max() > progress.last + progress.interval:
            return False
        if len(step) == 1 or not self.interleaved:
            return bool(step.max() * 2 > progress.last)
        own_job = self.series.tracks[0].file is not progress.lead.tracks[0].file
        return bool(own_job and step.max() * 3 > 2 * progress.last)


def counters_of(everything: Iterable[Series], progress: Progress) -> list[Counter]:
    """Return the counters of a training. For each, a loss speaks if it has one, or else a score."""
    groups: dict[object, list[Series]] = {}
    for series in everything:
        label, step = series.label, series.step
        alike = label.held_out, label.rate, label.role, label.counts, label.shift, label.rescored
        steps = len(step), step[_sample(len(step))].tobytes(), series.tracks[0].file
        own = series.tag if label.tells_epoch else None  # it tells by its values
        groups.setdefault((alike, steps, own), []).append(series)
    counters = []
    for members in groups.values():
        speaker = progress.lead if progress.lead in members else max(members, key=_worth)
        counters.append(Counter(progress, speaker, members))
    return counters


def _worth(series: Series) -> tuple[bool, bool]:
    return is_result(series.label.metric), is_loss(series.label.metric)


def _sample(length: int) -> slice:
    """Return enough of a series, from its last point back, to tell it from another."""
    return slice(length - 1, None, -(length // 1000 + 1))


def _any_in(values: Array, rising: Array) -> bool:
    nearest = rising[np.minimum(rising.searchsorted(values), len(rising) - 1)]
    return bool(np.count_nonzero(nearest == values))
