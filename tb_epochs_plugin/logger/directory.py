"""What earlier attempts left in a directory, and where the next one writes."""

from __future__ import annotations

import re
import uuid
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from typing import Any

from tensorboard.compat.proto import event_pb2

from tb_epochs_plugin import records
from tb_epochs_plugin.conventions.vocabulary import TRAIN
from tb_epochs_plugin.logger.framing import events_in
from tb_epochs_plugin.logger.progress import Progress
from tb_epochs_plugin.logger.state import State

_MAX_NAME_BYTES = 200
_OPENING_EVENTS = 2  # the file's version and the Start record


@dataclass(frozen=True)
class Place:
    """Where an attempt writes."""

    number: int  # of the training in its directory, from 1
    attempt: int

    def run(self, split: str) -> str:
        """Return a directory name that any file system takes."""
        name = re.sub(r'[%#/\\:*?"<>|]|^\.|[. ]$', lambda found: f"%{ord(found[0]):02X}", split)
        name = name.encode()[:_MAX_NAME_BYTES].decode(errors="ignore")
        return records.numbered(name, self.number)


def next_place(logdir: Path, state: State) -> Place:
    """Return the runs that hold the training of `state`, or else the first that are free."""
    taken = _train_files(logdir)
    parent = state.attempt or 0
    for number, files in taken.items():
        attempts = [start.attempt for start in _starts(files) if start.training == state.training]
        if attempts:
            # A file whose Start was lost to a crash still tells its attempt by its name.
            return Place(number, max(parent, *attempts, *map(_named_attempt, files)) + 1)
    return Place(next(number for number in count(1) if number not in taken), parent + 1)


def file_name(attempt: int, wall_time: float) -> str:
    """Stock TensorBoard reads a run's files by name, so the attempt comes before the time."""
    return f"events.out.tfevents.{attempt:06d}.{int(wall_time)}.{uuid.uuid4().hex[:8]}.epochs"


def state_after(logdir: Path, epoch: int, step: int) -> dict[str, Any] | None:
    """Return the state of the latest training that finished `epoch`, if possible at `step`.

    This serves trainers whose checkpoints have no room for the logger's state.
    """
    found = [
        (Place(number, start.attempt), start.training, wall_time, end)
        for number, files in sorted(_train_files(logdir).items(), reverse=True)
        for start, wall_time, end in _epoch_ends(files)
        if end.epoch == epoch and not end.counted
    ]
    if not found:
        return None
    place, training, wall_time, end = max(found, key=lambda one: one[-1].step == step)
    return State(
        training=training,
        attempt=place.attempt,
        time=wall_time,
        progress=Progress(epoch, end.step, end.samples, end.step, end.samples),
        counts_samples=end.samples > 0,
        ends_epochs=True,
        eval_batches=_eval_batches(logdir, training, end.step),
    ).to_dict()


def _train_files(logdir: Path) -> dict[int, list[Path]]:
    """Return the event files of each train run, whoever wrote them, by the training's number."""
    found: dict[int, list[Path]] = {}
    for path in sorted(logdir.glob(f"{TRAIN}*/*tfevents*")):
        number = records.number_of(path.parent.name)
        if path.parent.name == records.numbered(TRAIN, number):
            found.setdefault(number, []).append(path)
    return found


def _named_attempt(path: Path) -> int:
    match = re.fullmatch(r"events\.out\.tfevents\.([0-9]+)\..+\.epochs", path.name)
    return int(match[1]) if match else 0


def _starts(files: list[Path]) -> dict[records.Start, Path]:
    return {
        record: path
        for path in files
        for _, record in _records(path, _OPENING_EVENTS)
        if isinstance(record, records.Start)
    }


def _records(path: Path, limit: int | None = None) -> Iterator[tuple[float, records.Record]]:
    for event in _events_with(records.RECORD_TAG, path, limit):
        for value in event.summary.value:
            if value.tag == records.RECORD_TAG:
                with suppress(records.RecordError):
                    yield event.wall_time, records.decode(value.tensor.string_val[0])


def _events_with(tag: str, path: Path, limit: int | None = None) -> Iterator[Any]:
    needle = tag.encode()
    with suppress(OSError):
        for event in islice(events_in(path), limit):
            if needle in event:
                yield event_pb2.Event.FromString(event)


def _epoch_ends(
    files: list[Path],
) -> Iterator[tuple[records.Start, float, records.EpochEnd]]:
    """Yield the ends of epochs that no resume abandoned, from the last attempt back."""
    attempts = {start.attempt: path for start, path in _starts(files).items()}
    attempt: int | None = max(attempts, default=None)
    until: float | None = None
    while attempt is not None and attempt in attempts:
        (_, start), *rest = _records(attempts.pop(attempt))
        assert isinstance(start, records.Start)
        for wall_time, end in rest:
            if isinstance(end, records.EpochEnd) and (until is None or wall_time <= until):
                yield start, wall_time, end
        attempt, until = start.parent, start.parent_time


def _eval_batches(logdir: Path, training: str, step: int) -> dict[str, int]:
    """Return how many batches each held-out split had written by the training's `step`."""
    counts = {}
    for start, path in _starts(sorted(logdir.glob("*/*tfevents*"))).items():
        if start.training == training and start.split != TRAIN:
            for event in _events_with(records.STEP_TAG, path):
                is_batch = event.summary.value[0].tag.startswith(records.BATCH_PREFIX)
                if is_batch and event.summary.value[-1].tensor.int64_val[0] <= step:
                    counts[start.split] = event.step
    return counts
