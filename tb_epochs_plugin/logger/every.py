"""Which steps have their batch values written."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Real

from tb_epochs_plugin.logger.progress import count


@dataclass(frozen=True, kw_only=True)
class Every:
    """An interval between batch values. Give exactly one field.

    With `growth=2`, each written step is twice the one before: 1, 2, 4, 8 and so on.
    """

    steps: int | None = None
    samples: int | None = None
    seconds: float | None = None
    growth: float | None = None

    def __post_init__(self) -> None:
        given = [(name, value) for name, value in vars(self).items() if value is not None]
        if len(given) != 1:
            raise ValueError("Every takes exactly one of steps, samples, seconds and growth")
        name, value = given[0]
        bound = 1 if name == "growth" else 0
        if name in ("steps", "samples"):
            count(name, value, least=1)
        elif not isinstance(value, Real) or not bound < float(value) < math.inf:
            raise ValueError(f"{name} must be a number above {bound}, not {value!r}")


class Schedule:
    """Applies an interval to one step after another."""

    def __init__(self, every: Every, step: int, samples: int) -> None:
        self._every = every
        self._step, self._samples, self._clock = step, samples, -math.inf  # of the last step due

    def due(self, step: int, samples: int, clock: float) -> bool:
        every = self._every
        if every.steps:
            due = step // every.steps > self._step // every.steps
        elif every.samples:
            due = samples // every.samples > self._samples // every.samples
        elif every.growth:
            due = step >= self._step * every.growth
        else:
            due = clock - self._clock >= (every.seconds or 0)
        if due:
            self._step, self._samples, self._clock = step, samples, clock
        return due
