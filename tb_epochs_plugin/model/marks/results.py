"""One series beside the marks: in which epoch each value was written, and what lay around it."""

from __future__ import annotations

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.conventions.vocabulary import is_result
from tb_epochs_plugin.model.marks.count import Marks
from tb_epochs_plugin.model.measure.counters import Counter
from tb_epochs_plugin.model.series import Series, gaps, usual_gap
from tb_epochs_plugin.model.tolerances import ENOUGH

SHORTEST_EPOCH = 0.1  # seconds, for its times to tell anything


class Results:
    """The batches of one evaluation are one *result*, and else each point is one.

    Each column has a row per result.
    """

    def __init__(self, series: Series, counter: Counter, marks: Marks) -> None:
        self.series, self.counter, self.marks = series, counter, marks
        part, batches, progress = marks.parts(series), marks.batches, counter.progress
        least = most = np.zeros(len(series), int)  # the batches that were logged before each point
        begun = ended = np.zeros(len(marks), int)  # and before each mark
        if batches:
            least, most = batches.written_before(series, "left"), batches.written_before(series)
            begun, ended = marks.points_before(batches), marks.points_before(batches, "left")
        is_new = np.append(True, (gaps(part) > 0) | (least[1:] > most[:-1]))
        self.held_out = series.label.held_out
        self.is_measured = self.held_out or is_result(series.label.metric)  # and no setting
        self.bursts = self.held_out and _in_bursts(counter, is_new[part >= marks.whole.start])
        self.sees_each_batch = bool(batches and progress.interval == 1 and not progress.rough)

        first = np.flatnonzero(is_new | (not self.bursts))
        self.points = np.diff(first, append=len(series))
        self.part, self.step = part[first], series.step[first]
        self.is_open = self.part == len(marks)  # it follows the last mark
        self.starts = least[first] <= np.append(0, begun)[self.part]  # no batch since the mark
        self.ends = most[first] >= np.append(ended, np.inf)[self.part]  # none until the next

        # The seconds until the next mark, and their share of the epoch's, or 0 if it was too quick.
        times, closed = marks.wall_time, np.minimum(self.part, len(marks) - 1)
        self.wait = times[closed] - series.wall_time[first + self.points - 1]
        spans = np.diff(times, prepend=marks.began)[closed]
        shares = self.wait.clip(1e-6) / spans.clip(SHORTEST_EPOCH)
        self.share_left = np.where(spans < SHORTEST_EPOCH, 0, shares)

    def __len__(self) -> int:
        return len(self.part)


def _in_bursts(counter: Counter, is_new: Array) -> bool:
    """Tell whether its points are the batches of evaluations. `is_new`: training came before."""
    if counter.label.rate == "batch" or counter.series.numbered:
        return True
    if len(is_new) < ENOUGH:
        return False
    if usual_gap(counter.series.step) <= 1:
        return bool(is_new.mean() <= 0.5)
    return counter.kind == "bursts" and bool(is_new.mean() <= 1 / ENOUGH)
