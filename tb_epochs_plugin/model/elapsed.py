"""Elapsed time: the seconds that a training ran, without its pauses and abandoned work."""

from __future__ import annotations

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.model.series import falls
from tb_epochs_plugin.model.timeline import Ramp

_MOST_LANDMARKS = 20_000


def elapsed(tick: Array, wall_time: Array, resumes: Array, busy_until: Array) -> Ramp | None:
    """Return the ramp from ticks to the seconds since the first.

    A new file begins at each index of `resumes`. Of the wait before it, only the part counts in
    which the training still wrote something: `busy_until` holds the times at which files ended.
    Where the clock jumped back, the wait is taken to be the usual one.
    """
    if len(tick) < 2 or tick[0] == tick[-1] or not np.isfinite(wall_time[[0, -1]]).all():
        return None
    jumps = np.union1d(resumes, falls(wall_time)).astype(int)
    index = _landmarks(wall_time, jumps)
    waits = np.nan_to_num(np.diff(wall_time[index]), posinf=0, neginf=0)
    steps = np.diff(tick[index]).astype(float)
    jumped = np.isin(index[1:], jumps)
    moving = ~jumped & (steps > 0)
    usual = np.median(waits[moving] / steps[moving]) if moving.any() else None
    if usual is not None:
        before, after = wall_time[index[:-1]][jumped], wall_time[index[1:]][jumped]
        ends = np.sort(np.append(busy_until, -np.inf))
        busy = (ends[np.searchsorted(ends, after) - 1] - before).clip(0)
        expected = np.nan_to_num(busy + usual * steps[jumped], posinf=0)
        waits[jumped] = np.where(waits[jumped] < 0, expected, np.minimum(waits[jumped], expected))
    return Ramp(tick[index], np.append(0, waits.clip(0).cumsum()), exact=True)


def _landmarks(wall_time: Array, jumps: Array) -> Array:
    """Return every index; or, of a long training, even ones and those around long waits."""
    count = len(wall_time)
    if count <= _MOST_LANDMARKS:
        return np.arange(count)
    stride = -(-count // _MOST_LANDMARKS)
    waits = np.diff(wall_time)
    long = np.flatnonzero(waits > 10 * np.median(waits[:: stride * 20]))[:_MOST_LANDMARKS]
    chosen = np.zeros(count, bool)
    chosen[::stride] = chosen[-1] = True
    chosen[np.concatenate([long, long + 1, jumps - 1, jumps])] = True
    return np.flatnonzero(chosen)
