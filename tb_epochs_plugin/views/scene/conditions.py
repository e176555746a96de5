"""Conditions on trainings, such as `lr<=0.05` and `state=diverged`: the tab's and `--where`'s."""

from __future__ import annotations

import operator
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from tb_epochs_plugin.hparams.formats import key_of
from tb_epochs_plugin.hparams.keys import importance, short_name
from tb_epochs_plugin.model.training import Training
from tb_epochs_plugin.views.trainings.differences import Difference
from tb_epochs_plugin.views.trainings.states import STATES, activity

Reader = Callable[[Training], str | None]  # gives a training's value, if it has one
SIGN = "!=|<=|>=|==|=|<|>"
_ORDERS = {"<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge}
_WORDS = {"true": 1, "false": 0, "none": None, "null": None}
# A key, a sign, and a value that may stand in quotes.
_IN_TEXT = re.compile(rf"""(?<!\S)([^\s=!<>]+) ?({SIGN}) ?(?:"([^"]*)"|([^\s"]+))""")


@dataclass(frozen=True)
class Condition:
    key: str
    sign: str
    value: str
    of: Reader

    def holds(self, training: Training) -> bool:
        if (text := self.of(training)) is None:
            return self.sign == "!="
        own, wanted = _meaning(text), _meaning(self.value)
        if self.sign not in _ORDERS:
            return (own == wanted) == (self.sign == "=")
        numbers = isinstance(own, int | float) and isinstance(wanted, int | float)
        return numbers and bool(_ORDERS[self.sign](own, wanted))  # type: ignore[arg-type]


@dataclass(frozen=True)
class Settings:
    """All that conditions can ask of some trainings. Their logs were read at the time `now`."""

    trainings: Sequence[Training]
    differing: Sequence[Difference]
    now: float

    @cached_property
    def keys(self) -> list[str]:
        return sorted({key for one in self.trainings for key in one.hparams}, key=importance)

    def reader(self, name: str) -> Reader | None:
        """Return the setting with this key or short name, in any letter case; None if none has."""
        wanted = key_of(name).casefold()
        whole = [key for key in self.keys if key.casefold() == wanted]
        keys = [key for key in whole if key == key_of(name)] or whole
        for one in self.differing:
            if {one.key, *one.aliases}.intersection(keys) or (
                not keys and one.name.casefold() == wanted
            ):
                return lambda training: one.of(training.hparams)
        keys = keys or [key for key in self.keys if short_name(key).casefold() == wanted]
        if not keys:
            return None
        return lambda training: next(filter(None, map(training.hparams.get, keys)), None)

    def condition(self, key: str, sign: str, value: str) -> Condition | None:
        """A setting may be called `state` too, but has none of the states' names as its value."""
        is_state = key.casefold() == "state"
        of = None if is_state and value.casefold() in STATES else self.reader(key)
        if of is None and is_state:
            of = self._state
        return of and Condition(key.casefold(), sign.replace("==", "="), value, of)

    def conditions_in(self, text: str) -> tuple[list[Condition], str, list[str]]:
        """Return the conditions in a filter, the rest of its text, and the unknown keys there."""
        conditions, unknown = [], []

        def taken(match: re.Match[str]) -> str:
            if found := self.condition(match[1], match[2], match[4] or match[3]):
                conditions.append(found)
                return ""
            unknown.append(match[1])
            return match[0]

        return conditions, _IN_TEXT.sub(taken, text), unknown

    def _state(self, training: Training) -> str | None:
        return activity(training, self.now).state


def alternatives(conditions: Iterable[Condition]) -> list[list[Condition]]:
    """Return the lists of which one condition each must hold: a repeated `key=` takes any value."""
    either: dict[object, list[Condition]] = defaultdict(list)
    for one in conditions:
        either[one.key if one.sign == "=" else one].append(one)
    return list(either.values())


def meeting(trainings: Iterable[Training], either: Sequence[Condition]) -> list[Training]:
    return [training for training in trainings if any(one.holds(training) for one in either)]


def _meaning(value: str) -> object:
    """Return what values are compared by: `1e-2` is `0.01`, and `Adam` is `adam`."""
    with suppress(ValueError):
        number = int(value) if value.isdecimal() else float(value)
        if number == number:
            return number
    return _WORDS.get(value.casefold(), value.casefold())
