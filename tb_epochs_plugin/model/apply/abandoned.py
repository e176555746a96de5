"""Where a training went back to, and where the points stand that it left behind."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from tb_epochs_plugin.conventions.labels import Array, Key
from tb_epochs_plugin.model.apply.place import ESTIMATED
from tb_epochs_plugin.model.lead import in_step, shares_steps
from tb_epochs_plugin.model.measure.progress import along, counted
from tb_epochs_plugin.model.restarts.histories import Restart
from tb_epochs_plugin.model.series import Series
from tb_epochs_plugin.model.streams import Place, named_apart, stream_of
from tb_epochs_plugin.model.timeline import EPSILON, UNKNOWN, Ramp, Timeline
from tb_epochs_plugin.model.training import Stream


def checkpoints(kept: Sequence[int], lead: Stream) -> Array:
    """Return the ticks that a training went back to, given how many points of `lead` it kept.

    That is an epoch's end, if one lies there.
    """
    count = np.clip(kept, 1, len(lead))
    last, following = lead.tick[count - 1], lead.tick.take(count, mode="clip")
    if (ramp := lead.timeline.ramps.get("epoch")) is None:
        return np.asarray(last, float)
    end = ramp.inverse(np.ceil(ramp(last) - EPSILON))
    return np.where((end < following) & (count < len(lead)), end, last)


def abandoned(restart: Restart, kept: Mapping[Key, Stream]) -> list[Stream]:
    """Return what `restart` left behind. The training is taken to go on there as it had before."""
    tails = (restart.then[key].tail(points) for key, points in restart.left.items())
    left = [series for series in tails if series.label.role != "mark"]
    if restart.lead in kept:
        streams = _placed(left, restart, kept)
    else:  # nothing is left of what they could be placed by
        streams = (stream_of(series, Place(UNKNOWN, series.step)) for series in left)
    return named_apart([stream.in_order() for stream in streams])


def _placed(left: list[Series], restart: Restart, kept: Mapping[Key, Stream]) -> Iterator[Stream]:
    stands, count = kept[restart.lead], restart.left.get(restart.lead, 0)
    lead = restart.then[restart.lead].tail(count + 1)  # from the last point that was kept
    is_counted = shares_steps(lead) and not np.array_equal(stands.tick[:2], lead.step[:2])
    progress = counted(lead) if is_counted and count > 1 else along(lead)
    shift = stands.tick[min(max(restart.kept, 1), len(stands)) - 1] - progress.first
    timeline = _going_on(stands.timeline, checkpoints([restart.kept], stands).item())
    for series in left:
        like = kept.get(series.key)
        if series.key == restart.lead:
            place = Place(timeline, progress.tick[-len(series) :] + shift)
        elif progress.rebuilt_from is None and in_step(series, lead):
            place = Place(timeline, series.step + shift)
        else:
            low, high = progress.bracket(series, lead.written_before(series))
            tick = _at_ends(low + shift, high + shift, timeline)
            place = Place(timeline, tick, guessed=ESTIMATED | {"step"})
        stream = stream_of(series, place)
        yield stream.changed(split=like.split, metric=like.metric, per=like.per) if like else stream


def _at_ends(low: Array, high: Array, timeline: Timeline) -> Array:
    if not (ramp := timeline.ramps.get("epoch")):
        return low
    end = ramp.inverse(np.ceil(ramp(low) - EPSILON))
    return np.where(end <= high, end, low)


def _going_on(timeline: Timeline, tick: float) -> Timeline:
    """Return the timeline whose lines go straight on from `tick`."""

    def cut(ramp: Ramp) -> Ramp:
        if len(ramp.tick) == 2:
            return ramp
        end = max(int(ramp.tick.searchsorted(tick + EPSILON, "right")), 2)
        return Ramp(ramp.tick[end - 2 : end], ramp.value[end - 2 : end], exact=False)

    return replace(timeline, ramps={axis: cut(ramp) for axis, ramp in timeline.ramps.items()})
