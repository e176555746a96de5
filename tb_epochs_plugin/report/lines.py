"""A report's charts. Each line is thinned once, and then serves on every axis."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.model.timeline import AXES, Axis
from tb_epochs_plugin.model.training import Stream, Training
from tb_epochs_plugin.report.contents import Contents
from tb_epochs_plugin.views.charts.chart import ChartView, Line, boundaries_of, chart, line_of
from tb_epochs_plugin.views.charts.decimation import Window, extremes, not_finite
from tb_epochs_plugin.views.charts.points import points_of
from tb_epochs_plugin.views.charts.smoothing import smoothed
from tb_epochs_plugin.views.values.epoch_values import MetricKey, key_of, logged_streams
from tb_epochs_plugin.views.values.metrics import Metric

_USUAL_COLUMNS = 300  # of a chart on screen, which decides how many epochs' ends are numbered
_FLOAT32_MAX = float(np.finfo(np.float32).max)


@dataclass(frozen=True)
class Charts:
    """Records the `charts` and `boundaries` of frontend/src/report/recording.ts."""

    contents: Contents
    axes: Sequence[Axis]
    groups: Mapping[str, Sequence[Training]]

    @cached_property
    def widths(self) -> dict[Axis, float]:
        """The smoothing on each axis: about the same share of the longest training."""
        contents, smoothing = self.contents, self.contents.view.smoothing
        if not smoothing:
            return {}
        trainings = contents.found.by_name.values()
        ends = {a: max(t.position(t.span[1], a) or 0 for t in trainings) for a in self.axes}
        share = smoothing / (ends[contents.axis] or np.inf)
        widths = {axis: float(f"{share * end:.2g}") for axis, end in ends.items()}
        return widths | {contents.axis: smoothing}

    @cached_property
    def _holders(self) -> dict[MetricKey, list[Training]]:
        """The trainings that have each metric. All may have tags of their own."""
        holders = defaultdict(list)
        for training in self.contents.found.by_name.values():
            for key in {*logged_streams(training), *map(key_of, training.abandoned)}:
                holders[key].append(training)
        return holders

    @cached_property
    def _group_of(self) -> dict[Training, str]:
        return {member: name for name, members in self.groups.items() for member in members}

    def streams(self, metric: Metric) -> Iterator[tuple[str, Stream, bool]]:
        """Yield each stream of `metric`, with its training's name and whether it is abandoned."""
        view = replace(self._view(metric, self.contents.axis, 1), abandoned=True)
        for training in self._holders[view.metric]:
            yield from ((training.name, *stream) for stream in view.streams(training))

    def recorded(self, metric: Metric, columns: int) -> dict[str, Any]:
        """Return the chart of `metric`, with the extremes of `columns` stretches of each line."""
        lines = (self._line(metric, columns, *stream) for stream in self.streams(metric))
        means = ((axis, self._means(metric, axis, columns)) for axis in self.axes if self.groups)
        return {"lines": list(filter(None, lines)), "means": list(means)}

    def boundaries(self) -> list[tuple[str, Axis, list[dict[str, float]]]]:
        return [
            (name, axis, ends)
            for axis in self.axes
            for view in [self._view(self.contents.metrics[0], axis, _USUAL_COLUMNS)]
            for name, training in self.contents.found.by_name.items()
            if (ends := boundaries_of(view, training))
        ]

    def _view(self, metric: Metric, axis: Axis, columns: int) -> ChartView:
        return ChartView((metric.name.casefold(), metric.histogram), axis, Window(columns), ())

    def _means(self, metric: Metric, axis: Axis, columns: int) -> list[Line]:
        view = self._view(metric, axis, columns)
        names = filter(None, map(self._group_of.get, self._holders[view.metric]))
        view = replace(
            view,
            groups={name: self.groups[name] for name in names},
            band=self.contents.view.band,
            smoothing=self.widths.get(axis, 0),
        )
        lines: list[Line] = chart(view)["lines"]
        for line in lines:
            if line["per"] == "batch":
                _shorten(line, "y", "smooth")
                _shorten(line["group"], "low", "high")
            if axis == "time":
                _shorten(line, "x")
                _shorten(line["at"], "time")
        return lines

    def _line(
        self, metric: Metric, columns: int, name: str, stream: Stream, abandoned: bool
    ) -> Line | None:
        """Return the tab's line, with its positions and smoothed values on all axes, and no x."""
        known = (self.contents.axis, *self.axes)
        axes = [a for a in dict.fromkeys(known) if stream.positions(a, slice(1)) is not None]
        if not axes:
            return None
        kept = self._kept(stream, axes[0], columns)
        thin = stream if len(kept) == len(stream) else stream.take(kept)
        # The tab's line on any axis tells the places on the four usual ones too.
        line, *others = (
            line_of(self._view(metric, axis, 4 * len(thin)), name, thin, abandoned)
            for axis in axes
            if axis == axes[0] or axis not in AXES
        )
        for other in others:
            _add_places(line, other)
        smooth = {}
        for axis in axes:
            if width := self.widths.get(axis):
                x, y = points_of(stream, axis)
                if len(finite := kept[np.isfinite(y[kept])]):
                    smooth[axis] = smoothed(x, y, x[finite], width).astype(y.dtype)
        del line["x"], line["breaks"]
        _shorten(line["at"], "time")
        return line | {"smooth": list(smooth.items()), "points": len(stream)}

    def _kept(self, stream: Stream, axis: Axis, columns: int) -> Array:
        """Return the indices to keep. A zoom and a log scale get as many again."""
        if len(stream) <= 2 * columns:
            return np.arange(len(stream))
        contents, (x, y) = self.contents, points_of(stream, axis)
        windows = {Window(columns)}
        if axis == contents.axis:
            windows.add(Window(columns, contents.view.zoom, contents.view.log_x))
        marks = not_finite(x, y, Window(columns // 4 + 1))
        return np.unique(np.concatenate([marks, *(extremes(x, y, one) for one in windows)]))


def _shorten(columns: dict[str, Any], *names: str) -> None:
    """Keep seven digits of what we computed. The others would be a third of the file."""
    for name in names:
        if (column := columns[name]) is not None and (np.abs(column) < _FLOAT32_MAX).all():
            columns[name] = column.astype(np.float32)


def _add_places(line: Line, other: Line) -> None:
    """Tell `line` where its points stand on the axes of `other`, which has the same points."""
    line["estimated_points"] |= other["estimated_points"]
    for own, theirs in zip([line, *line["marks"]], [other, *other["marks"]], strict=True):
        own["at"] |= theirs["at"]
        own["estimated"] = list(dict.fromkeys([*own["estimated"], *theirs["estimated"]]))
