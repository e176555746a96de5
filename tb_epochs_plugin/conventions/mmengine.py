"""MMEngine: validation metrics need not name their split, as `coco/AR` does not."""

from __future__ import annotations

import re

from tb_epochs_plugin.conventions.labels import Track
from tb_epochs_plugin.reading.snapshot import EventFile

_ITERATION = "iter"  # closes each line of train values
TELLTALE = re.compile(_ITERATION)
_BOOKKEEPING = frozenset([_ITERATION, "data_time", "time", "memory"])


def correct(tracks: list[Track]) -> list[Track]:
    return [_held_out(track) if _validates(track) else track for track in tracks]


def _is_mmengine(file: EventFile) -> bool:
    tags = file.scalars.keys()
    return _ITERATION in tags and (file.run.endswith("vis_data") or tags >= _BOOKKEEPING)


def _validates(track: Track) -> bool:
    """Tell whether its first point stands outside the lines of train values."""
    if not _is_mmengine(track.file) or track.label.role != "value" or track.tag in _BOOKKEEPING:
        return False
    lines = track.file.scalars[_ITERATION]
    line = lines.order.searchsorted(track.points.order[0])
    return bool(line == len(lines.order) or lines.step[line] != track.points.step[0])


def _held_out(track: Track) -> Track:
    if track.label.held_out:
        return track
    # In `coco/train_precision`, a train is a class of objects.
    metric = track.tag if track.label.names_split else track.label.metric
    return track.relabel(split="val", metric=metric, names_split=True)
