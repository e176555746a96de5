"""What trainings are called: `version_5`, and with their settings `version_5 · lr 0.01`."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from tb_epochs_plugin.model.training import Part, Training
from tb_epochs_plugin.views.trainings.differences import Difference

_IN_ROOT = re.compile(r"\.(#\d+)?")
_MOST_PARTS = 2  # of those that were joined to a training, in its name


def parts_of(training: Training) -> list[Part]:
    """Return a training itself, and those that were joined to it."""
    return [Part(training.name, training.directory, training.number), *training.joined]


def called_after(folder: str, names: Collection[str]) -> dict[str, str]:
    """Return what the trainings `.` and `.#2` are called: after `folder`, that of the logdir."""
    called = {name: folder + name[1:] for name in names if folder and _IN_ROOT.fullmatch(name)}
    return {name: f"../{text}" if text in names else text for name, text in called.items()}


def own_names(
    trainings: Sequence[Training], called: dict[str, str], *, labelled: bool
) -> dict[str, str]:
    """Return each name with those that were joined to it: `logs/version_0 + version_1`.

    Where settings tell the trainings apart, the one folder that holds them all is left out.
    """
    folders = {training.name.rpartition("/")[0] for training in trainings}
    shared = f"{folders.pop()}/" if labelled and len(folders) == 1 else ""
    names = {}
    for training in trainings:
        first, *parts = (called.get(one.name, one.name) for one in parts_of(training))
        ends = [part.rpartition("/")[2] for part in parts]
        rest = ends if len(ends) <= _MOST_PARTS else [f"{len(ends)} more"]
        names[training.name] = " + ".join([first.removeprefix(shared), *rest])
    return names


def differing_in(some: Sequence[Training], settings: Sequence[Difference]) -> list[Difference]:
    """Return the `settings` that tell `some` apart. One alone keeps all that set it apart."""
    if len(some) < 2:
        return list(settings)
    values = [training.hparams.settings for training in some]
    return [one for one in settings if len(set(map(one.of, values)) - {None}) > 1]
