"""A training's hyperparameters, from all the places that hold some. They are read on first use."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from tb_epochs_plugin.hparams.formats import LONGEST_TEXT, from_args, from_record, parser_of
from tb_epochs_plugin.reading.snapshot import EventFile

_AS_NUMBERS = {("true", "1"), ("false", "0")}  # some writers' records hold no booleans


@dataclass(frozen=True, eq=False)
class Hyperparameters(Mapping[str, str]):
    """Settings as text, by key.

    What an event file says counts before what a side file says. A setting that a resume changed
    reads `0.1 → 0.01`.
    """

    files: tuple[EventFile, ...] = ()  # in the order of writing
    side_files: tuple[tuple[str, bytes], ...] = ()  # paths and contents; a later one counts more

    def __getitem__(self, key: str) -> str:
        return self.settings[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.settings)

    def __len__(self) -> int:
        return len(self.settings)

    @property
    def settings(self) -> dict[str, str]:
        return self._read[0]

    @property
    def notices(self) -> list[str]:
        """A sentence for each source that is ignored."""
        return self._read[1]

    @cached_property
    def _read(self) -> tuple[dict[str, str], list[str]]:
        notices: list[str] = []

        def read(where: str, parse: Callable[[Any], dict[str, str]], content: bytes | str) -> Any:
            found = _parsed(parse, content)
            if isinstance(found, str):
                notices.append(f"The hyperparameters in {where} are ignored: {found}.")
                return {}
            return found

        settings: dict[str, str] = {}
        for path, content in self.side_files:
            settings |= read(path, parser_of(path), content)
        first: dict[str, str] = {}
        last: dict[str, str] = {}
        for file in self.files:
            where = f"{file.run}/{file.name}"
            written = [read(where, from_args, file.args)] if file.args else []
            for one in written + [read(where, from_record, record) for record in file.hparams]:
                first, last = one | first, last | one
        for key, value in first.items():
            if (settings.get(key), value) in _AS_NUMBERS:
                continue
            same = value == last[key] or {(value, last[key]), (last[key], value)} & _AS_NUMBERS
            settings[key] = value if same else f"{value} → {last[key]}"[:LONGEST_TEXT]
        return settings, list(dict.fromkeys(notices))


@lru_cache(maxsize=1 << 12)
def _parsed(parse: Callable[[Any], dict[str, str]], content: bytes | str) -> dict[str, str] | str:
    """Return the settings, or why there are none. A running training asks at every refresh."""
    try:
        return parse(content)
    except ValueError as error:
        return str(error)
