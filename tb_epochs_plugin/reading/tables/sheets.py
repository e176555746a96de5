"""Columns of numbers, whatever file they came from, to the event file that holds the same."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tb_epochs_plugin.reading.columns import read_only
from tb_epochs_plugin.reading.snapshot import EventFile, Points, Table

Numbers = NDArray[np.float64]
Rows = NDArray[np.uint32]
_ORDER_ONLY = 1e-5  # seconds between rows that have no times


@dataclass(frozen=True)
class Sheet:
    """The rows that one process wrote."""

    columns: Mapping[str, tuple[Rows, Numbers]]  # by tag: the rows that have a value, and those
    step: NDArray[np.int64]  # of each row
    table: Table
    seconds: Numbers | None = None  # of each row: what `table.times` says
    args: str | None = None  # its hyperparameters, as JSON

    @property
    def epochs(self) -> tuple[float, float]:
        """The numbers of its first and last epochs; 0 where it has none."""
        own = self.columns.get("epoch", (None, np.zeros(1)))[1]
        numbers = self.step if self.table.counts == "epochs" else own
        return float(numbers[0]), float(numbers[-1])

    def event_file(self, run: str, name: str, end: float) -> EventFile:
        """Return its points. Rows without wall times are put in order before the time `end`."""
        in_order = np.arange(1, len(self.step) + 1) * _ORDER_ONLY
        seconds = in_order if self.seconds is None else self.seconds
        opened = None if self.table.times == "wall" else float(end - seconds[-1])
        wall_time = seconds + (opened or 0)
        scalars = {}
        for tag, (rows, value) in sorted(self.columns.items(), key=_as_written):
            columns = self.step[rows], wall_time[rows], rows, _as_logged(value)
            scalars[tag] = Points(*map(read_only, columns))
        table = replace(self.table, end=float(wall_time[-1]))
        return EventFile(run, name, scalars, {}, (), opened, args=self.args, table=table)


def _as_written(column: tuple[str, tuple[Rows, Numbers]]) -> int:
    return int(column[1][0][0])


def _as_logged(value: Numbers) -> NDArray[np.floating]:
    """Most values were float32 before they were spelled out, and read better as such."""
    with np.errstate(over="ignore"):
        short = value.astype(np.float32)
    return short if np.array_equal(short, value, equal_nan=True) else value
