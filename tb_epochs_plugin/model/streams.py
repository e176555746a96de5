"""Series to streams, and a line of its own for each."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.conventions.vocabulary import Per
from tb_epochs_plugin.model.series import Series
from tb_epochs_plugin.model.timeline import Axis, Timeline
from tb_epochs_plugin.model.training import Stream, origins_of


class Place(NamedTuple):
    """Where the points of a series stand. The fields are those of `Stream`."""

    timeline: Timeline
    tick: Array
    per: Per | None = None  # None leaves it to the label
    step: Array | None = None
    by_epoch: Array | bool = False
    guessed: frozenset[Axis] = frozenset()
    unsure: Array | bool = False


def stream_of(series: Series, place: Place) -> Stream:
    """Return `series` at `place`, as it was written."""
    label, writers = series.label, max([track.writers for track in series.tracks])
    notes = ["running mean"] * label.running + [f"mean of {writers} writers"] * (writers > 1)
    return Stream(
        label.split,
        label.metric,
        place.per or label.rate or ("epoch" if label.held_out else "batch"),
        place.timeline,
        place.tick,
        series.points.value,
        series.points.wall_time,
        origins_of([(len(track), track.file.run, track.tag) for track in series.tracks]),
        label.role,
        step=place.step,
        by_epoch=place.by_epoch,
        guessed=place.guessed,
        unsure=place.unsure,
        mean=writers > 1,
        weight=series.weight,
        running=label.running,
        note=", ".join(notes),
    )


def by_phase(series: Series, stream: Stream) -> list[Stream]:
    """Return a stream for each tag, where `ft/loss` has gone on from `pre/loss`."""
    metrics = {track.tag: track.label.metric for track in series.tracks} | {
        series.tag: stream.metric
    }
    if len(metrics) == 1:
        return [stream]
    tags = np.repeat([list(metrics).index(track.tag) for track in series.tracks], series.lengths)
    parts = (stream.take(np.flatnonzero(tags == number)) for number in range(len(metrics)))
    return [part.changed(metric=name) for part, name in zip(parts, metrics.values(), strict=True)]


def named_apart(streams: Sequence[Stream]) -> list[Stream]:
    """Where streams would share a line, all but the most direct get their tag in their name."""
    result, taken = list(streams), set()
    if len({_line(stream, stream.metric) for stream in streams}) == len(streams):
        return result
    for index in sorted(range(len(streams)), key=lambda index: _directness(streams[index])):
        stream = streams[index]
        _, run, tag = stream.origins[0]
        endings = ["", f" ({tag})", f" ({run}: {tag})", f" ({run}: {tag}, {index})"]
        for name in (stream.metric + ending for ending in endings):
            if _line(stream, name) not in taken:
                taken.add(_line(stream, name))
                result[index] = stream.changed(metric=name)
                break
    return result


def _line(stream: Stream, metric: str) -> tuple[str, str, Per, bool]:
    return stream.split, metric.casefold(), stream.per, stream.histogram


def _directness(stream: Stream) -> tuple[bool, bool, int, str, str]:
    _, run, tag = stream.origins[0]
    indirect = stream.running or stream.role in ("placeholder", "repeat")
    return indirect, stream.by_epoch is False, len(tag), tag.swapcase(), run
