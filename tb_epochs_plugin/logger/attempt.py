"""The event files of one logger's life, as docs/format.md lays them out."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from tensorboard.compat.proto import event_pb2

from tb_epochs_plugin import records
from tb_epochs_plugin.conventions.vocabulary import TRAIN
from tb_epochs_plugin.logger import directory, summaries
from tb_epochs_plugin.logger.disk import Disk
from tb_epochs_plugin.logger.framing import frame
from tb_epochs_plugin.logger.progress import Plan
from tb_epochs_plugin.logger.state import State

_TICK = 1e-6  # several times the spacing of float64 at today's wall times


class Attempt:
    """Writes events, each with a later wall time than the one before, whatever its split."""

    def __init__(self, logdir: Path, state: State, plan: Plan) -> None:
        self.disk = Disk(logdir)
        self._place = directory.next_place(logdir, state)
        self.number = self._place.attempt
        self.time = 0.0  # of the latest event
        self.now = time.time()  # the wall time that the next events should have
        self._buffers: dict[str, bytearray] = {}
        # Filling in an event of the right shape is much faster than building one.
        self._blank = lru_cache(maxsize=64)(_blank)
        progress = state.progress
        self._start = records.Start(
            training=state.training,
            split=TRAIN,
            attempt=self.number,
            epoch=progress.epoch / plan.sub_epochs,
            epoch_step=progress.epoch_step,
            epoch_samples=progress.epoch_samples,
            step=progress.step,
            samples=progress.samples,
            parent=state.attempt,
            parent_time=state.time,
            counted=state.uncounted is not None,
            **asdict(plan),
        )
        self._trains = state.attempt is None  # a resume may be meant only to evaluate
        # The highest step that stock TensorBoard must keep: in any run, and in a split's own.
        self._kept = progress.step or int(progress.epoch)
        self._kept_of = dict(state.eval_batches)
        self._open(TRAIN)
        self.disk.flush()

    def scalars(
        self,
        split: str,
        step: int,
        prefix: str,
        values: Mapping[str, float],
        counter: tuple[str, int] | None = None,
    ) -> None:
        """Write one event with `values`, and with the tag and count of `counter` after them."""
        if not values and not counter:
            return
        event, slots = self._blank(prefix, tuple(values), counter and counter[0])
        for slot, value in zip(slots, values.values(), strict=False):
            slot.simple_value = value
        if counter:
            slots[-1].tensor.int64_val[0] = counter[1]
        event.step = step
        self._write(split, event)

    def media(
        self,
        split: str,
        step: int,
        prefix: str,
        values: Iterable[summaries.Value],
        counter: tuple[str, int] | None = None,
    ) -> None:
        for value in values:
            event = _event(step, value)
            event.summary.value[0].tag = prefix + value.tag
            if counter:
                event.summary.value.append(summaries.counter(*counter))
            self._write(split, event)

    def begin_training(self) -> None:
        """Abandon, in stock TensorBoard too, what earlier attempts wrote after the state."""
        if not self._trains:
            self._trains = True
            for split in self._buffers:
                self._purge(split)

    def end_epoch(self, end: records.EpochEnd) -> None:
        self._write(TRAIN, _event(end.step, summaries.record(end)))

    def _open(self, split: str) -> None:
        run = self.disk.logdir / self._place.run(split)
        self._buffers[split] = self.disk.buffer(run / directory.file_name(self.number, self.now))
        start = replace(self._start, split=split)
        self._write(split, event_pb2.Event(file_version="brain.Event:2"))
        self._write(split, _event(start.step, summaries.record(start)))
        if self._trains:
            self._purge(split)

    def _purge(self, split: str) -> None:
        # Stock TensorBoard drops what it has read from this step on, under every tag.
        step = max(self._kept, self._kept_of.get(split, 0)) + 1
        purge = event_pb2.SessionLog(status=event_pb2.SessionLog.START)
        self._write(split, event_pb2.Event(step=step, session_log=purge))

    def _write(self, split: str, event: Any) -> None:
        if split not in self._buffers:
            self._open(split)
        if not self._trains:
            self._kept_of[split] = max(self._kept_of.get(split, 0), event.step)
        event.wall_time = self.time = max(self.now, self.time + _TICK)
        self._buffers[split] += frame(event.SerializeToString())


def _event(step: int, value: summaries.Value) -> Any:
    event = event_pb2.Event(step=step)
    event.summary.value.append(value)
    return event


def _blank(prefix: str, names: tuple[str, ...], counter: str | None) -> tuple[Any, list[Any]]:
    event = event_pb2.Event()
    for name in names:
        event.summary.value.add(tag=prefix + name)
    if counter:
        event.summary.value.append(summaries.counter(counter))
    return event, list(event.summary.value)
