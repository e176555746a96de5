"""The trainings that differ only in their seed or fold, and what such a group is called."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence

from tb_epochs_plugin.conventions.vocabulary import words
from tb_epochs_plugin.hparams.keys import STAMP
from tb_epochs_plugin.model.training import Training
from tb_epochs_plugin.views.trainings.differences import differences, is_repeat, label, values_of

_SEED = re.compile(r"(?:seed|(?<![a-z])fold)[-_= ]?\d+|[-_/]s\d+$", re.IGNORECASE)
_VERSION = re.compile(r"(?<=version_)\d+")
_HOST_FOLDER = re.compile(r"/runs/\*_[^/]+$")
_LAST_NUMBER = re.compile(r"(?<![\d.])\d+$")
_STAR = re.compile(r"([-_/ ]*)(?:version_)?\*(?:[-_/ ]*(?:version_)?\*)*([-_/ ]*)")
_INPUT_WORDS = frozenset(["data", "dataset", "model", "weights", "pretrained"])


def seed_groups(trainings: Sequence[Training]) -> dict[str, list[Training]]:
    """Return the groups of two or more by name. The seed is a setting, or a part of the name."""
    values = values_of(trainings)
    seeds = [key for key in values if is_repeat(key) and len(values[key]) > 1]
    others = [key for key in values if not is_repeat(key)]

    def seed(training: Training) -> tuple[str | None, ...]:
        return tuple(map(training.hparams.settings.get, seeds))

    def kin(training: Training) -> Hashable:
        name = _masked(training) if _has_seed(training) else None
        return name, *map(training.hparams.settings.get, others)

    groups = []
    for group in _parted((one for one in trainings if any(seed(one)) or _has_seed(one)), kin):
        # A seed that comes twice tells of a difference that the settings do not show.
        twice = len(set(map(seed, group))) < len(group)
        for part in _parted(group, _name_and_inputs) if twice else [group]:
            if len(set(map(seed, part))) > 1 or (len(part) > 1 and _has_seed(part[0])):
                groups.append(part)
    return dict(zip(_names(groups, trainings), groups, strict=True)) if groups else {}


def group_named(
    name: str, groups: Mapping[str, Sequence[Training]], trainings: Sequence[Training]
) -> str:
    """Return the group that `name` describes, by a pattern (`cnn/*`) or by its settings.

    Any other name comes back as it is.
    """
    if not groups or name in groups or any(training.name == name for training in trainings):
        return name
    differing = [one for one in differences(trainings) if not one.seed]
    for group, (first, *_) in groups.items():
        pattern, settings = _pattern(first.name), label(first.hparams, differing)
        if name in (pattern, settings, f"{pattern} · {settings}"):
            return group
    return name


def _parted(
    trainings: Iterable[Training], key: Callable[[Training], Hashable]
) -> Iterable[list[Training]]:
    parts = defaultdict(list)
    for training in trainings:
        parts[key(training)].append(training)
    return parts.values()


def _has_seed(training: Training) -> bool:
    return "*" in _SEED.sub("*", STAMP.sub("", training.name).rstrip("-_/"))


def _masked(training: Training) -> str:
    """Return its pattern. transformers adds a folder with the host, which differs in a cluster."""
    pattern = _pattern(training.name)
    return _HOST_FOLDER.sub("", pattern) if "output_dir" in training.hparams else pattern


def _pattern(name: str) -> str:
    """Return the name with a star for the seed, the time and Lightning's version."""
    name = _VERSION.sub("*", STAMP.sub("\0", name))
    stem = name.rstrip("\0-_/")
    masked = (_SEED.sub("*", stem) + name[len(stem) :]).replace("\0", "*")
    return re.sub(r"\*([-_/]?\*)+", "*", masked)


def _name_and_inputs(training: Training) -> Hashable:
    inputs = (pair for pair in training.hparams.settings.items() if words(pair[0]) & _INPUT_WORDS)
    return _masked(training), *(pair for pair in inputs if not is_repeat(pair[0]))


def _names(groups: Sequence[list[Training]], trainings: Sequence[Training]) -> Iterator[str]:
    """Yield a name for each group: what its members' names share, or else their settings."""
    differing = [one for one in differences(trainings) if not one.seed]
    numbered = Counter(map(_unnumbered, trainings))
    stems = [_stem(group, numbered) for group in groups]
    sharing, taken = Counter(stems), {training.name for training in trainings}
    used = Counter[str]()
    for stem, group in zip(stems, groups, strict=True):
        settings = label(group[0].hparams, differing)
        if stem and sharing[stem] == 1:
            name = stem
        else:
            told = " · ".join(filter(None, [stem * (len(sharing) > 1), settings]))
            name = told or stem or f"{group[0].name} + {len(group) - 1} more"
        name += "/*" * (name in taken)
        used[name] += 1
        yield name if used[name] == 1 else f"{name} ({used[name]})"


def _unnumbered(training: Training) -> str:
    return _LAST_NUMBER.sub("*", _masked(training))


def _stem(group: Sequence[Training], numbered: Mapping[str, int]) -> str:
    """Return what the names share. `wide-1` and `wide-2` share `wide`, if no other is `wide-3`."""
    pattern, *others = set(map(_masked, group))
    if others:
        pattern, *others = set(map(_unnumbered, group))
        if others or numbered[pattern] > len(group):
            return ""
    # Of the separators around a star one stays, and a folder's before any other.
    plain = _STAR.sub(lambda star: "/" if "/" in star[0] else star[1] or star[2], pattern)
    return plain.strip("-_/ ").removesuffix("/lightning_logs")
