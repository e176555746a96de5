"""PiePline: every step is a 0-based epoch."""

from __future__ import annotations

from tb_epochs_plugin.conventions.labels import Track


def correct(tracks: list[Track]) -> list[Track]:
    histogram = any(track.tag == "train/loss_hist" for track in tracks)
    if not histogram or not any(t.tag == "loss" and t.lane.endswith("train") for t in tracks):
        return tracks
    return [track.relabel(at_epochs=True, shift=1) for track in tracks]
