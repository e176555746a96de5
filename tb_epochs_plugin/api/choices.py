"""What `plot` and `report` are asked to show, checked against what the logdir holds."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence

from tb_epochs_plugin.model.catalog import Trainings
from tb_epochs_plugin.model.spellings import spelled_out
from tb_epochs_plugin.model.timeline import AXES, Axis
from tb_epochs_plugin.model.training import Training
from tb_epochs_plugin.views.scene.grouping import Selection
from tb_epochs_plugin.views.scene.stage import chart_name, usual_axis
from tb_epochs_plugin.views.trainings.summary import missing
from tb_epochs_plugin.views.values.metrics import Metric, metrics_of

Names = str | Sequence[str]
_MOST_LISTED = 50


def each(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def one_of(what: str, name: str, choices: Collection[str]) -> str:
    """Return the choice that `name` is, whatever its letter case, or else list the choices."""
    alike = [choice for choice in choices if choice.casefold() == name.casefold()]
    if name in alike or len(alike) == 1:
        return name if name in alike else alike[0]
    listed = [*list(choices)[:_MOST_LISTED], *["…"] * (len(choices) > _MOST_LISTED)]
    raise ValueError(f"{what} cannot be {name!r}; choose from {', '.join(listed)}")


def check_range(what: str, ends: tuple[float, float] | None, *, log: bool) -> None:
    if ends is not None and not (0 if log else -math.inf) < ends[0] < ends[1] < math.inf:
        raise ValueError(f"{what} must be two {'positive ' * log}numbers, the lower first")


def narrowed(selection: Selection, names: Names, groups: Mapping[str, Names]) -> Selection:
    """Return `selection` with further `groups`; with `names`, only those beside the groups."""
    by_name = {training.name: training for training in selection.trainings}
    if not by_name:
        raise ValueError("no event file in the logdir holds any values")

    def named(names: Names) -> list[Training]:
        if not (spelled := dict.fromkeys(each(names))):
            raise ValueError("a group needs a name and at least one training")
        return [by_name[one_of("a training", name.rstrip("/"), by_name)] for name in spelled]

    own = {group: named(members) for group, members in groups.items()}
    taken = {member for members in own.values() for member in members}
    wanted = named(names) if names else selection.trainings
    free = set(wanted) - taken
    left = {g: [m for m in members if m in free] for g, members in selection.groups.items()}
    if clash := {training.name for training in free} & own.keys():
        raise ValueError(f"a group cannot have the name of the training {min(clash)!r}")
    kept = dict.fromkeys([*wanted, *(one for one in selection.trainings if one in taken)])
    return Selection(list(kept), {group: ones for group, ones in left.items() if ones} | own)


def chosen_metrics(found: Trainings, names: Names) -> dict[str, Metric]:
    """Return the metrics by the names of their charts; without `names`, the first."""
    metrics = {chart_name(metric): metric for metric in metrics_of(found)}
    spellings = {
        **{tag: name for name, metric in reversed(metrics.items()) for tag in metric.tags},
        **{metric.name: name for name, metric in metrics.items() if metric.histogram},
    }
    for name in each(names):
        spellings.setdefault(name, spelled_out(name) if spelled_out(name) in metrics else name)
    known = (
        name if name in metrics else one_of("the metric", spellings.get(name, name), metrics)
        for name in each(names) or list(metrics)[:1]
    )
    return {name: metrics[name] for name in known}


def chosen_axis(trainings: Sequence[Training], axis: str | None) -> Axis:
    """Return `axis` if any training has it; by default the one that the tab opens on."""

    def is_known(axis: Axis) -> bool:
        return any(training.timeline.ramp(axis) for training in trainings)

    if axis is None:
        return usual_axis(trainings)
    if not is_known(axis):
        more = (name for training in trainings for name in training.timeline.more_axes)
        axis = one_of("the axis", axis, dict.fromkeys([*AXES, *more]))
    if not is_known(axis):
        raise ValueError(f"no training is on this axis. {missing(trainings[0], axis)['text']}")
    return axis
