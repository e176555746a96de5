"""A log to its description: every way to read its epochs, and what each would be like."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain

import numpy as np

from tb_epochs_plugin.model.measure import patterns, written
from tb_epochs_plugin.model.measure.counters import Counter
from tb_epochs_plugin.model.measure.describe_lead import describe_lead
from tb_epochs_plugin.model.measure.description import Description, Reading, Start
from tb_epochs_plugin.model.measure.ends import Ends, equal_lengths
from tb_epochs_plugin.model.measure.epoch_scalar import epoch_scalars
from tb_epochs_plugin.model.measure.log import Log
from tb_epochs_plugin.model.measure.progress import Progress
from tb_epochs_plugin.model.measure.siblings import as_siblings
from tb_epochs_plugin.model.restarts.verdict import Doubt
from tb_epochs_plugin.model.series import gaps, median
from tb_epochs_plugin.model.tolerances import EARLY_POINTS, ENOUGH, MOST, SAME_EPOCH, UNEVEN
from tb_epochs_plugin.model.training import Layout

# Each finds the ends of one kind of reading. Those that a trainer can state come first.
FINDERS = (
    epoch_scalars,
    written.slow_counters,
    patterns.steps_as_epochs,
    patterns.batch_index,
    patterns.rhythm,
    patterns.pauses,
    patterns.thousandths,
    written.evaluations,
)


def describe(
    log: Log, doubts: frozenset[Doubt], siblings: Layout | None, *, rivals: bool
) -> tuple[Description, list[Ends]]:
    """Return the description, and the ends of each of its readings.

    What a trainer states ends the matter, unless its `rivals` are asked for.
    """
    found, no_epochs = [], any(series.label.no_epochs for series in log.series)
    for ends in chain(*(find(log) for find in FINDERS), as_siblings(log, siblings)):
        if ends.stated == "trainer" and not rivals:
            return Description((_named(ends, log),), None, doubts, no_epochs), [ends]
        found.append(ends)
    readings = tuple(_measured(ends, log) for ends in found)
    return Description(readings, describe_lead(log, siblings), doubts, no_epochs), found


def _named(ends: Ends, log: Log) -> Reading:
    series = (ends.counter or log.lead_counter).series
    return Reading(
        ends.kind,
        ends.stated,
        series.tag,
        series.label,
        ends.shift,
        ends.oddity,
        fraction=ends.kind == "scalar" and ends.shift is None,
        numbered=series.numbered,
        ticks_are_epochs=ends.ticks_are_epochs,
    )


def _measured(ends: Ends, log: Log) -> Reading:
    progress, counter = log.progress, ends.counter or log.lead_counter
    reading = _named(ends, log)._replace(
        ends=min(len(ends.epoch), ENOUGH),
        first=ends.epoch.item(0),
        with_lead=ends.counter is not None and counter.with_lead,
        contradicted=next(_contradicting(ends, log), ""),
    )
    if ends.ticks_are_epochs:
        return reading
    most = ends.lengths[1] if ends.lengths else ends.low.item(0) - progress.origin
    steps, total = _whole_lengths(ends, progress), progress.last - progress.origin
    return reading._replace(
        reach=_reach(ends, progress),
        start="fits" if ends.beyond == "steady" else _start(ends, progress),
        odd_start=_has_odd_start(ends, progress),
        steps=steps,
        batches=min(most // progress.interval, ENOUGH),
        uneven=_is_uneven(ends),
        by_the_clock=ends.counter is not None and _by_the_clock(counter),
        stops_between=len(steps) == 1 and total % 1000 == 0 < total % (steps[0] or 1),
        after_first_batch=_after_first_batch(counter),
        rare=len(progress) >= 2 * len(counter.groups) > 2,
        single=counter.series.first if len(counter) == 1 else None,
        closing=len(counter) == 1 and bool(counter.before[0] == len(progress)),
        at_each_round=next(_written_at_each_round(ends, log), ""),
    )


def _reach(ends: Ends, progress: Progress) -> tuple[float, float]:
    """Return the least and the most epochs that the lead's last point may stand at."""
    epoch, low, high = ends.epoch.item(-1), ends.low.item(-1), ends.high.item(-1)
    lengths = [max((end - progress.origin) / epoch, 1e-9) for end in (low, high)]
    past = [(progress.last - end) / length for end in (low, high) for length in lengths]
    return round(epoch + min(past), 2), round(epoch + max(past), 2)


