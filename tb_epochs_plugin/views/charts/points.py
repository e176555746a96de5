"""A stream's points on one axis, and what the tab is told of those that it draws."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.model.timeline import AXES, Axis
from tb_epochs_plugin.model.training import Stream
from tb_epochs_plugin.views.values.long_columns import BLOCK, Rising


@dataclass(frozen=True)
class Places:
    """Where a stream's points stand, computed only for those that are asked for."""

    stream: Stream
    axis: Axis

    def __len__(self) -> int:
        return len(self.stream)

    def __getitem__(self, index: slice | Array) -> Array:
        places = self.stream.positions(self.axis, index)
        assert places is not None
        return places


def points_of(stream: Stream, axis: Axis) -> tuple[Rising, Array]:
    """Return x and y. A histogram's y is its median, and is finite only if all its row is."""
    x: Rising = Places(stream, axis)
    if len(x) <= BLOCK:
        x = np.maximum.accumulate(x[:])  # a logged step or epoch may go back
    if not stream.histogram:
        return x, stream.value
    rows = stream.value
    with np.errstate(invalid="ignore", over="ignore"):
        return x, np.where(np.isfinite(rows).all(axis=1), rows[:, rows.shape[1] // 2], rows.sum(1))


def _axes_told(stream: Stream, axis: Axis) -> list[Axis]:
    """Return the axes on which a chart of `axis` gives each point's position."""
    tokens = ["tokens"] if stream.timeline.ramp("tokens") else []
    return list(dict.fromkeys([*AXES, *tokens, axis]))


def described(stream: Stream, axis: Axis, index: Array) -> dict[str, Any]:
    """Return the fields of a line that say where its chosen points stand and were read."""
    axes = _axes_told(stream, axis)
    estimated = {one: np.flatnonzero(stream.estimated(one, index)) for one in axes}
    stretches = []
    if len(stream.origins) > 1:
        source = stream.origin_index(index)
        starts = np.flatnonzero(np.diff(source, prepend=-1)).tolist()
        stretches = [stream.origins[source[at]]._replace(start=at)._asdict() for at in starts]
    return {
        "at": {one: stream.positions(one, index) for one in axes},
        "estimated": [one for one, which in estimated.items() if len(which)],
        "estimated_points": {k: v for k, v in estimated.items() if 0 < len(v) < len(index)},
        "stretches": stretches,
    }


def marks_at(stream: Stream, axis: Axis, index: Array, member: str | None) -> list[dict[str, Any]]:
    """Return the marks of the chosen points, which are NaN or Inf."""
    if not len(index):
        return []
    x, y = points_of(stream, axis)
    places = {one: stream.positions(one, index) for one in _axes_told(stream, axis)}
    estimated = {one: stream.estimated(one, index) for one in places}
    origins = [stream.origins[source] for source in stream.origin_index(index)]
    return [
        {
            "x": place,
            "value": "NaN" if np.isnan(value) else "Inf" if value > 0 else "-Inf",
            "at": {one: None if at is None else at[i].item() for one, at in places.items()},
            "estimated": [one for one, which in estimated.items() if which[i]],
            "origin": {"run": origins[i].run, "tag": origins[i].tag},
            "member": member,
        }
        for i, (place, value) in enumerate(zip(x[index].tolist(), y[index], strict=True))
    ]
