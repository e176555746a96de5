"""Composer: `time/epoch` is no duration, and an epoch's closing train metric is only a repeat."""

from __future__ import annotations

import re

import numpy as np

from tb_epochs_plugin.conventions.labels import Track

_BATCHES = "time/batch_in_epoch"  # written as each batch begins
TELLTALE = re.compile(_BATCHES)


def correct(tracks: list[Track]) -> list[Track]:
    return [corrected for track in tracks if len(corrected := _correct(track))]


def _correct(track: Track) -> Track:
    if track.tag == "time/epoch":
        return track.relabel(role="epoch")
    if not track.tag.startswith("metrics/train/"):
        return track
    # Train metrics are reset at each batch. As an epoch ends, its last batch's are written again.
    batches = track.file.scalars.get(_BATCHES)
    begun = np.searchsorted(batches.order if batches else [], track.points.order)
    return track.take(np.diff(begun, prepend=0) > 0).relabel(rate="batch")
