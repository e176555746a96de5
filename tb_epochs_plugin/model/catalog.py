"""A snapshot to its trainings. Only what changed is built again."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from tb_epochs_plugin.conventions.layout import Place, places
from tb_epochs_plugin.model.axes.hyperparameters import side_files_by_directory, sources_of
from tb_epochs_plugin.model.checkpoints import by_training
from tb_epochs_plugin.model.directories import Directory
from tb_epochs_plugin.model.drafts import Draft, Setup
from tb_epochs_plugin.model.joins import Entry, with_joins
from tb_epochs_plugin.model.measure.siblings import layouts_to_follow
from tb_epochs_plugin.model.sharing import Shared
from tb_epochs_plugin.model.spellings import in_one_spelling
from tb_epochs_plugin.model.training import Part, Training
from tb_epochs_plugin.reading.snapshot import EventFile, Snapshot
from tb_epochs_plugin.settings.given import NOTHING, Given
from tb_epochs_plugin.settings.saved import Saved


@dataclass(frozen=True, eq=False)
class Trainings:
    """All that a logdir holds."""

    by_name: dict[str, Training]  # in natural order
    notices: tuple[str, ...]
    checkpoints: Mapping[str, list[str]] = field(default_factory=dict)  # paths, by training

    @cached_property
    def spelling(self) -> dict[str, str]:
        """One name for the metrics that differ only in letter case, by their casefold."""
        names = {stream.metric for one in self.by_name.values() for stream in one.streams}
        return {name.casefold(): name for name in sorted(names)}


def natural(name: str) -> list[str | float]:
    """A sort key that puts `version_2` before `version_10`, and `lr0.0003` before `lr0.001`."""
    parts = re.split(r"(0\.[0-9]+|[0-9]{1,15})", name)
    return [float(part) if index % 2 else part for index, part in enumerate(parts)]


class _Layout(NamedTuple):
    shape: list[object]  # of the snapshot that it was found for
    places: dict[str, Place]  # by run
    paths: list[str]  # of the trainings' directories, in order


class Catalog:
    """Builds trainings. `flags` are the settings of the command line. Not for several threads."""

    def __init__(self, flags: Given = NOTHING) -> None:
        self._flags = flags
        self._directories: dict[str, Directory] = {}
        self._layout = _Layout([], {}, [])

    def trainings(
        self, snapshot: Snapshot, entered: Mapping[str, Given] | None = None
    ) -> Trainings:
        """Return the trainings of `snapshot`. `entered` holds the tab's settings by training."""
        before = self._directories  # held to the end, since columns and records grow from theirs
        self._directories = self._directories_of(snapshot, before)
        saved, shared = Saved(snapshot.given_files, self._flags), Shared()
        entries = dict(self._entries(snapshot, saved, entered or {}, shared))
        built = {name: one.training(setup, shared=shared) for name, (one, setup) in entries.items()}
        for name, layout in list(layouts_to_follow(built.values())):
            draft, setup = entries[name]
            built[name] = draft.training(setup._replace(siblings=layout), shared=shared)
        found, unjoined = with_joins(built, entries)
        unread = (notice for one in self._directories.values() for notice in one.notices)
        notices = *snapshot.notices, *unread, *saved.notices, *unjoined
        checkpoints = by_training(snapshot.checkpoints, found.values())
        return Trainings(in_one_spelling(found), notices, checkpoints)

    def _directories_of(
        self, snapshot: Snapshot, before: Mapping[str, Directory]
    ) -> dict[str, Directory]:
        shape: list[object] = []
        for file in snapshot.files:
            shape += file.run, file.name, len(file.scalars), bool(file.payloads), bool(file.hparams)
        if shape != self._layout.shape:
            by_run = places(snapshot.files)
            paths = sorted({place.training for place in by_run.values()}, key=natural)
            self._layout = _Layout(shape, by_run, paths)
        _, by_run, paths = self._layout
        grouped: dict[str, dict[EventFile, Place]] = {path: {} for path in paths}
        for file in snapshot.files:
            place = by_run[file.run]
            grouped[place.training][file] = place
        found = {}
        for path, files in grouped.items():
            old = before.get(path)
            found[path] = old if old and old.files == files else Directory(path, files, old)
        return found

    def _entries(
        self, snapshot: Snapshot, saved: Saved, entered: Mapping[str, Given], shared: Shared
    ) -> Iterator[tuple[str, Entry]]:
        """Yield each training's name, with its draft and all else that it is made from."""
        drafts = {}
        for path, directory in self._directories.items():
            join = saved.settings(path, 1, entered.get(path, NOTHING)).all.join
            drafts[path] = directory.drafts(shared, by_loss=join is not False)
        with_data = [path for path, own in drafts.items() for draft in own if draft.has_data]
        saved.spread_over(with_data)
        runs = ((path, self._directories[path].files) for path in with_data)
        side_files = side_files_by_directory(snapshot.side_files, runs)
        for path, own in drafts.items():
            sources = sources_of(own, self._directories[path].files, side_files.get(path, ()))
            for index, name in enumerate(self._names(path, own)):
                settings = saved.settings(path, index + 1, entered.get(name, NOTHING))
                part = Part(name, path, index + 1 if len(own) > 1 else None)
                yield name, (own[index], Setup(part, settings, sources[index]))

    def _names(self, path: str, drafts: Sequence[Draft]) -> list[str]:
        """A training is named for its directory and its family of tags, and the next one `#2`."""
        if len(drafts) == 1 and not drafts[0].family:
            return [path]
        names, used = [], Counter[str]()
        for draft in drafts:
            base = f"{path}/{draft.family}".removeprefix("./") if draft.family else path
            while True:
                used[base] += 1
                name = f"{base}#{used[base]}" if used[base] > 1 else base
                if name == path or name not in self._directories:
                    break
            names.append(name)
        return names
