"""Lightning: `epoch` counts from 0, `hp_metric` is a placeholder, and loaders are numbered."""

from __future__ import annotations

import re

from tb_epochs_plugin.conventions.labels import Track
from tb_epochs_plugin.conventions.tags import label_of

_VERSION = re.compile(r"(^|/)version_\d+$")
_LOADER = re.compile(r"(.+)/dataloader_idx_(\d+)")


def correct(tracks: list[Track]) -> list[Track]:
    if not any(track.tag == "hp_metric" or _VERSION.search(track.file.run) for track in tracks):
        return tracks
    return [_correct(track) for track in tracks]


def _correct(track: Track) -> Track:
    if track.tag == "hp_metric" and (track.points.value == -1).all():
        return track.relabel(role="placeholder")
    if match := _LOADER.fullmatch(track.tag):
        label = label_of(match[1])
        split = label.split if label.held_out else "val"
        return track.relabel(split=f"{split}-{match[2]}", metric=label.metric, rate=label.rate)
    return track.relabel(shift=1) if track.tag == "epoch" else track
