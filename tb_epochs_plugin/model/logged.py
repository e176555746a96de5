"""A training from our logger's files. Nothing is inferred: its records tell every position."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tb_epochs_plugin import records
from tb_epochs_plugin.conventions.labels import Array, Track
from tb_epochs_plugin.conventions.logger import LoggerFile
from tb_epochs_plugin.model.logged_timeline import Stretch, timeline_of
from tb_epochs_plugin.model.placing import named_apart, stream_of
from tb_epochs_plugin.model.series import Series, by_key, falls, usual_gap
from tb_epochs_plugin.model.timeline import Timeline
from tb_epochs_plugin.model.training import Stream, Training


@dataclass(frozen=True)
class _Attempts:
    files: dict[int, list[LoggerFile]]

    def line(self, last: int) -> list[Stretch]:
        """Return the stretches that lead to the end of attempt `last`, earliest first."""
        stretches, attempt, until = [], last, np.inf
        while True:
            stretches.append(Stretch(self.files[attempt], until))
            start = self.files[attempt][0].start
            if start.parent is None or start.parent_time is None:
                break
            if start.parent not in self.files or start.parent >= attempt:
                break
            attempt, until = start.parent, start.parent_time
        return stretches[::-1]


def from_logger(files: Sequence[LoggerFile]) -> Training:
    """Return the training that all of `files` belong to."""
    grouped: dict[int, list[LoggerFile]] = defaultdict(list)
    for file in files:
        grouped[file.start.attempt].append(file)
    attempts = _Attempts(grouped)
    line = attempts.line(max(grouped))
    timeline = timeline_of(line)
    tracks = [track for stretch in line for track in stretch.tracks()]
    streams = _streams(tracks, line, timeline)
    first = line[0].start
    ticks = [float(stream.tick[-1]) for stream in streams]
    batches = max((s.tick for s in streams if s.per == "batch"), key=len, default=np.zeros(1))
    return Training(
        timeline,
        tuple(streams),
        (min([first.step + 1, *ticks]), max([first.step, *ticks])),
        usual_gap(batches),
        restarts=tuple(float(stretch.start.step) for stretch in line[1:]),
        abandoned_points=sum(len(t) for f in files for t in f.tracks) - sum(map(len, tracks)),
        read_abandoned=partial(_abandoned, attempts, line),
        planned_epochs=line[-1].start.epochs,
    )


def _abandoned(attempts: _Attempts, kept: list[Stretch]) -> Iterator[Stream]:
    kept_until = {stretch.start.attempt: stretch.until for stretch in kept}
    for attempt, files in sorted(attempts.files.items()):
        since = kept_until.get(attempt, -np.inf)
        tracks = [track.take(track.points.wall_time > since) for f in files for track in f.tracks]
        if tracks := [track for track in tracks if len(track)]:
            line = attempts.line(attempt)
            yield from _streams(tracks, line, timeline_of(line))


def _streams(tracks: list[Track], line: list[Stretch], timeline: Timeline) -> list[Stream]:
    streams = []
    for group in by_key(tracks).values():
        series = Series(tuple(group))
        dev_batches = series.label.held_out and series.label.rate == "batch"
        step = np.concatenate([_train_steps(t) for t in group]) if dev_batches else series.step
        stream = stream_of(series, timeline, step)
        if "step" not in timeline.ramps or series.label.rate == "epoch":
            stream = _at_epoch_ends(stream, series, line)
        streams.append(stream.take(np.argsort(step, kind="stable")) if len(falls(step)) else stream)
    return named_apart(streams)


def _train_steps(track: Track) -> Array:
    """Return the training's step at each held-out batch."""
    steps = track.file.scalars.get(records.STEP_TAG)
    if steps is None or track.label.role == "histogram":
        return track.points.step
    index = np.searchsorted(steps.order, track.points.order).clip(0, len(steps.order) - 1)
    return np.asarray(steps.value[index], np.int64)


def _at_epoch_ends(stream: Stream, series: Series, line: list[Stretch]) -> Stream:
    """Where several epochs end at one step, the order of writing tells them apart."""
    ends = [(at, time, end) for at, part in enumerate(line) for time, end in part.ends()]
    steps = np.array([end.step for _, _, end in ends])
    counted = "step" in stream.timeline.ramps
    if not len(ends) or (counted and (np.diff(steps, prepend=0) > 0).all()):
        return stream
    index_of = {file.file: at for at, part in enumerate(line) for file in part.files}
    parts, times = (np.array([end[column] for end in ends]) for column in (0, 1))
    following = np.concatenate(
        [
            (parts < (at := index_of[track.file])).sum()
            + np.searchsorted(times[parts == at], track.points.wall_time)
            for track in series.tracks
        ]
    )
    first, last = np.searchsorted(steps, stream.tick), np.searchsorted(steps, stream.tick, "right")
    index = np.minimum(np.maximum(following, first), last - 1).clip(0)
    epoch = np.array([end.epoch for _, _, end in ends])[index]
    if not counted:
        return replace(stream, tick=epoch)
    return replace(stream, epoch=np.where(first < last, epoch, stream.positions("epoch")))  # type: ignore[arg-type]
