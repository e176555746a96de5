"""Attempts: what one process wrote of one training, without going back."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tb_epochs_plugin.conventions.labels import Array, Key, Track
from tb_epochs_plugin.conventions.layout import FINAL_RESULTS
from tb_epochs_plugin.model.lead import leading, trains
from tb_epochs_plugin.model.restarts import families
from tb_epochs_plugin.model.restarts.falls import new_starts
from tb_epochs_plugin.model.restarts.writers import merge_side_by_side, part_counters
from tb_epochs_plugin.model.series import Series, by_key, gaps, usual_gap

File = list[Track]  # the tracks of one file
_NEARBY = 8  # attempts among which one may be out of order


class Attempt:
    """The tracks that it has `written`."""

    def __init__(self, written: list[Track]) -> None:
        self.written = written

    @cached_property
    def tracks(self) -> dict[Key, list[Track]]:
        """Most keys have one."""
        return by_key(self.written)

    @cached_property
    def series(self) -> dict[Key, Series]:
        return {key: Series(own) for key, own in self.tracks.items()}

    @cached_property
    def lead(self) -> Series:
        return _lead_of(list(self.series.values()))

    @cached_property
    def steps(self) -> tuple[int, float, float]:
        """The lead's first step, its usual gap, and the last step at which it can be resumed."""
        gap = usual_gap(self.lead.step)
        return self.lead.first, gap, self.lead.last + 2 * gap


class Process(NamedTuple):
    """The files that one process wrote: it has one in each of its runs."""

    files: list[File]
    lead: Key

    @property
    def attempts(self) -> list[Attempt]:
        written = [[track for file in self.files for track in file]]
        for cut in (_by_family, _by_marks, _by_steps):
            written = [part for own in written for part in cut(own) if part]
        return [Attempt(own) for own in written]


def is_plain(file: File) -> bool:
    """Tell whether the tags and steps of a file without marks show that it is one attempt."""
    return not any(track.goes_back for track in file) and not families.in_turn(file)


def files_of(tracks: Iterable[Track]) -> list[File]:
    """Return the tracks by file, in the order in which the files began."""
    files: dict[object, File] = defaultdict(list)
    for track in tracks:
        files[track.file].append(track)
    return sorted(files.values(), key=began) if len(files) > 1 else list(files.values())


def in_order(attempts: list[Attempt]) -> list[Attempt]:
    """Let no attempt precede the one that it resumes, as it seems to if a clock is behind."""
    if len(attempts) < 2:
        return attempts
    first, gap, reach = zip(*(attempt.steps for attempt in attempts), strict=True)
    waiting, ordered, reached = list(range(len(attempts)))[::-1], [], -math.inf
    while waiting:
        index = waiting[-1]
        while first[index] > max(reached, gap[index]):
            # A checkpoint that is resumed lies in the later half of what was trained.
            passed = (at for at in waiting[-_NEARBY:] if first[at] < first[index] <= reach[at])
            resumed = next((at for at in passed if 2 * first[index] > first[at] + reach[at]), None)
            if resumed is None or attempts[resumed].lead.key != attempts[index].lead.key:
                break
            index = resumed
        del waiting[waiting.index(index, max(len(waiting) - _NEARBY, 0))]
        ordered.append(attempts[index])
        reached = max(reached, reach[index])
    return ordered


def processes(files: list[File]) -> Iterator[Process]:
    """Yield the processes that wrote these files. Those that ran side by side count as one."""
    parted = [part for track in merge_side_by_side(files) for part in part_counters(track)]
    process: list[File] = []
    keys: set[Key] = set()
    lead: Series | None = None
    for file in files_of(parted):
        best = _lead_of([Series([track]) for track in file])
        if lead and _begins_process(file, best, lead, keys):
            yield Process(process, lead.key)
            process, keys, lead = [], set(), None
        process.append(file)
        keys.update(track.key for track in file)
        lead = _lead_of([lead, best]) if lead else best
    if lead:
        yield Process(process, lead.key)


def _lead_of(everything: list[Series]) -> Series:
    """Only results tell whether two processes did the same: a counter is written by any."""
    return leading([series for series in everything if series.label.role == "value"] or everything)


def began(file: File) -> float:
    """Return when the first point of these tracks was written."""
    return float(min(track.points.wall_time.item(0) for track in file))


