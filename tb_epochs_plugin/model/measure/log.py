"""One training's series, sorted by their counters."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from tb_epochs_plugin.conventions.layout import FINAL_RESULTS
from tb_epochs_plugin.conventions.vocabulary import is_loss, is_result, may_be_result
from tb_epochs_plugin.model.measure.counters import Counter, counters_of
from tb_epochs_plugin.model.measure.progress import Progress
from tb_epochs_plugin.model.series import Series
from tb_epochs_plugin.model.timeline import Extent

_MOST_ASKED = 8  # counters of one kind that are asked for epochs: a log may hold thousands


class Log:
    """The columns that are measured, and that the plan is then applied to."""

    def __init__(self, series: Sequence[Series], progress: Progress) -> None:
        self.series, self.progress = series, progress
        self.counters = counters_of(series, progress)
        self.lead_counter = next(one for one in self.counters if one.series is progress.lead)
        # The scalars that hold the epoch.
        scalars = [one for one in self.counters if one.label.role in ("epoch", "progress")]
        self.scalars = sorted(scalars, key=len, reverse=True)[:_MOST_ASKED]
        self.notices: list[str] = []

    @cached_property
    def results(self) -> list[Counter]:
        """The counters of what was measured, the likeliest to be written as epochs end first."""
        return sorted(filter(_is_measured, self.counters), key=_rank, reverse=True)[:_MOST_ASKED]

    @cached_property
    def evaluations(self) -> list[Counter]:
        """The counters that may be written as epochs end: held out, or named for the epoch."""
        return [one for one in self.results if one.label.held_out or one.label.rate == "epoch"]

    @cached_property
    def extent(self) -> Extent:
        """An evaluation may show that the training got further than its last logged batch."""
        progress = self.progress
        last = max(one.tick.item(-1) for one in self.counters if one.kind == "same")
        return Extent(progress.origin, progress.first - progress.interval - 1, float(last))

    def notice(self, sentence: str) -> None:
        """Add a notice, unless it differs from an earlier one only in the tag that it names."""
        start = sentence.partition("`")[0]
        if not any(old.startswith(start) for old in self.notices):
            self.notices.append(sentence)


def _is_measured(counter: Counter) -> bool:
    label = counter.label
    return (
        label.role in ("value", "repeat")
        and (is_result(label.metric) or (label.held_out and may_be_result(label.metric)))
        and not label.rescored
        and counter.series.key[0] != FINAL_RESULTS
    )


def _rank(counter: Counter) -> tuple[bool, bool, bool, bool, int]:
    label = counter.label
    named = label.rate == "epoch" or label.counts == "epochs"
    return is_result(label.metric), named, label.held_out, is_loss(label.metric), len(counter)
