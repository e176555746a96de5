"""A few real points per pixel column: its lowest and its highest, so that no spike is lost."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.views.values.long_columns import Rising, blocks, ends_of, search


@dataclass(frozen=True)
class Window:
    """What a chart shows of an axis."""

    columns: int
    range: tuple[float, float] | None = None
    log: bool = False

    def visible(self, x: Rising) -> slice:
        """Return the part of `x` that is in view, with one more point at each end."""
        least = int(search(x, np.zeros(1), "right")[0]) if self.log else 0
        if self.range is None:
            return slice(least, len(x))
        start, end = search(x, np.array([self.range[0], np.nextafter(self.range[1], np.inf)]))
        return slice(max(int(start) - 1, least), max(min(int(end) + 1, len(x)), least))

    def column_starts(self, x: Rising, part: slice) -> Array:
        """Return the index of the first point of each column that holds any of `part`."""
        if part.stop - part.start <= self.columns:
            return np.arange(part.start, part.stop)
        low, high = ends_of(x, part)
        if self.range is not None:
            low, high = max(low, self.range[0]), max(min(high, self.range[1]), low)
        edges = (np.geomspace if self.log else np.linspace)(low, high, self.columns + 1)
        starts = np.unique(np.append(part.start, search(x, edges).clip(part.start)))
        return np.asarray(starts[starts < part.stop])


def extremes(x: Rising, y: Array, window: Window) -> Array:
    """Return the indices to draw of the finite `y` in view: first, last and the extremes."""
    part = window.visible(x)
    if part.stop - part.start <= 2 * window.columns:
        return np.asarray(part.start + np.flatnonzero(np.isfinite(y[part])))
    starts = window.column_starts(x, part)
    found = np.concatenate([b.start + _extremes(y[b], starts - b.start) for b in blocks(part)])
    return np.asarray(found[_extremes(y[found], np.searchsorted(found, starts))])


def _extremes(y: Array, starts: Array) -> Array:
    """The columns begin at `starts`, which may reach beyond `y` at both ends."""
    if not len(y):
        return np.empty(0, int)
    if not (finite := np.isfinite(y)).all():
        index = np.flatnonzero(finite)
        return index[_extremes(y[index], np.searchsorted(index, starts))]
    starts = np.unique(starts[starts < len(y)].clip(0))
    sizes = np.diff(starts, append=len(y))
    chosen = [np.array([0, len(y) - 1])]
    for extreme in (np.minimum, np.maximum):
        hits = np.flatnonzero(y == np.repeat(extreme.reduceat(y, starts), sizes))
        chosen.append(hits[np.searchsorted(hits, starts)])
    return np.unique(np.concatenate(chosen))


def one_per_column(x: Array, window: Window) -> Array:
    """Return the indices of at most one of the rising `x` in each column."""
    return window.column_starts(x, slice(0, len(x)))


def not_finite(x: Rising, y: Array, window: Window, *, beginnings: bool = False) -> Array:
    """Return the indices of NaN, Inf and -Inf in view, at most one of a kind in each column.

    With `beginnings`, only the first of those that follow each other counts.
    """

    def thinned(index: Array) -> Array:
        kinds = [index[is_kind(y[index])] for is_kind in (np.isnan, np.isposinf, np.isneginf)]
        return np.sort(np.concatenate([kind[one_per_column(x[kind], window)] for kind in kinds]))

    found = []
    for block in blocks(window.visible(x)):
        index = block.start + np.flatnonzero(~np.isfinite(y[block]))
        if beginnings:
            index = index[(index == 0) | np.isfinite(y[index - 1])]
        if len(index):
            found.append(thinned(index))
    return thinned(np.concatenate(found)) if found else np.empty(0, int)
