"""The epochs.json files that would keep a view's corrections."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tb_epochs_plugin.settings.entered import Entered
from tb_epochs_plugin.settings.given import NOTHING, Given
from tb_epochs_plugin.settings.saved import Entries, Saved, text_of


@dataclass(frozen=True)
class Corrections:
    """What is saved in a logdir's `files`, and what was `entered` beside that."""

    files: Mapping[str, bytes]  # by directory
    places: Mapping[str, tuple[str, int]]  # each training's directory, and its number there
    entered: Mapping[str, Entered]

    @cached_property
    def _saved(self) -> Saved:
        return self._read(self.files)

    def _read(self, files: Mapping[str, bytes]) -> Saved:
        saved = Saved(files, NOTHING)
        saved.spread_over([directory for directory, _ in self.places.values()])
        return saved

    def unsaved(self) -> list[str]:
        """Return the trainings that would be read otherwise without the view."""
        return [
            name for name in self.entered if name in self.places and self._lacks(self._saved, name)
        ]

    def saved_for(self, name: str) -> list[dict[str, Any]]:
        """Return the `Why.saved` of frontend/src/api.ts, with directories in place of files."""
        if name not in self.places or not self.files:
            return []
        sources = {other: self._saved.sources(*place) for other, place in self.places.items()}
        return [
            {
                "file": source.directory,
                "given": source.given.to_dict(),
                "trainings": [other for other, own in sources.items() if source in own],
            }
            for source in sources[name]
        ]

    def to_save(self) -> dict[str, Entries]:
        """Return the new content of each file that changes, by its directory.

        A setting goes under its training's number, where it holds for no other.
        """
        changed: dict[str, Entries] = {}

        def entries(directory: str) -> Entries:
            return changed.setdefault(directory, dict(self._saved.files.get(directory, {})))

        for name in self.unsaved():
            entered, (directory, number) = self.entered[name], self.places[name]
            for home, key, saved in self._saved.sources(directory, number):
                if entered.left_of(saved) != saved:
                    entries(home)[key] = entered.left_of(entries(home)[key])
            if entered.given != NOTHING:
                own = entries(directory)
                own[f"#{number}"] = entered.given.over(own.get(f"#{number}", NOTHING))
        texts = {directory: text_of(own).encode() for directory, own in changed.items()}
        after = self._read({**self.files, **texts})
        if others := [name for name in self.places if self._lacks(after, name)]:
            _refuse(others)
        return changed

    def _lacks(self, saved: Saved, name: str) -> bool:
        """Tell whether `saved` alone gives a training other settings than the view does."""
        entered: Given = self.entered.get(name, NOTHING)
        place = self.places[name]
        return saved.settings(*place, NOTHING) != self._saved.settings(*place, entered)


def _refuse(others: Sequence[str]) -> None:
    problem = f"the view takes back a setting that is also saved for {others[0]}"
    raise ValueError(f"nothing is saved: {problem}. Take it back for all, or enter another value.")
