"""The transformers Trainer on a dataset without a length.

There `train/epoch` is the passes done, plus the steps of this pass over `max_steps`. So its
fraction is no part of an epoch, but it tells at which step the pass began.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tb_epochs_plugin.conventions.labels import Array, Track
from tb_epochs_plugin.reading.snapshot import EventFile

_MAX_STEPS = re.compile(r'"max_steps": ([1-9]\d{0,14})\b')


def max_steps(file: EventFile) -> int | None:
    """Return the `max_steps` among the `args` that the Trainer wrote, if it is set."""
    match = _MAX_STEPS.search(file.args or "")
    return int(match[1]) if match else None


def with_passes(tracks: list[Track]) -> list[Track]:
    """Where the data is a stream, let its passes tell the epochs in place of `train/epoch`."""
    progress = [track for track in tracks if track.label.role == "progress"]
    limits = {track: limit for track in progress if (limit := _limit_of_stream(track))}
    if not limits:
        return tracks
    # `evaluate` after the training writes the last value again, into a file without `args`.
    endings = {_point(track, -1) for track in limits}
    repeats = {track for track in progress if _point(track, 0) in endings} - limits.keys()
    passes = [found for track in limits for found in _passes(track, limits[track])]
    plain = [track.relabel(role="value", no_epochs=not passes) for track in limits]
    return [t for t in tracks if t not in limits and t not in repeats] + plain + passes


def _point(track: Track, index: int) -> tuple[int, float]:
    return track.points.step.item(index), track.points.value.item(index)


def _limit_of_stream(track: Track) -> float | None:
    """Return the steps that the fraction is a part of, if those are all of the training's."""
    step, value = track.points.step, track.points.value.astype(float)
    if not np.isfinite(value).all():
        return None
    limit = max_steps(track.file)
    if limit and _is_first_pass(track, limit):
        return limit
    if not 1 <= value[-1] < step[-1]:
        return None
    # Each step is its passes times their length, plus its fraction times the limit.
    parts = np.column_stack(np.divmod(value, 1))
    (length, fitted), _, rank, _ = np.linalg.lstsq(parts, step, rcond=1e-6)
    # With a known length, the two are the same. Rounded values make the fit a little rough.
    is_stream = rank == 2 and 0 < length < 0.9 * fitted and fitted > 0.9 * step[-1]
    return (limit or float(fitted)) if is_stream else None


def _is_first_pass(track: Track, limit: float) -> bool:
    value = track.points.value
    rounded = np.allclose(value, value.round(2), rtol=0, atol=1e-6)  # as old releases write it
    return np.allclose(value, track.points.step / limit, rtol=0, atol=0.0051 if rounded else 1e-4)


def _passes(track: Track, limit: float) -> Iterator[Track]:
    """Yield the passes completed at each point, as far as the log shows where they ended."""
    step: Array = track.points.step
    # After a resume, the Trainer counts its passes from 0 again.
    if _is_first_pass(track, limit) or step[0] > np.diff(step).max(initial=0):
        return
    done, fraction = np.divmod(track.points.value.astype(float), 1)
    numbers, first = np.unique(done, return_index=True)
    starts = (step - fraction * limit)[first].round()
    numbers, starts = np.append(0, numbers[numbers > 0]), np.append(0, starts[numbers > 0])
    known = track.take(step <= starts[-1])
    if len(known):
        points = replace(known.points, value=np.interp(known.points.step, starts, numbers))
        yield replace(known, tag="train/epoch (passes)", points=points).relabel(metric="passes")
