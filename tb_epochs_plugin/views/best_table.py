"""A ranking with the trainings behind its rows, and as columns for `best` and its CSV."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.model.timeline import AXES, Axis
from tb_epochs_plugin.model.training import Training
from tb_epochs_plugin.views.best import Best, Question
from tb_epochs_plugin.views.best_rows import BestRow
from tb_epochs_plugin.views.export import column_of
from tb_epochs_plugin.views.states import activity

ADDITIONS = ("tokens", "seconds_per_epoch", "seconds_left", "members", "deviation", "estimated")


@dataclass(frozen=True)
class Ranking:
    question: Question
    best: Best
    trainings: Mapping[str, Training]  # those that were asked about, by name

    def members(self, row: BestRow) -> Sequence[Training]:
        return self.question.groups[row.training] if row.group else [self.trainings[row.training]]

    def setting(self, row: BestRow, key: str) -> str | None:
        """A group has the value that all its members share."""
        values = {member.hparams.get(key) for member in self.members(row)}
        return values.pop() if len(values) == 1 else None

    def seconds_left(self, row: BestRow) -> float | None:
        """Return when it will end, if it is running. A group ends with its last member."""
        left = (activity(member, time.time()).seconds_left for member in self.members(row))
        return max(filter(None, left), default=None)


def reached_at(row: BestRow, axis: Axis) -> float | None:
    return row.reached.at.get(axis) if row.reached else None


def arrivals(rows: Sequence[BestRow], axis: Axis) -> list[BestRow]:
    """Return the rows that reach the target on `axis`, the first first. Of a tie, the quicker."""
    placed = (row for row in rows if reached_at(row, axis) is not None)
    return sorted(placed, key=lambda row: (reached_at(row, axis), reached_at(row, "time") or 0))


def estimated_columns(row: BestRow, axes: Sequence[Axis]) -> list[str]:
    """Return the columns of these axes in which `row` has a place that is not exact."""
    late = row.reached.estimated if row.reached else ()
    own = [column_of(axis) for axis in axes if axis in row.estimated]
    return own + [f"target_{column_of(axis)}" for axis in axes if axis in late]


def axes_with(additions: Sequence[str]) -> list[Axis]:
    return [*AXES, *["tokens"] * ("tokens" in additions)]


def columns(ranking: Ranking, additions: Sequence[str] = ()) -> dict[str, Array]:
    """Return one array per column: float64, or objects for text. Unknown is NaN, or None."""
    rows, has_target = ranking.best.rows, ranking.question.target is not None

    def numbers(of: Callable[[BestRow], float | None]) -> Array:
        return np.array([of(row) for row in rows], float)

    def texts(of: Callable[[BestRow], str | None]) -> Array:
        return np.array([of(row) for row in rows], object)

    def places(axes: Sequence[Axis]) -> dict[str, Array]:
        best = {column_of(a): np.array([row.at.get(a) for row in rows], float) for a in axes}
        return best | {
            f"target_{column_of(axis)}": np.array([reached_at(row, axis) for row in rows], float)
            for axis in axes
            if has_target
        }

    table = {
        "training": texts(lambda row: row.training),
        "split": texts(lambda row: row.split),
        "metric": texts(lambda _: ranking.question.metric.name),
        "value": numbers(lambda row: row.value),
        **places(AXES),
    }
    if "tokens" in additions:
        table |= places(["tokens"])
    further = {
        "seconds_per_epoch": numbers(lambda row: row.seconds_per_epoch),
        "members": numbers(lambda row: row.group.members if row.group else 1),
        "deviation": numbers(lambda row: row.group.deviation if row.group else None),
        "estimated": texts(lambda row: " ".join(estimated_columns(row, axes_with(additions)))),
    }
    if "seconds_left" in additions:
        further["seconds_left"] = numbers(ranking.seconds_left)
    table |= {name: further[name] for name in ADDITIONS if name in additions and name in further}
    keys = {key for row in rows for member in ranking.members(row) for key in member.hparams}
    return table | {
        f"hparams.{key}": np.array([ranking.setting(row, key) for row in rows], object)
        for key in sorted(keys)
    }
