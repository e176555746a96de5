"""A few real points per pixel column: its lowest and its highest, so that no spike is lost."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tb_epochs_plugin.conventions.labels import Array


@dataclass(frozen=True)
class Window:
    """What a chart shows of an axis."""

    columns: int
    range: tuple[float, float] | None = None
    log: bool = False

    def visible(self, x: Array) -> slice:
        """Return the part of the rising `x` that is in view, with one more point at each end."""
        least = int(np.searchsorted(x, 0, "right")) if self.log else 0
        if self.range is None:
            return slice(least, len(x))
        start, end = np.searchsorted(x, self.range[0]), np.searchsorted(x, self.range[1], "right")
        return slice(max(int(start) - 1, least), min(int(end) + 1, len(x)))

    def column_starts(self, x: Array) -> Array:
        """Return the index of the first point of each column that holds any."""
        low, high = float(x[0]), float(x[-1])
        if self.range is not None:
            low, high = max(low, self.range[0]), max(min(high, self.range[1]), low)
        edges = (np.geomspace if self.log else np.linspace)(low, high, self.columns + 1)
        starts = np.unique(np.append(0, np.searchsorted(x, edges)))
        return starts[starts < len(x)]


def extremes(x: Array, y: Array, window: Window) -> Array:
    """Return the indices to draw of finite `y` at rising `x`: first, last and the extremes."""
    if len(x) <= 2 * window.columns:
        return np.arange(len(x))
    starts = window.column_starts(x)
    sizes = np.diff(starts, append=len(x))
    chosen = [np.array([0, len(x) - 1])]
    for extreme in (np.minimum, np.maximum):
        hits = np.flatnonzero(y == np.repeat(extreme.reduceat(y, starts), sizes))
        chosen.append(hits[np.searchsorted(hits, starts)])
    return np.unique(np.concatenate(chosen))


def one_per_column(x: Array, window: Window) -> Array:
    """Return the indices of at most one of the rising `x` in each column."""
    return np.arange(len(x)) if len(x) <= window.columns else window.column_starts(x)
