"""Whose checkpoint a file or folder is, by where it lies."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from posixpath import basename, dirname

from tb_epochs_plugin.model.training import Training

_STORES = frozenset(["checkpoints", "checkpoint", "ckpt", "ckpts", "weights", "models"])


def by_training(paths: Sequence[str], trainings: Iterable[Training]) -> Mapping[str, list[str]]:
    """Return the checkpoints in a training's directory, or in one above it that holds no other."""
    inside: dict[str, set[str]] = defaultdict(set)
    below: dict[str, set[str]] = defaultdict(set)
    for training in trainings if paths else ():
        for folder in (training.directory, *(part.directory for part in training.joined)):
            folder = "" if folder == "." else folder
            if not training.empty:
                inside[folder].add(training.name)
            while not training.empty and folder != (folder := dirname(folder)):
                below[folder].add(training.name)
    found = defaultdict(list)
    for path in paths:
        folder = dirname(path)
        if basename(folder) in _STORES and folder not in inside:
            folder = dirname(folder)
        if len(owners := inside.get(folder) or below.get(folder) or set()) == 1:
            found[min(owners)].append(path)
    return dict(found)
