"""Composer: `time/epoch` is no duration, and a train metric ends each epoch with its value."""

from __future__ import annotations

from dataclasses import replace

from tb_epochs_plugin.conventions.labels import Track

_BATCHES = "time/batch_in_epoch"


def correct(tracks: list[Track]) -> list[Track]:
    if not any(track.tag == _BATCHES for track in tracks):
        return tracks
    return [part for track in tracks for part in _correct(track)]


def _correct(track: Track) -> list[Track]:
    if track.tag == "time/epoch":
        return [track.relabel(role="epoch")]
    batches = track.file.scalars.get(_BATCHES)  # each epoch has a file of its own
    if track.tag.startswith("metrics/train/") and batches and len(track) > len(batches.step):
        whole = replace(track.take(slice(-1, None)), lane="epoch").relabel(rate="epoch")
        return [track.take(slice(-1)), whole]
    return [track]
