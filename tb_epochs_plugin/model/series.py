"""Series: the tracks of one tag, end to end, before their counter is understood."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeVar

import numpy as np

from tb_epochs_plugin.conventions.labels import Array, Key, Track
from tb_epochs_plugin.reading.snapshot import Points

Question = Callable[[Points], object]
_Answer = TypeVar("_Answer")
Side = Literal["left", "right"]
_FEW_TRACKS = 8
_LONG_TRACK = 1024  # points
_BLOCK = 1 << 18  # points of a long series that are compared at a time, to save memory


def joined(arrays: Sequence[Array]) -> Array:
    """Concatenate, without copying a lone array."""
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def gaps(values: Array) -> Array:
    """Return the rise from each value to the next. On few values `np.diff` is four times slower."""
    rises: Array = values[1:] - values[:-1]
    return rises


def falls(values: Array) -> Array:
    """Return the index of each value that is below the one before."""
    return (values[1:] < values[:-1]).nonzero()[0] + 1


def median(values: Array) -> float:
    """Return the middle value, or the upper of two. On few values numpy's is ten times slower."""
    ordered = values.copy()
    ordered.sort()
    return float(ordered[len(values) // 2])


def usual_gap(values: Array) -> float:
    """Return the median rise from one value to the next, judged by the first thousand."""
    rises = gaps(values[:1000])
    rises = rises[rises > 0]
    return median(rises) if len(rises) else 1.0


def by_key(tracks: Iterable[Track]) -> dict[Key, list[Track]]:
    groups: dict[Key, list[Track]] = defaultdict(list)
    for track in tracks:
        groups[track.key].append(track)
    return groups


def overlap(one: Track, other: Track) -> float:
    """Return for how long both were being written; negative, the time between them."""
    a, b = one.points.wall_time, other.points.wall_time
    return float(min(a[-1], b[-1]) - max(a[0], b[0]))


@dataclass(slots=True)
class Notes:
    """What has been looked at in a series' values and times. `sharing` goes by it."""

    asked: list[tuple[Question, object]] = field(default_factory=list)  # with the answers
    read_outright: bool = False


class Series:
    """One or more tracks of the same key, in the order in which they were written.

    The columns of one that `is_shown` are kept, so long ones go where memory does not limit them.
    """

    def __init__(self, tracks: Sequence[Track], *, is_shown: bool = False) -> None:
        self.tracks = tracks
        self.lengths = [len(track.points.step) for track in tracks]
        longest = tracks[self.lengths.index(max(self.lengths))]
        self.label = longest.label  # a file of a few points may tell too little
        self.tag = longest.tag
        self.key = longest.key
        is_long = is_shown and len(tracks) > 1 and sum(self.lengths) >= len(tracks) * _LONG_TRACK
        self._space = longest.file.space if is_long else None
        # The steps go on where a resumed training began to count anew.
        self.step = self._plus([t.points.step for t in tracks], [t.steps_before for t in tracks])
        value = self._joined([track.points.value for track in tracks])
        wall_time = self._joined([track.points.wall_time for track in tracks])
        self.points = Points(self.step, wall_time, tracks[0].points.order, value)  # to pass on
        self.notes = Notes()
        self.first: int = self.step.item(0)
        self.last: int = self.step.item(-1)

    def __len__(self) -> int:
        return len(self.step)

    @property
    def value(self) -> Array:
        self.notes.read_outright = True
        return self.points.value

    @property
    def wall_time(self) -> Array:
        self.notes.read_outright = True
        return self.points.wall_time

    def ask(self, question: Callable[[Points], _Answer]) -> _Answer:
        """Return a coarse fact about its values or times, which like trainings have in common."""
        answer = question(self.points)
        self.notes.asked.append((question, answer))
        return answer

    def labelled(self, **changes: Any) -> Series:
        """Return the same points under another label."""
        other = copy(self)
        other.label = self.label._replace(**changes)
        return other

    @cached_property
    def number(self) -> Array:
        """What it says of the epoch, if anything: its directory's number, its value or its step."""
        if self.numbered:
            return np.repeat([track.evaluation or 0 for track in self.tracks], self.lengths)
        if not self.label.tells_epoch:
            return self.step
        values = [track.points.value for track in self.tracks]
        return self._plus(values, [track.epochs_before for track in self.tracks])

    @property
    def weight(self) -> Array | None:
        weights = [track.weight for track in self.tracks if track.weight is not None]
        return joined(weights) if len(weights) == len(self.tracks) else None

    @property
    def numbered(self) -> bool:
        """Whether each of its evaluations has a directory with the epoch's number."""
        return self.tracks[0].evaluation is not None

    @cached_property
    def starts(self) -> Array:
        """The index of each track's first point."""
        return np.cumsum([0, *self.lengths[:-1]])

    @cached_property
    def drops(self) -> Array:
        """The index of each point whose step is below the one before."""
        return falls(self.step)

    @cached_property
    def stride(self) -> int | None:
        """The rise of its step, if that is always the same. A single point has none."""
        step = self.step
        gap: int = step.item(1) - self.first if len(step) > 1 else 0
        if gap <= 0 or self.last != self.first + gap * (len(step) - 1):
            return None
        for start in range(0, len(step), _BLOCK):
            if np.count_nonzero(gaps(step[start : start + _BLOCK + 1]) != gap):
                return None
        return gap

    def written_before(self, other: Series, side: Side = "right") -> Array:
        """Return, for each point of `other`, how many of these were written before it.

        Across files only the clock tells. Points of the same moment count, unless `side` is left.
        """
        if len(self.tracks) == len(other.tracks) == 1:
            own, theirs = self.tracks[0], other.tracks[0]
            if own.file is theirs.file:
                return own.points.order.searchsorted(theirs.points.order, "right")
        if len(self.tracks) + len(other.tracks) > _FEW_TRACKS and self._has_one_clock:
            before = self.wall_time.searchsorted(other.wall_time, "right")
            if (self.wall_time[(before - 1).clip(0)] != other.wall_time).all():
                return before
        return joined([self._before(track, side) for track in other.tracks])

    def comes_in_bursts(self, before: Array) -> bool:
        """Tell whether its points come in groups, with training in between, as dev batches do.

        `before` is what `written_before` gives for it. Epoch values that are more frequent than
        the logged batches also share their `before`, but are evenly spread in time.
        """
        apart = gaps(before) != 0
        if not 0 < np.count_nonzero(apart) <= len(apart) / 2:
            return False
        waits = gaps(self.wall_time)
        repeats = (gaps(self.step) <= 0).mean() >= apart.mean()
        return bool(
            median(waits[apart]) >= (1.25 if repeats else 3) * median(waits[~apart])
            and (repeats or waits.any())
        )

    def _plus(self, columns: list[Array], added: Sequence[float]) -> Array:
        if any(added):
            return np.asarray(joined(columns) + np.repeat(added, self.lengths))
        return self._joined(columns)

    def _joined(self, columns: list[Array]) -> Array:
        return self._space.joined(columns) if self._space else joined(columns)

    @cached_property
    def _has_one_clock(self) -> bool:
        return not len(falls(self.wall_time))

    @cached_property
    def _by_file(self) -> dict[object, tuple[int, Array]]:
        """For each file, the index of its first point here, and the records of its points."""
        found: dict[object, tuple[int, list[Array]]] = {}
        for start, track in zip(self.starts, self.tracks, strict=True):
            found.setdefault(track.file, (int(start), []))[1].append(track.points.order)
        return {file: (start, joined(orders)) for file, (start, orders) in found.items()}

    def _before(self, track: Track, side: Side) -> Array:
        if track.file in self._by_file:  # within a file the order is known, whatever the clock did
            start, order = self._by_file[track.file]
            return start + order.searchsorted(track.points.order, "right")
        if self._has_one_clock:
            return self.wall_time.searchsorted(track.points.wall_time, side)
        # Hosts disagree about the time: trust only the track that was written alongside.
        nearest = int(np.argmax([overlap(own, track) for own in self.tracks]))
        clock = np.fmax.accumulate(self.tracks[nearest].points.wall_time)
        return np.asarray(self.starts[nearest] + clock.searchsorted(track.points.wall_time, side))
