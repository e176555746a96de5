"""A training from our logger's files. Nothing is inferred: its records tell every position."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from tb_epochs_plugin.conventions.labels import Array, Track
from tb_epochs_plugin.conventions.logger import LoggerFile
from tb_epochs_plugin.model.apply import refusals
from tb_epochs_plugin.model.apply.sizes import with_sizes
from tb_epochs_plugin.model.logged.attempts import (
    Attempt,
    attempts_of,
    ends_of,
    evaluating,
    leading_to,
    train_steps,
)
from tb_epochs_plugin.model.logged.rules import ruled, unused_rules
from tb_epochs_plugin.model.logged.timeline import timeline_of
from tb_epochs_plugin.model.series import usual_gap
from tb_epochs_plugin.model.streams import named_apart
from tb_epochs_plugin.model.timeline import DECIMALS, IDENTITY, Extent, Timeline
from tb_epochs_plugin.model.training import Stream, Training, origins_of
from tb_epochs_plugin.settings.given import Given, Settings


def from_logger(files: Sequence[LoggerFile], settings: Settings) -> Training:
    """Return the training that all of `files` belong to."""
    attempts = attempts_of(files)
    training = {number for number, attempt in attempts.items() if attempt.trains}
    path = leading_to(max(training or attempts), attempts)
    visits = evaluating(path, [attempts[number] for number in attempts if number not in training])
    tracks = [track for attempt in path for track in attempt.tracks()]
    for visit in visits:
        tracks += [new for track in visit.tracks() if len(new := _news(track, tracks))]
    timeline, streams, refused = _placed(tracks, path, visits, settings.all)

    first, ticks = path[0].start.step, [float(stream.tick[-1]) for stream in streams]
    batches = max((s.tick for s in streams if s.per == "batch"), key=len, default=np.zeros(1))
    resumes = [attempt.start for attempt in path[1:] if attempt.start.attempt in training]
    until = {attempt.start.attempt: attempt.until for attempt in (*path, *visits)}
    left = {n: Attempt(one.files, until.get(n, -np.inf)).abandoned() for n, one in attempts.items()}
    has_steps = timeline.ramps.get("step") is IDENTITY
    return Training(
        timeline,
        tuple(streams),
        (min([first + 1, *ticks]), max([first, *ticks])),
        usual_gap(batches),
        restarts=tuple(float(start.step if has_steps else start.epoch) for start in resumes),
        abandoned_points=sum(len(track) for tracks in left.values() for track in tracks),
        read_abandoned=partial(_abandoned, attempts, left, settings.all),
        planned_epochs=path[-1].start.epochs,
        notices=(*refused, *unused_rules(streams, settings)),
        identity=files[0].start.training,
        closed=any(file.closed for file in attempts[max(attempts)].files),
    )


def _news(track: Track, known: list[Track]) -> Track:
    """Leave out repeats: each attempt that resumes a state ends the evaluations open in it."""

    def pairs(one: Track) -> list[tuple[int, bytes]]:
        values = (value.tobytes() for value in one.points.value)
        return list(zip(one.points.step.tolist(), values, strict=True))

    seen: set[tuple[int, bytes]] = set()
    for old in (other for other in known if other.key == track.key):
        seen.update(pairs(old.take(np.isin(old.points.step, track.points.step))))
    return track.take(np.array([pair not in seen for pair in pairs(track)]))


def _abandoned(
    attempts: dict[int, Attempt], left: dict[int, list[Track]], given: Given
) -> Iterator[Stream]:
    """Yield what each attempt has left behind, on the timeline that led to its end."""
    for number, later in left.items():
        if later:
            path = leading_to(number, attempts)
            since = min(track.points.wall_time[0] for track in later)
            tracks = [track.take(track.points.wall_time >= since) for track in path[-1].tracks()]
            yield from _placed([track for track in tracks if len(track)], path, [], given)[1]


def _placed(
    tracks: list[Track], path: list[Attempt], visits: list[Attempt], given: Given
) -> tuple[Timeline, list[Stream], list[str]]:
    """Return the timeline, the streams on it, and why anything that is `given` is not used."""
    timeline, ends, streams = timeline_of(path), ends_of(path), []
    ends_share_steps = (np.diff(ends["step"], prepend=0) <= 0).any()
    by_tag = defaultdict(list)
    for track in tracks:
        by_tag[track.key].append(track)
    for own in by_tag.values():
        stream = _stream(own, timeline)
        if "step" not in timeline.ramps:
            stream = replace(stream, tick=_epochs_without_steps(own, path, timeline, visits))
        elif own[0].label.rate == "epoch" and ends_share_steps:
            stream = _at_epoch_ends(stream, ends, _ends_before(own, path))
        streams.append(stream.in_order())
    last = max((float(stream.tick[-1]) for stream in streams), default=0)
    read, origin = timeline, path[0].start.epoch_step
    sizes = replace(given, step_counts=None)
    timeline = with_sizes(read, Extent(origin, origin, last), sizes, sizes)
    refused = [
        *refusals.of_records(timeline, given, "EpochLogger", "updates"),
        *refusals.of_sizes(read, timeline, given, last),
    ]
    averaged = timeline.source == "logger"  # and not given, which the logger never knew
    streams = [replace(stream, timeline=timeline, averaged=averaged) for stream in streams]
    return timeline, named_apart([ruled(stream, given.tags or ()) for stream in streams]), refused


def _stream(tracks: list[Track], timeline: Timeline) -> Stream:
    """Return the points of one tag in all its files, at the training's steps."""
    label = tracks[0].label
    return Stream(
        label.split,
        label.metric,
        label.rate or ("epoch" if label.held_out else "batch"),
        timeline,
        _joined([train_steps(track) for track in tracks], tracks),
        _joined([track.points.value for track in tracks], tracks),
        _joined([track.points.wall_time for track in tracks], tracks),
        origins_of((len(track), track.file.run, track.tag) for track in tracks),
        label.role,
    )


