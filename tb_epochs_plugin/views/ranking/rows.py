"""A row of the ranking: one training, or the mean of a group."""

from __future__ import annotations

import math
import statistics
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

from tb_epochs_plugin.hparams.keys import planned
from tb_epochs_plugin.model.timeline import Axis
from tb_epochs_plugin.model.training import Training
from tb_epochs_plugin.views.ranking.noise import Sample, mean
from tb_epochs_plugin.views.ranking.question import Score
from tb_epochs_plugin.views.ranking.results import Place, Result

_FAR_SHORT = 2 / 3  # of the other members' length
_NEAR_THE_END = 10  # a best value among the last of so many parts is still an improving one


@dataclass(frozen=True, eq=False)
class Row:
    name: str
    is_group: bool
    trainings: Sequence[Training]
    counted: Sequence[Result]  # a group whose members have all diverged has none
    diverged: Sequence[Training] = ()
    cut_short: Sequence[Result] = ()

    @property
    def is_healthy(self) -> bool:
        return len(self.diverged) < len(self.trainings) and bool(self.counted)

    @cached_property
    def value(self) -> float:
        return mean([result.value for result in self.counted]) if self.counted else math.nan

    def sample(self, score: Score) -> Sample | None:
        values = _all_of([result.value_of(score) for result in self.counted])
        return Sample(values) if values else None

    def mean_of(self, number: Callable[[Result], float | None]) -> float | None:
        values = _all_of(map(number, self.counted))
        return mean(values) if values else None

    @property
    def split(self) -> str:
        """The ranked split, in its members' own words."""
        return "/".join(dict.fromkeys(result.ranked.split for result in self.counted))

    @cached_property
    def place(self) -> Place:
        return _mean_place([result.place for result in self.counted])

    def span(self, axis: Axis) -> list[float]:
        """Return its earliest and its latest best place, if they are known."""
        places = _all_of(result.place.at.get(axis) for result in self.counted)
        return [min(places), max(places)] if places else []

    @cached_property
    def arrived(self) -> list[Place]:
        return [result.reached for result in self.counted if result.reached]

    @property
    def runners(self) -> int:
        """How many must reach a target for the row to reach it."""
        return len(self.trainings) - len(self.cut_short)

    @cached_property
    def reached(self) -> Place | None:
        return _mean_place(self.arrived) if len(self.arrived) == self.runners else None

    def reached_at(self, axis: Axis) -> float | None:
        return self.reached.at.get(axis) if self.reached else None

    def shared(self, of: Callable[[Mapping[str, str]], str | None]) -> str | None:
        """Return the value of a setting, if all members have the same."""
        values = {of(training.hparams.settings) for training in self.trainings}
        return values.pop() if len(values) == 1 else None


def rows_of(
    results: Mapping[Training, Result],
    groups: Mapping[str, Sequence[Training]],
    diverged: frozenset[Training],
    *,
    lower: bool,
) -> list[Row]:
    """Return the rows, the best first. Those that have diverged come last."""
    grouped = {member for members in groups.values() for member in members}
    rows = [
        Row(training.name, False, [training], [result], [training] * (training in diverged))
        for training, result in results.items()
        if training not in grouped
    ]
    for name, members in groups.items():
        healthy = [results[one] for one in members if one in results and one not in diverged]
        lost = [one for one in members if one in diverged]
        short = _cut_short(healthy)
        if healthy or lost:
            rows.append(
                Row(name, True, members, [r for r in healthy if r not in short], lost, short)
            )
    sign = 1 if lower else -1
    return sorted(rows, key=lambda r: (not r.is_healthy, sign * r.value if r.counted else math.inf))


def _cut_short(members: Sequence[Result]) -> list[Result]:
    """Return those that stop far short of the others while they still improve."""
    if len(members) < 2:
        return []
    axis = "epoch" if all("epoch" in one.chooser.timeline.ramps for one in members) else "step"
    ends: dict[object, dict[Result, float]] = {}  # settings that plan another length are no mishap
    for one in members:
        if (end := one.chooser.positions(axis, slice(-1, None))) is not None:
            ends.setdefault(planned(one.training.hparams.settings), {})[one] = end.item()
    found = []
    for alike in ends.values():
        usual = statistics.median_high(sorted(alike.values())[1:] or [0])
        found += [
            one
            for one, end in alike.items()
            if end < _FAR_SHORT * usual
            and one.last_index - one.index <= len(one.chooser) // _NEAR_THE_END
        ]
    return found


def _mean_place(places: Sequence[Place]) -> Place:
    if len(places) == 1:
        return places[0]
    at: dict[Axis, float | None] = {}
    for axis in places[0].at if places else ():
        known = _all_of(place.at.get(axis) for place in places)
        at[axis] = round(mean(known), 9) if known else None
    return Place(at, [axis for axis in at if any(axis in place.estimated for place in places)])


def _all_of(values: Iterable[float | None]) -> list[float]:
    """What one member lacks, the group lacks: a mean of some would pass for that of all."""
    found = list(values)
    return [] if None in found else cast(list[float], found)
