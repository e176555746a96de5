"""The event files of one logger's life, as docs/format.md lays them out."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from functools import lru_cache, partial
from typing import Any

from tensorboard.compat.proto import event_pb2

from tb_epochs_plugin import records
from tb_epochs_plugin.conventions.vocabulary import TRAIN
from tb_epochs_plugin.logger.events import summaries
from tb_epochs_plugin.logger.events.framing import frame
from tb_epochs_plugin.logger.events.hparams import Hparams, session_start
from tb_epochs_plugin.logger.files.location import Location
from tb_epochs_plugin.logger.files.writer import Run, Writer
from tb_epochs_plugin.logger.messages import Messages
from tb_epochs_plugin.logger.progress import Plan
from tb_epochs_plugin.logger.recording import earlier_attempts
from tb_epochs_plugin.logger.recording.state import State

_TICK = 1e-6  # several times the spacing of float64 at today's wall times


class Attempt:
    """Writes events, each with a later wall time than the one before, whatever its split."""

    def __init__(
        self, location: Location, state: State, plan: Plan, hparams: Hparams, messages: Messages
    ) -> None:
        self.writer = Writer(location, state.progress, messages)
        self._place = earlier_attempts.next_place(location, state)
        self.number = self._place.attempt
        self.time = 0.0  # of the latest event
        self.now = time.time()  # the wall time that the next events should have
        self._runs: dict[str, Run] = {}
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
            tokens=progress.tokens,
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
        if hparams:
            self._write_hparams(hparams)
        self.writer.begin()

    def scalars(
        self,
        split: str,
        step: int,
        prefix: str,
        values: Mapping[str, float],
        counters: Mapping[str, int],
    ) -> None:
        """Write one event with `values`, and with `counters` by their tags after them."""
        if not values and not counters:
            return
        event, slots, counts = self._blank(prefix, tuple(values), tuple(counters))
        for slot, value in zip(slots, values.values(), strict=False):
            slot.simple_value = value
        for tag, count in counters.items():
            counts[tag][0] = count
        event.step = step
        self._write(split, event, prefix == records.BATCH_PREFIX)

    def media(
        self,
        split: str,
        step: int,
        prefix: str,
        values: Iterable[summaries.Value],
        counters: Mapping[str, int],
    ) -> None:
        for value in values:
            event = _event(step, value)
            event.summary.value[0].tag = prefix + value.tag
            event.summary.value.extend(summaries.counter(*pair) for pair in counters.items())
            self._write(split, event, prefix == records.BATCH_PREFIX)

    def begin_training(self) -> None:
        """Abandon, in stock TensorBoard too, what earlier attempts wrote after the state."""
        if not self._trains:
            self._trains = True
            for split in self._runs:
                self._purge(split)

    def end_epoch(self, end: records.EpochEnd) -> None:
        self._write(TRAIN, _event(end.step, summaries.record(end)))

    def close(self, step: int, *, has_finished: bool) -> None:
        event = _event(step, summaries.record(records.Close()))
        self.writer.close(lambda: _framed(event, self._tick()) if has_finished else b"")

    def _open(self, split: str) -> None:
        opening = partial(self._opening, split, self._tick(), self._tick())
        self._runs[split] = self.writer.open(self._place.run(split), opening)
        if self._trains:
            self._purge(split)

    def _opening(self, split: str, opened: float, started: float, part: int) -> tuple[str, bytes]:
        """Return the name and the first events of a file. All parts of a split bear one time."""
        start = summaries.record(replace(self._start, split=split, part=part))
        events = _version(opened) + _framed(_event(self._start.step, start), started)
        return earlier_attempts.file_name(self.number, opened, part), events

    def _write_hparams(self, hparams: Hparams) -> None:
        now = self.time
        event = _event(0, session_start(hparams, self._start.training, now))
        self._write(TRAIN, event)
        # Stock HParams lists the metrics of the runs below the record's, so all splits need one
        # above them. That place is the directory's first training's.
        if self._place.number == 1:
            name = partial(earlier_attempts.file_name, self.number, now, ending=records.STOCK_ONLY)
            above = self.writer.open("", lambda part: (name(part), _version(now)))
            self.writer.add(above, _framed(event, now), is_batch=False)

    def _purge(self, split: str) -> None:
        # Stock TensorBoard drops what it has read from this step on, under every tag.
        step = max(self._kept, self._kept_of.get(split, 0)) + 1
        purge = event_pb2.SessionLog(status=event_pb2.SessionLog.START)
        self._write(split, event_pb2.Event(step=step, session_log=purge))

    def _write(self, split: str, event: Any, is_batch: bool = False) -> None:
        if split not in self._runs:
            self._open(split)
        if not self._trains:
            self._kept_of[split] = max(self._kept_of.get(split, 0), event.step)
        self.writer.add(self._runs[split], _framed(event, self._tick()), is_batch)

    def _tick(self) -> float:
        self.time = self.now if self.now > self.time + _TICK else self.time + _TICK
        return self.time


def _framed(event: Any, wall_time: float) -> bytes:
    event.wall_time = wall_time
    return frame(event.SerializeToString())


def _version(wall_time: float) -> bytes:
    return _framed(event_pb2.Event(file_version="brain.Event:2"), wall_time)


def _event(step: int, value: summaries.Value) -> Any:
    event = event_pb2.Event(step=step)
    event.summary.value.append(value)
    return event


def _blank(
    prefix: str, names: tuple[str, ...], counters: tuple[str, ...]
) -> tuple[Any, list[Any], dict[str, Any]]:
    """Return an event, the places of its values, and those of its counts by tag."""
    event = event_pb2.Event()
    slots = [event.summary.value.add(tag=prefix + name) for name in names]
    event.summary.value.extend(map(summaries.counter, counters))
    counts = {slot.tag: slot.tensor.int64_val for slot in event.summary.value[len(names) :]}
    return event, slots, counts
