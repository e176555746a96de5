"""An epoch's value is the trainer's own where it logged one, and else the mean of its batches."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.model.remembered import remembered
from tb_epochs_plugin.model.timeline import EPSILON, Ramp
from tb_epochs_plugin.model.training import Stream, Training
from tb_epochs_plugin.views.values.long_columns import blocks, search, totals

MetricKey = tuple[str, bool]  # the metric's casefold, and whether it is a histogram
_RUNNING_MEANS = {"per": "epoch", "running": False, "mean": True}


def metric_key(name: str) -> str:
    """Return what the names of one metric have in common."""
    return name.casefold()


def key_of(stream: Stream) -> MetricKey:
    return metric_key(stream.metric), stream.histogram


@remembered()
def logged_streams(training: Training) -> dict[MetricKey, list[Stream]]:
    """Return the streams of `training` by metric."""
    grouped = defaultdict(list)
    for stream in training.streams:
        grouped[key_of(stream)].append(stream)
    return dict(grouped)


def streams_of(training: Training, key: MetricKey) -> list[Stream]:
    """Return the streams of one metric, with the epoch values that its batches give."""
    lines = {(s.split, s.per): s for s in logged_streams(training).get(key, ())}
    for (split, per), batches in list(lines.items()):
        has_means = per == "batch" and batches.role == "value" and not batches.averaged
        if has_means and (completed := _completed(batches, lines.get((split, "epoch")))):
            lines[split, "epoch"] = completed
    return sorted(lines.values(), key=lambda stream: stream.held_out)


@remembered()
def _completed(batches: Stream, logged: Stream | None) -> Stream | None:
    """Return `logged` with means where it has no value, or None if there are none to add."""
    means = _evaluations(batches) if batches.held_out else _epochs(batches)
    if means is None or logged is None:
        return means
    lacking = np.flatnonzero(~np.isin(means.tick.round(6), logged.tick.round(6)))
    if not len(lacking) or logged.timeline is not batches.timeline or batches.held_out:
        return None
    note = f"where the trainer logged none, {means.note}"
    return replace(logged.together_with(means.take(lacking)), note=note)


def _evaluations(batches: Stream) -> Stream | None:
    """The batches of one evaluation share their tick."""
    ticks = [np.unique(batches.tick[block]) for block in blocks(slice(0, len(batches)))]
    starts = search(batches.tick, np.unique(np.concatenate(ticks)))
    ends = np.append(starts[1:], len(batches))
    sizes = ends - starts
    means = batches.take(ends - 1, **_means(batches, starts, ends, "evaluation"))
    if len(sizes) > 1 and sizes[-1] < sizes[:-1].min():  # it may still be under way
        return replace(means, note=f"{means.note}; the last has only {sizes[-1]:,} of them")
    return means


def _epochs(batches: Stream) -> Stream | None:
    timeline = batches.timeline
    ramp, parts = timeline.ramps.get("epoch"), timeline.sub_epochs
    if ramp is None:
        return None
    first, last = max(np.ceil(timeline.whole[0] * parts), 0), np.floor(timeline.whole[1] * parts)
    if last - first <= len(batches):
        edges = _all_edges(ramp, first, last, parts)
    else:
        held = np.ceil(ramp(batches.tick) * parts - EPSILON)
        number = np.unique(held[(held > first) & (held <= last)])
        if len(number) * 2 > len(batches):
            return None  # batches are rarer than epochs, and one of them is no mean
        edges = _edges(ramp, number, parts)
    starts, ends = search(batches.tick, edges, "right").reshape(2, -1)
    end = edges[len(starts) :]
    filled = starts < ends
    if batches.running:  # only its very last point is the epoch's mean
        filled &= (batches.tick[(ends - 1).clip(0)] == end) & ramp.is_exact(end)
    if not np.count_nonzero(filled):
        return None
    starts, ends, end = starts[filled], ends[filled], end[filled]
    values = _RUNNING_MEANS if batches.running else _means(batches, starts, ends, "epoch")
    guessed = batches.guessed - {"epoch", "step"}
    return batches.take(ends - 1, tick=end, step=None, by_epoch=True, guessed=guessed, **values)


def _edges(ramp: Ramp, number: Array, parts: int) -> Array:
    """Return the tick at which each of these epochs begins, and then at which each ends."""
    return ramp.inverse(np.concatenate([number - 1, number]) / parts).round(6)


@remembered()  # for all metrics of a training, and for all like trials of a sweep
def _all_edges(ramp: Ramp, first: float, last: float, parts: int) -> Array:
    return _edges(ramp, np.arange(first + 1, last + 1), parts)


def _means(batches: Stream, starts: Array, ends: Array, of: str) -> dict[str, Any]:
    """Return the fields of a stream with the mean from each of `starts` up to its end."""
    values, weights = batches.value, batches.weight
    if weights is None:
        value, note = totals(values.__getitem__, starts, ends) / (ends - starts), "mean"
    else:
        weighted = totals(lambda block: values[block] * weights[block].astype(float), starts, ends)
        with np.errstate(invalid="ignore"):
            value, note = weighted / totals(weights.__getitem__, starts, ends), "weighted mean"
    note = ", ".join(filter(None, [f"{note} of the {of}'s logged batches", batches.note]))
    return {"per": "epoch", "value": value, "mean": True, "weight": None, "note": note}
