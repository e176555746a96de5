"""RETURNN's TensorFlow engine: a loss's sum and mean give each batch's weight, in frames."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from tb_epochs_plugin.conventions.labels import Array, Track

TELLTALE = re.compile("objective/.+")
_MEAN = re.compile(r"objective/loss/((?:loss|error)_(.+))")
_SUM_OF_ALL = "objective/loss"


def correct(tracks: list[Track]) -> list[Track]:
    return [_correct(track) if track.tag.startswith("objective/") else track for track in tracks]


def _correct(track: Track) -> Track:
    match = _MEAN.fullmatch(track.tag)
    if not match:
        return track.relabel(metric=track.tag)
    return replace(track.relabel(metric=match[1]), weight=_frames(track, layer=match[2]))


def _frames(track: Track, layer: str) -> Array | None:
    scalars = track.file.scalars
    mean = scalars.get(f"objective/loss/loss_{layer}")
    # With several losses, only RETURNN's debug settings write a sum for each.
    sums = (f"objective/loss/{kind}_loss_{layer}" for kind in ("unnormalized", "objective"))
    total = next((scalars[tag] for tag in sums if tag in scalars), None)
    if total is None and sum(tag.startswith("objective/loss/loss_") for tag in scalars) == 1:
        total = scalars.get(_SUM_OF_ALL)
    if mean is None or total is None or not len(mean.step) == len(total.step) == len(track):
        return None
    with np.errstate(all="ignore"):
        frames: Array = total.value / mean.value
    known = np.isfinite(frames) & (frames > 0)  # a loss of zero hides its batch's size
    return np.where(known, frames, np.median(frames[known])) if known.any() else None
