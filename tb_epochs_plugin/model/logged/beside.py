"""One training that our logger and another writer logged side by side.

The logger's timeline holds. The other writer's points go onto it by when they were written, and
only those that repeat one of the logger's are left out.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from tb_epochs_plugin.conventions import vocabulary as vocab
from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.conventions.logger import LoggerFile
from tb_epochs_plugin.model.axes.elapsed import densest
from tb_epochs_plugin.model.logged.attempts import lifetimes
from tb_epochs_plugin.model.logged.rules import NO_TAG_FITS
from tb_epochs_plugin.model.timeline import IDENTITY
from tb_epochs_plugin.model.training import Stream, Training
from tb_epochs_plugin.reading.snapshot import EventFile

_MOST = 0.9  # of a stream's points, for a rule to hold
_SAMPLE = 2000  # points by which a stream is judged
_MOMENT = 1.0  # seconds in which a writer's last values may follow the logger's
_FLOAT32_ERROR = 1e-5  # of a mean, relative


def ran_together(files: Sequence[LoggerFile], other_files: Iterable[EventFile]) -> bool:
    """Tell whether most points of another writer were written while the logger lived."""
    times = [points.wall_time for file in other_files for points in file.scalars.values()]
    sample = np.concatenate([np.empty(0), *(time[_sample(len(time))] for time in times)])
    inside = np.zeros(len(sample), bool)
    for first, last, closed in lifetimes(files):
        inside |= (first <= sample) & (sample <= last + _MOMENT * (not closed))
    return bool(2 * inside.sum() > len(sample))


def merged(logged: Training, other: Training) -> Training:
    """Return `logged` with all that only `other` holds."""
    if not (main := densest(logged.streams)):
        return other
    progress, streams = _Progress(logged, main), list(logged.streams)
    by_lightning = any(stream.origins[0].tag == "epoch" for stream in other.streams)
    for theirs in other.streams:
        namesakes = [at for at, ours in enumerate(logged.streams) if _name(ours) == _name(theirs)]
        if theirs.role == "placeholder" or (theirs.running and namesakes):
            continue  # a running mean follows from the batches that the logger has
        stream = progress.place(theirs, [streams[at] for at in namesakes])
        if twins := [at for at in namesakes if _repeats(stream, streams[at])]:
            streams[twins[0]], differing = _completed(streams[twins[0]], stream)
            streams += [_named_apart(one, streams) for one in differing]
            continue
        has_batches = any(streams[at].per == "batch" for at in namesakes)
        if by_lightning and has_batches and not theirs.held_out:
            # It writes one rank's last micro-batch, where our callback has the whole step's mean.
            stream = replace(stream, role="repeat", per="batch")
        streams.append(_named_apart(stream, streams))
    ticks = [float(stream.tick[end]) for stream in streams for end in (0, -1)]
    return replace(
        logged,
        streams=tuple(streams),
        span=(min(logged.span[0], max(min(ticks), 1)), max(logged.span[1], *ticks)),
        abandoned_points=logged.abandoned_points + other.abandoned_points,
        # A rule may fit only the other writer's tags.
        notices=tuple(n for n in logged.notices if NO_TAG_FITS not in n or n in other.notices),
        read_abandoned=lambda: (*logged.abandoned, *other.abandoned),
    )


class _Progress:
    """Where the logger stood at each moment."""

    def __init__(self, logged: Training, main: Stream) -> None:
        self._timeline = logged.timeline
        self._has_steps = logged.timeline.ramps.get("step") is IDENTITY
        self._last = logged.span[1] if logged.closed else np.inf
        self._tick, self._time = main.tick, np.maximum.accumulate(main.wall_time)

    def place(self, stream: Stream, namesakes: list[Stream]) -> Stream:
        """Return `stream` on the logger's timeline: by its steps if they fit, or else by time."""
        tick, exact = self._by_steps(stream, namesakes), True
        if tick is None and self._between_steps(stream):
            tick, after = self._around(stream.wall_time)
            exact = self._at_ends(tick) or bool((after - tick <= 1).mean() >= _MOST)
        elif tick is None:
            tick, exact = np.interp(stream.wall_time, self._time, self._tick), False
            tick = tick.round() if self._has_steps else tick
        once_per_epoch = self._has_steps and self._at_ends(tick) and (np.diff(tick) > 1).all()
        return replace(
            stream,
            per="epoch" if once_per_epoch else stream.per,
            timeline=self._timeline,
            tick=tick,
            step=None if self._has_steps else stream.positions("step"),
            epoch=None,
            by_epoch=False,
            guessed=frozenset(() if exact else self._timeline.ramps),
        ).in_order()

    def _between_steps(self, stream: Stream) -> bool:
        """A batch is logged next to the logger's call, and an evaluation after it."""
        return self._has_steps and (stream.held_out or stream.per == "epoch")

    def _by_steps(self, stream: Stream, namesakes: list[Stream]) -> Array | None:
        """Return the way to count its steps that best fits when it was written, if any fits."""
        index, between_steps = _sample(len(stream)), self._between_steps(stream)
        time, value = stream.wall_time[index], stream.value[index]
        before, after = self._around(time)

        def fits(ticks: Array) -> bool:
            tick = ticks[index]
            within = (before <= tick) & (tick <= after)
            trains = between_steps or tick.min() > 0
            return bool(within.mean() >= _MOST and trains and tick.max() <= self._last)

        def merit(ticks: Array) -> tuple[bool, bool, float]:
            tick = ticks[index]
            gap = tick - before if between_steps else np.interp(tick, self._tick, self._time) - time
            same = any(_mostly_same(tick, value, ours) for ours in namesakes)
            return same, self._at_ends(tick), -float(np.median(np.abs(gap)))

        return max(filter(fits, self._possible_ticks(stream)), key=merit, default=None)

    def _around(self, time: Array) -> tuple[Array, Array]:
        """Return the logger's last tick before each `time`, and its first after."""
        ticks = np.concatenate([[0], self._tick, [np.inf]])
        count = np.searchsorted(self._time, time, "right")
        return ticks[count], ticks[count + 1]

    def _possible_ticks(self, stream: Stream) -> Iterator[Array]:
        """Yield its ticks if it counts steps or epochs, from 1 or from 0."""
        step, epoch = stream.positions("step"), stream.positions("epoch")
        if step is not None and self._has_steps:
            yield from (step, step + 1)
        if ramp := self._timeline.ramps.get("epoch"):
            for number in (one for one in (epoch, step) if one is not None):
                for shift in (0, 1):
                    tick = ramp.inverse((number + shift) / self._timeline.sub_epochs).round(6)
                    if not (self._has_steps and (tick % 1).any()):
                        yield tick

    def _at_ends(self, tick: Array) -> bool:
        epoch = self._timeline.convert(tick, "epoch")
        if epoch is None:
            return False
        return bool(((epoch * self._timeline.sub_epochs).round(6) % 1 == 0).mean() >= _MOST)


