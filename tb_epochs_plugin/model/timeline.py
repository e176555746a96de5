"""Timelines: from a training's own counter, the *tick*, to every axis."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple, Protocol

import numpy as np

from tb_epochs_plugin.conventions.labels import Array

Axis = str  # one of AXES, `tokens`, or the tag of a logged counter
AXES: tuple[Axis, ...] = ("epoch", "step", "samples", "time")
Source = Literal["logger", "given", "inferred", "assumed", "unknown"]
DECIMALS = {"epoch": 9, "time": 3, "step": 0, "samples": 0, "tokens": 0}
EPSILON = 1e-9  # of an epoch: what arithmetic on landmarks may be off by


@dataclass(frozen=True, eq=False)
class Ramp:
    """Landmarks with straight lines between them, which go on beyond both ends."""

    tick: Array  # two or more, never falling
    value: Array
    exact: Array | bool  # per landmark; or for every tick, also beyond the ends
    straight: bool = True  # between two exact landmarks, the line is exact too

    @staticmethod
    def line(origin: float, ticks: float, value: float, *, exact: bool) -> Ramp:
        """Return the ramp that is 0 at `origin` and rises by `value` in every `ticks`."""
        return Ramp(np.array([origin, origin + ticks], float), np.array([0.0, value]), exact)

    def __call__(self, tick: Array) -> Array:
        return tick if self is IDENTITY else _extend(tick, self.tick, self.value)

    def at(self, tick: float) -> float:
        return _at(tick, self.tick, self.value)

    def tick_at(self, value: float) -> float:
        return _at(value, self.value, self.tick)

    def inverse(self, value: Array) -> Array:
        return _extend(value, self.value, self.tick)

    def scaled(self, factor: float, *, exact: bool = True) -> Ramp:
        return Ramp(self.tick, self.value * factor, self.exact if exact else False, self.straight)

    def is_exact(self, tick: Array) -> Array:
        if isinstance(self.exact, bool):
            return np.full(len(tick), self.exact)
        index = self.tick.searchsorted(tick)
        is_landmark = self.tick.take(index, mode="clip") == tick
        return np.where(is_landmark, self.exact.take(index, mode="clip"), self._exact_lines[index])

    @cached_property
    def _exact_lines(self) -> Array:
        """Whether it is exact just before each landmark, and after the last."""
        exact = np.asarray(self.exact)
        return np.concatenate([[False], exact[:-1] & exact[1:] & self.straight, [False]])


IDENTITY = Ramp.line(0, 1, 1, exact=True)


@dataclass(frozen=True, eq=False)
class Stopwatch(Ramp):
    """Elapsed seconds, with the wall time of each landmark."""

    wall_time: Array = field(kw_only=True)

    def when_written(self, tick: Array, wall_time: Array) -> Array:
        """Return the elapsed time of evaluations, which end after the last batch before them.

        One that was not written between its landmarks, as by a later job, stands at its tick.
        """
        before = np.maximum(self.tick.searchsorted(tick, "right") - 1, 0)
        after = np.minimum(before + 1, len(self.tick) - 1)
        since, at_tick = wall_time - self.wall_time[before], self(tick)
        own, last = self.value[before] + since, before == after
        latest = np.where(last, at_tick + self.value[-1], self.value[after])
        time: Array = np.maximum.accumulate(np.where((since >= 0) & (own <= latest), own, at_tick))
        return time.clip(0).round(3)


class Extent(NamedTuple):
    """The ticks that a log covers."""

    origin: float  # before any update
    first: float  # from here on it lacks no batch that was to be logged
    last: float

    def first_whole(self, epoch: Ramp) -> float:
        """Return an epoch before which the log may lack batches."""
        return max(epoch.at(self.first) - EPSILON, 0)


class FurtherAxes(Protocol):
    """The axes that follow from a finished training. `model/axes` makes them on first use."""

    def ramp(self, axis: Axis) -> Ramp | None: ...

    @property
    def counters(self) -> Sequence[Axis]: ...


def _extend(x: Array, known_x: Array, known_y: Array) -> Array:
    y: Array = np.interp(x, known_x, known_y)
    if len(x) == 1 and known_x.item(0) <= x.item() <= known_x.item(-1):
        return y  # a ranking asks for one point of each of thousands of trainings
    for end, beyond in ((0, x < known_x[0]), (-1, x > known_x[-1])):
        if np.count_nonzero(beyond):
            y[beyond] = _beyond(x[beyond], end, known_x, known_y)
    return y


def _at(x: float, known_x: Array, known_y: Array) -> float:
    if known_x.item(0) <= x <= known_x.item(-1):
        return float(np.interp(x, known_x, known_y))
    return float(_beyond(x, -1 if x > known_x.item(0) else 0, known_x, known_y))


def _beyond(x: Array | float, end: int, known_x: Array, known_y: Array) -> Array | float:
    """Go on with the first line, or with the last if `end` is -1."""
    inner = 1 if end == 0 else -2
    x0, y0 = float(known_x[end]), float(known_y[end])
    run = float(known_x[inner]) - x0
    return y0 + (x - x0) * (float(known_y[inner]) - y0) / run if run else y0


@dataclass(eq=False)
class Timeline:
    """Where each tick stands on each axis, and how that is known. It is never changed."""

    source: Source
    evidence: str
    ramps: Mapping[Axis, Ramp]  # what the log tells; `ramp` also knows the further axes
    # The log holds the whole of every epoch between these two. With sub-epochs, of every one.
    whole: tuple[float, float] = (0.0, 0.0)
    sub_epochs: int = 1
    counts_from_zero: bool = False  # the log's own number for the first epoch is 0
    further: FurtherAxes | None = field(default=None, repr=False)

    @property
    def more_axes(self) -> list[Axis]:
        """The axes worth offering beside AXES: tokens, and the logged counters."""
        counters = self.further.counters if self.further else ()
        return ["tokens", *counters] if self.ramp("tokens") else list(counters)

    def with_axes(self, further: FurtherAxes) -> Timeline:
        own = self.source, self.evidence, self.ramps, self.whole, self.sub_epochs
        return Timeline(*own, self.counts_from_zero, further)

    def ramp(self, axis: Axis) -> Ramp | None:
        return self.ramps.get(axis) or (self.further.ramp(axis) if self.further else None)

    def convert(self, tick: Array, axis: Axis) -> Array | None:
        """Return where `tick` stands on `axis`, or None if that is unknown."""
        ramp = self.ramp(axis)
        if ramp is None:
            return None
        if ramp is IDENTITY:  # where steps count from 0, the tick before the first is -1
            return tick.clip(0) if len(tick) and -1 <= tick.item(0) < 0 else tick
        value = ramp(tick)
        np.maximum(value, 0, out=value)
        return value.round(DECIMALS[axis], out=value) if axis in DECIMALS else value


UNKNOWN = Timeline("unknown", "Nothing in the log tells the epoch.", {"step": IDENTITY})
