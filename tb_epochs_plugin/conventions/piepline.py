"""PiePline: every step is a 0-based epoch."""

from __future__ import annotations

import re

from tb_epochs_plugin.conventions.labels import Track

TELLTALE = re.compile(r"[^/]+/loss(_.+)?_hist")


def correct(tracks: list[Track]) -> list[Track]:
    if not any(track.lane.startswith("/loss") for track in tracks):
        return tracks
    return [track.relabel(counts="epochs", shift=1) for track in tracks]
