"""Trainings and groups by their best value, and who is left out."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from tb_epochs_plugin.model.catalog import Trainings
from tb_epochs_plugin.model.training import Training
from tb_epochs_plugin.views.ranking.checkpoints import checkpoint_of
from tb_epochs_plugin.views.ranking.noise import Sample, level_with, welch_margin
from tb_epochs_plugin.views.ranking.question import Choices, Question, Score, question_of
from tb_epochs_plugin.views.ranking.results import Result, results_of
from tb_epochs_plugin.views.ranking.rows import Row, rows_of
from tb_epochs_plugin.views.trainings.differences import Difference, differences
from tb_epochs_plugin.views.trainings.seeds import seed_groups
from tb_epochs_plugin.views.trainings.states import STATES, State, activity
from tb_epochs_plugin.views.values.metrics import Metric, metrics_of


@dataclass(frozen=True)
class Gain:
    """A row's mean minus the baseline's, with Welch's 95% interval where both have seeds."""

    difference: float
    low: float | None
    high: float | None


@dataclass(frozen=True, eq=False)
class Ranking:
    found: Trainings
    trainings: Sequence[Training]  # those that were asked about
    groups: Mapping[str, Sequence[Training]]
    question: Question
    now: float  # when the logdir was read
    results: Mapping[Training, Result]
    left_out: Mapping[str, list[Training]]  # by what they have: "only NaN or Inf"

    @cached_property
    def diverged(self) -> frozenset[Training]:
        """What happens after the budget's end does not count, and so neither does diverging."""

        def was_sound(result: Result | None) -> bool:
            return result is not None and not result.is_whole and math.isfinite(result.last)

        lost = (one for one in self.trainings if activity(one, self.now).state == "diverged")
        return frozenset(one for one in lost if not was_sound(self.results.get(one)))

    @cached_property
    def rows(self) -> list[Row]:
        return self._rows(self.groups)

    @cached_property
    def by_seeds(self) -> list[Row]:
        """A row for each choice of settings, however the table is grouped."""
        seeds = seed_groups(self.trainings)
        return self.rows if seeds == self.groups else self._rows(seeds)

    @property
    def contenders(self) -> list[Row]:
        """The rows among which a winner is named. Where seeds exist, it is a group of them."""
        return self.rows if self.groups else self.by_seeds

    @cached_property
    def level(self) -> list[Row] | None:
        """The contenders that the first does not clearly beat; None if no seeds tell the noise."""
        healthy = [row for row in self.contenders if row.is_healthy]
        if all(len(row.counted) < 2 for row in healthy):
            return None
        samples = [Sample([result.value for result in row.counted]) for row in healthy]
        return [healthy[1 + index] for index in level_with(samples[0], samples[1:])]

    @cached_property
    def differing(self) -> list[Difference]:
        return differences(self.trainings)

    @cached_property
    def baseline(self) -> Row | None:
        return next((row for row in self.rows if row.name == self.question.choices.baseline), None)

    def gain(self, row: Row, score: Score) -> Gain | None:
        own, base = row.sample(score), self.baseline and self.baseline.sample(score)
        if not own or not base or row is self.baseline:
            return None
        difference, margin = own.mean - base.mean, welch_margin(own, base)
        if margin is None:
            return Gain(difference, None, None)
        return Gain(difference, difference - margin, difference + margin)

    def state(self, row: Row) -> State | None:
        """A group has its members' most urgent state."""
        states = {activity(training, self.now).state for training in row.trainings}
        return next((state for state in STATES if state in states), None)

    def seconds_left(self, row: Row) -> float | None:
        """A group ends with its last running member."""
        left = (activity(training, self.now).seconds_left for training in row.trainings)
        return max(filter(None, left), default=None)

    def checkpoint(self, row: Row) -> str | None:
        paths = () if row.is_group else self.found.checkpoints.get(row.name, ())
        return checkpoint_of(row.counted[0], paths) if paths else None

    def _rows(self, groups: Mapping[str, Sequence[Training]]) -> list[Row]:
        lower = self.question.ranked.lower_is_better
        return rows_of(self.results, groups, self.diverged, lower=lower)


def rank(
    found: Trainings,
    trainings: Sequence[Training],
    groups: Mapping[str, Sequence[Training]],
    choices: Choices,
    now: float,
    metrics: Sequence[Metric] | None = None,
) -> Ranking | None:
    """Rank some of the `found` trainings, by all or some `metrics`. None if none is a scalar."""
    metrics = metrics_of(found) if metrics is None else metrics
    if (question := question_of(trainings, metrics, choices)) is None:
        return None
    results: dict[Training, Result] = {}
    left_out: dict[str, list[Training]] = {}
    for training, result in zip(trainings, results_of(trainings, question), strict=True):
        if isinstance(result, str):
            left_out.setdefault(result, []).append(training)
        else:
            results[training] = result
    return Ranking(found, trainings, groups, question, now, results, left_out)
