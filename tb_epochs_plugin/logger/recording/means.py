"""The running means of an epoch, an evaluation or the micro-batches of a step."""

from __future__ import annotations

from dataclasses import dataclass, field

from tb_epochs_plugin.logger.calls.batch import Batch
from tb_epochs_plugin.logger.numbers.sketch import Sketch


@dataclass
class Means:
    """Each metric's weighted total and weight, in float64. All fields are plain data."""

    sums: dict[str, list[float]] = field(default_factory=dict)
    sketches: dict[str, Sketch] = field(default_factory=dict)

    def add(self, batch: Batch) -> None:
        """Add the values of `batch` to the means."""
        sums, weights = self.sums, batch.weights
        samples = float((batch.updates or 1) if batch.samples is None else batch.samples)
        for name, value in batch.values.items():
            weight = weights.get(name, samples) if weights else samples
            if weight:  # the mean of an empty batch is often NaN, and means nothing
                pair = sums.get(name) or sums.setdefault(name, [0.0, 0.0])
                pair[0] += value * weight
                pair[1] += weight
            elif weight is None:
                sums[name] = [value, 1]

    def add_per_sample(self, batch: Batch) -> None:
        """Add the per-sample values of `batch` to the histograms."""
        for name, values in batch.per_sample.items():
            self.sketches.setdefault(name, Sketch()).add(values)

    def weight(self) -> float:
        """Return how many samples, or else batches, the means are over."""
        return max((weight for _, weight in self.sums.values()), default=0)

    def values(self) -> dict[str, float]:
        return {name: total / weight for name, (total, weight) in self.sums.items()}
