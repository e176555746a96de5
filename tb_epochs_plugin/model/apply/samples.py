"""Samples seen: from a logged count or batch size, or from the size of the dataset."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from tb_epochs_plugin.model.measure.counters import Counter
from tb_epochs_plugin.model.measure.log import Log
from tb_epochs_plugin.model.series import falls, gaps
from tb_epochs_plugin.model.timeline import Axis, Ramp
from tb_epochs_plugin.model.tolerances import MOST_EPOCHS

_FLOAT32_COUNTS = 2**24  # a float32 holds whole numbers exactly up to here


def logged_samples(log: Log, *, trust_size: bool) -> Ramp | None:
    """Return the samples that the log tells. Only a logged count makes a `straight` ramp."""
    for role in ("samples", "batch_size") if trust_size else ("samples",):
        for one in log.counters:
            if one.label.role != role or one.label.held_out or one.kind != "same":
                continue
            value = one.series.value
            if len(falls(one.tick)) or not (np.isfinite(value) & (value >= 0)).all():
                continue
            if ramp := (_from_count if role == "samples" else _from_sizes)(one):
                return ramp
    return None


def _from_count(count: Counter) -> Ramp | None:
    tick, value, origin = count.tick, count.series.value, count.progress.origin
    if len(tick) < 2 or tick[0] == tick[-1] or (gaps(value) < gaps(tick)).any():
        return None
    exact = (value <= _FLOAT32_COUNTS) | (value.dtype == np.float64)
    if tick[0] > origin and count.progress.fresh:
        return Ramp(np.append(origin, tick), np.append(0.0, value), np.append(True, exact))
    return Ramp(tick, value.astype(float), exact)


def _from_sizes(sizes: Counter) -> Ramp | None:
    """Batches that were not logged are taken to be like their neighbours, not like a short one."""
    tick = np.append(min(sizes.progress.origin, sizes.tick[0] - 1), sizes.tick)
    size = sizes.series.value.astype(float)
    if not size.all():
        return None
    padded = np.pad(size, 1, "reflect")
    usual = np.median([padded[:-2], size, padded[2:]], axis=0)
    samples = np.append(0, ((gaps(tick) - 1).clip(0) * usual + size).cumsum())
    return Ramp(tick, samples, exact=False, straight=False)


def samples_by_steps(ramps: Mapping[Axis, Ramp], batch_size: int, origin: float = 0) -> Ramp:
    """Return an estimate, since batches may be short, or be divided among the devices."""
    step, epoch = ramps["step"], ramps.get("epoch")
    from_zero = round(step.at(epoch.tick_at(0)) if epoch else origin) == -1
    return replace(step, value=step.value + from_zero).scaled(batch_size, exact=False)


def samples_by_epoch(epoch: Ramp, last: float, dataset_size: int, batch_size: int | None) -> Ramp:
    """Return the samples up to epoch `last`: exact as epochs end, and between with a batch size."""
    if last > MOST_EPOCHS:
        return epoch.scaled(dataset_size, exact=False)
    number = np.arange(math.ceil(max(last, 0)) + 2.0)
    tick = epoch.inverse(number)
    exact, lengths = epoch.is_exact(tick), gaps(tick).round(6)
    if batch_size and (lengths == dataset_size // batch_size).all():  # no short batch
        return Ramp(tick, number * lengths[0] * batch_size, exact)
    if batch_size and (lengths == math.ceil(dataset_size / batch_size)).all() and lengths[0] > 1:
        full = number * dataset_size + (lengths[0] - 1) * batch_size
        ticks = np.column_stack([tick, tick + lengths[0] - 1]).ravel()
        return Ramp(ticks, np.column_stack([number * dataset_size, full]).ravel(), exact.repeat(2))
    return Ramp(tick, number * dataset_size, exact, straight=False)
