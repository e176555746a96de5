"""Series: the tracks of one tag, end to end, before their counter is understood."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tb_epochs_plugin.conventions.labels import Array, Label, Track

Key = tuple[str, str, bool]


def joined(arrays: Sequence[Array]) -> Array:
    """Concatenate, without copying a lone array."""
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def falls(values: Array) -> Array:
    """Return the index of each value that is below the one before."""
    return (values[1:] < values[:-1]).nonzero()[0] + 1


def usual_gap(values: Array) -> float:
    """Return the median rise from one value to the next, judged by the first thousand."""
    gaps = np.diff(values[:1000])
    gaps = np.sort(gaps[gaps > 0])
    return float(gaps[len(gaps) // 2]) if len(gaps) else 1.0


def by_key(tracks: Iterable[Track]) -> dict[Key, list[Track]]:
    groups: dict[Key, list[Track]] = defaultdict(list)
    for track in tracks:
        groups[track.key].append(track)
    return groups


@dataclass(frozen=True, eq=False)
class Series:
    """One or more tracks of the same key, in the order in which they were written."""

    tracks: tuple[Track, ...]

    def __len__(self) -> int:
        return self._length

    @cached_property
    def _lengths(self) -> list[int]:
        return [len(track.points.step) for track in self.tracks]

    @cached_property
    def _length(self) -> int:
        return sum(self._lengths)

    @cached_property
    def label(self) -> Label:
        """The longest track's: a file of a few points may tell too little."""
        return self.tracks[self._lengths.index(max(self._lengths))].label

    @property
    def tag(self) -> str:
        return self.tracks[0].tag

    @property
    def key(self) -> Key:
        return self.tracks[0].key

    @cached_property
    def step(self) -> Array:
        return joined([track.points.step for track in self.tracks])

    @cached_property
    def value(self) -> Array:
        return joined([track.points.value for track in self.tracks])

    @cached_property
    def wall_time(self) -> Array:
        return joined([track.points.wall_time for track in self.tracks])

    @cached_property
    def weight(self) -> Array | None:
        weights = [track.weight for track in self.tracks if track.weight is not None]
        return joined(weights) if len(weights) == len(self.tracks) else None

    @cached_property
    def evaluation(self) -> Array | None:
        """Each point's epoch number, where its directory gave one."""
        numbers = [track.evaluation for track in self.tracks if track.evaluation is not None]
        if len(numbers) < len(self.tracks):
            return None
        return np.repeat(numbers, self._lengths)

    @cached_property
    def starts(self) -> Array:
        """The index of each track's first point."""
        return np.cumsum([0, *self._lengths[:-1]])

    @property
    def plain(self) -> bool:
        """Whether it is one track whose step never falls, as most are."""
        return len(self.tracks) == 1 and not self.tracks[0].goes_back

    @cached_property
    def stride(self) -> int | None:
        """The rise of its step, if that is always the same. A single point has none."""
        gaps = np.diff(self.step[:3])
        if (
            not len(gaps)
            or gaps[0] <= 0
            or self.step[-1] != self.step[0] + gaps[0] * (len(self) - 1)
        ):
            return None
        return int(gaps[0]) if (np.diff(self.step) == gaps[0]).all() else None

    @cached_property
    def _clock(self) -> Array:
        times = self.wall_time
        return np.fmax.accumulate(times) if len(falls(times)) else times

    @cached_property
    def _by_file(self) -> dict[object, tuple[int, Array]]:
        found: dict[object, tuple[int, list[Array]]] = {}
        for start, track in zip(self.starts, self.tracks, strict=True):
            found.setdefault(track.file, (int(start), []))[1].append(track.points.order)
        return {file: (start, joined(orders)) for file, (start, orders) in found.items()}

    def written_before(self, other: Series) -> Array:
        """Return, for each point of `other`, how many of these were written before it."""
        return joined([self._before(track) for track in other.tracks])

    def _before(self, track: Track) -> Array:
        if track.file in self._by_file:  # within a file the order is known, whatever the clock did
            start, order = self._by_file[track.file]
            return start + order.searchsorted(track.points.order, "right")
        times = track.points.wall_time
        if len(self.tracks) > 1 and self._clock is not self.wall_time:
            # Hosts disagree about the time: trust only the track that was written alongside.
            overlaps = [overlap(own, track) for own in self.tracks]
            nearest = int(np.argmax(overlaps))
            clock = np.fmax.accumulate(self.tracks[nearest].points.wall_time)
            return np.asarray(self.starts[nearest] + np.searchsorted(clock, times, "right"))
        return self._clock.searchsorted(times, "right")

    def comes_in_bursts(self, before: Array) -> bool:
        """Tell whether its points come in groups, with training in between, as dev batches do.

        `before` is what `written_before` gives for it. Epoch values that are more frequent than
        the logged batches also share their `before`, but are evenly spread in time.
        """
        apart = np.diff(before) != 0
        if not apart.any() or apart.mean() > 0.5:
            return False
        waits = np.diff(self.wall_time)
        repeats = (np.diff(self.step) <= 0).mean() >= apart.mean()
        return bool(repeats or np.median(waits[apart]) > 3 * np.median(waits[~apart]))


def overlap(one: Track, other: Track) -> float:
    """Return for how long both were being written; negative, the time between them."""
    a, b = one.points.wall_time, other.points.wall_time
    return float(min(a[-1], b[-1]) - max(a[0], b[0]))
