"""Follows a directory as it grows, without doing the files of its ended processes again."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from tb_epochs_plugin.conventions.labels import Key, Track
from tb_epochs_plugin.model.restarts.attempts import (
    Attempt,
    File,
    Process,
    began,
    files_of,
    in_order,
    processes,
)
from tb_epochs_plugin.model.restarts.histories import History, histories


@dataclass(frozen=True)
class Past:
    """What the files before a directory's last process gave."""

    files: Sequence[File] = ()
    lead: Key | None = None  # of the last process among them
    ended: float = -math.inf
    attempts: Sequence[Attempt] = ()
    histories: Sequence[History] = ()

    def is_over_at(self, file: File) -> bool:
        """Tell whether `file` begins a new process, whatever is written after it."""
        return began(file) > self.ended and any(track.key == self.lead for track in file)


def follow(tracks: list[Track], past: Past, *, by_loss: bool) -> tuple[list[History], Past]:
    """Return the trainings of `tracks`, and the `past` to pass next time. It only saves time."""
    files = files_of(tracks)
    count = len(past.files)
    if count >= len(files) or files[:count] != past.files or not past.is_over_at(files[count]):
        past = Past()
    rest = files[len(past.files) :]
    found = list(processes(rest))
    count, over = _over(found, rest, past)
    ended = [attempt for process in found[:count] for attempt in process.attempts]
    latest = [attempt for process in found[count:] for attempt in process.attempts]
    attempts = [*past.attempts, *ended]
    if (ordered := in_order(attempts + latest)) != attempts + latest:
        return histories(ordered, by_loss=by_loss), Past()
    before = histories(ended, by_loss=by_loss, after=past.histories)
    past = Past([*past.files, *over.files], over.lead, over.ended, attempts, before)
    return histories(latest, by_loss=by_loss, after=before), past


def _over(found: list[Process], files: list[File], past: Past) -> tuple[int, Past]:
    """Return how many of the processes are over, and their `files`, their lead and their end."""
    lasts = (max(track.points.wall_time.item(-1) for track in file) for file in files)
    ends = list(accumulate(lasts, max, initial=past.ended))
    starts = [began(process.files[0]) for process in found]
    for first in range(len(files) - 1, 0, -1):
        count = bisect_right(starts, ends[first])
        over = Past((), found[count - 1].lead, ends[first])
        is_cut = 0 < count < len(found) and began(found[count - 1].files[-1]) <= over.ended
        if is_cut and over.is_over_at(files[first]):
            return count, replace(over, files=files[:first])
    return 0, Past((), past.lead, past.ended)
