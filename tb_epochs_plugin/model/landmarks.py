"""The arithmetic of evidence: from hints of where epochs end, to landmarks and a ramp."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.model.counters import Counted
from tb_epochs_plugin.model.pace import Pace
from tb_epochs_plugin.model.timeline import EPSILON, Ramp, Source


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a log tells of its epochs: at each `tick`, so many were completed."""

    source: Source
    sentence: str
    epoch: Array  # rising
    tick: Array  # rising
    exact: Array
    # What is known past the last landmark. open: nothing. within: the next epoch has not ended.
    # steady: the line goes on.
    beyond: Literal["open", "within", "steady"] = "open"
    counts_epochs: bool = False  # ticks are epoch numbers, not updates
    anchor: tuple[Counted, int] | None = None  # the tally that it rests on, and its shift
    base: int | None = None  # the log's own number for the first epoch, where it has one


def steps_as_epochs(pace: Pace, source: Source, sentence: str, shift: int | None) -> Evidence:
    """Return the evidence that the pace's steps are epoch numbers."""
    step = pace.series.step
    shift = int(step[0] == 0) if shift is None else shift
    sentence = f"{sentence}, counted from {1 - shift}."
    if len(pace.turns):  # batches at their epoch's number
        last = pace.turns - 1
        exact = np.ones(len(last), bool)
        return Evidence(
            source, sentence, step[last] + shift, pace.tick[last], exact, "within", base=1 - shift
        )
    epoch = np.array([0.0, 1.0])
    return Evidence(
        source, sentence, epoch, epoch - shift, np.ones(2, bool), "steady", True, base=1 - shift
    )


def is_round(steps: float) -> bool:
    """Tell whether someone would choose to do something every so many steps."""
    power_of_two = steps >= 64 and np.log2(steps) % 1 == 0
    return bool(
        power_of_two or steps % 50 == 0 or steps % 128 == 0 or (steps < 100 and steps % 5 == 0)
    )


def is_even(gaps: Array, slack: float = 0) -> bool:
    """Tell whether `gaps` are as alike as the lengths of epochs are."""
    usual = np.median(gaps)
    return bool(usual > 0 and (abs(gaps - usual) <= 0.25 * usual + slack).mean() >= 0.9)


def last_batches(marker: Counted, tick: Array) -> Array:
    """Return the tick of the last batch before each of a marker's `tick`s.

    A loop that logs a batch, then counts up, then evaluates, marks the end one step later.
    """
    pace = marker.pace
    if len(pace) < 2 * len(tick) or pace.rebuilt_from == 0:
        return tick
    low = marker.bracket[0]
    if np.isin(tick, low).any():  # a batch of the same step came first
        return tick
    gaps = np.diff(tick)
    regular = len(gaps) and (gaps == gaps[0]).all() and gaps[0] > 2
    late = (tick[0] - pace.origin) % gaps[0] == 1 if regular else np.isin(tick, pace.tick).any()
    return tick - 1 if late else tick


def numbering(number: Array, tick: Array, pace: Pace, *, starts: bool) -> tuple[int, bool]:
    """Return what to add to epoch numbers to get the epochs completed, and whether that is sure.

    `starts` says that each number was written as its epoch began.
    """
    first = int(number[0])
    length = (tick[-1] - tick[0]) / (number[-1] - number[0]) if len(number) > 1 else None
    # With epochs shorter than the pace's interval, the first number seen need not be the first.
    first_seen = pace.fresh and (length is None or length >= pace.interval)
    if first == 0 or (first == 1 and first_seen and (np.diff(number[:2]) == 1).all()):
        return (-first if starts else 1 - first), True
    if length:
        done = (tick[0] - pace.origin) / length
        shift = round(done) - first
        if shift in ((-1, 0) if starts else (0, 1)):
            close = abs(done - round(done)) + pace.interval / length * (pace.interval > 1) < 0.5
            return shift, bool(close or done % 1 == 0)
    return -int(starts), False


def settle(
    epoch: Array, low: Array, high: Array, pace: Pace, hints: Sequence[Counted]
) -> tuple[Array, Array]:
    """Return a tick for each epoch's end between `low` and `high`, and whether it is exact."""
    if (low == high).all():
        return low.astype(float), np.ones(len(low), bool)
    tick, exact = _spread(low, high), low == high
    # Epochs of one length, if that fits.
    counted = epoch > 0
    if counted.any():
        least = ((low - pace.origin)[counted] / epoch[counted]).max()
        most = ((high - pace.origin)[counted] / epoch[counted]).min()
        if least <= most:
            middle = (least + most) / 2
            tick = pace.origin + epoch * (round(middle) if np.ceil(least) <= most else middle)
    for hint in hints:
        found = ends_in(hint, low, high)
        if found is not None:
            known = ~np.isnan(found)
            return np.where(known, found, tick), exact | known
    return tick, exact


def _spread(low: Array, high: Array) -> Array:
    """Return the middle of each bracket, or even spaces where several ends share one."""
    _, first, which, counts = np.unique(low, True, True, True)
    place = np.arange(len(low)) - first[which]
    return np.asarray(low + (high - low) * (place + 0.5) / counts[which])


