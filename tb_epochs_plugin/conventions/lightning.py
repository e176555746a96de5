"""Lightning: `epoch` counts from 0, `hp_metric` is a placeholder, and loaders are numbered."""

from __future__ import annotations

import re

import numpy as np

from tb_epochs_plugin.conventions.labels import Label, Track
from tb_epochs_plugin.conventions.tags import label_of
from tb_epochs_plugin.conventions.vocabulary import TRAIN

TELLTALE = re.compile("epoch|hp_metric|.+/dataloader_idx_.+")
_PLACEHOLDER = Label(TRAIN, "hp_metric", role="placeholder", names_split=False)
_LOADER = re.compile(r"(.+)/dataloader_idx_(\d+)")


def correct(tracks: list[Track]) -> list[Track]:
    if not any(map(_tells_lightning, tracks)):
        return tracks
    return [_correct(part) for track in tracks for part in _without_placeholder(track)]


def _tells_lightning(track: Track) -> bool:
    """Without `hp_metric`, `epoch` tells it: it follows each group of values, even at one step."""
    if track.tag != "epoch":
        return track.tag == "hp_metric" or "/dataloader_idx_" in track.tag
    tags = track.file.scalars
    both = any(tag.endswith("_step") and f"{tag[:-5]}_epoch" in tags for tag in tags)
    if not both and not track.file.hparams:
        return False
    rises = np.diff(track.points.step[:1000])
    return bool(rises.min(initial=1) == 0 < rises.max())


def _without_placeholder(track: Track) -> list[Track]:
    if track.tag != "hp_metric" or track.label.role != "value" or track.points.value[0] != -1:
        return [track]
    apart = Track(_PLACEHOLDER, track.tag, "placeholder", track.file, track.points)
    if len(track) == 1:
        return [apart]
    placeholder = track.points.value == -1
    return [part for part in (apart.take(placeholder), track.take(~placeholder)) if len(part)]


def _correct(track: Track) -> Track:
    if match := _LOADER.fullmatch(track.tag):
        label = label_of(match[1])
        split = label.split if label.held_out else "val"
        return track.relabel(
            split=f"{split}-{match[2]}", metric=label.metric, rate=label.rate, names_split=True
        )
    return track.relabel(shift=1, counts="updates") if track.tag == "epoch" else track
