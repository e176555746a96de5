"""The epochs.json files of a logdir, and which trainings each speaks for."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tb_epochs_plugin.conventions.layout import parent_of
from tb_epochs_plugin.reading.snapshot import GIVEN_FILE
from tb_epochs_plugin.settings.entered import Entered
from tb_epochs_plugin.settings.given import NOTHING, Given, Settings, from_json

# One file's settings. Those under "" are for all trainings, and under "#2" for `exp#2` alone.
Entries = dict[str, Given]
_NO_SETTINGS = Settings()


class Source(NamedTuple):
    """One entry of the epochs.json in `directory`."""

    directory: str
    key: str
    given: Given


def entries_of(content: bytes) -> Entries:
    """Return what an epochs.json holds. The ValueError says what is wrong with it."""
    settings = from_json(content)
    own = settings.pop("trainings", {}) if isinstance(settings, dict) else {}
    if not isinstance(own, dict) or not all(re.fullmatch("#[1-9][0-9]*", key) for key in own):
        raise ValueError('trainings must hold settings by number: {"#2": {"batch_size": 8}}')
    return {key: Given.parse(entry) for key, entry in {"": settings, **own}.items()}


def text_of(entries: Entries, indent: int | None = 2) -> str:
    """Return the content of an epochs.json."""
    own = {key: given.to_dict() for key, given in entries.items() if key and given != NOTHING}
    settings = entries.get("", NOTHING).to_dict() | ({"trainings": own} if own else {})
    return json.dumps(settings, indent=indent, ensure_ascii=False) + "\n"


class Saved:
    """The settings of one logdir: its files, and the `flags` that it was opened with."""

    def __init__(self, files: Mapping[str, bytes], flags: Given) -> None:
        self.notices: list[str] = []
        self._flags = flags
        self.files: dict[str, Entries] = {}
        self._at: Counter[str] = Counter()
        self._under: Counter[str] = Counter()
        self._is_empty = not files and flags == NOTHING
        for path, content in files.items():
            try:
                self.files[path] = entries_of(content)
            except ValueError as error:
                self._ignore(path, str(error))

    def spread_over(self, directories: Sequence[str]) -> None:
        """Take the directory of each training that has data, to tell whom a file speaks for."""
        if self._is_empty:
            return
        self._at = Counter(directories)
        self._under = Counter(home for path in directories for home in _upwards(path))
        for path, entries in self.files.items():
            owner = next((home for home in _upwards(path) if home in self._at), None)
            if owner and not self._under[path]:
                self._ignore(path, f"move it to its training, {owner}")
            elif len(entries) > 1 and not self._at[path]:
                self._ignore(path, "`trainings` is for those of its own directory", whole=False)

    def settings(self, path: str, number: int, entered: Given) -> Settings:
        """Return those of the `number`th training at `path`.

        The tab's come first, then the flags, and then the nearest file's.
        """
        own, shared = entered.given if isinstance(entered, Entered) else entered, NOTHING
        if self._is_empty:
            return _NO_SETTINGS if own is NOTHING else Settings(own)
        sources = [(self._flags, self._under["."] <= 1)]
        for home, key, given in self.sources(path, number):
            # A script that was run twice into one directory has the same settings twice.
            alone = bool(key) or self._under[home] <= max(self._at[path], 1)
            left = entered.left_of(given) if isinstance(entered, Entered) else given
            sources.append((left, alone))
        for given, alone in sources:
            own, shared = (own.over(given), shared) if alone else (own, shared.over(given))
        return Settings(own, shared)

    def sources(self, path: str, number: int) -> list[Source]:
        """Return what is saved for the `number`th training at `path`, the nearest first."""
        places = [(path, f"#{number}"), *((home, "") for home in _upwards(path))]
        found = (Source(*at, self.files.get(at[0], {}).get(at[1], NOTHING)) for at in places)
        return [source for source in found if source.given != NOTHING]

    def _ignore(self, path: str, reason: str, *, whole: bool = True) -> None:
        name = f"{path}/{GIVEN_FILE}".removeprefix("./")
        self.notices.append(f"{name if whole else f'Part of {name}'} is ignored: {reason}.")


def _upwards(path: str) -> Iterator[str]:
    yield path
    while path != ".":
        yield (path := parent_of(path))
