"""The values of some seeds, and whether two such samples differ by more than their noise."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Sample:
    values: Sequence[float]  # finite, and at least one

    def __len__(self) -> int:
        return len(self.values)

    @property
    def mean(self) -> float:
        return mean(self.values)

    @property
    def deviation(self) -> float | None:
        """The sample deviation, as pandas gives it."""
        if len(self) < 2:
            return None
        middle = self.mean
        return math.hypot(*(value - middle for value in self.values)) / math.sqrt(len(self) - 1)


def mean(values: Sequence[float]) -> float:
    if len(values) == 1 or min(values) == max(values):
        return values[0]
    total = sum(values)
    return total / len(values) if math.isfinite(total) else sum(v / len(values) for v in values)


def welch_margin(one: Sample, other: Sample) -> float | None:
    """Return half the width of Welch's 95% interval for the difference of the means."""
    if one.deviation is None or other.deviation is None:
        return None
    errors = one.deviation / math.sqrt(len(one)), other.deviation / math.sqrt(len(other))
    if not (error := math.hypot(*errors)):
        return 0
    shares = (errors[0] / error) ** 4 / (len(one) - 1) + (errors[1] / error) ** 4 / (len(other) - 1)
    return error * _quantile(1 / shares)


def level_with(best: Sample, others: Sequence[Sample]) -> list[int]:
    """Return the indices of the `others` that `best` does not clearly beat.

    A clear lead passes Welch's test, and Student's too: Welch's alone is too easily passed where
    two seeds happen to agree. Two single trainings borrow the noise of all the rest.
    """
    anywhere = _pooled([best, *others])
    level = []
    for index, other in enumerate(others):
        deviation, freedom = _pooled([best, other]) or anywhere or (math.inf, 1)
        student = deviation * math.sqrt(1 / len(best) + 1 / len(other)) * _quantile(freedom)
        if not abs(best.mean - other.mean) > max(student, welch_margin(best, other) or 0):
            level.append(index)
    return level


def _pooled(samples: Iterable[Sample]) -> tuple[float, int] | None:
    """Return the deviation that the samples have together, and its degrees of freedom."""
    repeated = [(one.deviation, len(one) - 1) for one in samples if one.deviation is not None]
    freedom = sum(own for _, own in repeated)
    weighted = (deviation * math.sqrt(own / freedom) for deviation, own in repeated)
    return (math.hypot(*weighted), freedom) if freedom else None


def _quantile(freedom: float) -> float:
    from scipy.special import stdtrit  # slow to import, and only seeds need it

    return float(stdtrit(freedom, 0.975))
