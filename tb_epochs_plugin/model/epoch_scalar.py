"""Evidence from a scalar that holds the epoch."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.model.counters import Counted
from tb_epochs_plugin.model.landmarks import (
    Evidence,
    ends_in,
    is_round,
    last_batches,
    numbering,
    settle,
)
from tb_epochs_plugin.model.pace import Pace
from tb_epochs_plugin.model.series import falls
from tb_epochs_plugin.model.timeline import Ramp, Source

MOST_EPOCHS = 10**6  # a larger number is something else


def from_scalar(scalar: Counted, hints: Sequence[Counted], notices: list[str]) -> Evidence | None:
    """Return what `scalar` tells. `hints` are series that may be written as epochs end."""
    tag, value, tick = scalar.series.tag, scalar.series.value, scalar.tick
    with np.errstate(invalid="ignore"):
        plausible = value.min() >= 0 and value.max() <= MOST_EPOCHS
    if plausible and not len(falls(value)) and not len(falls(tick)):
        return _read(scalar, value, tick, hints)
    valid = (value >= 0) & (value <= MOST_EPOCHS)
    value = np.where(valid, value, -1)
    rising = valid & (value >= np.maximum.accumulate(value)) & (tick >= np.maximum.accumulate(tick))
    if rising.mean() < 0.9:
        notices.append(f"The `{tag}` scalar does not rise with training, so it tells no epochs.")
        return None
    notices.append(
        f"The `{tag}` scalar contradicts itself at step {scalar.series.step[np.argmin(rising)]}; "
        "epochs follow its other values."
    )
    evidence = _read(scalar, value[rising], tick[rising], hints)
    return evidence and replace(evidence, source="assumed")


def _read(scalar: Counted, value: Array, tick: Array, hints: Sequence[Counted]) -> Evidence | None:
    first = np.flatnonzero(np.append(True, value[1:] != value[:-1]))
    last = np.append(first[1:], len(value)) - 1
    number, since, until = value[first].astype(float), tick[first], tick[last]
    if scalar.series.label.role == "progress" or (number % 1 != 0).any():
        return _fractions(scalar, number, since, until, hints)
    if len(number) == 1 and scalar.series.label.maybe_setting:
        return None  # a setting
    gaps = np.diff(since) / np.diff(number)
    once_each = (since == until).all() and (since[1:] > since[:-1]).all()
    if once_each and (len(set(np.diff(number))) < 2 or np.ptp(gaps) < 1):
        return _markers(scalar, number, since, hints)
    return _stairs(scalar, number, since, until, hints)


def _sentence(scalar: Counted, base: int, *, sure: bool) -> str:
    counts = "counts" if sure else "is taken to count"
    return f"Epochs come from the `{scalar.series.tag}` scalar, which {counts} from {base}."


def _fractions(
    scalar: Counted, number: Array, since: Array, until: Array, hints: Sequence[Counted]
) -> Evidence | None:
    """The value is the epochs completed, such as 2.35."""
    pace, completed = scalar.pace, scalar.series.label.role == "progress"
    # A rounded value stands for a while: take the middle, or the evaluation that ends an epoch.
    tick, exact = (since + until) / 2, since == until
    for hint in [hint for hint in hints if hint.counter == "step"][:1]:
        at = hint.tick[np.searchsorted(hint.tick, since).clip(0, len(hint.tick) - 1)]
        ends = (number % 1 == 0) & (at >= since) & (at <= until)
        tick, exact = np.where(ends, at, tick), exact | ends
    source: Source = "inferred"
    if not completed:
        if len(number) < 2 or tick[-1] <= tick[0]:
            return None
        per_tick = (number[-1] - number[0]) / (tick[-1] - tick[0])
        at_origin = number[0] - (tick[0] - pace.origin) * per_tick
        if pace.fresh and abs(at_origin - 1) < 0.25:  # counted from 1
            number, at_origin = number - 1, at_origin - 1
        if per_tick > 1 or abs(at_origin) > 0.25 + 0.1 * number[0]:
            source = "assumed"
        if (
            len(pace) > 2 and not pace.rough and abs(at_origin / per_tick + 1) < 0.1
        ):  # computed before the batch
            tick = tick - 1
    keep = (number > 0) & (tick > pace.origin)
    if not keep.any():
        return None
    epoch, tick, exact = _with_whole_epochs(number[keep].round(6), tick[keep], exact[keep], pace)
    return Evidence(
        source,
        f"Epochs come from the `{scalar.series.tag}` scalar, which holds fractions of an epoch.",
        epoch,
        tick,
        exact,
        "steady",
    )


def _with_whole_epochs(
    epoch: Array, tick: Array, exact: Array, pace: Pace
) -> tuple[Array, Array, Array]:
    """Add a landmark at each epoch's end, where a whole step lies there but for float32's error."""
    known = (epoch, tick) if len(epoch) > 1 else (np.append(0, epoch), np.append(pace.origin, tick))
    ends = np.setdiff1d(np.arange(max(np.floor(epoch[0]), 1), np.ceil(epoch[-1]) + 1), epoch)
    at = Ramp(known[1], known[0], exact=True).inverse(ends)
    whole = abs(at - at.round()) < 1e-3 + 1e-6 * at
    at, place = np.where(whole, at.round(), at), np.searchsorted(epoch, ends)
    return (
        np.insert(epoch, place, ends),
        np.insert(tick, place, at),
        np.insert(exact, place, whole & exact.all()),
    )


def _markers(
    scalar: Counted, number: Array, tick: Array, hints: Sequence[Counted]
) -> Evidence | None:
    """Each number is written once: as its epoch ends, or as it begins."""
    pace, known = scalar.pace, scalar.series.label.shift
    alone = len(pace) < 1.5 * len(number) + 1  # no batches between them
    starts = not alone and bool(tick[0] <= pace.tick[0]) and pace.interval * 1.5 < np.ptp(tick) + 1
    starts |= pace.rebuilt_from == 0 and bool(scalar.before[0] == 0)
    if len(number) == 1 and (tick[0] <= pace.tick[0] or (number[0] > 1 and known is None)):
        return None
    exact = np.ones(len(tick), bool)
    if scalar.counter != "step" or pace.rebuilt_from == 0:
        tick = scalar.bracket[0][
            np.searchsorted(scalar.series.value, number).clip(0, len(scalar.series) - 1)
        ]
        exact &= pace.interval == 1
    elif starts and tick[0] in (pace.tick[0], pace.origin + 1):
        tick = tick - 1
    else:
        tick = last_batches(scalar, tick)
    shift, sure = numbering(number, tick, pace, starts=starts)
    if known is not None and not sure:
        shift, sure = known - starts, True
    sentence = _sentence(scalar, 1 - shift - starts, sure=sure)
    if alone and not _proves_ends(scalar, tick, hints):
        # It may as well have been logged every so many steps, somewhere within each epoch.
        sure, sentence = False, f"{sentence} Each value is taken to end its epoch."
    return Evidence(
        "inferred" if sure else "assumed",
        sentence,
        number + shift,
        tick,
        exact,
        base=1 - shift - starts,
    )


def _proves_ends(scalar: Counted, tick: Array, hints: Sequence[Counted]) -> bool:
    scheduled = is_round(scalar.pace.interval)
    return any(
        hint.stated is not None
        and (hint.series.label.rate == "epoch" or not scheduled)
        and np.isin(tick[: max(len(tick) - 1, 1)], hint.stated).all()
        for hint in hints
    )


def _stairs(
    scalar: Counted, number: Array, since: Array, until: Array, hints: Sequence[Counted]
) -> Evidence | None:
    """The number of the epoch under way is written along with batches."""
    pace, known = scalar.pace, scalar.series.label.shift
    ended = np.arange(number[0], number[-1] + 1)
    stair = np.searchsorted(number, ended, "right") - 1
    low = until[stair]
    following = np.append(since[1:], until[-1] + pace.interval)
    high = np.maximum(following[stair] - 1, low)
    shared = following[stair] == low  # an evaluation, logged at the next epoch's first step
    low, high = low - shared, high - shared
    if not _last_ended(ended[-1], low, high, hints):
        ended, low, high = ended[:-1], low[:-1], high[:-1]
    if not len(ended):
        return None
    shift, sure = numbering(ended, (low + high) / 2, pace, starts=False)
    if len(ended) == 1 and ended[0] == 1 and since[0] == until[0]:
        sure = False  # a first epoch, numbered 0, may have passed unseen
    if known is not None:
        shift, sure = known, True
    tick, exact = settle(ended + shift, low, high, pace, hints)
    sentence = _sentence(scalar, 1 - shift, sure=sure)
    source: Source = "inferred" if sure else "assumed"
    return Evidence(source, sentence, ended + shift, tick, exact, "within", base=1 - shift)


def _last_ended(number: float, low: Array, high: Array, hints: Sequence[Counted]) -> bool:
    """Tell whether something that is written as epochs end was written after the last batch."""
    for hint in hints:
        if len(low) == 1 and hint.series.label.rate != "epoch":
            continue  # a first evaluation may be one of many in its epoch
        if hint.counter == "tally":
            tick = hint.tick
            each = len(tick) == len(low) or hint.number[-1] == number
            if each and low[-1] <= tick[-1] <= high[-1]:
                return True
        elif (found := ends_in(hint, low, high)) is not None and not np.isnan(found[-1]):
            return True
    return False
