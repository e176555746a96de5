"""Several trainings as one line with a band, aligned on an axis."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.views.charts.decimation import Window, one_per_column
from tb_epochs_plugin.views.charts.smoothing import smoothed
from tb_epochs_plugin.views.values.long_columns import Rising, finite_means, search

Band = Literal["deviation", "range"]


@dataclass(frozen=True)
class Summary:
    x: Array
    mean: Array
    smooth: Array | None  # the mean of the members, each smoothed
    low: Array
    high: Array
    members: Array
    breaks: Array  # the places that begin a stretch in which no member has a finite value
    binned: bool  # each value stands for the points of a pixel column


def summarise(
    lines: Sequence[tuple[Rising, Array]], window: Window, band: Band, smoothing: float = 0
) -> Summary | None:
    """Return the mean of `lines`, each an x and a y, wherever any of them runs.

    A member counts from its first point to its last, with straight lines between its points, but
    not at or beside a NaN or Inf. A dense one first becomes the mean of each pixel column.
    """
    places, binned = [], False
    for x, _ in lines:
        part = window.visible(x)
        if len(starts := window.column_starts(x, part)):
            places.append(x[np.append(starts, part.stop - 1)])
            binned |= bool((x[np.append(starts[1:], part.stop) - 1] != x[starts]).any())
    if not places:
        return None
    everywhere = np.unique(np.concatenate(places))
    grid = np.union1d(everywhere[one_per_column(everywhere, window)], everywhere[-1:])
    binned |= len(grid) < len(everywhere)
    values = np.array([_on_grid(x, y, grid, binned=binned) for x, y in lines])
    members = (~np.isnan(values)).sum(axis=0)
    with np.errstate(over="ignore", invalid="ignore"):
        mean = np.nansum(values, axis=0) / members
        if band == "range":
            low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        else:  # the sample deviation, which is 0 for one member
            distance = np.hypot.reduce(np.nan_to_num(values - mean), initial=0)
            deviation = distance / np.sqrt((members - 1).clip(1))
            low, high = mean - deviation, mean + deviation
    kept = np.isfinite(low) & np.isfinite(high) & np.isfinite(mean)
    breaks = grid[1:][kept[:-1] & ~kept[1:]]
    smooth = None
    if smoothing:
        own = np.array([smoothed(x, y, grid, smoothing) for x, y in lines])
        # A window that falls between two of a member's points has nothing to smooth.
        own = np.where(np.isnan(own) | np.isnan(values), values, own)
        smooth = np.nansum(own[:, kept], axis=0) / members[kept]
    return Summary(
        grid[kept], mean[kept], smooth, low[kept], high[kept], members[kept], breaks, binned
    )


def _on_grid(x: Rising, y: Array, grid: Array, *, binned: bool) -> Array:
    """Return a member's value at each place of `grid`, and NaN where it has none."""
    starts, ends = search(x, grid), search(x, grid, "right")
    if binned:
        ends = np.append(starts[1:], ends[-1])
    around = np.unique(np.concatenate([starts - 1, starts]).clip(0, len(y) - 1))
    known = np.where(np.isfinite(y[around]), y[around], np.nan)
    between = np.interp(grid, x[around], known, left=np.nan, right=np.nan)
    return np.where(starts < ends, finite_means(y, starts, ends), between)
