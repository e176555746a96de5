"""The tick at which each mark was made."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.model.marks.count import Marks
from tb_epochs_plugin.model.marks.standing import Standing
from tb_epochs_plugin.model.measure.ends import Ends
from tb_epochs_plugin.model.measure.progress import Progress, along, counted
from tb_epochs_plugin.model.series import Series


def progress_by(marks: Marks, lead: Series) -> Progress:
    """Return the lead's progress. Its points are counted if their steps tell no more than marks."""
    progress, firsts = along(lead), marks.points_before(lead)
    firsts = firsts[(firsts > 0) & (firsts < len(lead))]
    stands_at_marks = (progress.tick[firsts] == progress.tick[firsts - 1]).any()
    steps = progress.last - progress.first
    counts_epochs = steps <= marks.epoch[-1] + 1 and steps + 1 < len(lead)
    return counted(lead) if stands_at_marks or counts_epochs or lead.label.every_batch else progress


def ends_of(marks: Marks, progress: Progress, standing: Mapping[Series, Standing]) -> Ends:
    """Return the ticks between which each mark was made."""
    lead = standing.get(progress.lead)
    if lead and lead.at_marks.any():
        return _by_epoch_values(lead, progress)
    return _between_batches(marks, progress, standing)


def with_two_ends(ends: Ends, progress: Progress) -> Ends:
    """A lone mark does not tell where the epochs before it ended, so those are estimates."""
    if ends.shift is not None or len(ends.epoch) > 1 or ends.epoch[0] == 1:
        return ends
    if ends.epoch[0] == 0:  # only the untrained model has been evaluated
        epoch, tick = np.array([0.0, 1.0]), ends.low + np.arange(2)
    else:
        epoch = np.append(0, ends.epoch)
        tick = np.append(min(progress.origin, ends.low[0] - 1), (ends.low + ends.high) // 2)
    return replace(ends, epoch=epoch, low=tick, high=tick, exact=np.zeros(2, bool))


def with_unmarked(marked: Ends, read: Ends, *, is_sure: bool) -> Ends:
    """Add the ends that were `read` before the first mark and after the last, if the two agree."""
    shared, ours, theirs = np.intersect1d(marked.epoch, read.epoch, return_indices=True)
    apart = (read.high[theirs] + 1 < marked.low[ours]) | (marked.high[ours] + 1 < read.low[theirs])
    if not len(shared) or apart.any() or read.ticks_are_epochs:
        return marked
    early = (read.epoch < marked.epoch[0]) & (read.high < marked.low[0])
    late = (read.epoch > marked.epoch[-1]) & (read.low > marked.high[-1])

    def both(own: Array | None, other: Array) -> Array:
        return np.concatenate([other[early], np.asarray(own), other[late]])

    exact = both(marked.exact, (read.low == read.high) & is_sure)
    columns = (
        both(marked.epoch, read.epoch),
        both(marked.low, read.low),
        both(marked.high, read.high),
    )
    return Ends("marks", *columns, exact=exact)


def _by_epoch_values(lead: Standing, progress: Progress) -> Ends:
    """A log without batches: its lead has a point at each mark, whose step may be the update."""
    last_points = lead.results.points.cumsum()[lead.at_marks] - 1
    epoch, tick = lead.epoch[lead.at_marks], progress.tick[last_points].astype(float)
    last = np.append(epoch[1:] > epoch[:-1], True) & np.append(tick[1:] > tick[:-1], True)
    epoch, tick = epoch[last], tick[last]
    ends, offsets = Ends("marks", epoch, tick, tick), epoch - tick
    if not np.ptp(offsets) and offsets[0] in (0, 1):
        ends.shift = int(offsets[0])
    has_updates = progress.interval > 1 and progress.rebuilt_from is None
    ends.ticks_are_epochs = ends.shift is not None or not has_updates
    return ends


def _between_batches(marks: Marks, progress: Progress, standing: Mapping[Series, Standing]) -> Ends:
    """Each mark lies between two logged batches, and a result at the batches' step tells where."""
    before = progress.lead.written_before(marks.series)
    low, high = (side[marks.index].astype(float) for side in progress.bracket(marks.series, before))
    for own in standing.values():
        if (stated := _stated(own, marks)) is not None:
            at, tick = stated
            fits = (tick >= low[at]) & (tick <= high[at] + 1)
            low[at[fits]] = high[at[fits]] = np.minimum(tick, high[at])[fits]
    is_apart = (np.diff(low, prepend=-np.inf) > 0) & (np.diff(low, append=np.inf) > 0)
    return Ends("marks", marks.epoch, low, high, exact=(low == high) & is_apart)


def _stated(standing: Standing, marks: Marks) -> tuple[Array, Array] | None:
    """Return the marks at which it has results, with the ticks that their steps state."""
    r, sure = standing.results, standing.sure
    has_steps = r.counter.kind == "same" and not r.bursts and r.step.max() > 1
    if not (has_steps and r.is_measured and sure.any()):
        return None
    epoch, first = np.unique(standing.epoch[sure], return_index=True)
    return marks.epoch.searchsorted(epoch), r.counter.last_batches(r.counter.tick[sure][first])
