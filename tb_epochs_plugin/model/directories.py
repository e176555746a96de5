"""A directory's files to its trainings, before their numbers are given."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce

from tb_epochs_plugin.conventions.layout import Place
from tb_epochs_plugin.conventions.logger import LoggerFile, logger_file
from tb_epochs_plugin.conventions.tracks import Labeller
from tb_epochs_plugin.model.build import Request
from tb_epochs_plugin.model.lead import trains
from tb_epochs_plugin.model.logged.beside import merged, ran_together
from tb_epochs_plugin.model.logged.streams import from_logger
from tb_epochs_plugin.model.restarts.families import families_of
from tb_epochs_plugin.model.restarts.following import Past, follow
from tb_epochs_plugin.model.restarts.histories import History
from tb_epochs_plugin.model.sharing import Shared
from tb_epochs_plugin.model.timeline import UNKNOWN
from tb_epochs_plugin.model.training import Layout, Part, Training
from tb_epochs_plugin.reading.snapshot import EventFile
from tb_epochs_plugin.settings.given import Settings

Files = tuple[tuple[EventFile, Place], ...]
_VARIANTS_KEPT = 4


@dataclass(eq=False)
class Draft:
    """One training's points. The same request gives the same object, so that views stay cached."""

    content: History | list[LoggerFile]
    family: str = ""  # of tags, where its directory's trainings each have their own
    beside: list[Draft] = field(default_factory=list)  # what other writers logged alongside
    _built: dict[object, Training] = field(default_factory=dict)

    @property
    def has_data(self) -> bool:
        if not isinstance(self.content, History):
            return True
        roles = {chain.track.label.role for chain in self.content.chains.values()}
        return bool(roles - {"placeholder", "mark"})

    @property
    def identity(self) -> str | None:
        """What our logger calls the training, also after a resume from its `state_dict`."""
        return None if isinstance(self.content, History) else self.content[0].start.training

    def build(
        self, part: Part, settings: Settings, shared: Shared, siblings: Layout | None = None
    ) -> Training:
        key = part, settings, siblings
        if (training := self._built.get(key)) is None:
            if len(self._built) >= _VARIANTS_KEPT:
                del self._built[next(iter(self._built))]
            name, directory, number = part
            training = self._built[key] = self._build(name, settings, shared, siblings).changed(
                name=name, directory=directory, number=number, given=settings.all
            )
        return training

    def _build(
        self, name: str, settings: Settings, shared: Shared, siblings: Layout | None = None
    ) -> Training:
        try:
            if isinstance(self.content, History):
                return shared.build(Request(self.content, settings, self.family, siblings))
            others = (draft._build(name, settings, shared) for draft in self.beside)
            return reduce(merged, others, from_logger(self.content, settings))
        except Exception as error:  # a fault of ours must not hide the other trainings
            return Training(UNKNOWN, (), (0, 0), notices=(_fault(name, error),))


class Directory:
    """The trainings of one directory. How it stood `before` saves time."""

    def __init__(self, path: str, files: Files, before: Directory | None = None) -> None:
        self.files = files
        self.notices: list[str] = []
        self._labeller: Labeller = before._labeller if before else Labeller()
        self._past: dict[bool, Past] = before._past if before else {}
        self._earlier: dict[bool, list[Draft]] = before._drafts if before else {}
        own: dict[str, list[LoggerFile]] = defaultdict(list)
        others = []
        for file, place in files:
            if file.payloads and (ours := logger_file(file, self.notices)):
                own[ours.start.training].append(ours)
            elif file.scalars or file.histograms or file.payloads:
                others.append((file, place))
        self._logged = sorted(own.values(), key=lambda group: group[0].number)
        self._path, self._others = path, others
        self._drafts: dict[bool, list[Draft]] = {}

    def drafts(self, *, by_loss: bool = True) -> list[Draft]:
        """Return them in the order in which they began. `by_loss` lets a loss that goes on join."""
        if by_loss not in self._drafts:
            drafts = [Draft(group) for group in self._logged]
            theirs = self._drafts_of_others(by_loss)
            if drafts:
                theirs = [one for one in theirs if one.has_data and not _put_beside(one, drafts)]
                earlier = _began(self._others) < min(one.started for one in self._logged[0])
                drafts = theirs + drafts if earlier else drafts + theirs
            self._drafts[by_loss] = drafts or theirs or [Draft(History())]
        return self._drafts[by_loss]

    def _drafts_of_others(self, by_loss: bool) -> list[Draft]:
        try:
            tracks, past = self._labeller.tracks(self._others), self._past.get(by_loss, Past())
            histories, self._past[by_loss] = follow(tracks, past, by_loss=by_loss)
            families = _families(histories)
        except Exception as error:
            self.notices.append(f"{self._path}: {_fault(self._path, error)}")
            return []
        earlier = self._earlier.pop(by_loss, ())
        unchanged = {(d.content, d.family): d for d in earlier if isinstance(d.content, History)}
        return [unchanged.get(one) or Draft(*one) for one in zip(histories, families, strict=True)]


def _families(histories: Sequence[History]) -> list[str]:
    """Return the family of tags that sets each training apart, if any does."""
    leads = {one: one.attempts[0].lead for one in histories} if len(histories) > 1 else {}
    metrics = {one: s.label.metric for one, s in leads.items() if trains(s.label) and len(s) > 1}
    named = dict(zip(metrics, families_of(list(metrics.values())), strict=True)) if metrics else {}
    return [named.get(history, "") for history in histories]


def _fault(name: str, error: Exception) -> str:
    logging.getLogger(__name__).exception("Epochs: cannot show %r", name)
    return f"It cannot be shown because of a fault in tb-epochs-plugin: {error!r}"


def _put_beside(other: Draft, logged: list[Draft]) -> bool:
    """Add `other` to the logger's training that ran while it was written, if there is one."""
    attempts = other.content.attempts if isinstance(other.content, History) else ()
    files = {track.file for one in attempts for own in one.tracks.values() for track in own}
    for draft in logged:
        if isinstance(draft.content, list) and ran_together(draft.content, files):
            draft.beside.append(other)
            return True
    return False


def _began(files: Sequence[tuple[EventFile, Place]]) -> float:
    times = (float(points.wall_time[0]) for file, _ in files for points in file.scalars.values())
    return min(times, default=float("inf"))
