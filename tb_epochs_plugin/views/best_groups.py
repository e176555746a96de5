"""Groups of trainings, ranked by the mean of their members' best values."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from tb_epochs_plugin.model.timeline import AXES, Axis
from tb_epochs_plugin.views.best import Best, BestRow, Spread, spelled


def with_groups(best: Best, groups: Mapping[str, Sequence[str]]) -> Best:
    """Return `best` with one row for each group in place of its members' rows."""
    by_name = {row.training: row for row in best.rows}
    grouped = {name for names in groups.values() for name in names}
    rows = [row for row in best.rows if row.training not in grouped]
    for group, names in groups.items():
        if members := [by_name[name] for name in names if name in by_name]:
            rows.append(_row(group, members, len(names)))
    rows.sort(key=lambda row: row.value, reverse=not best.lower_is_better)
    return replace(best, rows=rows)


def _row(name: str, members: Sequence[BestRow], size: int) -> BestRow:
    def places(pick: Callable[[list[float]], float]) -> dict[Axis, float | None]:
        return {axis: _of_all([row.at[axis] for row in members], pick) for axis in AXES}

    values = [row.value for row in members]
    with np.errstate(over="ignore", invalid="ignore"):
        deviation = float(np.std(values, ddof=1)) if len(values) > 1 else None
    overfitting = sum(row.overfits for row in members)
    logged = [epoch for row in members for epoch in row.logged_epochs]
    return BestRow(
        name,
        "/".join(dict.fromkeys(row.split for row in members)),
        _mean(values),
        places(_mean),
        [axis for axis in AXES if any(axis in row.estimated for row in members)],
        spelled(_mean([float(row.last) for row in members])),
        _of_all([row.gap for row in members], _mean),
        overfitting == len(members),
        [_of_all(other, _mean) for other in zip(*(row.others for row in members), strict=True)],
        any(row.mean for row in members),
        sorted({min(logged), max(logged)}) if len(logged) == len(members) else [],
        Spread(size, len(members), deviation, places(min), places(max), overfitting),
    )


def _mean(values: list[float]) -> float:
    return sum(value / len(values) for value in values)


def _of_all(values: Sequence[float | None], pick: Callable[[list[float]], float]) -> float | None:
    """What one member lacks, the group lacks: a mean of some would pass for that of all."""
    known = [value for value in values if value is not None]
    return pick(known) if len(known) == len(values) else None
