"""A directory's files to its trainings, before anything is given."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from tb_epochs_plugin.conventions.layout import Place
from tb_epochs_plugin.conventions.logger import LoggerFile, logger_file
from tb_epochs_plugin.conventions.tracks import tracks_of
from tb_epochs_plugin.model.given import Settings
from tb_epochs_plugin.model.inferred import infer
from tb_epochs_plugin.model.logged import from_logger
from tb_epochs_plugin.model.restarts import History, histories
from tb_epochs_plugin.model.training import Training
from tb_epochs_plugin.reading.snapshot import EventFile

Files = tuple[tuple[EventFile, Place], ...]
_SETTINGS_KEPT = 4


@dataclass(eq=False)
class Draft:
    """One training's points. What is built from them is kept, by settings."""

    content: History | list[LoggerFile]
    _built: dict[Settings, Training] = field(default_factory=dict)

    def build(self, settings: Settings) -> Training:
        if settings not in self._built:
            if len(self._built) >= _SETTINGS_KEPT:
                del self._built[next(iter(self._built))]
            if isinstance(self.content, History):
                self._built[settings] = infer(self.content, settings)
            else:
                self._built[settings] = from_logger(self.content)
        return self._built[settings]

    def files(self) -> set[EventFile]:
        if not isinstance(self.content, History):
            return {file.file for file in self.content}
        return {track.file for tracks in self.content.tracks.values() for track in tracks}


@dataclass(frozen=True, eq=False)
class Directory:
    """The trainings of one directory, in the order in which they began."""

    files: Files
    drafts: list[Draft]
    notices: list[str]


def directory_of(files: Files, *, as_one: bool = False) -> Directory:
    """Return the trainings in `files`. `as_one` reads a mix of our logs and others' alike."""
    notices: list[str] = []
    own: dict[tuple[int, str], list[LoggerFile]] = defaultdict(list)
    others = []
    for file, place in files:
        if file.payloads and (ours := logger_file(file, notices)):
            own[1 if as_one else ours.number, ours.start.training].append(ours)
        elif file.scalars or file.histograms:
            others.append((file, place))
    if as_one and (others or len(own) > 1):
        own, others = {}, list(files)
    drafts = [Draft(own[key]) for key in sorted(own)]
    if others or not drafts:
        theirs = [Draft(history) for history in histories(tracks_of(others))]
        earlier = own and _began([file for file, _ in others]) < _began(list(drafts[0].files()))
        drafts = theirs + drafts if earlier else drafts + theirs
    return Directory(files, drafts, notices)


def _began(files: Sequence[EventFile]) -> float:
    times = (float(points.wall_time[0]) for file in files for points in file.scalars.values())
    return min(times, default=float("inf"))
