"""A snapshot to its trainings. Only what changed is built again."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary

from tb_epochs_plugin.conventions.layout import Place, parent_of, places
from tb_epochs_plugin.model.directories import Directory, Draft, Files, directory_of
from tb_epochs_plugin.model.given import NOTHING, Given, Settings
from tb_epochs_plugin.model.joins import predecessors
from tb_epochs_plugin.model.training import Training
from tb_epochs_plugin.reading.snapshot import GIVEN_FILE, EventFile, Snapshot


@dataclass(frozen=True, eq=False)
class Trainings:
    """All that a logdir holds."""

    by_name: dict[str, Training]  # in natural order
    notices: tuple[str, ...]

    @cached_property
    def spelling(self) -> dict[str, str]:
        """One name for the metrics that differ only in letter case, by their casefold."""
        names = {stream.metric for one in self.by_name.values() for stream in one.streams}
        return {name.casefold(): name for name in sorted(names)}


def natural(name: str) -> list[str | int]:
    """A sort key that puts `version_2` before `version_10`."""
    parts = re.split(r"([0-9]{1,18})", name)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


class Catalog:
    """Builds trainings. `flags` are the settings of the command line. Not for several threads."""

    def __init__(self, flags: Given = NOTHING) -> None:
        self._flags = flags
        self._directories: dict[str, Directory] = {}
        self._joined: dict[Files, Directory] = {}
        self._places: tuple[object, dict[str, Place]] = None, {}
        self._named: WeakKeyDictionary[Draft, tuple[Training, Training]] = WeakKeyDictionary()

    def trainings(
        self, snapshot: Snapshot, entered: Mapping[str, Given] | None = None
    ) -> Trainings:
        """Return the trainings of `snapshot`. `entered` holds the tab's settings by training."""
        notices = list(snapshot.notices)
        self._update(snapshot)
        drafts: dict[str, tuple[str, Draft]] = {}
        for path in sorted(self._directories, key=natural):
            notices += self._directories[path].notices
            names = (name for name in _names(path) if name == path or name not in self._directories)
            drafts.update(
                zip(names, ((path, d) for d in self._directories[path].drafts), strict=False)
            )
        saved = _Saved(
            snapshot, [path for path, draft in drafts.values() if draft.files()], notices
        )
        settings = {
            name: saved.settings(path, self._flags, (entered or {}).get(name, NOTHING))
            for name, (path, _) in drafts.items()
        }
        found = {
            name: self._build(draft, settings[name], name, path)
            for name, (path, draft) in drafts.items()
        }
        self._join(found, drafts, settings)
        return Trainings(found, tuple(notices))

    def _update(self, snapshot: Snapshot) -> None:
        shape = [(file.run, file.name, len(file.scalars)) for file in snapshot.files]
        if shape != self._places[0]:
            self._places = shape, places(snapshot.files)
        ours = {file.run for file in snapshot.files if file.payloads}
        grouped: dict[str, list[tuple[EventFile, Place]]] = defaultdict(list)
        for file in snapshot.files:
            place = self._places[1][file.run]
            grouped[parent_of(file.run) if file.run in ours else place.training].append(
                (file, place)
            )
        old, self._directories = self._directories, {}
        for path, files in grouped.items():
            unchanged = path in old and old[path].files == tuple(files)
            self._directories[path] = old[path] if unchanged else directory_of(tuple(files))

    def _build(self, draft: Draft, settings: Settings, name: str, path: str) -> Training:
        """Return the same object as before where nothing changed, so that views stay cached."""
        built = draft.build(settings)
        source, named = self._named.get(draft, (None, built))
        if source is not built or (named.name, named.directory) != (name, path):
            named = replace(built, name=name, directory=path, given=settings.all)
            self._named[draft] = built, named
        return named

    def _join(
        self,
        found: dict[str, Training],
        drafts: Mapping[str, tuple[str, Draft]],
        settings: Mapping[str, Settings],
    ) -> None:
        """Offer each resumed training its predecessor, and append those that asked for it."""
        before = predecessors(list(found.values()))
        chains: dict[str, list[str]] = defaultdict(list)
        heads: dict[str, str] = {}
        for name in sorted(before, key=lambda name: found[name].written):
            head = heads.get(before[name], before[name])
            found[name] = replace(found[name], continues=head)
            if settings[name].all.join and before[name] == [head, *chains[head]][-1]:
                heads[name] = head
                chains[head].append(name)
        old, self._joined = self._joined, {}
        for head, tail in chains.items():
            if not tail:
                continue
            files = tuple(pair for name in (head, *tail) for pair in self._files(*drafts[name]))
            joined = self._joined[files] = old.get(files) or directory_of(files, as_one=True)
            if len(joined.drafts) == 1:
                whole = self._build(joined.drafts[0], settings[head], head, drafts[head][0])
                found[head] = replace(whole, joined=tuple(tail), continues=found[head].continues)
                for name in tail:
                    del found[name]
            else:
                notice = f"Its steps do not go on from those of {head}, so the two stay apart."
                found[tail[0]] = replace(found[tail[0]], notices=(*found[tail[0]].notices, notice))

    def _files(self, path: str, draft: Draft) -> Files:
        directory = self._directories[path]
        if len(directory.drafts) == 1:
            return directory.files
        own = draft.files()
        return tuple(pair for pair in directory.files if pair[0] in own)


def _names(path: str) -> Iterator[str]:
    yield path
    number = 1
    while True:
        yield f"{path}#{(number := number + 1)}"


class _Saved:
    """The epochs.json files of a logdir, and whom each speaks for."""

    def __init__(self, snapshot: Snapshot, directories: list[str], notices: list[str]) -> None:
        self._directories = sorted(f"{path}/" for path in directories)
        self._given = {}
        for path, content in snapshot.given_files.items():
            try:
                self._given[path] = Given.from_json(content)
            except ValueError as error:
                notices.append(f"{path}/{GIVEN_FILE} is ignored: {error}.".removeprefix("./"))

    def settings(self, path: str, flags: Given, entered: Given) -> Settings:
        """The tab comes first, then the flags, then the nearest file."""
        own, shared = entered, NOTHING
        sources = [(flags, self._count(".") <= 1)]
        home = path
        while self._given:
            if home in self._given:
                alone = self._count(home) <= 1 or (home == path and not self._has_below(home))
                sources.append((self._given[home], alone))
            if home == ".":
                break
            home = parent_of(home)
        for given, alone in sources:
            own, shared = (own.over(given), shared) if alone else (own, shared.over(given))
        return Settings(own, shared)

    def _count(self, path: str) -> int:
        if path == ".":
            return len(self._directories)
        # `0` follows `/` in the order of characters.
        return bisect_left(self._directories, f"{path}0") - bisect_left(
            self._directories, f"{path}/"
        )

    def _has_below(self, path: str) -> bool:
        return self._count(path) > self._directories.count(f"{path}/")