def _sample(count: int) -> slice:
    return slice(None, None, -(-count // _SAMPLE))


def _name(stream: Stream) -> tuple[object, ...]:
    """Writers have different words for validation. Any other set is one of its own."""
    words = re.split("[-_]", stream.split)
    is_validation = words[0] in vocab.HELD_OUT_WORDS and words[0].startswith(("va", "ev", "dev"))
    if is_validation and "train" not in words[0]:
        words[0] = "val"
    return stream.metric.casefold(), stream.histogram, *words


def _compare(tick: Array, value: Array, ours: Stream) -> tuple[Array, Array]:
    """Tell of each point whether `ours` has one at its tick, and whether with the same value."""
    first, last = np.searchsorted(ours.tick, tick), np.searchsorted(ours.tick, tick, "right")
    shared = first < last
    if ours.histogram:  # each writer has its own buckets
        return shared, shared
    # The batches of an evaluation share a tick, and go in order.
    place = (first + np.arange(len(tick)) - np.searchsorted(tick, tick)).clip(max=last - 1)
    return shared, shared & np.isclose(value, ours.value[place], _FLOAT32_ERROR, 0, equal_nan=True)


def _mostly_same(tick: Array, value: Array, ours: Stream) -> bool:
    shared, same = _compare(tick, value, ours)
    return bool(2 * same.sum() > shared.sum())


def _repeats(theirs: Stream, ours: Stream) -> bool:
    # A train batch that is logged only as epochs end looks like the epoch's value.
    same_rate = theirs.per == ours.per or (theirs.per == "epoch" and not theirs.held_out)
    return same_rate and _mostly_same(theirs.tick, theirs.value, ours)


def _completed(ours: Stream, theirs: Stream) -> tuple[Stream, list[Stream]]:
    """Return `ours` with the points that it lacks, and those of `theirs` that differ, if any."""
    shared, same = _compare(theirs.tick, theirs.value, ours)
    lacking, differing = np.flatnonzero(~shared), np.flatnonzero(shared & ~same)
    whole = ours.together_with(theirs.take(lacking)) if len(lacking) else ours
    return whole, [theirs.take(differing)] if len(differing) else []


def _named_apart(stream: Stream, others: list[Stream]) -> Stream:
    """Where different values would share a line, the other writer's get their tag in their name."""
    line = _name(stream), stream.split, stream.per
    if line not in {(_name(other), other.split, other.per) for other in others}:
        return stream
    return replace(stream, metric=f"{stream.metric} ({stream.origins[0].tag})")
