"""From the brackets in which epochs end to a ramp from ticks to epochs."""

from __future__ import annotations

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.model.measure.ends import Ends, equal_lengths, evaluations_in
from tb_epochs_plugin.model.measure.log import Log
from tb_epochs_plugin.model.measure.progress import Progress
from tb_epochs_plugin.model.series import gaps, median
from tb_epochs_plugin.model.timeline import Ramp
from tb_epochs_plugin.model.tolerances import EARLY_POINTS

Landmark = tuple[float, float, bool]  # a tick, its epoch, and whether the tick is exact


def ramp_of(ends: Ends, log: Log) -> tuple[Ramp, float]:
    """Return the ramp to epochs, and the last epoch that has ended."""
    if ends.ticks_are_epochs and ends.shift is not None:
        ramp = Ramp.line(-ends.shift, 1, 1, exact=True)
        return ramp, ramp.at(log.extent.last)
    tick, exact = _settled(ends, log)
    epoch, is_steady = ends.epoch, ends.beyond == "steady"
    if np.count_nonzero(gaps(tick) <= 0):  # of ends that contradict each other, the later stands
        keep = np.append(tick[:-1] < np.minimum.accumulate(tick[::-1])[::-1][1:], True)
        tick, epoch, exact = tick[keep], epoch[keep], exact[keep]
    ramp = Ramp(tick, epoch, exact)
    if start := _start(ramp, log.progress, steady=is_steady):
        ramp = _with(ramp, start)
    if is_steady:
        return ramp, ramp.at(log.extent.last)
    # A mark is never missing where the log goes on, but an evaluation may be.
    while (end := _next_end(ramp, log, within=ends.beyond == "within"))[2] and ends.kind != "marks":
        ramp = _with(ramp, end)
    # Where ends are several epochs apart, only epochs of one length can be told exactly.
    epochs = gaps(ramp.value)
    straight = epochs.max() <= 1 or np.ptp(gaps(ramp.tick) / epochs) == 0
    return _with(ramp, (*end[:2], False), straight=bool(straight)), float(ramp.value[-1])


def _settled(ends: Ends, log: Log) -> tuple[Array, Array]:
    """Return a tick in each bracket, and whether it is exact."""
    epoch, low, high, origin = ends.epoch, ends.low, ends.high, log.progress.origin
    exact = low == high if ends.exact is None else ends.exact
    if not np.count_nonzero(low != high) and (ends.kind != "marks" or exact.all()):
        return low, exact
    stated = (evaluations_in(one, low, high) for one in log.evaluations if ends.kind != "marks")
    found = next((tick for tick in stated if tick is not None), np.full(len(low), np.nan))
    known = found == found
    if known.all():
        return found, known
    narrowed = np.where(known, found, low), np.where(known, found, high)
    if lengths := equal_lengths(epoch, *narrowed, origin):
        return origin + epoch * _likeliest(lengths, ends, log.progress), exact | known
    # The middle of each bracket, or even spaces where several ends share one.
    _, first, which, counts = np.unique(low, True, True, True)
    share = (np.arange(len(low)) - first[which] + 0.5) / counts[which]
    tick = low + (high - low + (counts[which] > 1)) * share
    return np.where(known, found, tick), (exact & (counts[which] == 1)) | known


