"""The attempts of one training, and how much of each it keeps.

An attempt is one life of the logger. It names the attempt that it resumed, and the time of that
state. What the earlier one wrote after that time is abandoned.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tb_epochs_plugin import records
from tb_epochs_plugin.conventions.labels import Array, Track
from tb_epochs_plugin.conventions.logger import NO_ENDS, LoggerFile


@dataclass(frozen=True)
class Attempt:
    """What one attempt wrote up to the wall time `until`."""

    files: list[LoggerFile]
    until: float = np.inf
    # Until a loop calls `end_epoch`, the logger counts epochs by their size. A call voids those.
    counted_are_void: bool = False

    @property
    def start(self) -> records.Start:
        return self.files[0].start

    @cached_property
    def ends(self) -> Array:
        """The ends of its epochs, as rows like `LoggerFile.ends`."""
        counted = self._all_ends["counted"]
        return (
            self._all_ends[~counted] if self.counted_are_void and counted.any() else self._all_ends
        )

    @property
    def trains(self) -> bool:
        """Whether it made a step or ended an epoch."""
        tracks = (track for file in self.files for track in file.tracks)
        steps = [train_steps(track.take(slice(-1, None)))[0] for track in tracks]
        tags = records.COUNT_TAGS.values()
        counts = (file.file.scalars.get(tag) for file in self.files for tag in tags)
        steps += [points.step[-1] for points in counts if points]
        return len(self._all_ends) > 0 or max(steps, default=0) > self.start.step

    def tracks(self) -> Iterator[Track]:
        void = self._all_ends["time"][self._all_ends["counted"] & self.counted_are_void]
        for track in (track for file in self.files for track in file.tracks):
            first, times = 0, track.points.wall_time
            if len(void) and track.label.rate == "epoch" and not track.label.held_out:
                first = int(np.searchsorted(times, void[-1], "right"))
            if first < (count := self._count(times)):
                yield track.take(slice(first, count))

    def abandoned(self) -> list[Track]:
        """Return what it wrote after `until`."""
        tracks = (track for file in self.files for track in file.tracks)
        later = (track.take(slice(self._count(track.points.wall_time), None)) for track in tracks)
        return [track for track in later if len(track)]

    def counts(self, unit: str) -> Iterator[tuple[Array, Array]]:
        """Yield steps with the `samples` or `tokens` seen by then. 0 after a step is unknown."""
        start = self.start
        if unit == "samples":
            yield np.array([start.epoch_step]), np.array([start.epoch_samples])
        yield np.array([start.step]), np.array([getattr(start, unit) or 0])
        yield self.ends["step"], self.ends[unit]
        for file in self.files:
            if points := file.file.scalars.get(records.COUNT_TAGS[unit]):
                count = self._count(points.wall_time)
                yield points.step[:count], points.value[:count]

    @cached_property
    def _all_ends(self) -> Array:
        ends = _rows([file.ends for file in self.files])
        return ends if self.until == np.inf else ends[: self._count(ends["time"])]

    def _count(self, wall_time: Array) -> int:
        return int(np.searchsorted(wall_time, self.until, "right"))


def attempts_of(files: Sequence[LoggerFile]) -> dict[int, Attempt]:
    """Return each whole attempt by its number. Of the copies of a file, the longest counts."""
    originals: dict[tuple[float, records.Start], LoggerFile] = {}
    for file in sorted(files, key=lambda one: (-_last_write(one), len(one.file.name))):
        originals.setdefault((file.started, file.start), file)
    grouped = defaultdict(list)
    for file in sorted(originals.values(), key=lambda one: (one.started, one.start.part)):
        grouped[file.start.attempt].append(file)
    return {number: Attempt(grouped[number]) for number in sorted(grouped)}


def leading_to(last: int, attempts: dict[int, Attempt]) -> list[Attempt]:
    """Return the attempts that lead to the end of `last`, each cut where the next resumed."""
    path = [attempts[last]]
    while True:
        start = path[-1].start
        parent = attempts.get(start.parent or 0)
        if parent is None or start.parent_time is None or parent.start.attempt >= start.attempt:
            break
        path.append(Attempt(parent.files, start.parent_time))
    void = not all(attempt.ends["counted"].all() for attempt in path)
    return [replace(attempt, counted_are_void=void) for attempt in reversed(path)]


def evaluating(path: list[Attempt], idle: list[Attempt]) -> list[Attempt]:
    """Return those of the `idle` attempts that resumed a state on `path`, but are not on it."""
    until = {attempt.start.attempt: attempt.until for attempt in path}
    origin, found = path[0].start, []
    for attempt in (one for one in idle if one.start.attempt not in until):
        start = attempt.start
        beside = (start.parent, start.parent_time) == (origin.parent, origin.parent_time)
        if beside or (start.parent_time or 0) <= until.get(start.parent or 0, -np.inf):
            found.append(attempt)
            until[start.attempt] = np.inf
    return found


def lifetimes(files: Sequence[LoggerFile]) -> Iterator[tuple[float, float, bool]]:
    """Yield the wall times of each attempt's first and last events, and whether it was closed."""
    for own in (attempt.files for attempt in attempts_of(files).values()):
        yield own[0].started, max(map(_last_write, own)), any(file.closed for file in own)


def ends_of(path: list[Attempt]) -> Array:
    return _rows([attempt.ends for attempt in path])


def train_steps(track: Track) -> Array:
    """Return the training's step at each point, which some events hold beside their own."""
    points, steps = track.points, track.file.scalars.get(records.STEP_TAG)
    if steps is None:
        return points.step
    index = np.searchsorted(steps.order, points.order).clip(0, len(steps.order) - 1)
    beside = steps.order[index] == points.order
    return np.where(beside, steps.value[index].astype(np.int64), points.step)


def _rows(tables: list[Array]) -> Array:
    """Return the rows of all `tables` of ends, without copying the only one that has any."""
    filled = [table for table in tables if len(table)] or [NO_ENDS]
    return filled[0] if len(filled) == 1 else np.concatenate(filled)


def _last_write(file: LoggerFile) -> float:
    times = (float(points.wall_time[-1]) for points in file.file.scalars.values())
    return max([file.file.payloads[-1].wall_time, *times])
