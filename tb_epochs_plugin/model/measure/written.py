"""The readings by which something was written as each epoch ended."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.conventions.vocabulary import is_result
from tb_epochs_plugin.model.lead import named_for_epochs
from tb_epochs_plugin.model.measure.counters import Counter
from tb_epochs_plugin.model.measure.description import Stated
from tb_epochs_plugin.model.measure.ends import Ends
from tb_epochs_plugin.model.measure.log import Log
from tb_epochs_plugin.model.series import falls, gaps
from tb_epochs_plugin.model.tolerances import UNEVEN


def stated_by(counter: Counter) -> Stated:
    """Return who says that its steps are epochs. The user may leave open from where they count."""
    if counter.label.counts == "epochs" or counter.series.numbered:
        return "user" if counter.label.shift is None else "trainer"
    return "name" if named_for_epochs(counter.series) else None


def slow_counters(log: Log) -> Iterator[Ends]:
    """Something was written among the batches, at the number of the epoch."""
    lead = log.progress.lead
    slow = [one for one in log.counters if one.series.numbered or one.kind == "slow"]
    if known := [one for one in slow if stated_by(one) in ("trainer", "user")]:
        # They all say the same, and the order of writing is surest within one file.
        def worth(one: Counter) -> tuple[bool, int, bool]:
            same_file = one.series.tracks[0].file is lead.tracks[0].file
            return same_file, len(one.groups), one.label.metric == lead.label.metric

        slow = [max(known, key=worth)]
    else:
        slow = [one for one in log.results if one.kind == "slow" and not lead.label.held_out]
    for counter in slow:
        if written := _numbers_written(counter):
            yield from Ends("counter", *written, counter, stated_by(counter)).numberings()


def _numbers_written(counter: Counter) -> tuple[Array, Array, Array] | None:
    """Return a slow counter's numbers, with the ticks between which each was written."""
    progress, series, first = counter.progress, counter.series, counter.groups
    number, before, step = series.number[first], counter.before[first], series.step[first]
    if len(falls(number)):
        return None
    if series.numbered and (gaps(step) > 0).all() and step[0] > progress.first:
        return number, step - 1, step - 1  # its steps go on from the epoch's end
    if not counter.interleaved:
        return None
    low, high = (side[first] for side in counter.bracket)
    high = np.where(_repeats_lead(counter)[first], low, high)
    # Outside the lead the order of writing tells nothing: its files may be missing.
    keep = np.append(True, before[:-1] < len(progress)) & np.append(gaps(number) > 0, True)
    number, low, high = number[keep], low[keep], high[keep]
    count = len(number) - (before[keep][-1] == len(progress) and is_cut_short(number, low, high))
    return number[:count], low[:count], high[:count]


def is_cut_short(epoch: Array, low: Array, high: Array) -> bool:
    """Tell whether the last of these ends comes too soon, as when a training is stopped."""
    if len(epoch) < 3:
        return False
    usual = (low[-2] - high[0]) / (epoch[-2] - epoch[0])
    return bool(high[-1] - low[-2] < (1 - UNEVEN) * usual * (epoch[-1] - epoch[-2]))


def _repeats_lead(counter: Counter) -> Array:
    """Tell for each epoch value whether the lead's point before it is the same, at its step."""
    lead, series = counter.progress.lead, counter.series
    if not lead.label.running or lead.label.metric != series.label.metric:
        return np.zeros(len(counter), bool)
    last = np.maximum(counter.before - 1, 0)
    moved = lead.value[last] != lead.value[last - 1]  # one that has stopped proves nothing
    return np.asarray(moved & (lead.value[last] == series.value))


def evaluations(log: Log) -> Iterator[Ends]:
    """Each evaluation, or each value of a rarely logged result, ends an epoch."""
    progress = log.progress
    for counter in log.results:
        label = counter.label
        each_step = counter.with_lead and (progress.interval == 1 or len(progress.rounds))
        if each_step and not (progress.stuck and label.held_out):
            continue
        if counter.kind == "slow" or counter.series.numbered:
            continue
        low, high = evaluated_at(counter)
        if len(low):
            named = label.rate == "epoch" and is_result(label.metric)
            epoch = _counted(low, progress.origin, fresh=progress.fresh)
            ends = Ends("each", epoch, low, high, counter, "name" if named else None)
            if epoch[-1] - (0 if progress.fresh else epoch[0] - 1) > len(epoch):
                ends.oddity = "Some of its values are missing, or those epochs were longer."
            yield ends


def _counted(tick: Array, origin: float, *, fresh: bool) -> Array:
    """Return the epoch of each evaluation. Some may be missing, as may the training's start."""
    if len(tick) == 1:
        return np.ones(1)
    rises = gaps(tick)
    least, epoch = rises.min(), np.arange(len(tick))
    is_even = not (rises % least).any() and rises.sum() <= 1.5 * least * len(rises)
    if is_even:
        epoch = (tick - tick[0]) // least
    done = (tick[0] - origin) * epoch[-1] / (tick[-1] - tick[0])
    is_whole = is_even and abs(done - round(done)) * least <= 1
    return np.asarray(epoch + (max(round(done), 1) if is_whole or not fresh else 1))


def evaluated_at(counter: Counter) -> tuple[Array, Array]:
    """Return the least and the most ticks of each evaluation that may end an epoch."""
    if counter.stated is not None:
        low = high = counter.ends
    else:
        low, index = np.unique(counter.bracket[0][counter.groups], return_index=True)
        keep = (low > min(counter.progress.first - counter.with_lead, 1)) & counter.interleaved
        low, high = low[keep], counter.bracket[1][counter.groups][index][keep]
    count = len(low) - is_cut_short(np.arange(len(low)), low, high)
    return low[:count], high[:count]