def _begins_process(file: File, best: Series, lead: Series, keys: set[Key]) -> bool:
    lane, leads_lane = best.key[0], lead.key[0]
    if best.numbered or lane == FINAL_RESULTS != leads_lane:
        return False
    if any(track.key == lead.key for track in file):
        return True
    if best.wall_time[0] < lead.wall_time[-1]:
        return False  # an evaluation that opens a file each time
    both_train = lane == leads_lane and all(trains(s.label) and len(s) > 1 for s in (best, lead))
    return both_train or any(track.key in keys for track in file)


def _by_family(process: list[Track]) -> list[list[Track]]:
    """Part it where one family of tags follows another. The other tags go by when they came."""
    turns = families.in_turn(process)
    parts: list[list[Track]] = [[] for _ in turns]
    for track in process if turns else ():
        named = [families.without(track.tag, family) != track.tag for family, _ in turns]
        if sum(named) == 1:
            parts[named.index(True)].append(track)
            continue
        series = Series([track])
        begun = (Series([first]).written_before(series) > 0 for _, first in turns[1:])
        _share_out(track, np.sum(list(begun), axis=0), parts)
    return [part for part in parts if part] or [process]


def _by_marks(process: list[Track]) -> list[list[Track]]:
    """Part it where `mark_epoch` counts from the start again, after further logging."""
    calls = [track for track in process if track.label.role == "mark"]
    marks = Series([max(calls, key=len)]) if calls else None
    if not marks or not len(again := np.flatnonzero(marks.number <= marks.number[0])[1:]):
        return [process]
    everything = [Series([track]) for track in process]
    befores = [series.written_before(marks) for series in everything]
    logged = sum(own for own, s in zip(befores, everything, strict=True) if s.label.role != "mark")
    is_repeated = (gaps(marks.number) == 0) & (gaps(np.broadcast_to(logged, len(marks))) == 0)
    again = again[~is_repeated[again - 1]]
    parts: list[list[Track]] = [[] for _ in range(len(again) + 1)]
    for series, before in zip(everything, befores, strict=True):
        starts = [_start_between(series, before[at - 1], before[at], before[0]) for at in again]
        part = np.searchsorted(starts, np.arange(len(series)), "right")
        _share_out(series.tracks[0], part, parts)
    return parts


def _start_between(series: Series, first: int, end: int, opening: int) -> int:
    """Return where the later training begins, among the points between two trainings' marks.

    Unless its counter falls there, it begins with as many points as the first did: `opening`.
    """
    number = series.number[max(first - 1, 0) : end]
    rises = gaps(number)
    # The earlier training may have stopped just after its own first step.
    is_repeated = (rises == 0) & np.append(rises[1:] > 0, False) & (number[1:] == series.number[0])
    fallen = first + np.flatnonzero((rises < 0) | is_repeated) + (first == 0)
    if len(fallen) and (opening < 2 or end - fallen[-1] >= opening / 2):
        return int(fallen[-1] if opening else end)
    start = max(end - opening, first)
    if 0 < first < start < len(series) and opening > 2 and not series.label.held_out:
        # Its epochs may be longer, or the earlier training was stopped in one. A pause tells.
        waits = gaps(series.wall_time)
        return first if waits[first - 1] >= waits[start - 1] else start
    return start


def _by_steps(process: list[Track]) -> list[list[Track]]:
    """Part it where the training went back within a file, and not just its counter."""
    if not any(track.goes_back for track in process):
        return [process]
    whole = Attempt(process)
    cuts = new_starts(whole.lead, list(whole.series.values()))
    parts: list[list[Track]] = [[] for _ in range(len(cuts) + 1)]
    for track in process if len(cuts) else ():
        series = Series([track])
        _share_out(track, _part_of(series, whole.lead.written_before(series), cuts), parts)
    return parts if len(cuts) else [process]


def _part_of(series: Series, before: Array, cuts: Array) -> Array:
    """Return each point's part, given how many of the lead's points came `before` it."""
    part: Array = cuts.searchsorted(before, "left")
    # A point between two parts ends the first, unless its own counter has just gone back.
    back = np.append(False, gaps(series.number) < 0) & np.isin(before, cuts)
    for start in back.nonzero()[0]:
        if part[start - 1] == part[start]:
            part[start : before.searchsorted(before[start], "right")] += 1
    return np.maximum.accumulate(part).clip(0, len(cuts))


def _share_out(track: Track, part: Array, parts: list[list[Track]]) -> None:
    for start, end in pairwise([0, *(gaps(part).nonzero()[0] + 1), len(track)]):
        parts[part[start]].append(track.take(slice(start, end)))
