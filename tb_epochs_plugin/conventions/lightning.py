"""Lightning: `epoch` counts from 0, `hp_metric` is a placeholder, and loaders are numbered."""

from __future__ import annotations

import re
from dataclasses import replace

from tb_epochs_plugin.conventions.labels import Track
from tb_epochs_plugin.conventions.tags import label_of

_VERSION = re.compile(r"(^|/)version_\d+$")
_LOADER = re.compile(r"(.+)/dataloader_idx_(\d+)")


def correct(tracks: list[Track]) -> list[Track]:
    if not any(track.tag == "hp_metric" or _VERSION.search(track.file.run) for track in tracks):
        return tracks
    return [_correct(part) for track in tracks for part in _without_placeholder(track)]


def _without_placeholder(track: Track) -> list[Track]:
    if track.tag != "hp_metric" or track.points.value[0] != -1:
        return [track]
    placeholder = track.points.value == -1
    parts = replace(track.take(placeholder), lane="placeholder"), track.take(~placeholder)
    return [part for part in (parts[0].relabel(role="placeholder"), parts[1]) if len(part)]


def _correct(track: Track) -> Track:
    if match := _LOADER.fullmatch(track.tag):
        label = label_of(match[1])
        split = label.split if label.held_out else "val"
        return track.relabel(split=f"{split}-{match[2]}", metric=label.metric, rate=label.rate)
    return track.relabel(shift=1) if track.tag == "epoch" else track
