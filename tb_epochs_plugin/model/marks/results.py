"""Which points of a series stand at a mark: those with no training between them and it.

Where every batch is logged, the order of writing proves that. Elsewhere training may have gone
unseen, so a place is exact only if the series keeps to one pattern, and its steps or its times
bear that out.
"""

from __future__ import annotations

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.conventions.layout import FINAL_RESULTS
from tb_epochs_plugin.conventions.vocabulary import is_result, words
from tb_epochs_plugin.model.marks.count import Marks
from tb_epochs_plugin.model.measure.counters import Counter
from tb_epochs_plugin.model.series import Series, gaps, median, usual_gap
from tb_epochs_plugin.model.tolerances import ENOUGH, MANY_MORE, is_round

_MOMENT = 0.02  # seconds that a clock may not tell apart
_SHORTEST_EPOCH = 0.1  # seconds, for its times to tell anything
# Of an epoch's time, no more than this is spent after its last train value, or its evaluation.
_AFTER_TRAINING, _AFTER_EVALUATION = 0.5, 0.25


class Results:
    """One series beside the marks. `epoch` is NaN for the points that stand at none.

    The batches of one evaluation count as one *result*, and else each point is one.
    """

    def __init__(self, series: Series, counter: Counter, marks: Marks) -> None:
        self.series, self.counter, self._marks = series, counter, marks
        self.part = part = marks.parts(series)
        least = most = np.zeros(len(series), int)  # the batches that were logged before each point
        begun = ended = np.zeros(len(marks), int)  # and before each mark
        if batches := marks.batches:
            least, most = batches.written_before(series, "left"), batches.written_before(series)
            begun, ended = marks.points_before(batches), marks.points_before(batches, "left")
        progress = counter.progress
        self.sees_each_batch = bool(batches and progress.interval == 1 and not progress.rough)
        self.is_measured = series.label.held_out or is_result(series.label.metric)
        is_new = np.append(True, (gaps(part) > 0) | (least[1:] > most[:-1]))
        self.bursts = series.label.held_out and _in_bursts(
            counter, is_new[part >= marks.whole.start]
        )

        first = np.flatnonzero(is_new | (not self.bursts))  # from here on, all is by result
        self._points = np.diff(first, append=len(series))
        self._part, self._step = part[first], series.step[first]
        self._time = series.wall_time[first + self._points - 1]
        self._is_open = self._part == len(marks)  # after the last mark
        self._starts = least[first] <= np.append(0, begun)[self._part]  # no batch since the mark
        self._ends = most[first] >= np.append(ended, np.inf)[self._part]  # none until the next
        self._trained = np.append(not self._begins_untrained(), np.ones(len(first) - 1, bool))
        epoch, unsure = self._at_marks()
        self.epoch, self.unsure = epoch.repeat(self._points), unsure.repeat(self._points)
        # Whether any result may have been measured inside a marked epoch.
        self.comes_inside = bool(
            ((unsure | np.isnan(epoch)) & self._trained & ~self._is_open).any()
        )

    @property
    def at_marks(self) -> Array:
        return np.asarray(~np.isnan(self.epoch))

    def _at_marks(self) -> tuple[Array, Array]:
        """Return the epoch of each result that stands at a mark, and which of them are unsure."""
        marks, part, follows = self._marks, self._part, self._follows_marks()
        is_first, is_last = np.diff(part, prepend=-1) > 0, np.diff(part, append=np.inf) > 0
        before = self._ends & is_last & self._trained & (not follows)
        after = self._starts & (part > 0) & ~before
        usual = before | (after & is_first & follows)
        if not self.sees_each_batch:
            after &= usual | self._is_closing()
        epoch = np.where(before | after, np.append(0, marks.epoch)[part + before], np.nan)
        unsure = usual & (not self._are_at_ends(usual, follows))
        if self.counter.kind == "same" and marks.batches and self._is_on_schedule():
            epoch[unsure] = np.nan  # its steps tell better
        if self._trained[0]:
            unsure[0] |= before[0] and self._starts[0] and self._first_came_early(before)
        else:
            epoch[0] = 0
        if not self._is_open[0]:  # one whose step starts again may open another training
            may_open = ~usual | (not self.is_measured or not self._trained[0])
            unsure |= after & self._is_open & may_open & (self._step <= self._step[0])
        elif not self.sees_each_batch and self.is_measured and not self._is_final_score():
            unsure |= after & (not self._is_dense())
        return epoch, unsure & ~np.isnan(epoch)

    def _begins_untrained(self) -> bool:
        """Tell whether its first result came before any training."""
        label, part, step = self.series.label, self._part, self._step
        if part[0] or not self._starts[0] or self._marks.begins_late:
            return False
        if self.is_measured and not label.held_out:
            return False
        if not self._ends[0]:  # batches follow, and its step says whether any went unlogged
            return bool(self.sees_each_batch or step[0] <= 1)
        # No batch was logged in the first epoch, so the next result must tell.
        is_followed = len(part) > 1 and (part[1] == 0 or step[1] > part[1])
        return bool(label.held_out and step[0] <= 0 and is_followed)

    def _follows_marks(self) -> bool:
        """Tell whether the loop writes this series just after each mark, and not just before."""
        part, is_late = self._part[self._trained], self._marks.begins_late
        has_first = len(part) > 0 and part[0] == 0
        if has_first and self.is_measured and not self.series.label.held_out and not is_late:
            return False
        after = np.count_nonzero(self._starts & ~self._ends & ~self._is_open & (self._part > 0))
        before = np.count_nonzero(self._ends & ~self._starts & (self._part >= int(is_late)))
        if after or before:
            return bool(after > before)
        # No batch tells. What follows marks has none before the first, and one after the last.
        shares = self._shares_left(~self._is_open & (self._part > 0))
        left = median(shares) if len(shares) else 0
        if 0 < left < _AFTER_EVALUATION / 2:
            return False
        if has_first != self._is_open[-1] and not (is_late and has_first):
            return not has_first
        return left > 0.5

    def _is_closing(self) -> Array:
        """Tell which results follow the last mark, and are not those of an epoch under way."""
        is_open = self._is_open
        if is_open[0]:
            return np.asarray(is_open)
        last_step = self._step[~is_open][-1]
        if self._is_dense():
            return np.asarray(is_open & ~((self._step > last_step) & self._is_on_schedule()))
        return np.asarray(is_open & (self._step <= last_step) & (self._step[0] < last_step))

    def _is_dense(self) -> bool:
        """Tell whether each epoch has several logged batches."""
        marks = self._marks
        return bool(marks.batches and marks.sizes(marks.batches)[marks.whole].min(initial=2) > 1)

    def _is_final_score(self) -> bool:
        """Tell a test, or a summary, from the first value of what is logged only rarely."""
        if self.series.label.held_out:
            return "test" in self.series.label.split or "test" in words(self.series.tag)
        return not self.counter.with_lead or self.series.key[0] == FINAL_RESULTS

    def _are_at_ends(self, usual: Array, follows: bool) -> bool:
        """Tell results that the loop writes as epochs end from those that come near by chance."""
        if self.sees_each_batch or not usual.any() or self._is_open[0]:
            return True
        sizes = self._even_sizes(usual, follows)
        if sizes is None or self._has_uneven_bursts(usual):
            return False
        once_each = sizes.max(initial=1) == 1
        if self._is_on_schedule() and (self.series.label.held_out or self.counter.with_lead):
            if follows:  # had it come after some training, a batch would be logged with it
                in_phase = usual_gap(self._step) % self.counter.progress.interval == 0
                return once_each and in_phase and self._is_dense()
            return bool(self._waits(usual).max() <= _MOMENT)
        if follows:
            has_batches = (self._starts & ~self._ends & ~self._is_open)[usual].any()
            has_none_first = self._is_open[-1] and self._part[self._trained][0] > 0
            return bool(once_each and (has_batches or has_none_first))
        if once_each and self._steps_are_ends(usual):
            return True
        is_rate = not self.is_measured and self._starts[usual].all()  # it may be set beforehand
        return not is_rate and not self._waits_long(usual).any()

    def _even_sizes(self, usual: Array, follows: bool) -> Array | None:
        """Return how many results each epoch has, if every nth has as many and ends with one."""
        marks = self._marks
        counted = self._trained & (follows | ~self._is_open) & (self._part >= marks.whole.start)
        sizes = np.bincount(self._part[counted], minlength=len(marks) + 1)
        sizes = sizes[1:] if follows else sizes[marks.whole]
        filled = np.flatnonzero(sizes)
        is_even = len(filled) < 2 or not (np.ptp(gaps(filled)) or np.ptp(sizes[filled]))
        return sizes if is_even and (usual[counted].all() or sizes.all()) else None

    def _steps_are_ends(self, usual: Array) -> bool:
        """Tell whether its steps are the epochs' numbers, or those of their last updates."""
        step, part = self._step[usual], self._part[usual]
        if len(step) < 2 or gaps(step).min() <= 0 or self.bursts or not self.is_measured:
            return False
        if self.counter.kind == "own" and self._marks.batches:
            return False
        if self.series.label.held_out and step[0] <= 0 and self._is_open[-1] and self._starts[0]:
            return False  # it may have begun untrained, and follow each mark
        return bool(step[1] <= part[1] or 3 * step[0] >= step[1])

    def _has_uneven_bursts(self, usual: Array) -> bool:
        """Tell whether several evaluations, with unseen training between, may pass for one."""
        if not self.bursts:
            return False
        waits = gaps(self.series.wall_time[: self._points[0]])
        pauses = len(waits) and waits.max() > MANY_MORE * median(waits) + _SHORTEST_EPOCH
        return bool(np.ptp(self._points[usual]) or (pauses and not self._marks.batches))

    def _is_on_schedule(self) -> bool:
        """Tell whether it comes at steps that someone may have chosen, such as every 500th."""
        step = self._step[self._trained & (~self._is_open | (np.diff(self._step, prepend=-1) > 0))]
        if not len(step) or step[-1] <= self._marks.epoch[-1] + 1 or self.bursts:
            return False
        strides = gaps(np.unique(step)) if step[0] < step[-1] else step[:1] + (step[0] % 5 == 4)
        return not np.ptp(strides) and (strides[0] % 5 == 0 or is_round(strides[0]))

    def _waits(self, chosen: Array) -> Array:
        """Return the seconds from each of the chosen results to the next mark."""
        return np.asarray(self._marks.wall_time[self._part[chosen]] - self._time[chosen])

    def _shares_left(self, chosen: Array) -> Array:
        """Return those waits as shares of their epochs' times, or 0 where these tell nothing."""
        spans = np.diff(self._marks.wall_time, prepend=self._marks.began)[self._part[chosen]]
        return np.where(
            spans < _SHORTEST_EPOCH, 0, self._waits(chosen).clip(1e-6) / spans.clip(_MOMENT)
        )

    def _first_came_early(self, chosen: Array) -> bool:
        """Tell whether it may have come before any training, unlike those that follow it."""
        first, *others = self._shares_left(chosen)
        return bool(self._waits_long(chosen)[0] and first > 2 * max(others[:1], default=0))

    def _waits_long(self, chosen: Array) -> Array:
        most = _AFTER_EVALUATION if self.series.label.held_out else _AFTER_TRAINING
        return self._shares_left(chosen) > most


def _in_bursts(counter: Counter, is_new: Array) -> bool:
    """Tell whether its points are the batches of evaluations. `is_new`: training came before."""
    if counter.label.rate == "batch" or counter.series.numbered:
        return True
    if len(is_new) < ENOUGH:
        return False
    if usual_gap(counter.series.step) <= 1:
        return bool(is_new.mean() <= 0.5)
    return counter.kind == "bursts" and bool(is_new.mean() <= 1 / ENOUGH)
