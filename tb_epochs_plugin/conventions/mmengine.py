"""MMEngine: validation metrics need not name their split, as `accuracy/top1` does not."""

from __future__ import annotations

from tb_epochs_plugin.conventions.labels import Track
from tb_epochs_plugin.conventions.vocabulary import is_result


def correct(tracks: list[Track]) -> list[Track]:
    return [track.relabel(split="val") if _validates(track) else track for track in tracks]


def _validates(track: Track) -> bool:
    """Train values are written together, from the first log line on, and before `iter`."""
    scalars = track.file.scalars
    if not track.file.run.endswith("vis_data") or "iter" not in scalars or track.label.held_out:
        return False
    later = track.points.order[0] > scalars["iter"].order[0]
    return bool(later and track.label.role == "value" and is_result(track.label.metric))
