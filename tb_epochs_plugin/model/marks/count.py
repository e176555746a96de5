"""The marks of one training: what they count, and whether the log has batches between them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.model.lead import trains
from tb_epochs_plugin.model.series import Series, Side, gaps, median, usual_gap
from tb_epochs_plugin.model.tolerances import is_round


class Marks:
    """The `epoch` that each mark completes. What was written between two marks is a *part*."""

    def __init__(self, series: Series, lead: Series, everything: Sequence[Series]) -> None:
        held_out = [other for other in everything if other.label.held_out]
        highest = np.maximum.accumulate(np.append(-1.0, series.number[:-1]))
        self.series = series
        self.index = np.flatnonzero(series.number > highest)  # a mark that is repeated is none
        self.epoch: Array = series.number[self.index]
        file, order = series.tracks[0].file, series.tracks[0].points.order[0]
        is_first = file.opened and order == file.payloads[0].order  # of the file's trainings
        self.began = (file.opened or 0) if is_first else min(one.wall_time[0] for one in everything)
        self.last_steps = {one.last for one in everything if len(one) > 1}
        self.from_zero = self.unsure = False
        if self.epoch[0] == 0:
            self._read_zero(lead)
        self.stride = usual_gap(self.epoch) if len(self.epoch) > 1 else 1.0
        # Several epochs lie before the first mark, as when marks are added at a resume.
        self.begins_late = len(self) > 0 and bool(self.epoch[0] > self.stride)
        self.whole = slice(int(self.begins_late), len(self))  # the parts that are one stride long
        self.batches = lead if len(self) and self._are_batches(lead, held_out) else None

    def __len__(self) -> int:
        return len(self.epoch)

    @property
    def wall_time(self) -> Array:
        return np.asarray(self.series.wall_time[self.index])

    @property
    def has_batches_in_each(self) -> bool:
        """Whether several batches were logged in each marked epoch."""
        return bool(self.batches and self.sizes(self.batches)[self.whole].min(initial=2) > 1)

    def parts(self, series: Series) -> Array:
        """Return for each point how many marks were written before it."""
        before = np.maximum.accumulate(self.series.written_before(series, "left"))
        return np.asarray(self.index.searchsorted(before))

    def points_before(self, series: Series, side: Side = "right") -> Array:
        """Return for each mark how many points were written before it."""
        return np.maximum.accumulate(series.written_before(self.series, side)[self.index])

    def sizes(self, series: Series) -> Array:
        """Return how many points each part has. The last is what follows the last mark."""
        return gaps(np.concatenate([[0], self.points_before(series), [len(series)]]))

    def _read_zero(self, lead: Series) -> None:
        """A mark 0 after training counts from 0. Before any, it only marks the start."""
        before, *between, after = self.sizes(lead).tolist()
        fewest = min(between, default=after)
        # A loop that logs no more than once in an epoch may have trained unseen.
        self.unsure = lead.label.held_out or not (before or fewest > 1)
        self.from_zero = bool(before) or not (fewest > 1 or (fewest and not after))
        if self.from_zero:
            self.epoch = self.epoch + 1
        else:
            self.index, self.epoch = self.index[1:], self.epoch[1:]

    def _are_batches(self, lead: Series, held_out: Sequence[Series]) -> bool:
        """Tell the batches of a training from one value for each of its epochs."""
        sizes = self.sizes(lead)
        marked = sizes[self.whole.start :]
        if lead.label.held_out:
            return False
        if marked.max() > 1:  # a resume may write the rate of one epoch again
            return trains(lead.label) or median(marked) > 1
        if lead.label.rate:
            return lead.label.rate == "batch"
        if self.begins_late and sizes[0] > self.epoch[0]:
            return True
        if lead.stride == 1 or lead.first == lead.last <= 1:
            return False  # its step is the epoch's number, or it has none
        if lead.first == lead.last and len(lead) > 1:
            return True  # at the index of the one batch in each epoch that is logged
        # An epoch's value is at the step of its end, and so is an evaluation that has such steps.
        is_at_start = len(lead) > 1 and 2 * lead.first < usual_gap(lead.step) > 2
        strides = ((other.step, usual_gap(other.step)) for other in held_out)
        others = [step for step, gap in strides if gap > 2 * self.stride and not is_round(gap)]
        apart = (min(abs(lead.step - one[-1]).min(), abs(one - lead.last).min()) for one in others)
        if is_at_start or min(apart, default=0) > 1:
            return True
        if not sizes[1:-1].all():
            return True
        # With none at either end, it follows its marks and the last is due, or it is on a schedule.
        is_evaluated = any(lead.first in one.step[: self.sizes(one)[0]] for one in held_out)
        return not (sizes[0] or sizes[-1] or is_evaluated) and is_round(lead.stride or 0)
