"""What earlier attempts left in a directory, and where the next one writes."""

from __future__ import annotations

import os
import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count, islice
from typing import Any

from tensorboard.compat.proto import event_pb2

from tb_epochs_plugin import records
from tb_epochs_plugin.conventions.vocabulary import TRAIN
from tb_epochs_plugin.logger.events.framing import events_in
from tb_epochs_plugin.logger.files.location import Location
from tb_epochs_plugin.logger.progress import Progress
from tb_epochs_plugin.logger.recording.state import State

_MAX_NAME_BYTES = 200
_OPENING_EVENTS = 2  # the file's version and the Start record
_TRAIN_RUNS = re.compile(rf"{TRAIN}(#(?!1$)[1-9][0-9]{{0,8}})?")
_ALL_RUNS = re.compile(".+", re.DOTALL)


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


def next_place(location: Location, state: State) -> Place:
    """Return the runs that hold the training of `state`, or else the first that are free."""
    taken = _train_files(location)
    parent = state.attempt or 0
    for number, paths in taken.items() if state.attempt else ():
        # An attempt's parts all say the same, and on a bucket there may be thousands.
        starts = _starts(location, {_named_attempt(path) or path: path for path in paths}.values())
        if attempts := [start.attempt for start in starts if start.training == state.training]:
            # A file whose Start was lost to a crash still tells its attempt by its name.
            return Place(number, max(parent, *attempts, *map(_named_attempt, paths)) + 1)
    return Place(next(number for number in count(1) if number not in taken), parent + 1)


def file_name(attempt: int, wall_time: float, part: int, ending: str = "epochs") -> str:
    """Stock TensorBoard reads a run's files by name, so the attempt comes before the time."""
    unique = uuid.uuid4().hex[:8]
    return f"events.out.tfevents.{attempt:06d}.{int(wall_time)}.{part:06d}.{unique}.{ending}"


def state_after(logdir: str | os.PathLike[str], epoch: int, step: int) -> dict[str, Any] | None:
    """Return the state of the latest training that finished `epoch`, if possible at `step`.

    This serves trainers whose checkpoints have no room for the logger's state.
    """
    location = Location.at(logdir)
    found = [
        (start, wall_time, end)
        for _, paths in sorted(_train_files(location).items(), reverse=True)
        for start, wall_time, end in _epoch_ends(location, paths)
        if end.epoch == epoch and not end.counted
    ]
    if not found:
        return None
    start, wall_time, end = max(found, key=lambda one: one[-1].step == step)
    return State(
        training=start.training,
        attempt=start.attempt,
        time=wall_time,
        progress=Progress(epoch, end.step, end.samples, end.step, end.samples, tokens=end.tokens),
        counts_samples=end.samples > 0,
        ends_epochs=True,
        eval_batches=_eval_batches(location, start.training, end.step),
    ).to_dict()


def _train_files(location: Location) -> dict[int, list[str]]:
    """Return the event files of each train run, whoever wrote them, by the training's number."""
    found: dict[int, list[str]] = {}
    for run, path in location.event_files(_TRAIN_RUNS):
        found.setdefault(records.number_of(run), []).append(path)
    return found


def _named_attempt(path: str) -> int:
    match = re.search(r"/events\.out\.tfevents\.([0-9]+)\.[^/]+\.epochs$", path)
    return int(match[1]) if match else 0


def _starts(location: Location, paths: Iterable[str]) -> dict[records.Start, list[str]]:
    """Return the files by the record that opens them, whatever their part."""
    found: dict[records.Start, list[str]] = {}
    for path in paths:
        for _, record in _records(location, path, _OPENING_EVENTS):
            if isinstance(record, records.Start):
                found.setdefault(replace(record, part=1), []).append(path)
    return found


def _records(
    location: Location, path: str, limit: int | None = None
) -> Iterator[tuple[float, records.Record]]:
    for event in _events_with(records.RECORD_TAG, location, path, limit):
        for value in event.summary.value:
            if value.tag == records.RECORD_TAG:
                with suppress(records.RecordError):
                    yield event.wall_time, records.decode(value.tensor.string_val[0])


def _events_with(
    tag: str, location: Location, path: str, limit: int | None = None
) -> Iterator[Any]:
    needle = tag.encode()
    with suppress(OSError), location.files.open(path, "rb") as file:
        for event in islice(events_in(file), limit):
            if needle in event:
                yield event_pb2.Event.FromString(event)


def _epoch_ends(
    location: Location, paths: list[str]
) -> Iterator[tuple[records.Start, float, records.EpochEnd]]:
    """Yield the ends of epochs that no resume abandoned, from the last attempt back."""
    attempts = {start.attempt: (start, parts) for start, parts in _starts(location, paths).items()}
    attempt: int | None = max(attempts, default=None)
    until: float | None = None
    while attempt is not None and attempt in attempts:
        start, parts = attempts.pop(attempt)
        for wall_time, end in (found for path in parts for found in _records(location, path)):
            if isinstance(end, records.EpochEnd) and (until is None or wall_time <= until):
                yield start, wall_time, end
        attempt, until = start.parent, start.parent_time


def _eval_batches(location: Location, training: str, step: int) -> dict[str, int]:
    """Return how many batches each held-out split had written by the training's `step`."""
    counts = {}
    held_out = (
        path for run, path in location.event_files(_ALL_RUNS) if not _TRAIN_RUNS.fullmatch(run)
    )
    for start, paths in _starts(location, held_out).items():
        for path in paths if start.training == training else ():
            for event in _events_with(records.STEP_TAG, location, path):
                is_batch = event.summary.value[0].tag.startswith(records.BATCH_PREFIX)
                if is_batch and event.summary.value[-1].tensor.int64_val[0] <= step:
                    counts[start.split] = event.step
    return counts
