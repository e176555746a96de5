"""How fast a training goes."""

from __future__ import annotations

import math

import numpy as np

from tb_epochs_plugin.model.training import Training


def seconds_per_epoch(training: Training) -> float | None:
    """Return the mean time of an epoch with its evaluation, if two epochs have ended.

    The first is left out, as it holds the setting up.
    """
    epochs, clock = training.timeline.ramps.get("epoch"), training.timeline.ramp("time")
    if epochs is None or clock is None:
        return None
    start, end = epochs(np.array(training.span)).tolist()
    first, last = max(math.ceil(start - 1e-6), 1), math.floor(end + 1e-6)
    if last <= first:
        return None
    begun, done = clock(epochs.inverse(np.array([first, last], float))).tolist()
    return float(round((done - begun) / (last - first), 6))
