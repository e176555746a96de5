"""The axes that follow from a training: time, tokens, counters, and samples by a hyperparameter.

Nothing is computed before it is asked for, since a logdir may hold thousands of trainings.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

from tb_epochs_plugin.conventions import vocabulary as vocab
from tb_epochs_plugin.hparams.keys import batch_size
from tb_epochs_plugin.hparams.sources import Hyperparameters
from tb_epochs_plugin.model.apply.samples import samples_by_steps
from tb_epochs_plugin.model.axes.counters import counter, counter_tags, logged_tokens
from tb_epochs_plugin.model.axes.elapsed import elapsed_time
from tb_epochs_plugin.model.timeline import AXES, Axis, Ramp, Timeline
from tb_epochs_plugin.model.training import Stream, Training
from tb_epochs_plugin.reading.snapshot import EventFile, Table


def with_further_axes(
    training: Training,
    files: Collection[EventFile],
    hparams: Hyperparameters,
    fields: Mapping[str, object],
) -> Training:
    """Return `training`, which was read from `files`, with these axes and with other `fields`."""
    timelines = _timelines(training.streams, files, hparams, training.restarts)
    abandoned = (
        partial(_abandoned, training, files, hparams) if training.abandoned_points else tuple
    )
    return training.changed(
        timeline=timelines.get(training.timeline, training.timeline),
        streams=tuple([stream.on(timelines[stream.timeline]) for stream in training.streams]),
        read_abandoned=abandoned,
        hparams=hparams,
        table=_table(training, files),
        **fields,
    )


def _table(training: Training, files: Collection[EventFile]) -> Table | None:
    """A table may hold several trainings, one after the other."""
    tables = [file.table for file in files if file.table]
    return min(tables, key=lambda one: abs(one.end - training.written[1])) if tables else None


def _abandoned(
    training: Training, files: Collection[EventFile], hparams: Hyperparameters
) -> Iterator[Stream]:
    streams = training.abandoned
    timelines = _timelines(streams, files, hparams, training.restarts, training.streams)
    return (stream.on(timelines[stream.timeline]) for stream in streams)


def _timelines(
    streams: Iterable[Stream],
    files: Collection[EventFile],
    hparams: Hyperparameters,
    restarts: Sequence[float],
    kept: Sequence[Stream] = (),
) -> dict[Timeline, Timeline]:
    """Return, for each timeline that `streams` stand on, the one with further axes."""
    grouped: dict[Timeline, list[Stream]] = defaultdict(list)
    for stream in streams:
        grouped[stream.timeline].append(stream)
    return {
        old: old.with_axes(_Axes(old, own, files, hparams, restarts, kept))
        for old, own in grouped.items()
    }


@dataclass(eq=False)
class _Axes:
    """The further axes of the streams on one timeline."""

    timeline: Timeline
    streams: Sequence[Stream]
    files: Collection[EventFile]
    hparams: Hyperparameters
    restarts: Sequence[float]
    kept: Sequence[Stream]  # the training's own streams, where these were abandoned
    _ramps: dict[Axis, Ramp | None] = field(default_factory=dict)

    def ramp(self, axis: Axis) -> Ramp | None:
        if axis not in self._ramps:
            ramp = self._make(axis)
            if ramp is None and axis not in (*AXES, "tokens"):
                return None  # a request may name anything, so this is not remembered
            self._ramps[axis] = ramp
        return self._ramps[axis]

    @cached_property
    def counters(self) -> Sequence[Axis]:
        return counter_tags(self.streams)

    def _make(self, axis: Axis) -> Ramp | None:
        if axis == "time":
            if any(file.table and not file.table.times for file in self.files):
                return None
            return elapsed_time(self.streams, self.kept, self.files, self.restarts)
        if axis == "samples":
            return self._samples()
        if axis == "tokens":
            return logged_tokens(self.streams)
        return None if axis in AXES else counter(self.streams, axis)

    def _samples(self) -> Ramp | None:
        """Steps times the batch size among the hyperparameters."""
        size = "step" in self.timeline.ramps and batch_size(self.hparams.settings)
        if not size or any(map(_counts_episodes, self.streams)):
            return None
        return samples_by_steps(self.timeline.ramps, size)


def _counts_episodes(stream: Stream) -> bool:
    """In reinforcement learning a step is one of the environment, and takes no batch."""
    return bool(vocab.words(stream.metric) & {"episode", "episodic", "rollout"})
