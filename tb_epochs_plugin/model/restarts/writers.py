"""Several writers side by side become one, and two counters under one tag become two."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

import numpy as np

from tb_epochs_plugin.conventions.labels import Array, Track
from tb_epochs_plugin.model.series import by_key, falls, overlap, usual_gap
from tb_epochs_plugin.reading.snapshot import Points


def merge_side_by_side(files: list[list[Track]]) -> list[Track]:
    """Return all tracks, with one mean for files that wrote the same steps at the same time."""
    runs: dict[str, list[list[Track]]] = defaultdict(list)
    for file in files:
        runs[file[0].file.run].append(file)
    merged = []
    for own in runs.values():
        if len(own) == 1:
            merged += own[0]
            continue
        teams: list[list[list[Track]]] = []
        ended = -np.inf
        for file in sorted(own, key=lambda tracks: tracks[0].points.wall_time[0]):
            # Files come in order of time, so a partner is among the latest.
            times = [track.points.wall_time for track in file]
            latest = [] if all(time.item(0) > ended for time in times) else teams[-8:]
            ended = max(ended, *(time.item(-1) for time in times))
            team = next((team for team in latest if _side_by_side(team[0], file)), None)
            if team is None:
                teams.append([file])
            else:
                team.append(file)
        for team in teams:
            merged += team[0] if len(team) == 1 else _merge(team)
    return merged


def _side_by_side(earlier: list[Track], later: list[Track]) -> bool:
    known = {track.key: track for track in earlier}
    new = max((track for track in later if track.key in known), key=len, default=None)
    if new is None:
        return False
    old = known[new.key]
    # A writer that has only just begun has one point, which may precede all of the other's.
    if overlap(old, new) < 0 or len(old) == len(new) == 1:
        return False
    # Overlapping times alone may come from a restart on a host whose clock is behind.
    gap = usual_gap(old.points.step)
    first = float(new.points.step[0])
    then = np.interp(new.points.wall_time[0], old.points.wall_time, old.points.step)
    return abs(first - float(old.points.step[0])) < gap or bool(abs(first - then) < gap)


def _merge(team: list[list[Track]]) -> list[Track]:
    """Return the tracks of one file that stands for `team`. The fullest file gives the times."""
    team = sorted(team, key=lambda own: (len(own), sum(map(len, own))), reverse=True)
    tracks = [_mean(group) for group in by_key(t for own in team for t in own).values()]
    times = np.concatenate([np.fmax.accumulate(track.points.wall_time) for track in tracks])
    orders = np.concatenate([track.points.order for track in tracks])
    rank = np.empty(len(times), np.uint32)
    rank[np.lexsort((orders, times))] = np.arange(len(times))
    parts = np.split(rank, np.cumsum([len(track) for track in tracks[:-1]], dtype=int))
    return [
        replace(track, file=team[0][0].file, points=replace(track.points, order=np.sort(order)))
        for track, order in zip(tracks, parts, strict=True)
    ]


def _mean(group: list[Track]) -> Track:
    """Average the n-th point at each step over the writers that have one."""
    if len(group) == 1 or group[0].label.role == "mark":  # each mark speaks for all ranks
        return group[0]
    step, time, order, value = (
        np.concatenate([getattr(track.points, column) for track in group])
        for column in ("step", "wall_time", "order", "value")
    )
    repeat = np.concatenate([_repeat_number(track.points.step) for track in group])
    place = np.unique(step, return_inverse=True)[1] * (repeat.max() + 1) + repeat
    _, first, which, counts = np.unique(place, True, True, True)
    total = np.zeros((len(first), *value.shape[1:]))
    with np.errstate(invalid="ignore", over="ignore"):
        np.add.at(total, which, value)
    mean = (total.T / counts).T
    if any(track.goes_back for track in group):
        as_written = np.argsort(first)
        first, mean = first[as_written], mean[as_written]
    points = Points(step[first], time[first], order[first], mean)
    return replace(group[0], points=points, weight=None, writers=int(counts.max()))


def _repeat_number(step: Array) -> Array:
    """Return, for each step, how often it came before."""
    order = np.argsort(step, kind="stable")
    number = np.empty(len(step), np.int64)
    number[order] = np.arange(len(step)) - np.searchsorted(step[order], step[order])
    return number


def part_counters(track: Track) -> list[Track]:
    """Part a track whose step zig-zags between two counters."""
    step = track.points.step
    if track.evaluation is not None or not track.goes_back:
        return [track]
    behind = step < np.maximum.accumulate(step)
    returns = (behind[:-1] & ~behind[1:]).nonzero()[0]
    slow, fast = step[behind], step[~behind]
    # A restart or a batch index goes back too, but then retraces the steps one after another.
    jumps = (step[returns + 1] - step[returns] > 2 * usual_gap(fast)).all()
    is_rare = len(slow) * 2 <= len(fast)  # and no checkpoints that were evaluated out of order
    if len(returns) + behind[-1] < 2 or not (jumps and is_rare) or len(falls(slow)):
        return [track]
    return [track.take(~behind), replace(track.take(behind), lane=f"{track.lane}/slow")]
