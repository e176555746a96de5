"""Finished trainings, with their hyperparameters and their further axes.

Nothing is computed before it is asked for, since a logdir may hold thousands of trainings.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from weakref import WeakKeyDictionary

import numpy as np

from tb_epochs_plugin.conventions import vocabulary as vocab
from tb_epochs_plugin.hparams.keys import batch_size
from tb_epochs_plugin.hparams.sources import Hyperparameters
from tb_epochs_plugin.model.axes.counters import counter, counter_tags, logged_tokens
from tb_epochs_plugin.model.axes.elapsed import clock_of, leading_stream
from tb_epochs_plugin.model.axes.files import Files
from tb_epochs_plugin.model.timeline import AXES, Axis, Ramp, Timeline
from tb_epochs_plugin.model.training import Stream, Training
from tb_epochs_plugin.reading.snapshot import EventFile, Snapshot, Table

_DERIVED: WeakKeyDictionary[Training, Training] = WeakKeyDictionary()


def with_axes(trainings: Mapping[str, Training], snapshot: Snapshot) -> dict[str, Training]:
    """Return `trainings` with hyperparameters, time, tokens and counters.

    A training and files that are unchanged give the same object again, so that views stay cached.
    """
    files, found = Files(trainings.values(), snapshot), {}
    for name, training in trainings.items():
        hparams, known = files.hyperparameters(training), _DERIVED.get(training)
        if known is None or not known.hparams.has_sources_of(hparams):
            known = _DERIVED[training] = _derived(training, files.of(training), hparams)
        found[name] = known
    return found


@dataclass(frozen=True, eq=False)
class _Axes:
    """The further axes of the streams on one timeline."""

    timeline: Timeline
    streams: Sequence[Stream]
    files: Sequence[EventFile]
    hparams: Hyperparameters
    restarts: Sequence[float] = ()
    earlier: Sequence[Stream] = ()  # the kept streams, where these were abandoned
    _ramps: dict[Axis, Ramp | None] = field(default_factory=dict)

    def ramp(self, axis: Axis) -> Ramp | None:
        if axis in self._ramps:
            return self._ramps[axis]
        makers: dict[Axis, Callable[[], Ramp | None]] = {
            "time": self._time,
            "samples": self._samples,
            "tokens": partial(logged_tokens, self.streams),
        }
        if axis in makers:
            return self._ramps.setdefault(axis, makers[axis]())
        ramp = None if axis in AXES else counter(self.streams, axis)
        return ramp and self._ramps.setdefault(axis, ramp)

    @cached_property
    def counters(self) -> Sequence[Axis]:
        return counter_tags(self.streams)

    def _time(self) -> Ramp | None:
        lead, before = leading_stream(self.streams), leading_stream(self.earlier)
        if lead is None or any(file.table and not file.table.times for file in self.files):
            return None
        if before:
            kept = (before.tick < lead.tick[0]) & (before.wall_time < lead.wall_time[0])
            if kept.any() and before.histogram == lead.histogram:
                lead = before.take(np.flatnonzero(kept)).together_with(lead)
        return clock_of(lead, [*self.earlier, *self.streams], self.files, self.restarts)

    def _samples(self) -> Ramp | None:
        """Steps times the batch size among the hyperparameters."""
        step, epoch = self.timeline.ramps.get("step"), self.timeline.ramps.get("epoch")
        size = step and batch_size(self.hparams.settings)
        if not step or not size or any(map(_counts_episodes, self.streams)):
            return None
        origin = step.at(float(epoch.inverse(np.zeros(1))[0])) if epoch else 0
        origin = -1 if -1.5 < origin < -0.5 else 0  # some trainers count steps from 0
        exact = size[1] and self.timeline.source not in ("assumed", "unknown")
        return replace(step, value=step.value - origin).scaled(size[0], exact=exact)


def _counts_episodes(stream: Stream) -> bool:
    """In reinforcement learning a step is one of the environment, and takes no batch."""
    return bool(vocab.words(stream.metric) & {"episode", "episodic", "rollout"})


def _derived(training: Training, files: Sequence[EventFile], hparams: Hyperparameters) -> Training:
    def axes(timeline: Timeline, streams: Sequence[Stream]) -> _Axes:
        return _Axes(timeline, streams, files, hparams, restarts * (timeline is main))

    # The result must not refer to `training`, or the cache would keep both for ever.
    main, restarts, kept = training.timeline, training.restarts, training.streams
    timelines = _timelines(kept, axes)
    left = partial(_Axes, files=files, hparams=hparams, restarts=restarts, earlier=kept)
    return replace(
        training,
        timeline=timelines.get(main, main),
        streams=tuple(stream.on(timelines[stream.timeline]) for stream in kept),
        read_abandoned=partial(_abandoned, training.read_abandoned, left),
        hparams=hparams,
        table=_table(training, files),
    )


def _table(training: Training, files: Sequence[EventFile]) -> Table | None:
    """A table may hold several trainings, one after the other."""
    tables = (file.table for file in files if file.table)
    return min(tables, key=lambda table: abs(table.end - training.written[1]), default=None)


def _abandoned(
    read: Callable[[], Iterable[Stream]], axes: Callable[[Timeline, Sequence[Stream]], _Axes]
) -> Iterator[Stream]:
    streams = list(read())
    timelines = _timelines(streams, axes)
    return (stream.on(timelines[stream.timeline]) for stream in streams)


def _timelines(
    streams: Sequence[Stream], axes: Callable[[Timeline, Sequence[Stream]], _Axes]
) -> dict[Timeline, Timeline]:
    """Return, for each timeline that `streams` stand on, the one with further axes."""
    grouped: dict[Timeline, list[Stream]] = {}
    for stream in streams:
        grouped.setdefault(stream.timeline, []).append(stream)
    return {old: replace(old, further=axes(old, own)) for old, own in grouped.items()}
