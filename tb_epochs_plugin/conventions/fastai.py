"""fastai: `train_loss` is smoothed, and metrics without a prefix are measured on `valid`."""

from __future__ import annotations

import re

from tb_epochs_plugin.conventions.labels import Track

TELLTALE = re.compile("wd_0")
_OPTIMISER_SETTING = re.compile(r"\w+_\d+")  # per parameter group: lr_0, mom_0


def correct(tracks: list[Track]) -> list[Track]:
    if not {"train_loss", "valid_loss", "lr_0", "wd_0"} <= {track.tag for track in tracks}:
        return tracks
    return [_correct(track) for track in tracks]


def _correct(track: Track) -> Track:
    if track.tag == "train_loss":
        return track.relabel(rate="batch", running=True)
    validation = track.file.scalars.get("valid_loss")
    if (
        validation
        and len(validation.step) == len(track)
        and not _OPTIMISER_SETTING.fullmatch(track.tag)
    ):
        return track.relabel(split="valid", rate="epoch")
    return track
