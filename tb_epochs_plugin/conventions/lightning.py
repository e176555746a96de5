"""Lightning: `epoch` counts from 0, and `hp_metric` is a placeholder."""

from __future__ import annotations

import re

from tb_epochs_plugin.conventions.labels import Track

_VERSION = re.compile(r"(^|/)version_\d+$")


def correct(tracks: list[Track]) -> list[Track]:
    if not any(track.tag == "hp_metric" or _VERSION.search(track.file.run) for track in tracks):
        return tracks
    return [_correct(track) for track in tracks]


def _correct(track: Track) -> Track:
    if track.tag == "hp_metric" and (track.points.value == -1).all():
        return track.relabel(role="placeholder")
    return track.relabel(shift=1) if track.tag == "epoch" else track
