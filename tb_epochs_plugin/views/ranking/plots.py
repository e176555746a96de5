"""The best value against each setting, laid out as small plots. Places run from 0 to 1."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.model.catalog import natural
from tb_epochs_plugin.views.ranking.effects import MOST_LEVELS, Effect, numbers_of
from tb_epochs_plugin.views.ranking.ranking import Ranking
from tb_epochs_plugin.views.text import digits
from tb_epochs_plugin.views.trainings.differences import short_value

Ticks = list[tuple[float, str]]
_MOST_PLOTS = 8
_MOST_TICKS = 4


@dataclass(frozen=True)
class Dot:
    training: str
    y: float
    text: str
    is_off: bool  # it has diverged or is far worse than the rest, and stands at the edge


@dataclass(frozen=True)
class Plot:
    name: str
    caption: str
    is_clear: bool
    is_log: bool
    ticks: Ticks
    x: list[float | None]  # of each dot
    values: list[str | None]


@dataclass(frozen=True)
class Plots:
    dots: list[Dot]
    ticks: Ticks  # of the values
    plots: list[Plot]


def plots_of(ranking: Ranking, effects: Sequence[Effect]) -> Plots | None:
    values = {t: result.value for t, result in ranking.results.items() if t not in ranking.diverged}
    if not effects or not values:
        return None
    trainings = [one for one in ranking.trainings if one in values or one in ranking.diverged]
    lower = ranking.question.ranked.lower_is_better
    low, high = _range(np.array(list(values.values())), lower=lower)
    dots = []
    for training in trainings:
        value = values.get(training)
        y = (
            (value / 2 - low / 2) / (high / 2 - low / 2 or 1)
            if value is not None
            else 3 * lower - 1
        )
        text = "diverged" if value is None else digits.value(value)
        dots.append(Dot(training.name, round(min(max(y, 0), 1), 3), text, not 0 <= y <= 1))
    plots = [
        _plot(effect, [effect.setting.of(training.hparams.settings) for training in trainings])
        for effect in effects[:_MOST_PLOTS]
    ]
    return Plots(dots, _ends(low, high), plots)


def _range(values: Array, *, lower: bool) -> tuple[float, float]:
    """Return the range from the best value up to the worst that is no outlier."""
    first, third = np.percentile(values, [25, 75]).tolist()
    reach = 1.5 * (third - first) or math.inf
    kept = values[values <= third + reach] if lower else values[values >= first - reach]
    return float(kept.min()), float(kept.max())


def _plot(effect: Effect, values: Sequence[str | None]) -> Plot:
    levels = sorted({value for value in values if value is not None}, key=natural)
    numbers, is_log, spread = numbers_of(levels), False, 0.0
    if numbers is not None and len(set(numbers)) > MOST_LEVELS:
        is_log = bool(numbers.min() > 0) and _is_drawn_by_log(numbers)
        places = _scaled(np.log10(numbers) if is_log else numbers)
        low, high = float(numbers.min()), float(numbers.max())
        ticks = (_decades(low, high) if is_log else []) or _ends(low, high)
    else:
        order = np.arange(len(levels)) if numbers is None else numbers.argsort().argsort()
        places, spread = (order + 0.5) / len(levels), 0.4 / len(levels)
        ticks = sorted(zip(places.tolist(), map(short_value, levels), strict=True))
    place_of = dict(zip(levels, places.tolist(), strict=True))
    # The dots of one level stand a little apart, so that each can be pointed at.
    shifts = np.random.default_rng(0).uniform(-spread / 2, spread / 2, len(values)).tolist()
    return Plot(
        effect.setting.name,
        f"explains {effect.share:.0%}" if effect.is_clear else "no clear effect",
        effect.is_clear,
        is_log,
        ticks,
        [
            None if v is None else round(place_of[v] + by, 3)
            for v, by in zip(values, shifts, strict=True)
        ],
        [value and short_value(value) for value in values],
    )


def _is_drawn_by_log(numbers: Array) -> bool:
    """Tell whether the logarithms are spread more evenly than the numbers."""
    even = np.linspace(0, 1, len(numbers))
    linear, log = (abs(np.sort(_scaled(own)) - even).mean() for own in (numbers, np.log(numbers)))
    return bool(log < linear and numbers.max() > 4 * numbers.min())


def _scaled(numbers: Array) -> Array:
    return np.asarray((numbers / 2 - numbers.min() / 2) / np.ptp(numbers / 2))


def _decades(low: float, high: float) -> Ticks:
    start, end = math.log10(low), math.log10(high)
    powers = range(math.ceil(start), math.floor(end) + 1)
    return [
        ((power - start) / (end - start), f"{10.0**power:g}" if abs(power) < 3 else f"1e{power}")
        for power in powers[:: math.ceil(len(powers) / _MOST_TICKS) or 1]
        if len(powers) > 1
    ]


def _ends(low: float, high: float) -> Ticks:
    """Return the two ends, with the fewest digits that tell them apart."""
    precision = next((n for n in range(3, 9) if f"{low:.{n}g}" != f"{high:.{n}g}"), 3)
    ends = (float(f"{end:.{precision}g}") for end in (low, high))
    return [(place, f"{end:.9g}") for place, end in enumerate(ends)]
