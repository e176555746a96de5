"""A trainer's own table states the epoch of each value, so nothing is left to infer."""

from __future__ import annotations

from tb_epochs_plugin.conventions.labels import Track


def correct(tracks: list[Track]) -> list[Track]:
    return [_correct(track) for track in tracks] if any(t.file.table for t in tracks) else tracks


def _correct(track: Track) -> Track:
    table = track.file.table
    if table is None:
        return track
    if table.counts == "epochs":
        # Keras names no split for what it measures while it trains, as its bare `loss` shows.
        is_named = track.label.names_split or "loss" in track.file.scalars
        return track.relabel(counts="epochs", shift=table.shift, names_split=is_named)
    if track.tag not in ("epoch", "train/epoch"):
        return track
    if table.progress:
        return track.relabel(role="progress", shift=None)
    return track.relabel(counts="updates", shift=table.shift)
