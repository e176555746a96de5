"""Keras 2 and 3: `epoch_<m>` at the 0-based epoch, and running means as `batch_<m>`."""

from __future__ import annotations

import re

from tb_epochs_plugin.conventions.labels import Track

TELLTALE = re.compile("(epoch|batch|evaluation)_.+")
_EVALUATION = re.compile(r"evaluation_(.+)_vs_iterations")
# Written under `batch_`, yet no means.
_INSTANT = ("learning_rate", "steps_per_second")


def correct(tracks: list[Track]) -> list[Track]:
    if not any(_tells_keras(track) for track in tracks):
        return tracks
    return [_correct(track) for track in tracks]


def _tells_keras(track: Track) -> bool:
    if not track.tag.startswith(("epoch_", "batch_", "evaluation_")):
        return False
    # `.v2` marks TensorFlow's writer: loops of other frameworks use these names in other ways.
    own_file = track.lane in ("train", "validation") and track.file.name.endswith(".v2")
    own_tag = track.tag in ("epoch_loss", "batch_loss")
    rate = track.lane == "train" and track.tag == "epoch_learning_rate"
    return (own_file and own_tag) or rate or _EVALUATION.fullmatch(track.tag) is not None


def _correct(track: Track) -> Track:
    prefix, _, metric = track.tag.partition("_")
    if track.label.role == "histogram":
        return track.relabel(metric=track.tag, rate="epoch", counts="epochs", shift=1)
    if match := _EVALUATION.fullmatch(track.tag):
        return track.relabel(metric=match[1], rate=None, role="repeat", counts="updates")
    if prefix == "epoch" and metric:
        return track.relabel(metric=metric, rate="epoch", counts="epochs", shift=1)
    if prefix == "batch" and track.label.role == "value" and metric:
        return track.relabel(metric=metric, rate="batch", running=metric not in _INSTANT)
    return track
