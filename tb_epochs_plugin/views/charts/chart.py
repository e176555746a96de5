"""The lines of one chart. Their size is set by its pixels, however many points they have."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from tb_epochs_plugin.conventions.vocabulary import Per
from tb_epochs_plugin.model.timeline import AXES, Axis
from tb_epochs_plugin.model.training import Stream, Training
from tb_epochs_plugin.views.charts.decimation import Window, extremes, not_finite
from tb_epochs_plugin.views.charts.groups import Band, summarise
from tb_epochs_plugin.views.charts.points import Places, described, marks_at, points_of
from tb_epochs_plugin.views.charts.smoothing import smoothed
from tb_epochs_plugin.views.values.epoch_values import MetricKey, key_of, streams_of
from tb_epochs_plugin.views.values.long_columns import ends_of, search
from tb_epochs_plugin.views.values.splits import split_key

MOST_POINTS = 200_000  # in one reply; with many lines, columns get wider than a pixel
_MOST_ORIGINS = 5
Line = dict[str, Any]  # as frontend/src/api.ts describes it


@dataclass(frozen=True)
class ChartView:
    """What a chart is asked to show."""

    metric: MetricKey
    axis: Axis
    window: Window
    trainings: Sequence[Training]
    groups: Mapping[str, Sequence[Training]] = field(default_factory=dict)
    band: Band = "deviation"
    hidden_splits: frozenset[str] = frozenset()
    per: Per | Literal["both"] = "both"
    smoothing: float = 0
    abandoned: bool = False

    def streams(self, training: Training) -> Iterator[tuple[Stream, bool]]:
        """Yield the streams in view, and whether each is abandoned."""
        kept = streams_of(training, self.metric)
        left = [s for s in training.abandoned if key_of(s) == self.metric] if self.abandoned else []
        with_rate = {stream.split for stream in kept if stream.per == self.per}
        hidden = set(map(split_key, self.hidden_splits))
        for streams, abandoned in ((kept, False), (left, True)):
            for stream in streams:
                wanted = stream.per == self.per or stream.split not in with_rate
                if wanted and split_key(stream.split) not in hidden:
                    yield stream, abandoned


def chart(view: ChartView) -> dict[str, Any]:
    """Return the chart of `view`."""
    unplaced: list[str] = []
    ends: list[float] = []

    def placed(training: Training) -> Iterator[tuple[Stream, bool]]:
        for stream, abandoned in view.streams(training):
            if stream.positions(view.axis, slice(1)) is None:
                unplaced.append(training.name)
                continue
            x = Places(stream, view.axis)
            part = replace(view.window, range=None).visible(x)
            ends.extend(ends_of(x, part) if part.start < part.stop else ())
            yield stream, abandoned

    single = [(one.name, *stream) for one in view.trainings for stream in placed(one)]
    grouped: dict[tuple[str, str, Per], list[tuple[str, Stream]]] = defaultdict(list)
    for name, members in view.groups.items():
        for member in members:
            for stream, abandoned in placed(member):
                if not abandoned:
                    grouped[name, split_key(stream.split), stream.per].append((member.name, stream))
    columns = max(MOST_POINTS // (2 * max(len(single) + len(grouped), 1)), 1)
    view = replace(view, window=replace(view.window, columns=min(view.window.columns, columns)))
    lines = [line_of(view, *one) for one in single]
    lines += filter(None, (group_line(view, key[0], streams) for key, streams in grouped.items()))
    alone = len(view.trainings) == 1 and not view.groups
    return {
        "lines": lines,
        "unplaced": list(dict.fromkeys(unplaced)),
        "extent": [min(ends), max(ends)] if ends else None,
        "boundaries": boundaries_of(view, view.trainings[0]) if alone else [],
    }


def _named(name: str, streams: Sequence[Stream]) -> Line:
    origins = list(dict.fromkeys(origin[1:] for stream in streams for origin in stream.origins))
    return {
        "training": name,
        "split": streams[0].split,
        "per": streams[0].per,
        "points": max(map(len, streams)),
        "abandoned": False,
        "note": streams[0].note,
        "origins": [{"run": run, "tag": tag} for run, tag in origins[:_MOST_ORIGINS]],
        "origin_count": len(origins),
        **dict.fromkeys(["smooth", "group", "percentiles"]),
    }


def _for_marks(window: Window) -> Window:
    """A mark is several pixels wide."""
    return replace(window, columns=window.columns // 4 + 1)


def line_of(view: ChartView, name: str, stream: Stream, abandoned: bool) -> Line:
    """Return the line of one stream."""
    x, y = points_of(stream, view.axis)
    drawn = extremes(x, y, view.window)
    places = np.maximum.accumulate(x[drawn])
    marks = marks_at(stream, view.axis, not_finite(x, y, _for_marks(view.window)), None)
    line = _named(name, [stream]) | described(stream, view.axis, drawn)
    if view.smoothing and len(drawn):
        line["smooth"] = smoothed(x, y, x[drawn], view.smoothing)
    if stream.histogram:
        line["percentiles"] = np.ascontiguousarray(stream.value[drawn].T)
    return line | {
        "abandoned": abandoned,
        "x": places,
        "y": y[drawn],
        "marks": marks,
        "breaks": [mark["x"] for mark in marks],
    }


def group_line(view: ChartView, name: str, members: Sequence[tuple[str, Stream]]) -> Line | None:
    """Return the mean line of a group's streams, each given with its training's name."""
    streams = [stream for _, stream in members]
    points = [points_of(stream, view.axis) for stream in streams]
    summary = summarise(points, view.window, view.band, view.smoothing)
    if summary is None:
        return None
    marks, estimated = [], False
    for (member, stream), (x, y) in zip(members, points, strict=True):
        begun = not_finite(x, y, _for_marks(view.window), beginnings=True)
        marks += marks_at(stream, view.axis, begun, member)
        near = search(x, summary.x).clip(max=len(x) - 1)
        estimated |= bool(stream.estimated(view.axis, near).any())
    line = _named(name, streams)
    if summary.binned:
        line["note"] = ", ".join(filter(None, [line["note"], "mean of the points near this place"]))
    return line | {
        "stretches": [],
        "estimated": [view.axis] if estimated else [],
        "estimated_points": {},
        "x": summary.x,
        "y": summary.mean,
        "smooth": summary.smooth,
        "at": dict.fromkeys(AXES) | {view.axis: summary.x},
        "marks": sorted(marks, key=lambda mark: mark["x"])[: view.window.columns],
        "breaks": summary.breaks,
        "group": {
            "low": summary.low,
            "high": summary.high,
            "members": summary.members,
            "size": len(view.groups[name]),
        },
    }


def boundaries_of(view: ChartView, training: Training) -> list[dict[str, float]]:
    """Return where the epochs of `training` end on the axis."""
    timeline = training.timeline
    epochs, axis = timeline.ramps.get("epoch"), timeline.ramp(view.axis)
    if epochs is None or axis is None or view.axis == "epoch":
        return []
    first, last = max(timeline.whole[0], 1), timeline.whole[1]
    if view.window.range:
        low, high = epochs(axis.inverse(np.array(view.window.range, float)))
        first, last = max(first, low), min(last, high)
    if not first <= last:
        return []
    # A round stride, which leaves room for each boundary's number.
    least = max((last - first + 1) / max(view.window.columns // 20, 1), 1)
    stride = next(
        s for s in 10 ** np.floor(np.log10(least)) * np.array([1, 2, 5, 10]) if s >= least
    )
    number = np.arange(np.ceil(first / stride), np.floor(last / stride) + 1) * stride
    x = axis(epochs.inverse(number))
    return [
        {"x": at, "epoch": epoch} for at, epoch in zip(x.tolist(), number.tolist(), strict=True)
    ]