def _start(ends: Ends, progress: Progress) -> Start:
    """Compare the batches before the first end with the epochs that they are said to make."""
    first = ends.epoch.item(0)
    low, high = ends.low.item(0) - progress.origin, ends.high.item(0) - progress.origin
    if ends.lengths is None:
        if low <= 1 + progress.shares_steps:
            return "untrained"
        unseen = ends.shift == 0 and progress.interval > 1 and low < 2 * progress.interval
        return "untold" if first > 1 or unseen else "fits"
    if equal_lengths(ends.epoch, ends.low, ends.high, progress.origin):
        return "fits"
    (least, most), room = ends.lengths, UNEVEN / len(ends.epoch) ** 0.5
    fewest, utmost = low / max(most * (1 + room), 1e-9), high / max(least * (1 - room), 1e-9)
    if fewest - SAME_EPOCH <= first <= utmost + SAME_EPOCH:
        return "near" if abs((low + high) / max(least + most, 1e-9) - first) > 0.5 else "fits"
    return "too many" if first < fewest and progress.fresh else "other"


def _has_odd_start(ends: Ends, progress: Progress) -> bool:
    if len(ends.epoch) < 2 or ends.shift is None or not progress.fresh:
        return False
    first, second = ends.epoch[:2].tolist()
    return bool((first == 0 and ends.low[0] > progress.origin) or (first, second) == (2, 3))


def _whole_lengths(ends: Ends, progress: Progress) -> range:
    """Return the steps that an epoch may have. Its numbering makes no difference here."""
    if (ends.low == ends.high).all():
        lengths = gaps(ends.low) / gaps(ends.epoch)
        if not len(lengths):
            steps = int(ends.low[0] - progress.origin)
            return (
                range(steps, steps + 1) if ends.beyond == "steady" else range(steps - 1, steps + 2)
            )
        if (lengths == (usual := median(lengths))).mean() > 0.5:
            return range(int(usual), int(usual) + 1)
    numbers = ends.epoch - (ends.shift or 0)
    fitting = (
        equal_lengths(numbers + shift, ends.low, ends.high, origin)
        for origin in (progress.origin, -1 - progress.origin)
        for shift in ((0,) if ends.shift is None else (1, 0))
    )
    return next(filter(None, fitting), range(0))[:1000]


def _is_uneven(ends: Ends) -> bool:
    """Compare each epoch with the one before, since a resume may bring another batch size."""
    if len(ends.epoch) < 3 or ends.beyond == "steady":
        return False
    epochs = gaps(ends.epoch)
    least, most = (ends.low[1:] - ends.high[:-1]) / epochs, (ends.high[1:] - ends.low[:-1]) / epochs
    alike = (least[1:] <= most[:-1] * (1 + UNEVEN)) & (most[1:] >= least[:-1] * (1 - UNEVEN))
    return bool(alike.mean() < MOST)


def _by_the_clock(counter: Counter) -> bool:
    """Tell whether evaluations came every so many seconds. The first may have come at once."""
    if counter.stated is None or len(counter.groups) < 4:
        return False
    steps = gaps(counter.stated[1:EARLY_POINTS])
    if np.ptp(steps) <= 1 or median(steps) <= 0:
        return False
    waits = gaps(counter.series.wall_time[counter.groups[1:EARLY_POINTS]])
    return bool(np.ptp(waits) < median(waits) * np.ptp(steps) / median(steps) / 2)


def _after_first_batch(counter: Counter) -> bool:
    at_start = not counter.with_lead and counter.series.first == counter.progress.first == 0
    return at_start and bool(counter.before[0] == 1)


def _written_at_each_round(ends: Ends, log: Log) -> Iterator[str]:
    rounds = log.progress.rounds
    for counter in log.evaluations if len(rounds) and not log.progress.shares_steps else ():
        before = counter.before[counter.groups]
        once_each = np.isin(rounds, before).all() and len(before) <= len(rounds) + 2
        if once_each and ends.counter in (None, counter):
            yield counter.tag


def _contradicting(ends: Ends, log: Log) -> Iterator[str]:
    """A scalar that holds the epoch may rule out a guess, even if it tells too little itself."""
    for counter in log.scalars:
        rise = counter.series.number.item(-1) - counter.series.number.item(0)
        spans_an_end = len(counter) > 1 and counter.tick[-1] > ends.high[0]
        stays = rise == 0 and spans_an_end and not counter.label.maybe_setting
        if stays or rise > ends.epoch[-1] + 1:
            yield counter.tag
