"""The tracks of one key, as a list that grows and shrinks at its end without being copied."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from tb_epochs_plugin.conventions.labels import Array, Track
from tb_epochs_plugin.model.series import Series


@dataclass(eq=False, slots=True)
class Chain:
    """The last `track` of a key, and those `before` it."""

    track: Track
    before: Chain | None
    first: Track
    length: int  # points

    def backwards(self) -> Iterator[Track]:
        chain: Chain | None = self
        while chain:
            yield chain.track
            chain = chain.before

    def whole(self) -> Series:
        return Series(list(self.backwards())[::-1], is_shown=True)

    def tail(self, points: int) -> Series:
        """Return its last `points`, or all if it has fewer."""
        tracks = []
        for track in self.backwards():
            tracks.append(track if len(track) <= points else track.take(slice(-points, None)))
            if (points := points - len(track)) <= 0:
                break
        return Series(tracks[::-1])

    def head(self, points: int) -> Chain | None:
        """Return the chain of its first `points`."""
        chain: Chain | None = self
        while chain and chain.length - len(chain.track) >= points:
            chain = chain.before
        if chain is None or chain.length <= points:
            return chain
        return extended(chain.before, [chain.track.take(slice(points - chain.length))])

    def count_from(self, first: float, *, numbers: bool = False) -> int:
        """Return how many of its last points have the step, or number, `first` or a later one."""
        count = 0
        for track in self.backwards():
            if track.steps_before != self.track.steps_before and not numbers:
                break  # another counter's
            counter = logged_numbers(track) if numbers else track.points.step
            if len(earlier := (counter < first).nonzero()[0]):
                return count + len(track) - int(earlier[-1]) - 1
            count += len(track)
        return count


def extended(chain: Chain | None, tracks: Iterable[Track]) -> Chain | None:
    for track in tracks:
        first, length = (chain.first, chain.length) if chain else (track, 0)
        chain = Chain(track, chain, first, length + len(track))
    return chain


def logged_numbers(track: Track) -> Array:
    """Return what `track` says of the epoch: its directory's number, its value or its step."""
    if track.evaluation is not None:
        return np.full(len(track), track.evaluation)
    return track.points.value if track.label.tells_epoch else track.points.step
