"""YOLOv5 and Ultralytics: the step is the epoch, and `metrics/*` are validation scores."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from tb_epochs_plugin.conventions.labels import Track

# A tag that only one version writes, and what makes its steps the epochs completed.
_SHIFTS = {"x/lr0": 1, "metrics/mAP_0.5:0.95": 1, "lr/pg0": 0, "metrics/mAP50-95(B)": 0}
TELLTALE = re.compile("|".join(map(re.escape, _SHIFTS)))
_NEVER = 2**62


def correct(tracks: list[Track]) -> list[Track]:
    shifts = {_SHIFTS[track.tag] for track in tracks if track.tag in _SHIFTS}
    if len(shifts) != 1 or not any(track.tag.startswith("metrics/") for track in tracks):
        return tracks
    files = groupby(tracks, lambda track: track.file)
    return [track for _, own in files for track in _of_one_file(list(own), *shifts)]


def _of_one_file(tracks: list[Track], shift: int) -> Iterator[Track]:
    train = next((track for track in tracks if track.tag.startswith("train/")), None)
    last = train.points.step.item(-1) if train else _NEVER
    validated = _first_validation([track for track in tracks if track.tag.startswith("val/")])
    for track in tracks:
        group = track.tag.partition("/")[0]
        if group not in ("train", "x", "lr", "val", "metrics"):
            yield track
            continue
        if group == "metrics":
            track = track.relabel(counts="epochs", shift=shift, split="val", names_split=True)
        else:
            track = track.relabel(counts="epochs", shift=shift)
        step = track.points.step
        if group == "train" and not shift and len(step) > 1 and step.item(0) == step.item(1):
            yield track.relabel(running=True)  # early Ultralytics writes its losses at each batch
        elif validated and track.label.held_out:
            yield from _rescored_apart(track.take(step >= validated), last)
        else:
            yield from _rescored_apart(track, last)


def _first_validation(losses: list[Track]) -> int | None:
    """With `val=False`, zeros stand in until the last epoch. Real losses are never all 0."""
    if not losses or any(loss.points.value.item(0) for loss in losses):
        return None
    return min(int(loss.points.step[loss.points.value != 0].min(initial=_NEVER)) for loss in losses)


def _rescored_apart(track: Track, last: int) -> Iterator[Track]:
    """After the `last` epoch the best checkpoint is scored again, at that step or the next."""
    step = track.points.step
    count = len(step)
    while count and (step.item(count - 1) > last or (count > 1 and step.item(count - 2) == last)):
        count -= 1
    if count:
        yield track if count == len(step) else track.take(slice(count))
    if count < len(step):
        again = replace(track.take(slice(count, None)), lane=f"{track.lane}/best")
        yield again.relabel(rescored=True)
