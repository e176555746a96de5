"""The growing columns of one tag."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tb_epochs_plugin.reading.snapshot import Points

Arrays = Sequence[NDArray[Any]]  # the fields of Points, in their order

_SPARE = 1.06  # room for a live training, so that its next points cause no copy
_MAX_GROWTH = 8.0


class Piece(NamedTuple):
    """Some points of one tag from one chunk, in write order."""

    record: int  # where the first of them stands: the record's number in its file,
    position: int  # and the value's in that record
    tag: str
    arrays: Arrays


def merged(pieces: Sequence[Piece]) -> Arrays:
    """Return the points of `pieces` in write order. Those of one record stay as they are listed."""
    if len(pieces) == 1:
        return pieces[0].arrays
    columns = [np.concatenate(parts) for parts in zip(*(p.arrays for p in pieces), strict=True)]
    by_order = columns[2].argsort(kind="stable")
    return [column[by_order] for column in columns]


class Columns:
    """Append-only: the elements that a Points shows are never written again."""

    __slots__ = ("_buffers", "_count", "_points")

    def __init__(self, arrays: Arrays) -> None:
        self._buffers = arrays
        self._count = len(arrays[0])
        self._points: Points | None = None

    def append(self, arrays: Arrays, growth: float) -> None:
        """Add points. `growth` is the factor by which their number is still expected to grow."""
        start, end = self._count, self._count + len(arrays[0])
        value_type = np.promote_types(self._buffers[3].dtype, arrays[3].dtype)
        if end > len(self._buffers[0]) or value_type != self._buffers[3].dtype:
            self._resize(end * min(growth, _MAX_GROWTH), value_type)
        for buffer, array in zip(self._buffers, arrays, strict=True):
            buffer[start:end] = array
        self._count, self._points = end, None

    def trim(self) -> None:
        """Give back the room for points that were expected and did not come."""
        if len(self._buffers[0]) > self._count * _SPARE**2:
            self._resize(self._count, self._buffers[3].dtype)

    def points(self) -> Points:
        """Return the points so far: the same object until more are added."""
        if self._points is None:
            views = [buffer[: self._count] for buffer in self._buffers]
            for view in views:
                view.setflags(write=False)
            self._points = Points(*views)
        return self._points

    def _resize(self, count: float, value_type: np.dtype[Any]) -> None:
        buffers = []
        dtypes = [*(buffer.dtype for buffer in self._buffers[:3]), value_type]
        for old, dtype in zip(self._buffers, dtypes, strict=True):
            buffers.append(np.empty((int(count * _SPARE), *old.shape[1:]), dtype))
            buffers[-1][: self._count] = old[: self._count]
        self._buffers, self._points = buffers, None
