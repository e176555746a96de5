"""YOLOv5 and Ultralytics: the step is the epoch, and `metrics/*` are validation scores."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from tb_epochs_plugin.conventions.labels import Track
from tb_epochs_plugin.reading.snapshot import EventFile, Points

# A tag that only one version writes, and what makes its steps the epochs completed.
_SHIFTS = {"x/lr0": 1, "metrics/mAP_0.5:0.95": 1, "lr/pg0": 0, "metrics/mAP50-95(B)": 0}
_VALIDATION = ("val/", "metrics/")
_GROUPS = ("train/", "x/", "lr/", *_VALIDATION)


def correct(tracks: list[Track]) -> list[Track]:
    shifts = {_SHIFTS[track.tag] for track in tracks if track.tag in _SHIFTS}
    if len(shifts) != 1 or not any(track.tag.startswith("metrics/") for track in tracks):
        return tracks
    return [part for track in tracks for part in _correct(track, *shifts) if len(part)]


def _correct(track: Track, shift: int) -> Iterator[Track]:
    if not track.tag.startswith(_GROUPS):
        yield track
        return
    track = track.relabel(counts="epochs", shift=shift)
    if track.tag.startswith("metrics/"):
        track = track.relabel(split="val", names_split=True)
    if track.tag.startswith(_VALIDATION):
        track = _without_stand_ins(track)
    elif not shift and len(track) > 1 and track.points.step[0] == track.points.step[1]:
        yield track.relabel(running=True)  # early Ultralytics writes its losses at every batch
        return
    yield from _rescored_apart(track)


def _without_stand_ins(track: Track) -> Track:
    """With `val=False`, zeros are written until the last epoch. Real losses are never all 0."""
    losses = _group(track.file, "val/")
    if not losses or any(loss.value[0] for loss in losses):
        return track
    validated = min(loss.step[loss.value != 0].min(initial=2**62) for loss in losses)
    return track.take(track.points.step >= validated)


def _rescored_apart(track: Track) -> list[Track]:
    """After the last epoch the best checkpoint is scored again, at that step or the next."""
    step, losses = track.points.step, _group(track.file, "train/")
    if not losses or not len(step):
        return [track]
    last = losses[0].step[-1]
    count = len(step)
    while count and (step[count - 1] > last or (count > 1 and step[count - 2] == last)):
        count -= 1
    if count == len(step):
        return [track]
    again = replace(track.take(slice(count, None)), lane=f"{track.lane}/best")
    return [track.take(slice(count)), again.relabel(rescored=True)]


def _group(file: EventFile, prefix: str) -> list[Points]:
    return [points for tag, points in file.scalars.items() if tag.startswith(prefix)]
