"""Logged scalars that only rise, as axes: tokens, FLOPs, frames."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from tb_epochs_plugin.conventions import vocabulary as vocab
from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.model.timeline import AXES, Axis, Ramp
from tb_epochs_plugin.model.training import Stream

_FLOAT32_COUNTS = 2**24  # a float32 holds whole numbers exactly up to here
_FEWEST_POINTS = 4  # fewer may rise by chance
_NO_COUNTER = vocab.STATISTIC_WORDS - {"updates"} | {
    *("per", "lr", "rate", "norm", "scale", "mean", "avg", "std", "max", "min", "best"),
    *("memory", "mem", "throughput", "speed", "fps", "temperature", "epoch"),
}


def logged_tokens(streams: Sequence[Stream]) -> Ramp | None:
    """Return the tokens seen, where a tag such as `num_input_tokens_seen` counts them."""
    named = [s for s in streams if _may_count(s.metric) and "tokens" in vocab.words(s.metric)]
    for stream in sorted(named, key=lambda s: (s.held_out, "seen" not in vocab.words(s.metric))):
        sure = "seen" in vocab.words(stream.metric)
        if (sure or _counts(stream)) and not (stream.value % 1).any() and (ramp := _ramp(stream)):
            return ramp
    return None


def counter_tags(streams: Sequence[Stream]) -> list[Axis]:
    """Return the tags worth offering as an axis. A score or a warm-up may rise too, and is none."""
    found = (s for s in streams if s.role == "value" and _may_count(s.metric) and not s.held_out)
    counters = (s for s in found if "tokens" not in vocab.words(s.metric) and _counts(s))
    return [tag for s in counters if (tag := s.origins[0].tag) not in (*AXES, "tokens")]


def counter(streams: Sequence[Stream], name: Axis) -> Ramp | None:
    """Return the axis of the tag or metric `name`, or None unless that only rises."""
    named = [s for s in streams if s.origins[0].tag == name]
    named += [s for s in streams if s.metric == name and not s.held_out]
    return next(filter(None, map(_ramp, named)), None)


@lru_cache(maxsize=1 << 16)
def _may_count(metric: str) -> bool:
    return not vocab.is_result(metric) and not vocab.words(metric) & _NO_COUNTER


def _continued(stream: Stream) -> tuple[Array, int]:
    """Return its values, and how many of them stand before it first starts again.

    A count that starts again in a resume's file goes on from its last value.
    """
    value = stream.value
    starts = np.array([origin.start for origin in stream.origins[1:]], int)
    again = starts[value[starts] < value[starts - 1]]
    if not len(again):
        return value, len(value)
    before = np.zeros(len(value))
    before[again] = value[again - 1]
    return value + before.cumsum(), int(again[0])


def _counts(stream: Stream) -> bool:
    """Tell whether `stream` rises with every step that it was logged at, and beyond 1."""
    if stream.histogram or len(stream) < _FEWEST_POINTS:
        return False
    value, tick = _continued(stream)[0], stream.tick
    if not max(value[0], 1) < value[-1] < np.inf or value[0] < 0:
        return False
    rises = (value[1:] > value[:-1]) | ((value[1:] == value[:-1]) & (tick[1:] == tick[:-1]))
    return bool(rises.all())


def _ramp(stream: Stream) -> Ramp | None:
    if stream.histogram:
        return None
    (value, unbroken), tick = _continued(stream), stream.tick
    if not (value[0] >= 0 and 0 < value[-1] < np.inf):
        return None
    if not (value[1:] >= value[:-1]).all() or (tick[0] < tick[-1] and value[0] == value[-1]):
        return None
    exact = (stream.value <= _FLOAT32_COUNTS) | (stream.value.dtype == np.float64)
    if tick[0] == tick[-1]:
        tick, value = np.array([min(tick[0] - 1, 0), tick[0]]), np.array([0, value[-1]])
        return Ramp(tick, value.astype(float), np.array([False, exact[-1]]))
    # Between its points a counter is known only if it has one speed throughout.
    steps, rises = np.diff(tick), np.diff(value.astype(float))
    steady = bool((rises * (tick[-1] - tick[0]) == steps * rises.sum()).all())
    # Likewise after a resume, whose checkpoint may lie beyond the last count.
    exact[unbroken:] &= steady and exact.all()
    return Ramp(tick, value.astype(float), exact, straight=steady)
