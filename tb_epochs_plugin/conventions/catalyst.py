"""Catalyst: `<m>/batch` holds every batch, at a count of the samples of all loaders together."""

from __future__ import annotations

import re

from tb_epochs_plugin.conventions.labels import Track

TELLTALE = re.compile(".*/batch")
_OWN_TAGS = ("_timer/", "_timers/", "_base/")
OWN_RUNS = ("_base_log", "_epoch_log", "_epoch_")  # they hold what belongs to no loader


def correct(tracks: list[Track]) -> list[Track]:
    if not any(track.tag.startswith(_OWN_TAGS) or track.lane in OWN_RUNS for track in tracks):
        return tracks
    return [t.relabel(every_batch=True) if _holds_batches(t) else t for t in tracks]


def _holds_batches(track: Track) -> bool:
    """Each loader has a run of its own. A step that starts again tells the epochs itself."""
    return track.tag.endswith("/batch") and bool(track.lane) and not track.goes_back
