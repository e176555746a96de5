"""What the model hands on: trainings and their streams."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

import numpy as np

from tb_epochs_plugin.conventions.labels import Array, Role, Track
from tb_epochs_plugin.conventions.vocabulary import TRAIN, Per
from tb_epochs_plugin.hparams.sources import Hyperparameters
from tb_epochs_plugin.model.series import falls
from tb_epochs_plugin.model.timeline import Axis, Stopwatch, Timeline
from tb_epochs_plugin.reading.snapshot import Table
from tb_epochs_plugin.settings.given import Given

EVERY = slice(None)
_T = TypeVar("_T")
_COLUMNS = ("tick", "value", "wall_time", "step", "epoch", "by_epoch", "unsure", "mean", "weight")


class Part(NamedTuple):
    """A training that was joined to the one that it resumes."""

    name: str
    directory: str
    number: int | None


class Origin(NamedTuple):
    """Where a stream's points were read, from index `start` up to the next origin's."""

    start: int
    run: str
    tag: str


# It is never changed. A frozen class would be three times as dear to make.
@dataclass(eq=False)
class Stream:
    """The points of one training, split and metric at one rate. Never empty."""

    split: str
    metric: str
    per: Per  # `epoch` also holds evaluations inside an epoch
    timeline: Timeline
    tick: Array  # never falling
    value: Array  # a histogram has a row of percentiles per point
    wall_time: Array
    origins: tuple[Origin, ...]
    role: Role = "value"
    step: Array | None = None  # where the logged step differs from the timeline's,
    epoch: Array | None = None  # and likewise the epoch
    by_epoch: Array | bool = False  # whose epoch was logged, so that the step follows from it
    guessed: frozenset[Axis] = frozenset()  # estimated, whatever the timeline says
    unsure: Array | bool = False  # which points are estimates on all axes but their own steps
    mean: Array | bool = False  # which values we computed
    weight: Array | None = None
    running: bool = False
    note: str = ""
    averaged: bool = False  # our logger wrote the means of its epochs, so none are computed

    def __len__(self) -> int:
        return len(self.tick)

    @property
    def held_out(self) -> bool:
        return self.split != TRAIN

    @property
    def histogram(self) -> bool:
        return self.role == "histogram"

    def positions(self, axis: Axis, index: slice | Array = EVERY) -> Array | None:
        """Return where the chosen points stand on `axis`, or None if that is unknown."""
        own = self._own(axis)
        if axis == "time" and self.held_out and self.per == "epoch":
            clock = self.timeline.ramp(axis)
            if isinstance(clock, Stopwatch):
                return clock.when_written(self.tick[index], self.wall_time[index])
        return self.timeline.convert(self.tick[index], axis) if own is None else own[index]

    def estimated(self, axis: Axis, index: slice | Array = EVERY) -> Array:
        """Tell for each chosen point whether it has a place on `axis` that is not exact."""
        tick, ramp = self.tick[index], self.timeline.ramp(axis)
        if ramp is None or axis in self.guessed:
            return np.full(len(tick), ramp is not None)
        if self._own(axis) is not None:
            return np.zeros(len(tick), bool)
        exact, by_epoch = ramp.is_exact(tick), _chosen(self.by_epoch, index)
        if axis == "epoch":
            exact |= by_epoch
        elif axis == "step" and self.by_epoch is not False:
            follows = self.timeline.ramps["epoch"].is_exact(tick) & (ramp(tick) % 1 == 0)
            exact &= follows | np.logical_not(by_epoch)
        return ~exact | _chosen(self.unsure, index)

    def _own(self, axis: Axis) -> Array | None:
        return self.step if axis == "step" else self.epoch if axis == "epoch" else None

    def on(self, timeline: Timeline) -> Stream:
        copy = Stream(*_STREAM_FIELDS(self))
        copy.timeline = timeline
        return copy

    def of(self, track: Track) -> Stream:
        """Return the values of `track` at the places of this stream."""
        copy = Stream(*_STREAM_FIELDS(self))
        copy.value, copy.wall_time = track.points.value, track.points.wall_time
        copy.origins = (Origin(0, track.file.run, track.tag),)
        return copy

    def changed(self, **fields: Any) -> Stream:
        return _with(Stream(*_STREAM_FIELDS(self)), fields)

    def origin_index(self, index: Array) -> Array:
        return np.searchsorted([origin.start for origin in self.origins], index, "right") - 1

    def take(self, index: Array, **fields: Any) -> Stream:
        """Return the stream of the chosen points, with any other `fields`."""
        origins = self.origins
        if len(origins) > 1:
            source = self.origin_index(index)
            starts = np.flatnonzero(np.diff(source, prepend=-1))
            origins = tuple(origins[source[at]]._replace(start=int(at)) for at in starts)
        columns = ((name, getattr(self, name)) for name in _COLUMNS if name not in fields)
        taken = {name: column[index] for name, column in columns if isinstance(column, np.ndarray)}
        return self.changed(origins=origins, **taken, **fields)

    def in_order(self) -> Stream:
        """Return the stream by rising tick. Points of one tick keep their order."""
        if len(self.tick) < 2 or not len(falls(self.tick)):
            return self
        return self.take(np.argsort(self.tick, kind="stable"))

    def together_with(self, other: Stream) -> Stream:
        """Return the points of both, which stand on the same timeline, in order."""

        def both(own: Array | bool, others: Array | bool) -> Array:
            parts = (
                np.full(len(s), c) if isinstance(c, bool) else c
                for s, c in ((self, own), (other, others))
            )
            return np.concatenate(list(parts))

        steps = self.positions("step"), other.positions("step")
        own_steps = self.step is not None or other.step is not None
        shifted = (origin._replace(start=origin.start + len(self)) for origin in other.origins)
        whole = replace(
            self,
            tick=both(self.tick, other.tick),
            value=both(self.value, other.value),
            wall_time=both(self.wall_time, other.wall_time),
            origins=(*self.origins, *shifted),
            step=both(steps[0], steps[1])
            if own_steps and steps[0] is not None and steps[1] is not None
            else None,
            epoch=None,
            by_epoch=both(self.by_epoch, other.by_epoch),
            unsure=both(self.unsure, other.unsure),
            mean=both(self.mean, other.mean),
            weight=None,
        )
        return whole.in_order()


def _chosen(flags: Array | bool, index: slice | Array) -> Array | bool:
    return flags if isinstance(flags, bool) else flags[index]


def origins_of(parts: Iterable[tuple[int, str, str]]) -> tuple[Origin, ...]:
    """Return the origins of a stream's parts, each given as its length, run and tag."""
    origins, start = [], 0
    for length, run, tag in parts:
        origins.append(Origin(start, run, tag))
        start += length
    return tuple(origins)


