"""One training's result: the epoch that is chosen for it, and its values there."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from weakref import WeakKeyDictionary, ref

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.conventions.vocabulary import TRAIN
from tb_epochs_plugin.model.timeline import AXES, EPSILON, Axis
from tb_epochs_plugin.model.training import Stream, Training
from tb_epochs_plugin.views.ranking.question import Question, Score
from tb_epochs_plugin.views.trainings.speed import seconds_per_epoch

_SAME_TICK = 1e-6


@dataclass(frozen=True)
class Place:
    at: dict[Axis, float | None]
    estimated: list[Axis]


@dataclass(frozen=True, eq=False)
class Result:
    """A training that can be ranked. All that costs time is computed when it is asked for."""

    owner: ref[Training]  # weak, or the cache would keep every training for ever
    question: Question
    chooser: Stream  # the values that the epoch is chosen by, within the budget
    index: int  # of the chosen one
    is_whole: bool  # the budget cuts nothing off
    ranked: Stream  # within the budget
    _values: dict[Score, float | None] = field(default_factory=dict)

    @property
    def training(self) -> Training:
        training = self.owner()
        assert training is not None
        return training

    @cached_property
    def value(self) -> float:
        if self.ranked is self.chooser:
            return float(self.chooser.value[self.index])
        found = self._value_in(self.ranked)
        return math.nan if found is None else found

    def value_of(self, score: Score) -> float | None:
        """Return the finite value at the chosen epoch, or that of a closing test."""
        if score not in self._values:
            is_ranked = score == self.question.ranked
            self._values[score] = (
                self.value if is_ranked else self._value_in(score.of(self.training))
            )
        return self._values[score]

    def _value_in(self, stream: Stream | None) -> float | None:
        if stream is None or (is_too_early(stream) and not is_too_early(self.chooser)):
            return None
        tick = self.chooser.tick[self.index]
        first, end = stream.tick.searchsorted([tick - _SAME_TICK, tick + _SAME_TICK]).tolist()
        if self.is_closing(stream):
            first, end = 0, 1
        if first == end:
            return None
        nth = self.index - int(self.chooser.tick.searchsorted(tick))  # of several at one tick
        value = float(stream.value[min(first + nth, end - 1)])
        return value if math.isfinite(value) else None

    def is_closing(self, stream: Stream | None) -> bool:
        return self.is_whole and stream is not None and _closes(stream, self.chooser)

    @cached_property
    def place(self) -> Place:
        return _place(self.chooser, self.index)

    @property
    def is_mean(self) -> bool:
        """Tell whether the value is our mean of batches, and was not logged."""
        mean = self.ranked.mean
        if isinstance(mean, bool):
            return mean
        return bool(mean[self.index] if self.ranked is self.chooser else mean.all())

    @cached_property
    def logged_epoch(self) -> int | None:
        """Where the log counts from 0, its own number for the epoch."""
        stream, epoch = self.chooser, self.place.at["epoch"]
        is_exact = "epoch" not in self.place.estimated and stream.per == "epoch"
        if epoch and is_exact and stream.timeline.counts_from_zero:
            return math.ceil(epoch - EPSILON) - 1
        return None

    @property
    def best(self) -> float:
        return float(self.chooser.value[self.index])

    @cached_property
    def last_index(self) -> int:
        """A closing evaluation of the best checkpoint repeats the best value, and is no epoch's."""
        tick, value, last = self.chooser.tick, self.chooser.value, len(self.chooser) - 1
        repeats = last > self.index and math.isclose(value[last], self.best, rel_tol=1e-6)
        return last - bool(repeats and tick[last] == tick[last - 1])

    @property
    def last(self) -> float:
        return float(self.chooser.value[self.last_index])

    @property
    def is_improving(self) -> bool:
        return 0 < self.index == self.last_index

    @cached_property
    def gap(self) -> float | None:
        """The value minus the train value at the same place."""
        ranked = self.question.ranked
        if not self.ranked.held_out or self.is_closing(self.ranked):
            return None
        train = self.value_of(replace(ranked, split=TRAIN, words=(TRAIN,)))
        return None if train is None else self.value - train

    @cached_property
    def reached(self) -> Place | None:
        """The place of the first value that is as good as the target."""
        if (target := self.question.choices.target) is None:
            return None
        values = self.ranked.value
        stored = values.dtype.type(target)  # a logged 0.3 is a float32, and a little above 0.3
        good = values <= stored if self.question.ranked.lower_is_better else values >= stored
        good &= np.isfinite(values)
        return _place(self.ranked, int(good.argmax())) if good.any() else None

    @cached_property
    def seconds_per_epoch(self) -> float | None:
        return seconds_per_epoch(self.training)


