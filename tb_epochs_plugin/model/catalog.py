"""A snapshot to its trainings. Only what changed is built again."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

from tb_epochs_plugin.conventions.layout import Place, places
from tb_epochs_plugin.model.axes.derived import with_axes
from tb_epochs_plugin.model.checkpoints import by_training
from tb_epochs_plugin.model.directories import Directory, Draft
from tb_epochs_plugin.model.inference.siblings import habits_to_follow
from tb_epochs_plugin.model.joins import Entry, Joins
from tb_epochs_plugin.model.training import Part, Training
from tb_epochs_plugin.reading.garbage import collected_rarely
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
        self._joins = Joins()
        self._places: tuple[object, dict[str, Place], list[str]] = None, {}, []

    @collected_rarely()
    def trainings(
        self, snapshot: Snapshot, entered: Mapping[str, Given] | None = None
    ) -> Trainings:
        """Return the trainings of `snapshot`. `entered` holds the tab's settings by training."""
        self._update(snapshot)
        saved, entered = Saved(snapshot.given_files, self._flags), entered or {}
        drafts = list(self._named_drafts(saved, entered))
        saved.spread_over([part.directory for part, draft in drafts if draft.has_data])
        entries: dict[str, Entry] = {}
        for part, draft in drafts:
            own = entered.get(part.name, NOTHING)
            entries[part.name] = part, draft, saved.settings(part.directory, part.number or 1, own)
        found = {name: draft.build(part, given) for name, (part, draft, given) in entries.items()}
        for name, habit in list(habits_to_follow(found.values())):
            part, draft, given = entries[name]
            found[name] = draft.build(part, given, habit)
        described = with_axes(found, snapshot)
        joined, unjoined = self._joins.apply(found, described, entries)
        if any(found[name] is not training for name, training in joined.items()):
            described = with_axes(joined, snapshot)
        unread = (notice for one in self._directories.values() for notice in one.notices)
        notices = *snapshot.notices, *unread, *saved.notices, *unjoined
        return Trainings(described, notices, by_training(snapshot.checkpoints, described.values()))

    def _update(self, snapshot: Snapshot) -> None:
        shape = [(f.run, f.name, len(f.scalars), bool(f.payloads)) for f in snapshot.files]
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
        """A directory's first training has its name, and the next `#2`, unless that is taken."""
        for path, directory in self._directories.items():
            apart = saved.settings(path, 1, entered.get(path, NOTHING)).all.join is False
            first, *others = directory.drafts(by_loss=not apart)
            yield Part(path, path, 1 if others else None), first
            free = (number for number in count(2) if f"{path}#{number}" not in self._directories)
            for number, draft in enumerate(others, 2):
                yield Part(f"{path}#{next(free)}", path, number), draft
