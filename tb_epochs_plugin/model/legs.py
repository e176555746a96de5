"""Legs: the stretches in which one process wrote a training without going back."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tb_epochs_plugin.conventions.labels import Array, Track
from tb_epochs_plugin.conventions.vocabulary import LOSS_WORDS, words
from tb_epochs_plugin.model.series import Key, Series, by_key, falls, overlap, usual_gap

Leg = dict[Key, list[Track]]


@dataclass(frozen=True)
class Legs:
    """All tracks of a directory, in legs."""

    legs: list[Leg]
    lead: Key  # the series that the legs were cut by; each leg has one track of it
    witness: Key | None  # a series that tells whether the epoch goes on or back


def epoch_numbers(series: Series) -> Array:
    """Return what a witness says of the epoch, at each of its points."""
    if series.evaluation is not None:
        return series.evaluation
    return series.value if series.label.tells_epoch else series.step


def cut_into_legs(tracks: list[Track]) -> Legs:
    """Cut `tracks` where a file of the lead series ends, or the whole training goes back."""
    groups = by_key(sorted(tracks, key=lambda track: track.points.wall_time[0]))
    everything = [Series(tuple(group)) for group in groups.values()]
    lead = max(everything, key=_fitness_to_lead)
    if lead.plain:
        return Legs([dict(groups)], lead.key, None)
    others = [s for s in everything if s is not lead and s.label.role != "histogram"]
    if len(drops := falls(lead.step)):
        others = [s for s in others if s.label.tells_epoch or not _at_last_batch(s, lead, drops)]
    witness = _witness(lead, others)
    follower = witness or _evaluations(lead, others)
    parts = _in_order([part for track in lead.tracks for part in _cut(track, follower)])
    legs: list[Leg] = [defaultdict(list, {lead.key: [part]}) for part in parts]
    owners = _Owners(parts)
    for key, group in groups.items():
        for track in group if key != lead.key else ():
            for index, share in owners.shares(track):
                legs[index][key].append(share)
    return Legs(legs, lead.key, witness.key if witness else None)


def _fitness_to_lead(series: Series) -> tuple[bool, bool, float]:
    """Prefer train values that are in every file, and many; of the like, a loss."""
    plain = series.label.role == "value" and len(series) > 1
    spread = sum(math.log(len(track)) for track in series.tracks)
    spread *= 1.25 if words(series.label.metric) & LOSS_WORDS else 1
    return series.evaluation is None and plain, not series.label.held_out, spread


def _at_last_batch(series: Series, lead: Series, drops: Array) -> bool:
    """Tell whether `series` merely has the step at which the lead's counter begins anew."""
    before = lead.written_before(series)
    if series.evaluation is not None or not np.isin(before, [*drops, len(lead)]).all():
        return False
    return bool((series.step >= lead.step[before - 1]).all())


def _witness(lead: Series, others: list[Series]) -> Series | None:
    def counts_epochs(series: Series) -> bool:
        if series.label.at_epochs or series.evaluation is not None:
            return not lead.label.at_epochs
        gaps = np.diff(series.step[:1000])
        if len(series) * 2 > len(lead) or not (gaps == 1).sum() >= max((gaps > 1).sum(), 1):
            return False
        return not series.comes_in_bursts(lead.written_before(series))

    scalars = [s for s in others if s.label.tells_epoch and not s.label.maybe_setting]
    return max(scalars or filter(counts_epochs, others), key=len, default=None)


def _evaluations(lead: Series, others: list[Series]) -> Series | None:
    def moves(series: Series) -> bool:
        moving = series.label.held_out and bool((series.step != series.step[0]).any())
        return moving and not series.comes_in_bursts(lead.written_before(series))

    return max(filter(moves, others), key=len, default=None)


def _cut(track: Track, follower: Series | None) -> list[Track]:
    """Cut the lead's track where the training went back within the file, not just its counter."""
    step = track.points.step
    drops = falls(step)
    if not len(drops) or len(np.unique(step)) == len(step):  # only written out of order
        return [track]
    beside = [own for own in follower.tracks if overlap(own, track) >= 0] if follower else []
    if not beside:
        partway = step[drops] > step[0]
        cuts = drops if partway.all() and len(drops) < 3 else drops[:0]
    else:
        follower = Series(tuple(beside))
        number = epoch_numbers(follower)
        back = falls(number)
        if not follower.label.tells_epoch and follower.evaluation is None:
            back = np.flatnonzero(number[1:] <= number[:-1]) + 1
        before = Series((track,)).written_before(follower)
        back = back[(before[back - 1] > 0) & (before[back - 1] < len(step))]
        # The drop that lies between the follower's two points. Either may share its step.
        drop = drops[np.searchsorted(drops, before[back - 1] - 1, "right").clip(0, len(drops) - 1)]
        cuts = np.unique(drop[(drop >= before[back - 1]) & (drop <= before[back])])
    return [track.take(slice(*ends)) for ends in pairwise([0, *cuts, len(step)])]


def _in_order(parts: list[Track]) -> list[Track]:
    """Order by time, but let no part precede the one that it resumes: clocks differ by host."""
    ordered: list[Track] = []
    waiting = list(parts)
    reached = -math.inf

    def gap(part: Track) -> float:
        return usual_gap(part.points.step)

    def reach(part: Track) -> float:
        return float(part.points.step[-1]) + 2 * gap(part)

    while waiting:
        index = 0
        while (first := waiting[index].points.step[0]) > max(reached, gap(waiting[index])):
            resumed = (
                at for at, part in enumerate(waiting) if part.points.step[0] < first <= reach(part)
            )
            earlier = next(resumed, None)
            if earlier is None:
                break
            index = earlier
        ordered.append(waiting.pop(index))
        reached = max(reached, reach(ordered[-1]))
    return ordered


class _Owners:
    """Tells in which leg each point of the other series was written."""

    def __init__(self, parts: list[Track]) -> None:
        self._parts = parts
        self._by_file: dict[object, list[int]] = defaultdict(list)
        for index, part in enumerate(parts):
            self._by_file[part.file].append(index)
        self._times = np.array([part.points.wall_time[[0, -1]] for part in parts])
        self._one_clock = not len(falls(self._times.ravel()))

    def shares(self, track: Track) -> list[tuple[int, Track]]:
        indices = self._by_file.get(track.file)
        if indices and len(indices) == 1:
            return [(indices[0], track)]
        if indices:
            indices = sorted(indices, key=lambda index: self._parts[index].points.order[0])
            spans = np.array([self._parts[index].points.order[[0, -1]] for index in indices])
            owner = np.array(indices)[self._owner(track, track.points.order, spans)]
        elif self._one_clock:
            owner = self._owner(track, track.points.wall_time, self._times)
        else:
            return [(int(np.argmax([overlap(part, track) for part in self._parts])), track)]
        edges = [0, *(np.flatnonzero(np.diff(owner)) + 1), len(track)]
        return [
            (int(owner[start]), track.take(slice(start, end))) for start, end in pairwise(edges)
        ]

    @staticmethod
    def _owner(track: Track, when: Array, spans: Array) -> Array:
        """A point between two legs ends the first, unless it begins a stretch of the second."""
        owner: Array = (np.searchsorted(spans[:, 0], when, "right") - 1).clip(0)
        number = track.points.value if track.label.tells_epoch else track.points.step
        for start, end in pairwise([0, *falls(number), len(track)]):
            first = owner[start]
            if first != owner[end - 1] and when[start] > spans[first, 1]:
                owner[start:end] = np.maximum(owner[start:end], first + 1)
        return owner
