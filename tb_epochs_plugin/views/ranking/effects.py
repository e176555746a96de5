"""Which settings matter in a search: how much of the trainings' order each one explains."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.views.ranking.ranking import Ranking
from tb_epochs_plugin.views.trainings.differences import Difference

FEWEST_TRIALS = 8  # choices of settings; fewer are no search
MOST_LEVELS = 6  # a number with more values than these is a scale
_MOST_SETTINGS = 40
_SHUFFLES = 499


@dataclass(frozen=True)
class Effect:
    setting: Difference
    share: float  # of the variance of the ranks, less what chance gives
    is_clear: bool  # shuffled values match it for any setting in at most 5% of the cases


def effects_of(ranking: Ranking) -> list[Effect]:
    """Return an effect for each setting that the search varied, the strongest first.

    The seeds of one choice of settings are one trial, and a trial that diverged ranks last.
    """
    if not ranking.question.is_fit or len(ranking.trainings) < FEWEST_TRIALS:
        return []
    rows, sign = ranking.by_seeds, 1 if ranking.question.ranked.lower_is_better else -1
    seen = {training for row in rows for training in row.trainings}
    lost = [one for one in ranking.trainings if one in ranking.diverged and one not in seen]
    trials = [row.trainings[0].hparams.settings for row in rows] + [
        t.hparams.settings for t in lost
    ]
    values = [sign * row.value if row.is_healthy else math.inf for row in rows]
    order = _ranks(np.array(values + [math.inf] * len(lost)))
    settings = [one for one in ranking.differing if not one.seed][:_MOST_SETTINGS]
    bases = {one: _basis(list(map(one.of, trials))) for one in settings if trials}
    bases = {one: basis for one, basis in bases.items() if 0 < basis.shape[1] < len(trials) / 2}
    if len(trials) < FEWEST_TRIALS or not bases or not order.any():
        return []
    shuffled = np.random.default_rng(0).permuted(np.tile(order, (_SHUFFLES, 1)), axis=1)
    by_chance = np.max([_share(shuffled, basis) for basis in bases.values()], axis=0)
    effects = []
    for setting, basis in bases.items():
        share = float(_share(order, basis))
        matches = int((by_chance >= share - 1e-9).sum())
        effects.append(Effect(setting, share, (matches + 1) / (_SHUFFLES + 1) <= 0.05))
    return sorted(effects, key=lambda effect: -effect.share)


def numbers_of(values: Sequence[str]) -> Array | None:
    """Return a setting's values as numbers, if they all are."""
    try:
        numbers = np.array(list(map(float, values)))
    except ValueError:
        return None
    return numbers if np.isfinite(numbers).all() else None


def _ranks(values: Array) -> Array:
    """Return ranks around 0, which no outlier can dominate. Ties share theirs."""
    ordered = np.sort(values)
    ranks: Array = ordered.searchsorted(values) + ordered.searchsorted(values, "right")
    return np.asarray((ranks - ranks.mean()) / len(values))


def _basis(values: Sequence[str | None]) -> Array:
    """Return orthonormal columns for the shapes that an effect may have.

    Along a scale that is a cubic curve, which may have its best in the middle. Each of a few
    levels has a mean of its own, and so have the trials that lack the setting.
    """
    has = np.array([value is not None for value in values])
    known = [value for value in values if value is not None]
    numbers, levels = numbers_of(known), sorted(set(known))
    if numbers is not None and len(levels) > MOST_LEVELS:
        own = np.vander(_ranks(numbers), 4)
    elif 1 < len(levels) <= len(values) / 2:
        own = np.array(known)[:, None] == np.array(levels)
    else:
        return np.empty((len(values), 0))
    columns = np.zeros((len(values), own.shape[1]))
    columns[has] = own
    directions, sizes, _ = np.linalg.svd(columns - columns.mean(axis=0), full_matrices=False)
    return np.asarray(directions[:, sizes > 1e-9])


def _share(order: Array, basis: Array) -> Array:
    """Return the adjusted R² of each row of `order`."""
    trials, freedom = basis.shape
    explained = ((order @ basis) ** 2).sum(axis=-1) / (order**2).sum(axis=-1)
    return np.asarray(1 - (1 - explained) * (trials - 1) / (trials - 1 - freedom))