_Found = tuple[Stream | None, Result | str]
_LATEST: WeakKeyDictionary[Training, tuple[object, _Found]] = WeakKeyDictionary()


def results_of(trainings: Sequence[Training], question: Question) -> list[Result | str]:
    """Return each training's result, or what it has that keeps it from having one."""
    choices, ranked = question.choices, question.ranked
    asked = ranked, question.chooser, choices.select_on, choices.until, choices.target
    lacking = f"no {ranked.split} value of {ranked.metric}"
    found: list[_Found] = []
    for training in trainings:
        known = _LATEST.get(training)
        if known is None or known[0] != asked:
            stream = ranked.of(training)
            result = _result(training, question, stream) if stream else lacking
            known = _LATEST[training] = asked, (stream, result)
        found.append(known[1])
    by_epochs = any(stream and stream.per == "epoch" for stream, _ in found)
    return [
        "no finished epoch" if by_epochs and stream and is_too_early(stream) else result
        for stream, result in found
    ]


def is_too_early(stream: Stream) -> bool:
    """Tell whether `stream` holds batches only because no epoch has ended yet."""
    timeline = stream.timeline
    return stream.per == "batch" and ("epoch" in timeline.ramps or timeline.source == "logger")


def _result(training: Training, question: Question, ranked: Stream) -> Result | str:
    score = question.chooser
    whole = ranked if score == question.ranked else score.of(training)
    if whole is None:
        if question.choices.select_on:
            return f"no {score.split} value of {score.metric}"
        score, whole = question.ranked, ranked
    chooser = _within(whole, question.choices.until)
    reported = chooser if whole is ranked else _within(ranked, question.choices.until)
    if isinstance(chooser, str) or isinstance(reported, str):
        return chooser if isinstance(chooser, str) else str(reported)
    is_whole, usable = len(chooser) == len(whole), None
    if reported is not chooser and not (is_whole and _closes(ranked, whole)):
        usable = np.isin(chooser.tick.round(6), reported.tick.round(6))
        if not usable.any():
            return f"no {question.ranked.title} at an epoch that has a {score.title}"
    index = _best_index(chooser.value, usable, lower=score.lower_is_better)
    if index is not None:
        result = Result(ref(training), question, chooser, index, is_whole, reported)
        if math.isfinite(result.value):
            return result
    return "only NaN or Inf"


def _closes(stream: Stream, chooser: Stream) -> bool:
    """Tell whether `stream` is one test after the training. It may score any epoch's checkpoint."""
    if len(stream) > 1 or not stream.held_out or stream.split == chooser.split:
        return False
    is_last = stream.tick[0] >= chooser.tick[-1] - _SAME_TICK
    return bool(is_last or stream.wall_time[0] > chooser.wall_time[-1])


def _within(stream: Stream, until: tuple[Axis, float] | None) -> Stream | str:
    if until is None:
        return stream
    axis, most = until
    if (places := stream.positions(axis)) is None:
        return f"no place on the {axis if axis in (*AXES, 'tokens') else f'`{axis}`'} axis"
    within = np.flatnonzero(places <= most + 1e-9 * abs(most))
    if not len(within):
        return "no value within the budget"
    return stream.take(within) if len(within) < len(stream) else stream


def _best_index(values: Array, usable: Array | None, *, lower: bool) -> int | None:
    index = int(values.argmin() if lower else values.argmax())
    if usable is None and math.isfinite(values[index]):
        return index
    among = np.flatnonzero(np.isfinite(values) & (True if usable is None else usable))
    if not len(among):
        return None
    return int(among[values[among].argmin() if lower else values[among].argmax()])


def _place(stream: Stream, index: int) -> Place:
    point, at, estimated = slice(index, index + 1), {}, []
    for axis in (*AXES, *stream.timeline.more_axes):
        found = stream.positions(axis, point)
        at[axis] = None if found is None else found.item()
        if found is not None and stream.estimated(axis, point)[0]:
            estimated.append(axis)
    return Place(at, estimated)
