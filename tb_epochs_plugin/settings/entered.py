"""The corrections in a view. Unlike flags and files, they can also take saved settings back."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from tb_epochs_plugin.settings.given import NOTHING, Given

_KEYS = tuple(field.name for field in fields(Given))


@dataclass(frozen=True)
class Entered(Given):
    """What was entered for one training. A null there stands for `unset`."""

    unset: frozenset[str] = frozenset()
    unset_rules: frozenset[str] = frozenset()  # by their patterns

    @property
    def given(self) -> Given:
        return Given(**{key: getattr(self, key) for key in _KEYS})

    def left_of(self, saved: Given) -> Given:
        """Return `saved` without what is taken back."""
        if not self.unset and not self.unset_rules:
            return saved
        rules = tuple(rule for rule in saved.tags or () if rule.pattern not in self.unset_rules)
        gone: dict[str, Any] = {"tags": rules or None} | dict.fromkeys(self.unset)
        return replace(saved, **gone)


def entered_in(entries: Iterable[tuple[str, Any]]) -> tuple[dict[str, Entered], dict[str, str]]:
    """Return the sound corrections by training, and what is wrong with the others."""
    entered, errors = {}, {}
    for name, entry in entries:
        entered[name], problems = _parsed(entry)
        if problems:
            errors[name] = "; ".join(problems)
    return entered, errors


def _parsed(entry: Any) -> tuple[Entered, list[str]]:
    if not isinstance(entry, Mapping):
        return Entered(), ['the settings must be an object, such as {"steps_per_epoch": 100}']
    unset_rules = frozenset[str]()
    if isinstance(rules := entry.get("tags"), Mapping):
        unset_rules = frozenset(pattern for pattern, rule in rules.items() if rule is None)
        entry = {**entry, "tags": {k: rule for k, rule in rules.items() if rule is not None}}
    given, problems = NOTHING, []
    for key, value in entry.items():
        try:
            given = Given.parse({key: value}).over(given)
        except ValueError as error:
            problems.append(str(error))
    unset = frozenset(key for key in _KEYS if entry.get(key, "") is None)
    return Entered(**vars(given), unset=unset, unset_rules=unset_rules), problems
