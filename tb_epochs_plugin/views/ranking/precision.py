"""Means with as many digits as their deviation leaves meaning."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterable

from tb_epochs_plugin.views.ranking.noise import Sample
from tb_epochs_plugin.views.ranking.question import Score
from tb_epochs_plugin.views.ranking.ranking import Gain
from tb_epochs_plugin.views.ranking.rows import Row
from tb_epochs_plugin.views.text import digits

_MOST_DECIMALS = 7


class Precision:
    """The digits of one column: two of its usual deviation, and one to three of every other."""

    def __init__(self, rows: Iterable[Row], score: Score) -> None:
        samples = (row.sample(score) for row in rows if row.is_group)
        own = [_decimals(one.deviation) for one in samples if one and one.deviation]
        self._usual = statistics.median_high(own) if own else None

    def sample(self, sample: Sample) -> str:
        decimals = self._for(sample.deviation)
        mean = _rounded(sample.mean, decimals)
        return (
            mean if sample.deviation is None else f"{mean} ± {_rounded(sample.deviation, decimals)}"
        )

    def gain(self, gain: Gain) -> str:
        if gain.low is None or gain.high is None:
            return _signed(gain.difference, self._usual)
        decimals = self._for(gain.high - gain.difference)
        difference, low, high = (
            _signed(n, decimals) for n in (gain.difference, gain.low, gain.high)
        )
        return f"{difference} [{low}, {high}]"

    def _for(self, deviation: float | None) -> int | None:
        if self._usual is None or not deviation:
            return self._usual
        own = _decimals(deviation)
        return min(max(self._usual, own - 1), own + 1)


def _decimals(deviation: float) -> int:
    """Return the decimals that show two of its digits."""
    return 1 - int(f"{deviation:.1e}".split("e")[1]) if math.isfinite(deviation) else 0


def _rounded(number: float, decimals: int | None) -> str:
    if decimals is None or not math.isfinite(number) or not abs(number) < 1e9:
        return digits.value(number)
    if decimals > _MOST_DECIMALS and 0 < abs(number) < 1e-3:
        return digits.scientific(number, max(decimals - _decimals(abs(number)) + 1, 0))
    return f"{number:,.{min(max(decimals, 0), 2 * _MOST_DECIMALS)}f}"


def _signed(number: float, decimals: int | None) -> str:
    return ("-" if number < 0 else "+") + _rounded(abs(number), decimals)
