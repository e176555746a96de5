"""The rules that find epochs in a log, strongest first."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.conventions.vocabulary import EPISODE_WORDS, is_result, words
from tb_epochs_plugin.model.counters import Counted
from tb_epochs_plugin.model.epoch_scalar import from_scalar
from tb_epochs_plugin.model.guesses import guesses
from tb_epochs_plugin.model.landmarks import (
    Evidence,
    is_even,
    is_round,
    numbering,
    settle,
    steps_as_epochs,
)
from tb_epochs_plugin.model.pace import Pace, named_for_epochs
from tb_epochs_plugin.model.series import falls
from tb_epochs_plugin.model.timeline import Source


def weigh(counted: Sequence[Counted], pace: Pace, notices: list[str]) -> Evidence | None:
    """Return the first evidence that proves something, or else the first likely reading."""
    likely = None
    for evidence in _Rules(counted, pace, notices).all():
        if evidence and evidence.source == "inferred":
            return evidence
        likely = likely or evidence
    return likely


class _Rules:
    def __init__(self, counted: Sequence[Counted], pace: Pace, notices: list[str]) -> None:
        self._pace, self._notices = pace, notices
        self._counted = sorted(
            (one for one in counted if one.series.label.role != "histogram"),
            key=lambda one: -len(one.series),
        )
        self._scalars = [one for one in self._counted if one.series.label.tells_epoch]
        self._episodes = any(
            words(one.series.label.metric) & EPISODE_WORDS for one in self._counted
        )
        results = [one for one in self._counted if one.series.label.role == "value"]
        named = [one for one in results if _named_result(one)]
        held_out = {
            one.series.label.split: one for one in results[::-1] if one.series.label.held_out
        }
        # One of each kind is enough, and a log may hold thousands.
        self._hints = named[:2] + sorted(held_out.values(), key=lambda one: -len(one.series))

    def all(self) -> Iterator[Evidence | None]:
        if named_for_epochs(self._pace.series):
            yield self._only_epochs()
            return
        for scalar in self._scalars:
            if scalar.counter != "tally":
                yield from_scalar(scalar, self._hints, self._notices)
        yield self._numbered_directories()
        tallies = [one for one in self._counted if one.counter == "tally"]
        named = [one for one in tallies if named_for_epochs(one.series)]
        for tally in named[:8]:
            yield self._write_order(tally, "inferred") or self._two_counters(tally)
        if self._episodes or self._still_first_epoch():
            return
        for tally in [one for one in tallies if one not in named][:8]:
            if source := self._unnamed_tally(tally):
                yield self._write_order(tally, source)
        yield from guesses(self._hints, self._pace)

    def _still_first_epoch(self) -> bool:
        """Tell whether an epoch scalar stood still for so long that no guess can be right."""
        evaluations = max((len(hint.groups) for hint in self._hints), default=0)
        return evaluations > 1 and any(
            len(one.series) > 1
            and np.ptp(one.series.value) == 0
            and not one.series.label.maybe_setting
            for one in self._scalars
        )

    def _only_epochs(self) -> Evidence:
        series = self._pace.series
        shift, first = series.label.shift, int(series.step[0])
        if series.label.role == "epoch" and series.value[0] != first:
            shift = 1
        source: Source = "inferred" if shift is not None or first <= 1 else "assumed"
        return steps_as_epochs(self._pace, source, f"The steps of `{series.tag}` are epochs", shift)

    def _numbered_directories(self) -> Evidence | None:
        """Each evaluation has a directory with its epoch's number."""
        numbered = [one for one in self._hints if one.series.evaluation is not None]
        one = max(numbered, key=lambda one: len(one.groups), default=None)
        if one is None or len(falls(one.number)):
            return None
        epoch = one.number[one.groups] + (one.series.label.shift or 0)
        low, high = (side[one.groups] for side in one.bracket)
        first = one.series.step[one.groups] - 1
        if (np.diff(first) > 0).all() and first[0] >= self._pace.tick[0]:
            low = high = first  # its steps go on from the epoch's end
        elif not one.interleaved and len(epoch) > 1:
            return None
        tick, exact = settle(epoch, low, high, self._pace, ())
        sentence = f"Epochs come from the numbers of the `{one.series.label.split}` directories."
        return Evidence("inferred", sentence, epoch, tick, exact)

    def _write_order(self, tally: Counted, source: Source) -> Evidence | None:
        """A counter of epochs was written among the batches."""
        pace, series = self._pace, tally.series
        if pace.series.label.held_out or not tally.interleaved or (np.diff(series.step) <= 0).any():
            return None
        low, high = tally.bracket
        starts = bool(tally.before[0] == 0 and (len(series) == 1 or tally.before[1] > 1))
        shift, sure = numbering(series.step, (low + high) / 2, pace, starts=starts)
        # Before the first logged batch, a 0 may be a first epoch or an untrained model.
        sure &= starts or tally.before[0] > 0 or series.step[0] > 0
        if series.label.shift is not None:
            shift, sure = series.label.shift, True
        epoch = series.step + shift
        if epoch[-1] <= 0 or epoch[0] < 0:
            return None
        high = np.where(self._ends_running_mean(tally), low, high)
        tick, exact = settle(epoch, low, high, pace, self._hints)
        if len(epoch) == 1 and epoch[0] > 1 and pace.fresh:
            if pace.interval == 1:  # earlier epochs would have been logged: the log begins here
                epoch, tick = np.append(epoch - 1, epoch), np.append(pace.origin, tick)
                exact = np.append(True, exact)
            else:
                sure = False
        sentence = (
            f"Epochs come from `{series.tag}`, which counts them from {1 - shift - starts} "
            "and was written between the batches."
        )
        if source == "assumed":
            sentence = (
                f"`{series.tag}` counts from {1 - shift - starts} between the batches, and is "
                "taken to count epochs, though it may count evaluations on a schedule."
            )
        elif not sure:
            sentence += " The log does not show how many epochs came before its first value."
        source = source if sure else "assumed"
        return Evidence(
            source, sentence, epoch, tick, exact, anchor=(tally, shift), base=1 - shift - starts
        )

    def _twins(self, tally: Counted) -> list[Counted]:
        """Return the series of the same split and metric on the pace's counter."""
        name = tally.series.label.split, tally.series.label.metric
        return [
            one
            for one in self._counted
            if (one.series.label.split, one.series.label.metric) == name and one.counter == "step"
        ]

    def _ends_running_mean(self, tally: Counted) -> Array:
        """Tell for each epoch value whether the batch before it holds the same running mean."""
        for twin in self._twins(tally):
            if twin.series.label.running:
                last = np.searchsorted(twin.tick, tally.tick).clip(0, len(twin.tick) - 1)
                value = twin.series.value  # one that has stopped moving proves nothing
                return np.asarray(
                    (value[last] == tally.series.value) & (value[last] != value[last - 1])
                )
        return np.zeros(len(tally.series), bool)

    def _two_counters(self, tally: Counted) -> Evidence | None:
        """The same values were logged at the epoch and at the step."""
        series = tally.series
        for twin in self._twins(tally):
            index = np.arange(len(series))
            if len(twin.series) > len(series) + 1:  # some evaluations were not after an epoch
                index = twin.series.written_before(series) - 1
            index = index[: len(twin.series)]
            if not np.array_equal(twin.series.value[index], series.value[: len(index)], True):
                continue
            first = int(series.step[0])
            shift = int(first == 0) if series.label.shift is None else series.label.shift
            sure = series.label.shift is not None or first <= 1
            return Evidence(
                "inferred" if sure else "assumed",
                f"Epochs come from `{series.tag}`, whose values `{twin.series.tag}` has at steps.",
                series.step[: len(index)] + shift,
                twin.tick[index],
                np.ones(len(index), bool),
                anchor=(tally, shift),
                base=1 - shift,
            )
        return None

    def _unnamed_tally(self, tally: Counted) -> Source | None:
        """Return how far a slow counter with a plain name can be trusted to count epochs."""
        series, pace = tally.series, self._pace
        label, gaps = series.label, np.diff(tally.tick)
        if len(series) == 1:
            # A test or a summary at the very end says nothing of the epochs before it.
            per_epoch = label.held_out or label.metric == pace.series.label.metric
            first = series.step[0] <= 1 and label.split != "test"
            return "assumed" if per_epoch and first else None
        if not is_even(gaps, slack=pace.interval) and not np.isin(tally.before, pace.turns).any():
            return None
        if np.isin(tally.before[:-1], pace.turns).all() and len(pace.turns):
            return "inferred"  # the batch index agrees
        scheduled = np.ptp(gaps) == 0 and gaps[0] >= 50 and is_round(gaps[0])
        both_splits = len({o.series.label.held_out for o in self._counted if o.counter == "tally"})
        proof = (
            (series.stride == 1 or len(series) > 2)
            and label.held_out
            and is_result(label.metric)
            and (both_splits == 2 or not scheduled)
        )
        return "inferred" if proof else "assumed" if is_result(label.metric) else None


def _named_result(one: Counted) -> bool:
    return one.series.label.rate == "epoch" and is_result(one.series.label.metric)
