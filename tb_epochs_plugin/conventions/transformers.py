"""The transformers Trainer: a fractional `train/epoch`, named evaluation sets, and totals."""

from __future__ import annotations

import math
import re

from tb_epochs_plugin.conventions.labels import Track
from tb_epochs_plugin.conventions.transformers_streams import max_steps, with_passes

TELLTALE = re.compile("train/(epoch|total_flos|train_runtime)|eval/.*samples_per_second")
_EPOCH = "train/epoch"
_TOTALS = frozenset(["train/total_flos", "train/train_runtime"])
_SPEED = "samples_per_second"  # follows each evaluation


def correct(tracks: list[Track]) -> list[Track]:
    tags = {track.tag for track in tracks}
    speeds = [tag for tag in tags if tag.endswith(_SPEED) and tag.startswith("eval/")]
    if not speeds and tags.isdisjoint(_TOTALS) and not any(map(_is_progress, tracks)):
        return tracks
    sets = [name for tag in speeds if (name := tag[len("eval/") : -len(_SPEED) - 1])]
    sets.sort(key=len, reverse=True)
    return with_passes([_correct(track, sets) for track in tracks])


def _is_progress(track: Track) -> bool:
    """Before its first evaluation, only this tells the trainer: its epoch grows with the step."""
    if track.tag != _EPOCH:
        return False
    if max_steps(track.file):
        return True
    if len(track) < 2 or "train/grad_norm" not in track.file.scalars:
        return False
    step, value = track.points.step[[0, -1]], track.points.value[[0, -1]]
    return bool(value[0] > 0 and math.isclose(value[0] * step[1], value[1] * step[0], rel_tol=1e-3))


def _correct(track: Track, sets: list[str]) -> Track:
    if track.label.role == "histogram":
        return track
    if track.tag == _EPOCH:
        return track.relabel(role="progress")
    if track.tag.startswith(("train/train_", "train/total_")):
        return track.relabel(metric=track.tag.replace("train/", "totals/", 1), rate=None)
    for name in sets:
        if track.tag.startswith(prefix := f"eval/{name}_"):
            return track.relabel(split=f"eval-{name}", metric=track.tag.removeprefix(prefix))
    return track
