"""A snapshot to its trainings. Only what changed is built again."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import groupby

from tb_epochs_plugin.conventions.layout import Place, places
from tb_epochs_plugin.model.axes.derived import described
from tb_epochs_plugin.model.axes.hyperparameters import SideFiles, side_files_by_directory
from tb_epochs_plugin.model.checkpoints import by_training
from tb_epochs_plugin.model.directories import Directory, Draft
from tb_epochs_plugin.model.joins import Entry, Joins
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


class Catalog:
    """Builds trainings. `flags` are the settings of the command line. Not for several threads."""

    def __init__(self, flags: Given = NOTHING) -> None:
        self._flags = flags
        self._directories: dict[str, Directory] = {}
        self._described: dict[Training, Training] = {}
        self._joins = Joins()
        self._places: tuple[object, dict[str, Place], list[str]] = None, {}, []

    def trainings(
        self, snapshot: Snapshot, entered: Mapping[str, Given] | None = None
    ) -> Trainings:
        """Return the trainings of `snapshot`. `entered` holds the tab's settings by training."""
        self._update(snapshot)
        saved, entered = Saved(snapshot.given_files, self._flags), entered or {}
        drafts = list(self._named_drafts(saved, entered))
        with_data = [part.directory for part, draft in drafts if draft.has_data]
        saved.spread_over(with_data)
        entries: dict[str, Entry] = {}
        for part, draft in drafts:
            own = entered.get(part.name, NOTHING)
            entries[part.name] = part, draft, saved.settings(part.directory, part.number or 1, own)
        shared = Shared()
        built = {
            name: draft.build(part, given, shared) for name, (part, draft, given) in entries.items()
        }
        for name, layout in list(layouts_to_follow(built.values())):
            part, draft, given = entries[name]
            built[name] = draft.build(part, given, shared, layout)

        runs = {path: (f.run for f, _ in self._directories[path].files) for path in with_data}
        side_files = side_files_by_directory(snapshot.side_files, runs)
        before, self._described = self._described, {}
        describe = partial(self._describe, side_files=side_files, before=before)
        found, unjoined = self._joins.apply(describe(built.values()), entries, describe)
        unread = (notice for one in self._directories.values() for notice in one.notices)
        notices = *snapshot.notices, *unread, *saved.notices, *unjoined
        checkpoints = by_training(snapshot.checkpoints, found.values())
        return Trainings(in_one_spelling(found), notices, checkpoints)

    def _update(self, snapshot: Snapshot) -> None:
        shape = [
            (file.run, file.name, len(file.scalars), bool(file.payloads), bool(file.hparams))
            for file in snapshot.files
        ]
        if shape != self._places[0]:
            found = places(snapshot.files)
            paths = sorted({place.training for place in found.values()}, key=natural)
            self._places = shape, found, paths
        _, by_run, paths = self._places
        grouped: dict[str, list[tuple[EventFile, Place]]] = defaultdict(list)
        for file in snapshot.files:
            place = by_run[file.run]
            grouped[place.training].append((file, place))
        old, self._directories = self._directories, {}
        for path in paths:
            files = tuple(grouped[path])
            unchanged = path in old and old[path].files == files
            self._directories[path] = (
                old[path] if unchanged else Directory(path, files, old.get(path))
            )

    def _named_drafts(
        self, saved: Saved, entered: Mapping[str, Given]
    ) -> Iterator[tuple[Part, Draft]]:
        """A training is named for its directory and its family of tags, and the next one `#2`."""
        for path, directory in self._directories.items():
            apart = saved.settings(path, 1, entered.get(path, NOTHING)).all.join is False
            drafts, used = directory.drafts(by_loss=not apart), Counter[str]()
            for number, draft in enumerate(drafts, 1):
                name = base = f"{path}/{draft.family}".removeprefix("./") if draft.family else path
                used[base] += 1
                if used[base] > 1:
                    name = f"{base}#{used[base]}"
                while name != path and name in self._directories:  # a directory has that name
                    used[base] += 1
                    name = f"{base}#{used[base]}"
                yield Part(name, path, number if len(drafts) > 1 else None), draft

    def _describe(
        self,
        trainings: Iterable[Training],
        side_files: Mapping[str, SideFiles],
        before: Mapping[Training, Training],
    ) -> dict[str, Training]:
        """Return them by name, with their hyperparameters and their further axes."""
        found: dict[str, Training] = {}
        for path, group in groupby(trainings, key=lambda training: training.directory):
            own = list(group)
            paths = {path, *(part.directory for one in own for part in one.joined)}
            files = [file for one in paths for file, _ in self._directories[one].files]
            new = described(own, files, side_files.get(path, ()), before)
            self._described |= new
            found |= {training.name: training for training in new.values()}
        return found
