"""What the columns of a CSV log mean: Lightning's, YOLO's, Keras' or those of a plain loop."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

import numpy as np

from tb_epochs_plugin.reading.limits import MAX_TABLE_RESTARTS
from tb_epochs_plugin.reading.snapshot import Table
from tb_epochs_plugin.reading.tables.cells import Cells
from tb_epochs_plugin.reading.tables.sheets import Numbers, Rows, Sheet

Columns = dict[str, tuple[Rows, Numbers]]
_STEPS = ("step", "global_step", "steps", "iter", "iteration", "batch", "batch_idx")
_TIMES = ("time", "timestamp", "wall_time")
_UNIX_TIME = (1e9, 1e10)
_LARGEST = 1e15  # of a step


def sheets_of(cells: Cells, *, by_lightning: bool) -> list[Sheet]:
    """Return a sheet for each process that wrote to the file, or raise a ValueError on why not."""
    columns = {
        tag: (np.array(column.rows, np.uint32), np.array(column.values))
        for tag, column in cells.columns.items()
    }
    is_lightning = by_lightning or "epoch" not in columns
    columns = _placed(columns, "step" if is_lightning else "epoch")
    if not columns:
        return []
    if is_lightning:
        step = columns.pop("step")[1]
        if (step % 1).any():
            raise ValueError("its steps are no whole numbers. Points may stand between thousands")
        return [Sheet(columns, step.astype(np.int64), Table("updates", shift=1))]
    return list(_by_epoch(columns, cells))


def _placed(columns: Columns, key: str) -> Columns:
    """Return the rows that have a usable `key`, numbered anew."""
    if key not in columns:
        return {}
    rows, value = columns[key]
    return _taken(columns, rows[(value >= 0) & (value < _LARGEST)])


def _taken(columns: Columns, wanted: Rows) -> Columns:
    taken = {}
    for tag, (rows, value) in columns.items():
        if (kept := np.isin(rows, wanted)).any():
            taken[tag] = wanted.searchsorted(rows[kept]).astype(np.uint32), value[kept]
    return taken


def _by_epoch(columns: Columns, cells: Cells) -> Iterator[Sheet]:
    """The epoch comes first in each row. Where it goes back, another process has begun."""
    epoch = columns["epoch"][1]
    losses = [rows for tag, (rows, _) in columns.items() if "loss" in tag.lower()]
    rows = max(losses, key=len, default=columns["epoch"][0])
    rises = np.diff(epoch[rows])
    once_each = bool(rises[:1].all() and 2 * np.count_nonzero(rises) >= len(rises))
    starts = {*(np.flatnonzero(np.diff(epoch) < 0) + 1).tolist()}
    if once_each:  # an epoch that comes twice was done again
        starts.update(rows[1:][rises == 0].tolist())
    elif cells.text_columns and not _whole_column(columns, _STEPS):
        raise ValueError("it has several rows for an epoch, and no `step` or `split` to part them")
    if len(starts) > min(MAX_TABLE_RESTARTS, max(len(epoch) // 2, 1)):
        raise ValueError("its rows are not in the order of their epochs")
    shift = _shift(columns)
    for start, end in pairwise([0, *sorted(starts), len(epoch)]):
        own = _taken(columns, np.arange(start, end, dtype=np.uint32))
        yield _sheet(own, shift, once_each=once_each)


def _shift(columns: Columns) -> int | None:
    """Return what turns the number of an epoch into the epochs completed, if that is clear."""
    first = columns["epoch"][1][0]
    if first < 2:
        return int(first == 0)
    names = list(columns)[1:]
    is_keras = "loss" in names and names == sorted(names)
    return 1 if is_keras or "x/lr0" in names else 0 if "lr/pg0" in names else None


def _sheet(columns: Columns, shift: int | None, *, once_each: bool) -> Sheet:
    seconds, times = _take_times(columns)
    rows, epoch = columns["epoch"]
    is_fraction = bool((epoch % 1).any())
    if tag := _whole_column(columns, _STEPS):
        step = columns[tag][1]
        is_count = ((step >= 0) & (step < _LARGEST) & (step == step.round())).all()
        # With one row for each epoch, a count that stands still is only the epoch's length.
        if is_count and (not once_each or (np.diff(step) > 0).all()):
            del columns[tag]
            if once_each and shift is not None and not is_fraction:
                columns["epoch"] = rows, epoch + shift
            table = Table("updates", shift, is_fraction or (once_each and shift is not None), times)
            return Sheet(columns, step.astype(np.int64), table, seconds)
    if is_fraction:  # no steps: the order of writing has to do
        table = Table("updates", None, True, times)
        return Sheet(columns, np.zeros(len(epoch), np.int64), table, seconds)
    del columns["epoch"]
    return Sheet(columns, epoch.astype(np.int64), Table("epochs", shift, times=times), seconds)


def _whole_column(columns: Columns, names: tuple[str, ...]) -> str | None:
    """Return the first of `names` that has a value in every row."""
    count = len(columns["epoch"][0])
    whole = {tag.lower(): tag for tag, (rows, _) in columns.items() if len(rows) == count}
    return next((whole[name] for name in names if name in whole), None)


def _take_times(columns: Columns) -> tuple[Numbers | None, Literal["wall", "elapsed"] | None]:
    """Remove a column of Unix times, or Ultralytics' seconds since its start, and return it."""
    if tag := _whole_column(columns, _TIMES):
        time = columns[tag][1]
        waits = np.diff(time, prepend=0)
        if (waits >= 0).all() and _UNIX_TIME[0] < time[0] and time[-1] < _UNIX_TIME[1]:
            return columns.pop(tag)[1], "wall"
        if "lr/pg0" in columns and ((time > 0) & (time < _UNIX_TIME[0])).all():
            del columns[tag]
            return np.where(waits < 0, time, waits).cumsum(), "elapsed"  # a resume starts at 0
    return None, None
