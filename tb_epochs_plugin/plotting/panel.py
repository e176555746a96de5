"""One chart, drawn on matplotlib axes."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis as Scale

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.plotting.traces import Trace, traces_of
from tb_epochs_plugin.plotting.y_range import Fit, y_range
from tb_epochs_plugin.views.charts.chart import ChartView, Line, chart
from tb_epochs_plugin.views.scene.palette import Dashes
from tb_epochs_plugin.views.scene.stage import Scene
from tb_epochs_plugin.views.text.printable import printable
from tb_epochs_plugin.views.values.splits import split_key

INK = "#212121"
_POINTS_PER_PIXEL = 0.6  # of the tab's dashes, on lines that are thinner than the tab's
_MOST_DOTS = 20  # a line of no more points shows each
_MOST_TRIANGLES = 25  # side by side
_NAMES = {"epoch": "Epoch", "step": "Step", "samples": "Samples", "tokens": "Tokens"}
_UNITS = (("days", 86400), ("hours", 3600), ("minutes", 60), ("seconds", 1))


def dashes_of(scene: Scene, split: str) -> Dashes:
    return tuple(_POINTS_PER_PIXEL * part for part in scene.dashes[split_key(split)])


class Panel:
    """The chart of one metric."""

    def __init__(self, title: str, scene: Scene, view: ChartView, fit: Fit) -> None:
        self._title, self._scene, self._view, self._fit = title, scene, view, fit
        found = chart(view)
        self.traces = traces_of(found["lines"])
        self.unplaced: list[str] = found["unplaced"]
        self._axis_name, self._unit = _NAMES.get(view.axis, view.axis), 1
        if view.axis == "time":
            end = (found["extent"] or [0])[-1]
            unit, self._unit = next((one for one in _UNITS if end >= 3 * one[1]), _UNITS[-1])
            self._axis_name = f"Time ({unit})"

    def is_empty(self) -> bool:
        low, high = self._view.window.range or (-np.inf, np.inf)
        places = ([*t.line["x"], *(mark["x"] for mark in t.line["marks"])] for t in self.traces)
        return not any(some and min(some) <= high and max(some) >= low for some in places)

    def draw(self, axes: Axes) -> list[str]:
        """Draw the chart, and return what a reader must be told of its marks."""
        window = self._view.window
        axes.set_xlabel(printable(self._axis_name), parse_math=False)
        axes.set_ylabel(textwrap.fill(printable(self._title), 26), parse_math=False)
        axes.set_xscale("log" if window.log else "linear")
        axes.set_yscale("log" if self._fit.log else "linear")
        axes.set_ylim(y_range(self.traces, window.range, self._fit))
        for trace in self.traces:
            self._line(axes, trace)
        if window.range:
            low, high = (end / self._unit for end in window.range)
            axes.set_xlim(None if window.log and low <= 0 else low, high)
        notes = list(self._marks(axes))
        _ticks(axes.xaxis, whole=self._view.axis != "time")
        _ticks(axes.yaxis, whole=False)
        return notes

    def _colour(self, line: Line) -> str:
        return self._scene.looks[line["training"]].colours[0]

    def _line(self, axes: Axes, trace: Trace) -> None:
        line, colour = trace.line, self._colour(trace.line)
        gaps = np.searchsorted(line["x"], line["breaks"], "right")

        def broken(values: Array) -> Array:
            """A line breaks at NaN and Inf, lest it suggest a value there."""
            return np.insert(values.astype(float), gaps, np.nan)

        def stroke(values: Array, **look: Any) -> None:
            axes.plot(x, broken(values), color=colour, mew=0, **look)

        x, is_smoothed = broken(line["x"]) / self._unit, line["smooth"] is not None
        for low, high in () if trace.faint else trace.bands:
            axes.fill_between(x, broken(low), broken(high), color=colour, alpha=0.17, lw=0)
        crowd = len(self._view.trainings) + len(self._view.groups)
        veil = {"alpha": max(0.08, 0.4 / crowd**0.5), "zorder": 1}
        dots = {"marker": "o" if len(x) <= _MOST_DOTS else "", "ms": 2.2}
        if line["abandoned"]:
            stroke(trace.y, lw=0.8, dashes=(1.2, 1.2), **dots)
        elif trace.stacked:
            stroke(line["y"], ls="", marker=".", ms=2, **veil)
        elif trace.faint and line["per"] == "epoch":
            stroke(line["y"], ls="", marker="o", ms=4)
        elif trace.faint:
            stroke(line["y"], lw=0.35, **veil)
            if is_smoothed:
                stroke(trace.y, lw=0.6, alpha=0.6, zorder=1)
        else:
            if is_smoothed:
                stroke(line["y"], lw=0.35, **veil)
            stroke(
                trace.y,
                lw=0.6 if line["per"] == "batch" and not is_smoothed else 1,
                dashes=dashes_of(self._scene, line["split"]),
                label=printable(f"{self._scene.looks[line['training']].title}, {line['split']}"),
                **dots,
            )

    def _marks(self, axes: Axes) -> Iterator[str]:
        low, high = axes.get_ylim()
        for line in (trace.line for trace in self.traces):
            x, y = line["x"], line["y"]
            drawable = (y > 0) | (not self._fit.log)
            if not drawable.all():
                yield "A log scale cannot show values of zero or less."
            above = self._at_edge(axes, line, _peaks(x, y, y > high), "^", 1)
            if above + self._at_edge(axes, line, _peaks(x, -y, drawable & (y < low)), "v", 0):
                yield "Triangles mark values beyond the y range."
            if self._at_edge(axes, line, np.array([mark["x"] for mark in line["marks"]]), "X", 1):
                yield "Crosses mark NaN or infinite values."
        if (target := self._fit.target) is not None:
            axes.axhline(target, color=INK, lw=0.5, zorder=1.5)
            is_seen = low <= target <= high
            subject = "The black line is the target" if is_seen else "The target is out of range"
            yield f"{subject}, {target:g}."

    def _at_edge(self, axes: Axes, line: Line, places: Array, marker: str, height: int) -> int:
        """Put a marker at each of `places` that is in view, and return how many are."""
        if span := self._view.window.range:
            places = places[(places >= span[0]) & (places <= span[1])]
        if len(places):
            axes.plot(
                places / self._unit,
                np.full(len(places), height),
                marker,
                color=self._colour(line),
                ms=4 if marker == "X" else 3,
                mew=0,
                transform=axes.get_xaxis_transform(),
                clip_on=False,
                scaley=False,
            )
        return len(places)


def _ticks(scale: Scale, *, whole: bool) -> None:
    """Round, short numbers. Those of a `whole` axis are counts."""
    low, high = scale.get_view_interval()
    if scale.get_scale() == "log" and high / low > 8:
        steps = (1, 2, 5) if high / low < 200 else (1,)
        scale.set_major_locator(ticker.LogLocator(subs=steps))
        scale.set_major_formatter("{x:g}")
    else:
        most = 5 if whole and high > 999 else 8
        scale.set_major_locator(ticker.MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole))
        scale.set_major_formatter(ticker.ScalarFormatter())
    scale.set_minor_formatter(ticker.NullFormatter())
    if whole and 1e4 <= high < 100 * (high - low):
        scale.set_major_formatter(ticker.EngFormatter(sep=""))


def _peaks(x: Array, y: Array, beyond: Array) -> Array:
    """Return the place of the highest point in each stretch of the line that has any `beyond`."""
    if not beyond.any():
        return x[:0]
    index = np.flatnonzero(beyond)
    index = index[np.argsort(-y[index])]
    part = np.searchsorted(np.linspace(x[0], x[-1], _MOST_TRIANGLES), x[index])
    return np.asarray(x[index[np.unique(part, return_index=True)[1]]])
