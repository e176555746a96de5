"""The samples and the tokens that `mark_epoch` was given."""

from __future__ import annotations

import numpy as np

from tb_epochs_plugin.model.marks.count import Marks
from tb_epochs_plugin.model.measure.progress import Progress
from tb_epochs_plugin.model.timeline import Axis, Ramp


def counted_by(marks: Marks, epoch: Ramp, progress: Progress) -> dict[Axis, Ramp]:
    """Return a ramp for each of the two, as far as every mark gave it."""
    seen, began, ramps = marks.series.weight, _began(marks, epoch, progress), {}
    for axis, column in zip(("samples", "tokens"), () if seen is None else seen.T, strict=False):
        counts = column[marks.index]
        known = int(np.isnan(np.append(counts, np.nan)).argmax())
        if known and counts[:known].sum() > 0:
            earlier = counts[0] * began / (marks.epoch[0] - began)  # taken to be as many each
            tick = epoch.inverse(np.append(began, marks.epoch[:known]))
            value = earlier + np.append(0, counts[:known].cumsum())
            exact = np.full(len(tick), not began and not marks.begins_late)
            ramps[axis] = Ramp(tick, value, exact, straight=False)
    return ramps


def _began(marks: Marks, epoch: Ramp, progress: Progress) -> float:
    """Return the epoch since which the first mark counts."""
    if len(marks) > 1:
        return float(max(marks.epoch[0] - marks.stride, 0))
    # A lone mark counts what its process has trained.
    starts, before = progress.lead.starts, marks.points_before(progress.lead)[0]
    first = progress.tick[starts[max(starts.searchsorted(before) - 1, 0)]]
    return float(np.clip(round(epoch.at(first - progress.interval)), 0, max(marks.epoch[0] - 1, 0)))
