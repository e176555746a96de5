"""Several trainings as one line with a band, aligned on an axis."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.views.decimation import Window, one_per_column

Band = Literal["deviation", "range"]


@dataclass(frozen=True)
class Summary:
    x: Array
    mean: Array
    low: Array
    high: Array
    members: Array


def summarise(lines: Sequence[tuple[Array, Array]], window: Window, band: Band) -> Summary | None:
    """Return the mean of `lines`, each a rising x with finite y, wherever any of them runs.

    A member counts from its first point to its last, with straight lines between its points.
    A dense one first becomes the mean of each pixel column.
    """
    everywhere = np.unique(np.concatenate([x[window.visible(x)] for x, _ in lines]))
    if not len(everywhere):
        return None
    dense = len(everywhere) > window.columns
    grid = np.union1d(everywhere[one_per_column(everywhere, window)], everywhere[-1:])
    values = np.array([_on_grid(x, y, grid, dense=dense) for x, y in lines])
    members = (~np.isnan(values)).sum(axis=0)
    with np.errstate(over="ignore", invalid="ignore"):
        mean = np.nansum(values, axis=0) / members
        if band == "range":
            low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        else:  # the sample deviation, which is 0 for one member
            deviation = np.sqrt(np.nansum((values - mean) ** 2, axis=0) / (members - 1).clip(1))
            low, high = mean - deviation, mean + deviation
    kept = np.isfinite(low) & np.isfinite(high) & np.isfinite(mean)
    return Summary(grid[kept], mean[kept], low[kept], high[kept], members[kept])


def _on_grid(x: Array, y: Array, grid: Array, *, dense: bool) -> Array:
    values: Array = np.interp(grid, x, y, left=np.nan, right=np.nan)
    starts = np.searchsorted(x, grid)
    ends = np.searchsorted(x, grid, "right")
    if dense:
        ends = np.append(starts[1:], ends[-1])
    if (filled := starts < ends).any():
        edges = np.column_stack([starts, ends])[filled].ravel()
        totals = np.add.reduceat(np.append(y.astype(float), 0), edges)[::2]
        values[filled] = totals / (ends - starts)[filled]
    return values
