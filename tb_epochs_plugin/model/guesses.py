"""Readings of a log in which nothing counts epochs: they go by where things were written."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.model.counters import Counted
from tb_epochs_plugin.model.landmarks import (
    Evidence,
    is_even,
    is_round,
    last_batches,
    steps_as_epochs,
)
from tb_epochs_plugin.model.pace import Pace
from tb_epochs_plugin.model.timeline import Source

_MOST_EPOCHS = 2000  # more evaluations than this, one per step, are no epochs


def guesses(hints: Sequence[Counted], pace: Pace) -> Iterator[Evidence | None]:
    """Yield what the `hints`, which may be written as epochs end, and the pace suggest."""
    yield _batch_index(hints, pace)
    for hint in hints:
        yield _counting_together(hint, pace) or _each_ends_an_epoch(hint, pace)


def _batch_index(hints: Sequence[Counted], pace: Pace) -> Evidence | None:
    """The step starts again in each epoch, or moves only with it."""
    if not len(pace.turns):
        return None
    if pace.rebuilt_from == 0:
        return steps_as_epochs(pace, "assumed", "Batches are taken to be logged at epochs", None)
    ends = pace.turns
    lengths = np.diff(ends, prepend=0)
    if not is_even(lengths) or len(pace) - ends[-1] > 1.25 * lengths.max():
        return None
    agreeing = [h for h in hints if np.array_equal(h.before[h.groups][: len(ends)], ends)]
    if any(len(hint.groups) > len(ends) for hint in agreeing):
        ends = np.append(ends, len(pace))
    # Without evaluations to agree, it may as well be one short training after another.
    source: Source = "inferred" if agreeing else "assumed"
    sentence = "Epochs come from the batch index, which starts again."
    epoch, exact = np.arange(1, len(ends) + 1), np.full(len(ends), pace.interval == 1)
    unlogged = (pace.interval - 1) * (pace.origin < 0)  # the batches after an epoch's last logged
    return Evidence(source, sentence, epoch, pace.tick[ends - 1] + unlogged, exact, "within")


def _counting_together(hint: Counted, pace: Pace) -> Evidence | None:
    """Train and held-out values both stand at 1, 2, 3…"""
    series = hint.series
    if len(pace) == 1:
        together = len(series) == 1 and max(pace.tick[0], series.step[0]) <= 1
    else:
        every = (np.diff(hint.tick) == 1).all() and (np.diff(pace.tick) == 1).all()
        together = every and abs(len(series) - len(pace)) < 2 and len(pace) <= _MOST_EPOCHS
    train = not pace.series.label.held_out and pace.series.label.rate != "batch"
    if not (together and train and series.label.held_out and hint.counter == "step"):
        return None
    sentence = "Train and held-out values share every step, so steps are taken as epochs"
    return steps_as_epochs(pace, "assumed", sentence, 0 if pace.rebuilt_from == 0 else None)


def _each_ends_an_epoch(hint: Counted, pace: Pace) -> Evidence | None:
    """Evaluations, or values named for the epoch, come once per epoch, unless on a schedule."""
    if hint.counter == "tally" or (hint.stated is None and not hint.interleaved):
        return None
    tick, first = np.unique(
        hint.tick[hint.groups] if hint.stated is None else hint.stated, return_index=True
    )
    trained = tick > min(pace.tick[0], 1)
    tick, times = tick[trained], hint.series.wall_time[hint.groups][first][trained]
    if not len(tick):
        return None
    if hint.stated is not None:
        tick = last_batches(hint, tick)
    gaps = np.diff(tick)
    if len(gaps) > 1 and gaps[-1] < 0.75 * np.median(gaps):  # a last one, as the training stopped
        tick, times, gaps = tick[:-1], times[:-1], gaps[:-1]
    since_start = tick[0] - pace.origin
    named = hint.series.label.rate == "epoch"
    if len(gaps):
        done = max(round(since_start / np.median(gaps)), 1)
        from_start = abs(since_start / done / np.median(gaps) - 1) < 0.25
        plausible = (
            is_even(gaps) and gaps.min() > 1 and from_start and (done == 1 or not pace.fresh)
        )
        scheduled = _on_schedule(gaps, np.diff(times))
    else:
        done, plausible = 1, pace.fresh and (named or pace.tick[-1] > tick[0] + 1)
        scheduled = any(is_round(tick[0] + off) for off in (-1, 0, 1))
    if not plausible or (scheduled and not named):
        return None
    # A value named for the epoch may be its mean so far, logged as often as the batches.
    proven = named and len(gaps) > 0 and (len(pace) >= 2 * len(tick) or not scheduled)
    proven = proven and done == 1 and (len(pace) >= 2 * len(tick) or hint.series is pace.series)
    tag = hint.series.tag
    return Evidence(
        "inferred" if proven else "assumed",
        f"Epochs end where `{tag}` was written."
        if proven
        else f"Each value of `{tag}` is taken to end an epoch.",
        done + np.arange(len(tick)),
        tick,
        np.full(len(tick), hint.stated is not None or pace.interval == 1),
    )


def _on_schedule(gaps: Array, waits: Array) -> bool:
    """Tell whether evaluations came every so many steps, or every so many seconds."""
    usual = np.sort(gaps)[len(gaps) // 2]
    if (gaps == usual).mean() > 0.75:
        return is_round(usual)
    if abs(gaps - usual).max() <= 1 and is_round(gaps.mean().round()):
        return True
    wait = float(np.median(waits))
    if wait <= 0:
        return False
    minutes = wait >= 30 and abs(wait / 30 - round(wait / 30)) * 30 < max(0.005 * wait, 0.5)
    steady = np.ptp(waits) / wait
    return bool(
        (len(gaps) > 1 and steady < np.ptp(gaps) / usual / 2) or (minutes and steady < 0.02)
    )
