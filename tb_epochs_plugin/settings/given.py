"""The settings, and how they are read from what people type."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, get_args
from unicodedata import normalize

from tb_epochs_plugin.conventions.vocabulary import TRAIN, TRAIN_WORDS, StepCounts
from tb_epochs_plugin.settings.rules import Rule

LARGEST = 10**15  # below 2**53, so that every size is exact as a float
_MOST_RULES = 200
_LONGEST_NAME = 1000


@dataclass(frozen=True)
class Given:
    """Settings; None is not given."""

    steps_per_epoch: int | None = None
    batch_size: int | None = None
    dataset_size: int | None = None
    sub_epochs: int | None = None
    step_counts: StepCounts | None = None
    has_epochs: bool | None = None
    reading: str | None = None  # the name of one of the log's readings
    tags: tuple[Rule, ...] | None = None
    join: bool | str | None = None  # append it to the training that it continues, or to this one

    @staticmethod
    def parse(settings: object) -> Given:
        """Return `settings`, checked. The ValueError names the setting that is wrong."""
        if not isinstance(settings, Mapping):
            raise ValueError('the settings must be an object, such as {"steps_per_epoch": 100}')
        pairs = [(_key(name), checked(name, value)) for name, value in settings.items()]
        return Given(**_once_each(pairs))

    def to_dict(self) -> dict[str, Any]:
        """Return what is given, as epochs.json holds it."""
        given = {name: value for name, value in vars(self).items() if value is not None}
        if self.tags:
            given["tags"] = {rule.pattern: rule.to_dict() for rule in self.tags}
        return given

    def over(self, weaker: Given) -> Given:
        """Return these settings, with `weaker` in their gaps."""
        if weaker is NOTHING or self is NOTHING:
            return weaker if self is NOTHING else self
        own = {name: value for name, value in vars(self).items() if value is not None}
        if self.tags and weaker.tags:
            rules = {rule.pattern: rule for rule in weaker.tags}
            for rule in self.tags:
                old: Any = rules.pop(rule.pattern, rule).to_dict() | rule.to_dict()
                rules[rule.pattern] = Rule(rule.pattern, **old)
            own["tags"] = tuple(rules.values())
        return replace(weaker, **own)


NOTHING = Given()


class Settings(NamedTuple):
    """All that is given for a training."""

    own: Given = NOTHING  # for it alone: overrides what was inferred
    shared: Given = NOTHING  # for many trainings: only fills gaps

    @property
    def all(self) -> Given:
        return self.own.over(self.shared)


def from_json(content: bytes | str) -> Any:
    """Return what JSON text holds. The ValueError says why it cannot be read."""
    try:
        return json.loads(content, object_pairs_hook=_once_each)
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ValueError(f"it is not valid JSON ({error})") from error


def checked(name: str, value: Any) -> Any:
    """Return the value of the setting `name`, or raise a ValueError that names it."""
    key = setting_named(name)
    return None if value is None else _READERS[key](key, value)


def setting_named(name: str) -> str:
    """Return the key that `name` spells, or raise a ValueError that lists the keys."""
    if (key := _key(name)) not in _READERS:
        raise ValueError(f"{name!r:.40} is no setting; there are {', '.join(_READERS)}")
    return key


def _key(name: object) -> str:
    return re.sub("[- ]", "_", normalize("NFKC", str(name)).strip().lower())


def _size(name: str, value: Any) -> int:
    number = value
    if isinstance(value, str):
        with suppress(ValueError):
            number = float(value)
    is_number = hasattr(number, "__float__") and not isinstance(number, bool)
    if not (is_number and 0 < number <= LARGEST and number == int(number)):
        raise ValueError(f"{name} must be a whole number from 1 to 10^15, not {value!r:.40}")
    return int(number)


def _choice(choices: Sequence[str], name: str, value: Any) -> str:
    word = _key(value)
    for choice in choices:
        if word in (choice, choice.removesuffix("s")):
            return choice
    listed = f"{', '.join(choices[:-1])} or {choices[-1]}"
    raise ValueError(f"{name} must be {listed}, not {value!r:.40}")


def _truth(name: str, value: Any) -> bool:
    return _choice(("true", "false"), name, value) == "true"


def _name(name: str, value: Any) -> str:
    if not isinstance(value, str) or not 0 < len(value.strip()) <= _LONGEST_NAME:
        raise ValueError(f"{name} must be a name, not {value!r:.40}")
    return value.strip()


def _split(name: str, value: Any) -> str:
    split = _name(name, value)
    return TRAIN if split.lower() in TRAIN_WORDS else split


def _partner(name: str, value: Any) -> bool | str:
    if _key(value) in ("true", "false"):
        return _truth(name, value)
    if not isinstance(value, str):
        raise ValueError(f"{name} must be true, false or a training's name, not {value!r:.40}")
    return _name(name, value)


def _rules(name: str, value: Any) -> tuple[Rule, ...] | None:
    rules = from_json(value) if isinstance(value, str) else value
    if not isinstance(rules, Mapping) or not all(isinstance(r, Mapping) for r in rules.values()):
        raise ValueError(f'{name} must be rules by pattern, such as {{"kl": {{"best": "lower"}}}}')
    if len(rules) > _MOST_RULES:
        raise ValueError(f"{name} holds more than {_MOST_RULES} rules")
    return tuple(_rule(pattern, fields) for pattern, fields in rules.items()) or None


def _rule(pattern: str, fields: Mapping[str, Any]) -> Rule:
    _name("a pattern of tags", pattern)
    said: dict[str, Any] = {}
    for field, value in fields.items():
        if (key := _key(field)) not in _RULE_READERS:
            known = ", ".join(_RULE_READERS)
            raise ValueError(f"the rule for {pattern!r:.40} has {field!r:.40}; there are {known}")
        if value is not None:
            said[key] = _RULE_READERS[key](f"{key} of the rule for {pattern!r:.40}", value)
    return Rule(pattern, **said)


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for name, value in pairs:
        if name in settings and settings[name] != value:
            raise ValueError(f"{name!r:.40} is given twice, with different values")
        settings[name] = value
    return settings


_counts = partial(_choice, get_args(StepCounts))
_READERS: dict[str, Callable[[str, Any], Any]] = {
    **dict.fromkeys(("steps_per_epoch", "batch_size", "dataset_size", "sub_epochs"), _size),
    "step_counts": _counts,
    "has_epochs": _truth,
    "reading": _name,
    "tags": _rules,
    "join": _partner,
}
_RULE_READERS: dict[str, Callable[[str, Any], Any]] = {
    "split": _split,
    "metric": _name,
    "counts": _counts,
    "best": partial(_choice, ("lower", "higher")),
}
