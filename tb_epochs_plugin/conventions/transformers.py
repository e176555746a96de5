"""The transformers Trainer: a fractional `train/epoch`, and totals that are written once."""

from __future__ import annotations

from tb_epochs_plugin.conventions.labels import Track

_OWN_TAGS = ("train/total_flos", "train/train_runtime", "eval/samples_per_second")


def correct(tracks: list[Track]) -> list[Track]:
    if not any(track.tag in _OWN_TAGS for track in tracks):
        return tracks
    return [_correct(track) for track in tracks]


def _correct(track: Track) -> Track:
    if track.tag == "train/epoch":
        return track.relabel(role="progress")
    if track.tag.startswith(("train/train_", "train/total_")):
        return track.relabel(metric=f"totals/{track.label.metric}", rate=None)
    return track
