"""A log with marks, put on its timeline."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.model.apply.axes import timeline_of
from tb_epochs_plugin.model.apply.place import ESTIMATED, Placing
from tb_epochs_plugin.model.marks.count import Marks
from tb_epochs_plugin.model.marks.ends import ends_of, progress_by, with_two_ends, with_unmarked
from tb_epochs_plugin.model.marks.places import place_of
from tb_epochs_plugin.model.marks.results import Results
from tb_epochs_plugin.model.marks.samples import counted_by
from tb_epochs_plugin.model.marks.standing import Standing, standing_of
from tb_epochs_plugin.model.measure.counters import Counter
from tb_epochs_plugin.model.measure.ends import Ends
from tb_epochs_plugin.model.measure.log import Log
from tb_epochs_plugin.model.series import Series
from tb_epochs_plugin.model.streams import Place
from tb_epochs_plugin.model.timeline import Timeline
from tb_epochs_plugin.settings.given import Given

_FROM_ZERO = (
    "The first mark says 0 after some training, so 1 is added to each. Give `mark_epoch` the "
    "epochs completed: 1 after the first."
)


class Marked:
    """The series of one training, with its `marks` and its `lead`."""

    def __init__(self, everything: Sequence[Series], marks: Marks, lead: Series) -> None:
        self.log, self._marks = Log(everything, progress_by(marks, lead)), marks
        self._standing = {
            series: standing_of(Results(series, counter, marks))
            for counter in self.log.counters
            if not self._has_batches(counter)
            for series in counter.members
        }
        self._compare_series()
        self._ends = ends_of(marks, self.log.progress, self._standing)
        if marks.from_zero:
            self.log.notices.append(_FROM_ZERO)

    @property
    def has_unmarked_epochs(self) -> bool:
        """Whether batches of several epochs lie before its first mark, or after its last."""
        marks = self._marks
        if marks.batches is None:
            return False
        *marked, after = marks.sizes(marks.batches)
        return marks.begins_late or bool(after > max(marked))

    def add_unmarked(self, read: Ends, *, is_sure: bool) -> None:
        """Take those epochs from the reading that the log would have without its marks."""
        self._ends = with_unmarked(self._ends, read, is_sure=is_sure)

    def timeline(self, given: Given) -> Timeline:
        ends = with_two_ends(self._ends, self.log.progress)
        read = timeline_of(ends, "logger", "Epochs come from `mark_epoch`.", self.log, given)
        epoch = read.ramps["epoch"]
        if self._marks.begins_late and ends.shift is None:  # no mark tells where it began
            epoch = replace(epoch, exact=(epoch.value >= self._ends.epoch[0]) & epoch.exact)
        ramps = {**read.ramps, "epoch": epoch, **counted_by(self._marks, epoch, self.log.progress)}
        finished = max(self._marks.epoch.item(-1), self._ends.epoch.item(-1))
        return replace(read, ramps=ramps, whole=(read.whole[0], finished + 1e-6))

    def places(self, timeline: Timeline) -> Iterator[tuple[Series, Place]]:
        placing = Placing(timeline, self._ends, self.log)
        for counter in self.log.counters:
            place = placing.place(counter)
            for series in counter.members:
                if standing := self._standing.get(series):
                    own = place_of(standing, place, timeline)
                else:  # batches, even those that happen to end their epochs
                    guessed = place.guessed | (ESTIMATED if counter.progress.rough else set())
                    tick = counter.tick if counter.kind == "same" else place.tick
                    own = place._replace(tick=tick, per="batch", by_epoch=False, guessed=guessed)
                yield series, own._replace(unsure=True) if self._marks.unsure else own

    def _compare_series(self) -> None:
        """Let what one series shows hold for the others that were written with it."""
        everything = list(self._standing.values())
        evaluations = [one for one in everything if one.results.held_out and not one.results.bursts]
        sure = {
            pair for one in evaluations for pair in _steps_at_marks(one, one.sure) if pair[0] > 1
        }
        lead = self._standing.get(self.log.progress.lead)
        for one in everything:
            if one.results.is_measured and not one.results.bursts:
                doubted = np.flatnonzero(one.unsure)
                one.unsure[doubted] = [pair not in sure for pair in _steps_at_marks(one, doubted)]
            if lead and one is not lead and not lead.at_marks[-1]:  # an epoch was never marked
                one.epoch[one.results.is_open] = np.nan
        for one in (one for one in everything if one.results.bursts):
            _follow_evaluations(one, evaluations)

    def _has_batches(self, counter: Counter) -> bool:
        """Tell whether its series are logged with the batches, or several times in an epoch."""
        marks = self._marks
        if counter.label.held_out or marks.batches is None:
            return False
        sizes = marks.sizes(counter.series)[marks.whole]
        return counter.with_lead or (len(sizes) > 0 and bool(sizes.mean() > 1.5))


def _follow_evaluations(batches: Standing, evaluations: Sequence[Standing]) -> None:
    """The batches of evaluations have no steps that tell, so they go by the results beside them."""
    r = batches.results
    for one in evaluations if (r.points[:-1] == r.points.max()).all() else ():
        if np.array_equal(one.results.part, r.part):  # all are alike, and each has its result
            batches.epoch, batches.unsure = one.epoch, one.unsure
            return
    for one in evaluations:
        comes_inside = (~one.sure & (one.epoch != 0) & ~one.results.is_open).any()
        batches.unsure |= bool(comes_inside) and not r.sees_each_batch
        batches.unsure |= r.is_open & (one.unsure & one.results.is_open).any()


def _steps_at_marks(standing: Standing, chosen: Array) -> Iterator[tuple[int, float]]:
    return zip(standing.results.step[chosen].tolist(), standing.epoch[chosen].tolist(), strict=True)
