"""The readings that the lead gives by itself: by its steps, or by its pauses."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.model.measure.description import Kind
from tb_epochs_plugin.model.measure.ends import Ends
from tb_epochs_plugin.model.measure.log import Log
from tb_epochs_plugin.model.measure.written import stated_by
from tb_epochs_plugin.model.series import gaps, median
from tb_epochs_plugin.model.tolerances import EARLY_POINTS, may_be_chosen

_FIRST_PAUSES = 10  # one of them ends the first epoch; so many batches may be slow from warming up
_LOOKED_AT = 1000 * EARLY_POINTS


def steps_as_epochs(log: Log) -> Iterator[Ends]:
    """The lead's step is the number of the epoch."""
    progress = log.progress
    if progress.lead.label.counts in ("updates", "samples") or progress.cycles or progress.stuck:
        return
    named = [one for one in log.counters if one.kind == "same" and stated_by(one)]
    counter = max(
        named, key=lambda c: (c.label.counts == "epochs", len(c)), default=log.lead_counter
    )
    if progress.shares_steps:
        last = _round_ends(log) - 1
        tick = progress.tick[last]
        ends = Ends("steps", progress.lead.step[last], tick, tick, beyond="within")
    else:
        tick = np.array(sorted({progress.first, progress.last}))
        ends = Ends("steps", tick, tick, tick, beyond="steady", ticks_are_epochs=True)
    ends.counter, ends.stated = counter, stated_by(counter)
    yield from ends.numberings()


def _round_ends(log: Log) -> Array:
    """Return how many points lie before each round's end. The last must be whole, and evaluated."""
    progress = log.progress
    ends = np.append(progress.rounds, len(progress))
    lengths = np.diff(ends, prepend=0)
    evaluated = any(c.before[-1] == len(progress) for c in log.evaluations if not c.with_lead)
    return ends if evaluated and lengths[-1] >= lengths[:-1].min() else ends[:-1]


def batch_index(log: Log) -> Iterator[Ends]:
    """The lead's step is the index of the batch, and starts again in each epoch."""
    progress = log.progress
    if len(progress.rounds) and not progress.shares_steps:
        unlogged = (progress.interval - 1) * (progress.origin < 0)  # after the last logged batch
        tick = progress.tick[_round_ends(log) - 1] + unlogged
        epoch, exact = np.arange(1, len(tick) + 1), np.full(len(tick), progress.interval == 1)
        yield Ends("batch-index", epoch, tick, tick, beyond="within", exact=exact)


def rhythm(log: Log) -> Iterator[Ends]:
    """Batches are logged by their index in the epoch, so that the steps skip as each one ends."""
    progress, lead = log.progress, log.progress.lead
    if lead.stride or progress.rebuilt_from is not None or lead.label.held_out or len(lead) < 4:
        return
    rises = gaps(progress.tick[:_LOOKED_AT])
    usual = median(rises)
    odd = (rises != usual).nonzero()[0]
    # A step that was rounded, or that skips one for an evaluation, has a rhythm too.
    if rises.min() < 1 or abs(rises - usual).max() <= 1:
        return
    alike = odd[rises[odd] == rises[odd[0]]]
    if len(alike) < 2 or (rises[(period := alike[1] - alike[0]) :] != rises[:-period]).any():
        return
    length = int(progress.tick[period] - progress.first)
    first = max(int(np.ceil((progress.first - progress.origin) / length)), 1)
    epoch = np.arange(first, (progress.last - progress.origin + usual - 1) // length + 1)
    if len(epoch):
        yield _steady("rhythm", epoch, progress.origin + epoch * length)


def pauses(log: Log) -> Iterator[Ends]:
    """Only batches are logged, and the one that begins an epoch always keeps the log waiting."""
    progress, lead = log.progress, log.progress.lead
    if len(lead) < EARLY_POINTS or log.evaluations or lead.stride != 1 or not progress.fresh:
        return
    waits = gaps(lead.wall_time[:_LOOKED_AT])
    slow = waits > 2 * median(waits)  # by the batches done, less one
    for length in (slow.nonzero()[0][:_FIRST_PAUSES] + 1).tolist():
        at_ends = slow[length - 1 :: length]
        if may_be_chosen(length) or length < _FIRST_PAUSES or len(at_ends) < 2 or not at_ends.all():
            continue
        if 2 * len(at_ends) > slow.sum():  # among many pauses, a few are evenly spaced by chance
            epoch = np.arange(1, len(lead) // length + 1)
            yield _steady("pauses", epoch, progress.origin + epoch * length)
            return


def thousandths(log: Log) -> Iterator[Ends]:
    """The step is 1,000 times the epochs completed, which makes batch sizes comparable."""
    progress = log.progress
    if progress.lead.stride or progress.rebuilt_from is not None or progress.last < 1999:
        return
    tick = np.unique(progress.tick[: progress.tick.searchsorted(progress.first + 4000)])

    def repeats(period: int) -> bool:  # but for a few that were rounded the other way
        later = tick[tick <= tick[-1] - period] + period
        return bool(len(later) and np.isin(later, tick).mean() > 0.9)

    if len(rises := gaps(tick)) < 10 or rises.min() < 2 or not repeats(1000):
        return
    # Evaluations on a schedule repeat too, but sooner, and leave gaps of quite different sizes.
    if np.ptp(rises) == 1 or not (repeats(500) or repeats(200)):
        # A first batch at step 0 shows that the step is computed before each batch.
        early = 1000 - tick[tick < 1000][-1] if tick[0] == 0 else -progress.origin
        first, last = tick[0] // 1000 + (tick[0] > 0), (progress.last + rises.max()) // 1000
        epoch = np.arange(first, last + 1)
        ends = _steady("thousandths", epoch, epoch * 1000 - early)
        ends.exact = np.zeros(len(epoch), bool)
        yield ends


def _steady(kind: Kind, epoch: Array, tick: Array) -> Ends:
    return Ends(kind, epoch, tick, tick, beyond="steady")
