"""Elapsed time: the seconds that a training ran, without its pauses and abandoned work.

It counts from the opening of the training's event file, and after a resume from that of the next
file. Where the log cannot tell a span of time, that is taken at the training's usual speed, and all
later times are estimates.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.model.timeline import Stopwatch, Timeline
from tb_epochs_plugin.model.training import Stream
from tb_epochs_plugin.reading.snapshot import EventFile

_MOST_LANDMARKS = 20_000
_BLOCK = 1 << 18  # points that are looked at together, to save memory
_DECADE = 3.2e8  # seconds; a wall time so far from the others was never a reading of the clock
_LONGEST_SETUP = 3600.0  # seconds; a file that was open for longer before a short training idled
_ROUNDING_MATTERS = 100.0  # seconds; TensorFlow writes the time of opening in whole seconds


def elapsed_time(
    streams: Sequence[Stream],
    kept: Sequence[Stream],
    files: Iterable[EventFile],
    restarts: Sequence[float],
) -> Stopwatch | None:
    """Return the elapsed time of `streams`. If they were abandoned, `kept` went before them."""
    main, before = densest(streams), densest(kept)
    if main is None:
        return None
    if before and before.histogram == main.histogram:
        earlier = (before.tick < main.tick[0]) & (before.wall_time < main.wall_time[0])
        if earlier.any():
            main = before.take(np.flatnonzero(earlier)).together_with(main)
    return _stopwatch(main, [*kept, *streams], files, restarts)


def densest(streams: Sequence[Stream]) -> Stream | None:
    """Return the stream that marks progress best: the densest train values that cover it all."""
    real = [stream for stream in streams if stream.role != "placeholder"]
    lengths = [stream.tick.item(-1) - stream.tick.item(0) for stream in real]
    enough = 0.5 * max(lengths, default=0)
    covering = (stream for stream, length in zip(real, lengths, strict=True) if length >= enough)
    return max(covering, key=lambda s: (not s.held_out, s.role == "value", len(s)), default=None)


def _stopwatch(
    stream: Stream, streams: Sequence[Stream], files: Iterable[EventFile], restarts: Sequence[float]
) -> Stopwatch | None:
    """Return the elapsed time by the wall times of `stream`, or None if they tell nothing."""
    openings = _openings(stream, files)
    index = _landmarks(stream, [first for _, first in openings], restarts)
    tick, wall = stream.tick[index].astype(float), stream.wall_time[index]
    if not len(tick):
        return None
    waits, steps = wall[1:] - wall[:-1], tick[1:] - tick[:-1]
    resumes = _resumes(tick, wall, openings, restarts)
    plain = (waits >= 0) & (steps > 0)
    plain[list(resumes)] = False
    speed = _median(waits[plain] / steps[plain])  # seconds per tick
    known = waits >= 0
    if speed is not None:
        if resumes:
            at = np.array(list(resumes))
            opened = np.array(list(resumes.values()))
            busy = (_last_writes(streams, tick[at + 1], opened) - wall[at]).clip(0)
            work, usual = wall[at + 1] - opened, speed * steps[at]
            believed = work >= usual / 2
            counted = busy + np.where(believed, work, usual)
            known[at] &= believed | (waits[at] <= counted + usual)
            waits[at] = np.minimum(waits[at], counted)
        if not known.all():
            waits = np.where(waits < 0, speed * steps, waits)
    elapsed = np.concatenate([[0.0, 0.0], waits.clip(0).cumsum()])
    interval = _median(steps[steps > 0]) or 1.0
    before = (
        _ticks_before(stream.timeline, stream.tick.item(0), interval)
        + tick[0]
        - stream.tick.item(0)
    )
    opening = max((pair for pair in openings if pair[0] <= wall[0]), default=None)
    start, exact = _start(opening, wall[0], before, interval, speed, elapsed[-1])
    elapsed[1:] += start
    if not elapsed[-1] > 0:
        return None
    if exact and opening and opening[0] % 1 == 0 and wall[0] % 1:
        exact = bool(elapsed[-1] >= _ROUNDING_MATTERS)
    return Stopwatch(
        np.concatenate([[tick[0] - before], tick]),
        elapsed,
        exact and (bool(known.all()) or np.logical_and.accumulate([True, True, *known])),
        wall_time=np.concatenate([[wall[0] - start], wall]),
    )


def _openings(stream: Stream, files: Iterable[EventFile]) -> list[tuple[float, float]]:
    """Return, for each file that holds the tag of `stream`, when it was opened and first had it."""
    tags = {origin.run: origin.tag for origin in stream.origins}
    found = []
    for file in files:
        content = file.histograms if stream.histogram else file.scalars
        if points := content.get(tags.get(file.run, "")):
            first, *second = points.wall_time[:2].tolist()
            if second and second[0] - first > _DECADE:
                first = second[0]
            sound = file.opened is not None and 0 <= first - file.opened < _DECADE
            found.append((file.opened if sound and file.opened is not None else first, first))
    return found


def _landmarks(stream: Stream, firsts: list[float], restarts: Sequence[float]) -> Array | slice:
    """Return the points with sound wall times; of a long training, even ones and the pauses."""
    wall = stream.wall_time
    index = np.arange(0, len(wall), -(-len(wall) // _MOST_LANDMARKS))
    if len(index) < len(wall):
        usual = np.median(wall[index[:-1] + 1] - wall[index[:-1]])
        blocks = ((at, np.diff(wall[at : at + _BLOCK + 1])) for at in range(0, len(wall), _BLOCK))
        found = [at + np.flatnonzero((waits > 10 * usual) | (waits < 0)) for at, waits in blocks]
        odd = np.concatenate(found)[:_MOST_LANDMARKS] + 1
        resumed = np.searchsorted(wall, firsts), np.searchsorted(stream.tick, restarts, "right")
        after = np.concatenate([odd, *resumed, [len(wall)]])
        index = np.sort(np.concatenate([index, after - 1, after]).clip(0, len(wall) - 1))
        index = index[np.diff(index, prepend=-1) > 0]  # np.unique hashes, which is far slower
        wall = wall[index]
    if (wall[1:] >= wall[:-1]).all() and wall[-1] - wall[0] < _DECADE:
        return index
    sound = abs(wall - (_median(wall[np.isfinite(wall)]) or 0)) < _DECADE
    index, wall = index[sound], wall[sound]
    before, own, later = wall[:-2], wall[1:-1], wall[2:]
    stray = (before <= later) & ((own < before) | (own > later))
    return np.delete(index, np.flatnonzero(stray) + 1)


def _resumes(
    tick: Array, wall: Array, openings: list[tuple[float, float]], restarts: Sequence[float]
) -> dict[int, float]:
    """Return when the training went on again, by the landmark after which it had stopped."""
    found = {}
    for restart in restarts:
        if 0 < (at := int(tick.searchsorted(restart, "right"))) < len(tick):
            found[at - 1] = float(wall[at])
    for opened, first in sorted(openings):
        if 0 < (at := int(wall.searchsorted(first))) < len(wall) and opened > wall[at - 1]:
            found[at - 1] = opened
    return found


def _last_writes(streams: Sequence[Stream], tick: Array, wall: Array) -> Array:
    """Return when anything was last written before each pair of a tick and a wall time."""
    latest = np.full(len(tick), -np.inf)
    for stream in streams:
        count = np.minimum(stream.tick.searchsorted(tick), stream.wall_time.searchsorted(wall))
        written = stream.wall_time[count - 1]
        latest = np.fmax(latest, np.where((count > 0) & (written <= wall), written, -np.inf))
    return latest


def _ticks_before(timeline: Timeline, first: float, interval: float) -> float:
    """Return how much training went before the first point."""
    if epoch := timeline.ramps.get("epoch"):
        return max(first - float(epoch.inverse(np.zeros(1))[0]), 0)
    return min(interval, max(first + 1, 0))


def _start(
    opening: tuple[float, float] | None,
    first: float,
    before: float,
    interval: float,
    speed: float | None,
    rest: float,
) -> tuple[float, bool]:
    """Return the seconds up to the first point, and whether the log tells them.

    It does not if the file was opened too late for that much training, as after a resume into a
    new directory, or if the file held another training before.
    """
    opened, first_in_file = opening or (first, first)
    seen, usual = first - opened, (speed or 0) * before
    if speed is None and first == first_in_file:  # with one point, the opening is all there is
        return float(seen), seen <= _LONGEST_SETUP
    if first - first_in_file > (speed or 0) * interval or seen > usual + max(rest, _LONGEST_SETUP):
        return usual, False
    believed = seen >= usual - (speed or 0) * min(before, interval) / 2
    return (float(seen), True) if believed else (usual, False)


def _median(values: Array) -> float | None:
    return np.sort(values).item(len(values) // 2) if len(values) else None
