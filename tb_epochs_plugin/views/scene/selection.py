"""Trainings, chosen and grouped by the flags `--where`, `--group-by` and `--group-seeds`."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator, Mapping, Sequence

from tb_epochs_plugin.model.catalog import Trainings, natural
from tb_epochs_plugin.views.scene.conditions import SIGN, Settings, alternatives, meeting
from tb_epochs_plugin.views.scene.grouping import Selection as Selection
from tb_epochs_plugin.views.scene.grouping import by_settings
from tb_epochs_plugin.views.trainings.seeds import seed_groups
from tb_epochs_plugin.views.trainings.sweep import sweep_of

# `{"lr": 0.01, "batch": [32, 64]}`, or as on the command line: `["lr<=0.01", "batch=32"]`.
Where = Mapping[str, object] | Sequence[str] | str
_MOST_LISTED = 200


def select(
    found: Trainings,
    where: Where | None = None,
    group_by: Sequence[str] | str | None = None,
    *,
    group_seeds: bool = False,
    now: float | None = None,
) -> Selection:
    """Return the trainings with data that meet the conditions `where`, as of the time `now`.

    Those that agree in the keys `group_by` form a group, and one that lacks such a key stays
    alone. An unknown key, and a `where` that no training meets, raise a ValueError.
    """
    trainings = [training for training in found.by_name.values() if not training.empty]
    keys = [group_by] if isinstance(group_by, str) else group_by or ()
    if keys and group_seeds:
        raise ValueError("trainings are grouped either by keys or by their seeds, not by both")
    differing = sweep_of(found).overview["differences"] if where or keys else ()
    settings = Settings(trainings, differing, time.time() if now is None else now)

    def unknown(name: str) -> ValueError:
        there = f"there are {_listed(settings.keys)}"
        hint = there if settings.keys else "these logs hold no hyperparameters"
        return ValueError(f"no training has the hyperparameter {name!r}; {hint}")

    conditions, readers = [], {}
    for name, sign, value in _written(where or {}):
        if (condition := settings.condition(name, sign, value)) is None:
            raise unknown(name)
        conditions.append(condition)
    for name in keys:
        if (reader := settings.reader(name)) is None:
            raise unknown(name)
        readers[name] = reader
    for either in alternatives(conditions):
        first, left = either[0], meeting(trainings, either)
        if not left:
            there = sorted(set(filter(None, map(first.of, trainings))), key=natural)
            values = " or ".join(one.value for one in either)
            problem = f"no training is left with {first.key}{first.sign}{values}"
            raise ValueError(f"{problem}; there are {_listed(there)}" if there else problem)
        trainings = left
    groups = seed_groups(trainings) if group_seeds else by_settings(trainings, readers)
    return Selection(trainings, groups)


def _written(where: Where) -> Iterator[tuple[str, str, str]]:
    """Yield the key, the sign and the value of each condition."""
    if isinstance(where, Mapping):
        for key, given in where.items():
            values = given if isinstance(given, list | tuple | set) else [given]
            yield from ((key, "=", str(value)) for value in values)
        return
    for text in [where] if isinstance(where, str) else where:
        if not (match := re.fullmatch(f'(.+?)({SIGN}) *("?)(.*?)\\3', text.strip(), re.DOTALL)):
            raise ValueError(f"a condition reads KEY=VALUE, such as lr=0.01, and not {text!r}")
        yield match[1].strip(), match[2], match[4]


def _listed(names: Sequence[str]) -> str:
    return ", ".join([*names[:_MOST_LISTED], *["…"] * (len(names) > _MOST_LISTED)])
