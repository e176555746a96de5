"""The settings in which trainings differ, and the labels that they give."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from tb_epochs_plugin.hparams.keys import importance, is_noise, is_noisy, is_seed, short_name
from tb_epochs_plugin.model.training import Training

MOST_IN_LABEL = 3
_LONGEST_VALUE = 24  # characters, in a label
_DRAWN = re.compile(r"-?[0-9]{1,3}\.[0-9]{9,}(e-[0-9]+)?")
_FOLD = re.compile(r"(.*[._])?((cv|val|test|current)_)?fold(_?(id|idx|index))?", re.IGNORECASE)
_SYNONYMOUS = ("lr", "batch")  # short names whose keys all mean the same


@dataclass(frozen=True)
class Difference:
    """A setting that has several values."""

    key: str
    name: str  # as short as is unambiguous: `lr` for `optimizer.learning_rate`
    seed: bool  # or a fold: it only tells repeats of one experiment apart
    in_names: bool  # the trainings' names spell it, so a label need not
    aliases: tuple[str, ...] = ()  # the keys that other trainings have it under

    def of(self, settings: Mapping[str, str]) -> str | None:
        """Return its value among a training's settings."""
        return _first(settings, (self.key, *self.aliases))


def _first(settings: Mapping[str, str], keys: Iterable[str]) -> str | None:
    return next((settings[key] for key in keys if key in settings), None)


def is_repeat(key: str) -> bool:
    """Tell whether a setting is the seed or the fold."""
    return is_seed(key) or bool(_FOLD.fullmatch(key))


def values_of(trainings: Iterable[Training]) -> dict[str, set[str]]:
    """Return the values of each setting, leaving out paths, times and other noise."""
    pairs: set[tuple[str, str]] = set()
    folders = set()
    for training in trainings:
        pairs.update(training.hparams.settings.items())
        folders.add(training.directory.rpartition("/")[2])
    values = defaultdict(set)
    for key, value in pairs:
        values[key].add(value)

    def is_telling(key: str) -> bool:
        own_paths = all(folders.intersection(value.split("/")[1:]) for value in values[key])
        return not (is_noise(key) or own_paths or any(map(is_noisy, values[key])))

    return {key: values[key] for key in sorted(values, key=importance) if is_telling(key)}


def differences(trainings: Sequence[Training]) -> list[Difference]:
    """Return the settings in which `trainings` differ, those that matter most first."""
    values = values_of(trainings)
    columns: dict[tuple[object, ...], list[str]] = {}
    for keys in _with_aliases(values, trainings):
        if len(set().union(*(values[key] for key in keys))) > 1:
            # Hydra's `model.depth` and Lightning's `depth` are one.
            column = (_first(training.hparams.settings, keys) for training in trainings)
            columns.setdefault((short_name(keys[0]), *column), keys)
    shared = Counter(short_name(keys[0]) for keys in columns.values())
    found = [
        Difference(
            key,
            short_name(key) if shared[short_name(key)] == 1 else key,
            is_repeat(key),
            all(_spells(training, [key, *aliases]) for training in trainings),
            tuple(aliases),
        )
        for key, *aliases in columns.values()
    ]
    return sorted(found, key=lambda one: one.seed)


def _with_aliases(keys: Iterable[str], trainings: Sequence[Training]) -> list[list[str]]:
    """Return the keys of each setting. `lr` and `learning_rate` are one unless they disagree."""

    def agree(some: Sequence[str]) -> bool:
        own = (set(map(training.hparams.settings.get, some)) - {None} for training in trainings)
        return all(len(values) < 2 for values in own)

    settings: list[list[str]] = []
    for key in keys:
        earlier = settings if short_name(key) in _SYNONYMOUS else ()
        alike = (one for one in earlier if short_name(one[0]) == short_name(key))
        if same := next((one for one in alike if agree([*one, key])), None):
            same.append(key)
        else:
            settings.append([key])
    return settings


def _spells(training: Training, keys: Sequence[str]) -> bool:
    """Tell whether the name holds the value, and before a number a word like the key."""
    key, value = keys[0], _first(training.hparams.settings, keys)
    if value is None or value not in training.name:
        return value is None
    word = rf"{re.escape(short_name(key)[:1])}[a-z_]*[-=]?" if value[:1].isdigit() else ""
    return bool(re.search(rf"(?<![a-z]){word}{re.escape(value)}(?![0-9])", training.name, re.I))


def shared_settings(trainings: Sequence[Training]) -> dict[str, str]:
    """Return the settings in which all of `trainings` agree."""
    pairs = set(trainings[0].hparams.settings.items())
    pairs.intersection_update(*(training.hparams.settings.items() for training in trainings[1:]))
    return dict(sorted(pairs, key=lambda pair: importance(pair[0])))


def label(settings: Mapping[str, str], differing: Sequence[Difference]) -> str:
    """Return the few settings that tell a training from the others: `lr 0.01 · batch 64`."""
    values = ((one.name, one.of(settings)) for one in differing if not one.in_names)
    told = [f"{name} {short_value(value)}" for name, value in values if value is not None]
    return " · ".join(told[:MOST_IN_LABEL])


def short_value(value: str) -> str:
    """Round a number that a search drew. Names of classes and models differ at their ends."""
    if _DRAWN.fullmatch(value):
        return f"{float(value):.4g}"
    return value if len(value) <= _LONGEST_VALUE else f"…{value[1 - _LONGEST_VALUE :]}"
