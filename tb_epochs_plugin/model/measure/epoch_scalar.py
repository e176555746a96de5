"""The readings of a scalar that holds the epoch."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.model.lead import named_for_epochs
from tb_epochs_plugin.model.measure.counters import Counter
from tb_epochs_plugin.model.measure.ends import Ends, evaluations_in
from tb_epochs_plugin.model.measure.log import Log
from tb_epochs_plugin.model.measure.progress import Progress
from tb_epochs_plugin.model.measure.written import is_cut_short
from tb_epochs_plugin.model.series import falls, gaps
from tb_epochs_plugin.model.timeline import Ramp
from tb_epochs_plugin.model.tolerances import MOST, MOST_EPOCHS, SAME_EPOCH, is_round


def epoch_scalars(log: Log) -> Iterator[Ends]:
    """A scalar such as `epoch` holds the number of the epoch, or the epochs completed."""
    for counter in log.scalars:
        label, tag, value = counter.label, counter.tag, counter.series.number
        is_step = counter.kind == "same" and named_for_epochs(counter.series)
        if is_step and not log.progress.shares_steps:
            continue  # it says that the steps are epochs
        index, oddity = None, ""
        if (rising := _rising(value, counter.tick)) is not None:
            if rising.mean() < MOST:
                log.notice(f"It has no epochs by `{tag}`: that does not rise with training.")
                continue
            step = counter.series.step[np.argmin(rising)]
            oddity = f"The `{tag}` scalar contradicts itself at step {step}."
            log.notices.append(f"{oddity} Epochs follow its other values.")
            index, value = rising.nonzero()[0], value[rising]
        changes = (value[1:] != value[:-1]).nonzero()[0]
        first, last = (
            np.concatenate([[0], changes + 1]),
            np.concatenate([changes, [len(value) - 1]]),
        )
        number = value[first].astype(float)
        if index is not None:
            first, last = index[first], index[last]
        has_fraction = bool(np.count_nonzero(number % 1))
        if label.maybe_setting and (len(number) < 2 or has_fraction):
            continue
        read = _fractions if has_fraction or label.role == "progress" else _whole_numbers
        for ends in read(log, counter, number, first, last):
            is_known = label.role == "progress" or label.shift is not None
            ends.stated, ends.oddity = "trainer" if is_known else "name", oddity or ends.oddity
            yield ends


def _rising(value: Array, tick: Array) -> Array | None:
    """Return which values fit the others, or None if all do."""
    in_range = value[0] >= 0 and value[-1] <= MOST_EPOCHS
    if in_range and (value[1:] >= value[:-1]).all() and not len(falls(tick)):
        return None
    valid = (value >= 0) & (value <= MOST_EPOCHS)
    value = np.where(valid, value, -1)
    highest = (value >= np.maximum.accumulate(value)) & (tick >= np.maximum.accumulate(tick))
    return np.asarray(valid & highest)


def _whole_numbers(
    log: Log, counter: Counter, number: Array, first: Array, last: Array
) -> Iterator[Ends]:
    """Each number stands from the point `first` to the point `last`."""
    progress, since, until = log.progress, counter.tick[first], counter.tick[last]
    if counter.kind != "same" and len(number) == last[-1] + 1:
        # Each number is written once: as its epoch ends, or as it begins.
        low, high = (side[first] for side in counter.bracket)
        yield from Ends("scalar", number, low, high, counter).numberings((1, 0, -1))
    elif counter.label.shift is None and _once_each(log, counter, number, since, until):
        tick = counter.last_batches(since)
        yield from Ends("scalar", number, tick, tick, counter).numberings((1, 0, -1))
    else:  # the number of the epoch under way is written again and again
        if len(number) > 1 and until[-1] == until[-2] and counter.kind == "same":
            number, since, until = number[:-1], since[:-1], until[:-1]  # one that never began
        ended = np.arange(number[0], number[-1] + 1)
        place = number.searchsorted(ended, "right") - 1
        low = until[place]
        following = np.concatenate([since[1:], until[-1:] + progress.interval])[place]
        shared = following == low  # an evaluation, logged at the next epoch's first step
        low, high = low - shared, np.maximum(following - 1, low) - shared
        count = len(ended) - (not _last_has_ended(log, ended, low, high))
        ends = Ends("scalar", ended[:count], low[:count], high[:count], counter)
        ends.beyond = "within" if until[-1] >= progress.last else "open"
        yield from ends.numberings()


def _once_each(log: Log, counter: Counter, number: Array, since: Array, until: Array) -> bool:
    """Tell whether each number has one step, and the scalar is not logged with the batches."""
    batches = (one.tick for one in log.results if one.label.rate == "batch")
    if counter.with_lead or any(np.array_equal(tick, counter.tick) for tick in batches):
        return False
    is_even = len(set(gaps(number))) < 2 and (len(number) > 1 or number[0] <= 1)
    return bool(is_even and (since == until).all())


def _last_has_ended(log: Log, number: Array, low: Array, high: Array) -> bool:
    """Tell whether something that is written as epochs end was written after the last batch."""
    if is_cut_short(number, low, high):
        return False
    for counter in log.evaluations:
        is_named = counter.label.rate == "epoch"
        if len(counter) == 1 and counter.label.split == "test" and not is_named:
            # A closing test also follows a training that was stopped, so only the length tells.
            lengths = np.diff(low, prepend=log.progress.origin)
            if len(low) == 1 or lengths[-1] < lengths[:-1].min():
                continue
        if len(low) == 1 and not is_named:  # a first evaluation may be one of many in its epoch
            steps = counter.tick[-1] - log.progress.origin
            if counter.kind != "same" or len(counter) > 1 or is_round(steps):
                continue
        if counter.kind == "slow":
            each = len(counter) == len(low) or counter.series.last == number[-1]
            if each and low[-1] <= counter.tick[-1] <= high[-1]:
                return True
        elif (found := evaluations_in(counter, low, high)) is not None and found[-1] == found[-1]:
            return True
    once_each = len(low) > 2 and len(log.progress) <= len(low) and np.ptp(gaps(low)) == 0
    return bool(once_each and not is_round(log.progress.interval))


def _fractions(
    log: Log, counter: Counter, number: Array, first: Array, last: Array
) -> Iterator[Ends]:
    """The value is the epochs completed, such as 2.35."""
    progress, since, until, oddity = log.progress, counter.tick[first], counter.tick[last], ""
    # A rounded value stands for a while: take the middle, or the evaluation that ends an epoch.
    tick, exact = (since + until) / 2, since == until
    for other in [other for other in log.evaluations if other.kind == "same"][:1]:
        at = other.tick[other.tick.searchsorted(since).clip(0, len(other) - 1)]
        at_end = (number % 1 == 0) & (at >= since) & (at <= until)
        tick, exact = np.where(at_end, at, tick), exact | at_end
    if counter.label.role != "progress":
        if len(number) < 2 or tick[-1] <= tick[0]:
            return
        per_tick = (number[-1] - number[0]) / (tick[-1] - tick[0])
        at_origin = number[0] - (tick[0] - progress.origin) * per_tick
        if progress.fresh and abs(at_origin - 1) < SAME_EPOCH:  # counted from 1
            number, at_origin = number - 1, at_origin - 1
        if per_tick > 1 or abs(at_origin) > SAME_EPOCH + 0.1 * number[0]:
            oddity = "It is not 0 where the steps begin."
        if len(progress) > 2 and not progress.rough and abs(at_origin / per_tick + 1) < 0.1:
            tick = tick - 1  # computed before the batch
    if (keep := (number > 0) & (tick > progress.origin)).any():
        epoch, tick, exact = _with_whole(number[keep].round(6), tick[keep], exact[keep], progress)
        yield Ends(
            "scalar", epoch, tick, tick, counter, beyond="steady", exact=exact, oddity=oddity
        )


def _with_whole(
    epoch: Array, tick: Array, exact: Array, progress: Progress
) -> tuple[Array, Array, Array]:
    """Add the end of each epoch, exact where a whole step lies there but for float32's error."""
    ramp = Ramp(tick, epoch, exact=True)
    if len(epoch) == 1:
        ramp = Ramp(np.append(progress.origin, tick), np.append(0, epoch), exact=True)
    ends = np.setdiff1d(np.arange(max(np.floor(epoch[0]), 1), np.ceil(epoch[-1]) + 1), epoch)
    at, place = ramp.inverse(ends), np.searchsorted(epoch, ends)
    whole = abs(at - at.round()) < 1e-3 + 1e-6 * at
    return (
        np.insert(epoch, place, ends),
        np.insert(tick, place, np.where(whole, at.round(), at)),
        np.insert(exact, place, whole & exact.all()),
    )
