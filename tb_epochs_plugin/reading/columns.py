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


class _Table:
    """Append-only arrays of one length: an element that was shown is never written again."""

    __slots__ = ("buffers", "count")

    def __init__(self, arrays: Arrays) -> None:
        self.buffers = arrays
        self.count = len(arrays[0])

    def append(self, arrays: Arrays, growth: float) -> None:
        start, end = self.count, self.count + len(arrays[0])
        if end > len(self.buffers[0]):
            self._resize(end * min(growth, _MAX_GROWTH))
        for buffer, array in zip(self.buffers, arrays, strict=True):
            buffer[start:end] = array
        self.count = end

    def trim(self) -> bool:
        is_too_large = len(self.buffers[0]) > self.count * _SPARE**2
        if is_too_large:
            self._resize(self.count)
        return is_too_large

    def first(self, count: int) -> Arrays:
        views = [buffer[:count] for buffer in self.buffers]
        for view in views:
            view.setflags(write=False)
        return views

    def _resize(self, count: float) -> None:
        old = self.buffers
        self.buffers = [np.empty((int(count * _SPARE), *b.shape[1:]), b.dtype) for b in old]
        for new, buffer in zip(self.buffers, old, strict=True):
            new[: self.count] = buffer[: self.count]


class Columns:
    """One tag's points. Tags that stand in the same records share step, wall time and order."""

    __slots__ = ("_places", "_points", "_values")

    def __init__(self, arrays: Arrays, neighbour: Columns | None) -> None:
        self._places: _Table = (
            neighbour._places
            if neighbour and neighbour._holds(arrays[2], 0)
            else _Table(arrays[:3])
        )
        self._values = _Table(arrays[3:])
        self._points: Points | None = None

    def append(self, arrays: Arrays, growth: float) -> None:
        """Add points. `growth` is the factor by which their number is still expected to grow."""
        count = self._values.count
        if self._places.count == count:
            self._places.append(arrays[:3], growth)
        elif not self._holds(arrays[2], count):
            self._places = _Table(self._places.first(count))
            self._places.append(arrays[:3], growth)
        if arrays[3].itemsize > self._values.buffers[0].itemsize:
            self._values = _Table([self._values.buffers[0][:count].astype(arrays[3].dtype)])
        self._values.append(arrays[3:], growth)
        self._points = None

    def trim(self) -> None:
        """Give back the room for points that were expected and did not come."""
        if self._places.trim() | self._values.trim():
            self._points = None

    def points(self) -> Points:
        """Return the points so far: the same object until more are added."""
        if self._points is None:
            count = self._values.count
            self._points = Points(*self._places.first(count), *self._values.first(count))
        return self._points

    def _holds(self, order: NDArray[Any], start: int) -> bool:
        """Tell whether the places from `start` on are those of the records numbered `order`."""
        end, known = start + len(order), self._places.buffers[2]
        if end > self._places.count or known[start] != order[0]:
            return False
        return bool((known[start:end] == order).all())