def _likeliest(lengths: range, ends: Ends, progress: Progress) -> int:
    """Return the likeliest of the `lengths` that equal epochs may have."""
    if len(lengths) > 1:
        for length in (_by_rhythm(lengths, progress), _by_time(ends, progress)):
            if length in lengths:
                return length
    return lengths[len(lengths) // 2]


def _by_rhythm(lengths: range, progress: Progress) -> int:
    """Where the logging interval starts again in each epoch, the steps repeat after one."""
    tick = progress.tick
    first, end = tick.searchsorted([progress.first + lengths[0], progress.first + lengths[-1] + 1])
    if end - first != 1 or (progress.lead.stride and len(lengths) * 2 >= progress.interval):
        return 0
    later = tick[first : first + EARLY_POINTS]
    length = int(later[0] - progress.first)
    return length if (later == tick[: len(later)] + length).all() else 0


def _by_time(ends: Ends, progress: Progress) -> int:
    """The time from an evaluation to the next logged batch tells how many steps lay between."""
    counter, times = ends.counter, progress.lead.wall_time
    if not counter or counter.kind == "same" or len(counter) != len(ends.epoch) or len(times) < 3:
        return 0
    seconds = median(gaps(times[:EARLY_POINTS])) / progress.interval
    timed = (counter.before < len(progress)) & (ends.epoch > 0)
    if seconds <= 0 or not timed.any():
        return 0
    following = counter.before[timed]
    tick = progress.tick[following] - (times[following] - counter.series.wall_time[timed]) / seconds
    return round(float((tick - progress.origin).sum() / ends.epoch[timed].sum()))


def _start(ends: Ramp, progress: Progress, *, steady: bool) -> Landmark | None:
    """Return where the first epoch of the log began, if that can be told."""
    tick, epoch, fresh = ends.tick.item(0), ends.value.item(0), progress.fresh
    origin, began = min(progress.origin, tick - 1), float(progress.first - progress.interval)
    if len(ends.tick) == 1:
        if fresh and progress.interval == 1 and epoch > 1 and not steady:
            return origin, epoch - 1, True
        return (origin if fresh or epoch > 1 else min(began, tick - 1)), 0, True
    if epoch <= 0:
        return None
    length = (ends.tick.item(-1) - tick) / (ends.value.item(-1) - epoch)
    zero = tick - length * epoch
    if abs(zero - origin) < (1.5 if ends.is_exact(ends.tick[:1])[0] else 0.5):
        # Epochs of one length show whether steps count from 0 or from 1.
        is_even = len(ends.tick) > 2 and not np.ptp(gaps(ends.tick) / gaps(ends.value))
        return (zero if is_even and zero in (-1, 0) else origin), 0, True
    if fresh and not steady:  # the counter began with this log, at whatever epoch
        return origin, max(epoch - max(round((tick - origin) / length), 1), 0), True
    if not steady and abs(tick - length - began) < 0.3 * length and began < tick and epoch >= 1:
        return began, epoch - 1, progress.interval == 1 or began == tick - length
    return None


def _next_end(ramp: Ramp, log: Log, *, within: bool) -> Landmark:
    """Return where the epoch under way ends if it is as long as the last.

    That is exact if all were equally long, and the log has got just so far.
    """
    lengths, last = gaps(ramp.tick) / gaps(ramp.value), log.progress.last
    epochs = 1.0 if within else ramp.value.item(-1) - ramp.value.item(-2)
    tick, length = ramp.tick.item(-1) + lengths.item(-1) * epochs, lengths.item(-1)
    is_even = len(lengths) > 1 and np.all(ramp.exact) and not np.count_nonzero(lengths != length)
    if tick < last and (within or (last - tick < 0.5 * length and not is_even)):
        return last + log.progress.interval, ramp.value.item(-1) + epochs, False  # a longer one
    is_reached = last <= tick <= log.extent.last and (log.extent.last - tick) % length <= 1
    return tick, ramp.value.item(-1) + epochs, bool(is_even and is_reached)


def _with(ramp: Ramp, landmark: Landmark, *, straight: bool = True) -> Ramp:
    """Return `ramp` with a new first or last landmark."""
    way = 1 if landmark[0] > ramp.tick.item(0) else -1
    columns = zip((ramp.tick, ramp.value, ramp.exact), landmark, strict=True)
    tick, epoch, exact = (np.concatenate([column, [new]][::way]) for column, new in columns)
    return Ramp(tick.astype(float), epoch.astype(float), exact, straight)
