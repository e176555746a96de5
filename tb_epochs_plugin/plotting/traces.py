"""Which of a chart's lines the eye should follow. frontend/src/chart/traces.ts is its twin."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.conventions.vocabulary import TRAIN
from tb_epochs_plugin.views.charts.chart import Line

_FEW_EPOCHS = 3  # make no curve,
_MANY_BATCHES = 5  # but so many points for each of them do


@dataclass(frozen=True)
class Trace:
    line: Line
    faint: bool  # it stands behind the same values at the other rate
    stacked: bool  # the batches of one evaluation share a place, and make no line

    @property
    def y(self) -> Array:
        """The values that the eye follows: the smoothed ones, if any."""
        is_raw = self.stacked or self.line["smooth"] is None
        return np.asarray(self.line["y" if is_raw else "smooth"], float)

    @property
    def bands(self) -> list[tuple[Array, Array]]:
        if group := self.line["group"]:
            return [(group["low"], group["high"])]
        edges = [] if self.line["percentiles"] is None else self.line["percentiles"]
        return [(edges[index], edges[-1 - index]) for index in range(len(edges) // 2)]


def traces_of(lines: Sequence[Line]) -> list[Trace]:
    """Batches stand behind their epoch values, unless the chart has too few of those."""
    kept = [line for line in lines if not line["abandoned"]]
    points = {(one["training"], one["split"], one["per"]): one["points"] for one in kept}
    longest = max((n for key, n in points.items() if key[1:] == (TRAIN, "epoch")), default=0)

    def trace(line: Line) -> Trace:
        name, split = line["training"], line["split"]
        epochs, batches = (points.get((name, split, per), 0) for per in ("epoch", "batch"))
        is_short = split == TRAIN and longest <= _FEW_EPOCHS and batches >= _MANY_BATCHES * epochs
        behind = "epoch" if is_short else "batch"
        faint = bool(epochs and batches) and line["per"] == behind and not line["abandoned"]
        return Trace(line, faint, split != TRAIN and bool((np.diff(line["x"]) == 0).any()))

    return list(map(trace, lines))
