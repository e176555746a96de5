"""A histogram of bounded size that takes any number of values, in any range."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from tb_epochs_plugin.logger.numbers.arrays import Array

MAX_BUCKETS = 512
_LARGEST = float(np.finfo(np.float32).max)
_MAGNITUDE = 0x7FFFFFFF


@dataclass
class Sketch:
    """A bucket holds the float32 values that agree in all but their last `shift` bits.

    `shift` grows just enough to keep to MAX_BUCKETS, so neither an outlier nor a narrow range
    costs resolution. NaN and Inf have no bucket. All fields are plain data.
    """

    shift: int = 0
    keys: list[int] = field(default_factory=list)
    counts: list[float] = field(default_factory=list)
    least: float = _LARGEST
    most: float = -_LARGEST
    total: float = 0.0
    squares: float = 0.0

    def add(self, values: Array) -> None:
        values = values[np.isfinite(values)].clip(-_LARGEST, _LARGEST)
        if not values.size:
            return
        self.least = min(self.least, float(values.min()))
        self.most = max(self.most, float(values.max()))
        self.total += float(values.sum())
        self.squares += float(values @ values)

        bits = _ordered(values.astype(np.float32).view(np.int32).astype(np.int64))
        new_keys, new_counts = np.unique(bits >> self.shift, return_counts=True)
        keys = np.concatenate([np.array(self.keys, np.int64), new_keys])
        # Neighbours fall into one bucket once the highest bit in which they differ is dropped.
        ordered = np.sort(keys)
        differences = np.sort((ordered[1:] ^ ordered[:-1]) & 0xFFFFFFFF)
        drop = int(differences[-MAX_BUCKETS]).bit_length() if len(keys) > MAX_BUCKETS else 0
        keys, bucket = np.unique(keys >> drop, return_inverse=True)
        self.shift += drop
        self.keys = keys.tolist()
        self.counts = np.bincount(bucket, np.concatenate([self.counts, new_counts])).tolist()

    def buckets(self) -> tuple[list[float], list[float]]:
        """Return the upper limits and the counts, with an empty bucket in each gap."""
        counts = dict.fromkeys((key - 1 for key in self.keys[1:]), 0.0)
        counts.update(zip(self.keys, self.counts, strict=True))
        keys = sorted(counts)
        last_bits = _ordered(((np.array(keys, np.int64) + 1) << self.shift) - 1)
        limits = last_bits.astype(np.int32).view(np.float32).astype(np.float64)
        inner = limits[:-1].clip(self.least, self.most).tolist()
        return [*inner, self.most], [counts[key] for key in keys]


def _ordered(bits: NDArray[np.int64]) -> NDArray[np.int64]:
    """Map float32 bit patterns to integers that sort as the floats do, and back."""
    return np.where(bits < 0, bits ^ _MAGNITUDE, bits)
