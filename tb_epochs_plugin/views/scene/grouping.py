"""A view's groups: by a pattern of names, by settings, or by seeds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tb_epochs_plugin.model.catalog import natural
from tb_epochs_plugin.model.training import Training
from tb_epochs_plugin.views.scene.conditions import Reader
from tb_epochs_plugin.views.scene.patterns import compiled, encodable

Groups = dict[str, list[Training]]


@dataclass(frozen=True)
class Selection:
    trainings: list[Training]  # all that were chosen, in a group or not
    groups: Groups

    @property
    def alone(self) -> list[Training]:
        grouped = {member for members in self.groups.values() for member in members}
        return [training for training in self.trainings if training not in grouped]


def by_settings(trainings: Sequence[Training], settings: Mapping[str, Reader]) -> Groups:
    """Group those that agree in the `settings`, by name. One that lacks any stays alone."""
    groups = defaultdict(list)
    for training in trainings if settings else ():
        values = {name: of(training) for name, of in settings.items()}
        if None not in values.values():
            groups[" · ".join(f"{name} {value}" for name, value in values.items())].append(training)
    return {name: groups[name] for name in sorted(groups, key=natural)}


def by_pattern(trainings: Sequence[Training], text: str) -> Groups:
    """Group those that agree in what the pattern captures, or else in all but what it matches."""
    pattern, groups = compiled(text), defaultdict(list)
    for training in trainings:
        if match := pattern.search(name := encodable(training.name)):
            captured = " ".join(filter(None, match.groups()))
            groups[f"{captured} *" if pattern.groups else pattern.sub("*", name)].append(training)
    return {name: members for name, members in groups.items() if len(members) > 1}