def _joined(columns: list[Array], tracks: list[Track]) -> Array:
    """Return `columns` end to end. A long file's are not copied anew at each refresh."""
    if len(columns) == 1:
        return columns[0]
    space = next((track.file.space for track in tracks if track.file.space), None)
    return space.joined(columns) if space else np.concatenate(columns)


def _epochs_without_steps(
    tracks: list[Track], path: list[Attempt], timeline: Timeline, visits: list[Attempt]
) -> Array:
    """Return the epochs completed at each point. Epoch values stand at their epoch's number."""
    visited = {file.file: visit.start.epoch for visit in visits for file in visit.files}
    ends = ends_of(path)["epoch"]
    ends = ends if len(ends) else np.array([timeline.whole[1]])
    if tracks[0].label.rate == "epoch":
        epoch = np.concatenate([track.points.step for track in tracks]) / timeline.sub_epochs
        # Before its first end, the logger could not know that no step would come.
        if (early := np.flatnonzero(epoch == 0)).size and ends[0] not in epoch:
            epoch[early[-1]] = ends[0]
    else:
        done = _ends_before(tracks, path)  # held-out batches stand by the rule of evaluations
        epoch = ends[(done - (done[0] > 0)).clip(0, len(ends) - 1)]
    own = np.concatenate([np.full(len(one), visited.get(one.file, np.nan)) for one in tracks])
    return np.where(np.isnan(own), epoch.clip(0, timeline.whole[1]), own)


def _ends_before(tracks: list[Track], path: list[Attempt]) -> Array:
    """Return how many epochs had been ended on `path` when each point was written."""
    times = [*(attempt.ends["time"] for attempt in path), np.empty(0)]
    earlier = np.cumsum([0, *map(len, times)])
    index_of = {file.file: at for at, attempt in enumerate(path) for file in attempt.files}
    counts = []
    for track in tracks:
        at = index_of.get(track.file, len(path))
        counts.append(earlier[at] + np.searchsorted(times[at], track.points.wall_time))
    return np.concatenate(counts)


def _at_epoch_ends(stream: Stream, ends: Array, ends_before: Array) -> Stream:
    """Where several epochs end at one step, the order of writing tells them apart."""
    steps = ends["step"]
    first, last = np.searchsorted(steps, stream.tick), np.searchsorted(steps, stream.tick, "right")
    index = np.minimum(np.maximum(ends_before, first), last - 1).clip(0)
    by_step = stream.timeline.ramps["epoch"](stream.tick).round(DECIMALS["epoch"])
    return replace(stream, epoch=np.where(first < last, ends["epoch"][index], by_step))
