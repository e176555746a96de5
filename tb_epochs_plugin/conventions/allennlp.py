"""AllenNLP: plain tags at the epoch, and batch streams that are named `epoch_metrics`."""

from __future__ import annotations

import re

import numpy as np

from tb_epochs_plugin.conventions.labels import Track

_BATCH_METRICS = "epoch_metrics/"
_BATCH_LOSS = "loss/loss_train"
TELLTALE = re.compile(_BATCH_LOSS)


def correct(tracks: list[Track]) -> list[Track]:
    # Early versions count epochs from 0.
    shift = int(any(_at_epochs(track) and track.points.step[0] == 0 for track in tracks))
    return [_correct(track, shift) for track in tracks]


def _at_epochs(track: Track) -> bool:
    plain = "/" not in track.tag and "batch" not in track.tag
    return plain and bool((np.diff(track.points.step) == 1).all())


def _correct(track: Track, shift: int) -> Track:
    if track.tag == _BATCH_LOSS:
        return track.relabel(metric="loss", rate="batch", running=True)
    if track.tag.startswith(_BATCH_METRICS):
        name = track.tag.removeprefix(_BATCH_METRICS)
        metric = name.removeprefix("batch_")
        return track.relabel(metric=metric, rate="batch", running=metric == name)
    return track.relabel(counts="epochs", shift=shift) if _at_epochs(track) else track
