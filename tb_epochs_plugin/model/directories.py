"""A directory's files to the drafts of its trainings."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence

from tb_epochs_plugin.conventions.layout import Place
from tb_epochs_plugin.conventions.logger import LoggerFile, logger_file
from tb_epochs_plugin.conventions.tracks import Labeller
from tb_epochs_plugin.model.drafts import Draft, fault
from tb_epochs_plugin.model.lead import trains
from tb_epochs_plugin.model.logged.beside import ran_together
from tb_epochs_plugin.model.restarts.families import families_of
from tb_epochs_plugin.model.restarts.following import Past, follow
from tb_epochs_plugin.model.restarts.histories import History
from tb_epochs_plugin.model.sharing import Shared
from tb_epochs_plugin.reading.snapshot import EventFile


class Directory:
    """Its `files`, each with the place of its run. How it stood `before` saves time."""

    def __init__(
        self, path: str, files: Mapping[EventFile, Place], before: Directory | None
    ) -> None:
        self.path, self.files = path, files
        self.notices: Sequence[str] = ()
        self._labeller: Labeller | None = before._labeller if before else None
        self._past: dict[bool, tuple[Past, list[Draft]]] = before._past if before else {}
        self._drafts: dict[bool, list[Draft]] = {}

    def drafts(self, shared: Shared, *, by_loss: bool) -> list[Draft]:
        """Return them in the order in which they began. `by_loss` lets a loss that goes on join."""
        if by_loss not in self._drafts:
            notices: list[str] = []
            ours: dict[str, list[LoggerFile]] = defaultdict(list)
            others = []
            for file, place in self.files.items():
                if file.payloads and (own := logger_file(file, notices)):
                    ours[own.start.training].append(own)
                elif file.scalars or file.histograms or file.payloads:
                    others.append((file, place))
            try:
                drafts = self._of_other_writers(others, shared, by_loss)
            except Exception as error:  # a fault of ours must not hide the other directories
                drafts, notices = [], [*notices, f"{self.path}: {fault(self.path, error)}"]
            if ours:
                drafts = self._with_ours(drafts, sorted(ours.values(), key=lambda f: f[0].number))
            self.notices = tuple(notices)
            self._drafts[by_loss] = drafts or [Draft(History(), self.files)]
        return self._drafts[by_loss]

    def _of_other_writers(
        self, files: list[tuple[EventFile, Place]], shared: Shared, by_loss: bool
    ) -> list[Draft]:
        labeller = self._labeller or Labeller()
        tracks = labeller.tracks(files)
        if history := shared.history(tracks):
            return [Draft(history, self.files)]
        past, earlier = self._past.get(by_loss, (Past(), []))
        histories, past = follow(tracks, past, by_loss=by_loss)
        unchanged = {(draft.content, draft.family): draft for draft in earlier}
        drafts = [
            unchanged.get((history, family)) or Draft(history, self.files, family)
            for history, family in zip(histories, _families(histories), strict=True)
        ]
        self._labeller, self._past[by_loss] = labeller, (past, drafts)
        return drafts

    def _with_ours(self, theirs: list[Draft], logged: list[list[LoggerFile]]) -> list[Draft]:
        """What another writer wrote while our logger ran belongs to the logger's training."""
        ours, theirs = [], [draft for draft in theirs if draft.has_data]
        for files in logged:
            beside = [draft for draft in theirs if ran_together(files, _written(draft))]
            theirs = [draft for draft in theirs if draft not in beside]
            ours.append(Draft(files, self.files, beside=beside))
        is_earlier = theirs and theirs[0].began < min(file.started for file in logged[0])
        return theirs + ours if is_earlier else ours + theirs


def _families(histories: Sequence[History]) -> list[str]:
    """Return the family of tags that sets each training apart, if any does."""
    if len(histories) < 2:
        return [""] * len(histories)
    leads = {one: one.attempts[0].lead for one in histories}
    metrics = {one: s.label.metric for one, s in leads.items() if trains(s.label) and len(s) > 1}
    named = dict(zip(metrics, families_of(list(metrics.values())), strict=True)) if metrics else {}
    return [named.get(history, "") for history in histories]


def _written(draft: Draft) -> set[EventFile]:
    attempts = draft.content.attempts if isinstance(draft.content, History) else ()
    return {track.file for one in attempts for track in one.written}
