"""Follows a directory as it grows, without doing the files of its ended processes again."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tb_epochs_plugin.conventions.labels import Key, Track
from tb_epochs_plugin.model.restarts.attempts import (
    Attempt,
    File,
    attempts_of,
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
    if len(files) < 2:
        return histories(attempts_of(files), by_loss=by_loss), Past()
    count = len(past.files)
    if count >= len(files) or files[:count] != past.files or not past.is_over_at(files[count]):
        past = Past()
    rest = files[len(past.files) :]
    over = _processes_over(rest, past)
    attempts = [*past.attempts, *attempts_of(list(over.files))]
    latest = attempts_of(rest[len(over.files) :])
    if (ordered := in_order(attempts + latest)) != attempts + latest:
        return histories(ordered, by_loss=by_loss), Past()
    ended = histories(attempts[len(past.attempts) :], by_loss=by_loss, after=past.histories)
    past = Past([*past.files, *over.files], over.lead, over.ended, attempts, ended)
    return histories(latest, by_loss=by_loss, after=ended), past


def _processes_over(files: list[File], past: Past) -> Past:
    """Return the first of these `files` whose processes are over, with their lead and their end."""
    over, count, done, ended = Past((), past.lead, past.ended), 0, 0, past.ended
    for process, lead in processes(files):
        ended = max(ended, *(t.points.wall_time.item(-1) for file in process for t in file))
        done += len(process)
        if done < len(files) and Past((), lead.key, ended).is_over_at(files[done]):
            over, count = Past((), lead.key, ended), done
    return replace(over, files=files[:count])