@dataclass(frozen=True)
class Account:
    """One way to read a training's log, as the user is told it."""

    name: str  # the value of the setting `reading` that takes it
    claim: str
    epochs: float | None  # how many have ended, by it
    evidence: list[str]
    against: list[str]


class Layout(NamedTuple):
    """How a training logs, and how it counts epochs if its own log shows that."""

    start: tuple[object, ...]  # its lead and first step, the same if the same code wrote it
    interval: float | None  # the steps between its points; a single point tells none
    steps: int | None = None  # in an epoch
    shift: int | None = None  # where steps are epochs: what makes them the epochs completed


@dataclass(eq=False)
class Training:
    """One model being trained. It is never changed."""

    timeline: Timeline
    streams: tuple[Stream, ...]
    span: tuple[float, float]  # its first and last tick
    interval: float = 1  # the ticks between its logged batches
    restarts: tuple[float, ...] = ()  # ticks
    abandoned_points: int = 0
    read_abandoned: Callable[[], Iterable[Stream]] = field(default=tuple, repr=False)
    # The reading that it goes by, and then its rivals. Our logger's logs have none.
    read_accounts: Callable[[], Iterable[Account]] = field(default=tuple, repr=False)
    layout: Layout | None = field(default=None, repr=False)
    planned_epochs: float | None = None
    may_resume: bool = False  # the one before it in its directory: its loss begins half-trained
    identity: str | None = None  # what our logger calls it, also after a resume
    closed: bool = False  # its writer said that it has ended
    notices: tuple[str, ...] = ()
    hparams: Hyperparameters = field(default_factory=Hyperparameters, repr=False)
    table: Table | None = None  # where its last points come from one, and not from an event file
    # Where it stands in its logdir:
    name: str = ""
    directory: str = ""
    given: Given = field(default_factory=Given)
    number: int | None = None  # the 2 of `exp#2`, where its directory holds several
    continues: str | None = None  # the training that it resumes, where that is clear
    partners: tuple[str, ...] = ()  # all that it may resume, the likeliest first
    joined: tuple[Part, ...] = ()

    @cached_property
    def abandoned(self) -> tuple[Stream, ...]:
        """What each restart left behind, on the timeline that it had then."""
        return tuple(self.read_abandoned())

    @cached_property
    def empty(self) -> bool:
        return all(stream.role == "placeholder" for stream in self.streams)

    @cached_property
    def written(self) -> tuple[float, float]:
        """The wall times of its first and last points."""
        times = [float(s.wall_time[end]) for s in self.streams for end in (0, -1)] or [0.0]
        return min(times), max(times)

    @property
    def has_wall_times(self) -> bool:
        """Without them, the `wall_time` of its streams only tells the order of writing."""
        return self.table is None or self.table.times == "wall"

    def changed(self, **fields: Any) -> Training:
        return _with(Training(*_TRAINING_FIELDS(self)), fields)

    def position(self, tick: float, axis: Axis) -> float | None:
        value = self.timeline.convert(np.array([tick]), axis)
        return None if value is None else float(value[0])


# `changed` is `dataclasses.replace` by these, which would take a quarter of a sweep's load.
_STREAM_FIELDS = attrgetter(*Stream.__match_args__)
_TRAINING_FIELDS = attrgetter(*Training.__match_args__)


def _with(copy: _T, fields: dict[str, Any]) -> _T:
    for name, value in fields.items():
        setattr(copy, name, value)
    return copy