def ends_in(hint: Counted, low: Array, high: Array) -> Array | None:
    """Return the tick of the evaluation in each bracket (or NaN), if evaluations end epochs."""
    if hint.stated is None or len(np.unique(low)) < len(low):
        return None
    tick = np.unique(hint.stated[hint.stated > min(hint.pace.tick[0], 1)])
    if not len(tick):
        return None
    tick = last_batches(hint, tick)
    index = (np.searchsorted(tick, high, "right") - 1).clip(0)
    inside = (tick[index] >= low) & (tick[index] <= high)
    others = np.delete(tick, index[inside])
    lengths = np.diff(tick[index], prepend=hint.pace.origin)
    # An evaluation every so many steps may fall into a bracket by chance; then others do not.
    only_ends = not (others < low[-1]).any() and inside.sum() >= min(2, len(low))
    same_lengths = len(low) > 1 and inside.all() and (lengths == lengths[0]).all()
    return np.where(inside, tick[index], np.nan) if only_ends or same_lengths else None


def ramp_of(evidence: Evidence, pace: Pace, last: float) -> tuple[Ramp, tuple[float, float]]:
    """Return the ramp to epochs, and the epochs that a log up to tick `last` holds whole."""
    # Of landmarks that share a tick or contradict each other, the later one stands.
    rising = np.ones(len(evidence.tick), bool)
    for column in (evidence.tick, evidence.epoch):
        rising[:-1] &= column[:-1] < np.minimum.accumulate(column[::-1])[::-1][1:]
    marks = [evidence.tick[rising], evidence.epoch[rising], evidence.exact[rising]]
    marks = _with_start(marks, pace, steady=evidence.beyond == "steady")
    if evidence.beyond == "steady":
        ramp = Ramp(marks[0], marks[1], marks[2])
        finished = ramp.at(last)
    else:
        marks, finished = _with_end(marks, pace, last, within=evidence.beyond == "within")
        # Where landmarks are several epochs apart, only epochs of one length can be told exactly.
        lengths = np.diff(marks[0]) / np.diff(marks[1])
        straight = (np.diff(marks[1]) <= 1).all() or np.ptp(lengths[:-1]) == 0
        ramp = Ramp(marks[0], marks[1], marks[2], bool(straight))
    return ramp, (first_whole(ramp, pace), finished + 1e-6)


def first_whole(ramp: Ramp, pace: Pace) -> float:
    """Return an epoch before which the log may lack batches."""
    return max(ramp.at(pace.tick[0] - pace.interval - 1) - EPSILON, 0)


def _insert(marks: list[Array], at: int, mark: tuple[float, float, bool]) -> list[Array]:
    return [np.insert(column, at, value) for column, value in zip(marks, mark, strict=True)]


def _with_start(marks: list[Array], pace: Pace, *, steady: bool) -> list[Array]:
    tick, epoch, exact = marks = [marks[0].astype(float), marks[1].astype(float), marks[2]]
    if epoch[0] <= 0 and len(tick) > 1:
        return marks
    origin = min(pace.origin, tick[0] - 1)
    if len(tick) == 1 or epoch[0] <= 1:
        # Epochs of one length show whether steps count from 0 or from 1.
        zeros = set(tick[0] - np.diff(tick) / np.diff(epoch) * epoch[0])
        if zeros in ({-1}, {0}) and len(tick) > 2 and exact[0] and pace.rebuilt_from is None:
            origin = zeros.pop()
        return _insert(marks, 0, (origin, 0, True))
    length = (tick[-1] - tick[0]) / (epoch[-1] - epoch[0])
    if pace.fresh and not steady:  # the counter began with this log, at whatever epoch
        began = max(epoch[0] - max(round((tick[0] - origin) / length), 1), 0)
        return _insert(marks, 0, (origin, began, True))
    if abs(tick[0] - length * epoch[0] - origin) < 0.5:
        return _insert(marks, 0, (origin, 0, True))
    began = float(pace.tick[0] - pace.interval)
    if not steady and abs(tick[0] - length - began) < 0.3 * length and began < tick[0]:
        return _insert(marks, 0, (began, epoch[0] - 1, pace.interval == 1))
    return marks


def _with_end(
    marks: list[Array], pace: Pace, reached: float, *, within: bool
) -> tuple[list[Array], float]:
    """Add where the next landmark is expected: the epoch under way is as long as the last."""
    tick, epoch, exact = marks
    stride = 1.0 if within else epoch[-1] - epoch[-2]
    lengths = np.diff(tick) / np.diff(epoch)
    expected, last = tick[-1] + lengths[-1] * stride, float(pace.tick[-1])
    proven = len(lengths) > 1 and exact.all() and (lengths == lengths[0]).all()
    if proven and last <= expected <= reached:
        marks = _insert(marks, len(tick), (expected, epoch[-1] + stride, True))
        return _with_end(marks, pace, reached, within=within)
    if expected < last and (within or last - expected < 0.5 * lengths[-1]):
        expected = last + pace.interval  # a longer one, then
    return _insert(marks, len(tick), (expected, epoch[-1] + stride, False)), float(epoch[-1])
