"""A report's rankings: one for each metric, split and direction that its reader can choose."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from tb_epochs_plugin.conventions.vocabulary import TRAIN
from tb_epochs_plugin.model.catalog import Trainings
from tb_epochs_plugin.model.timeline import Axis
from tb_epochs_plugin.model.training import Training
from tb_epochs_plugin.report.contents import MOST_SETTINGS
from tb_epochs_plugin.views.ranking.question import Choices, question_of
from tb_epochs_plugin.views.ranking.ranking import rank
from tb_epochs_plugin.views.ranking.reply import copies, reply
from tb_epochs_plugin.views.values.metrics import Metric

_ENOUGH_ROWS = 5000  # after which no further metric is ranked
_LEFT_OUT_PER_ROW = 10  # so many trainings that lack a metric cost as much as a row


def rankings(
    found: Trainings,
    metrics: Sequence[Metric],
    groups: Mapping[str, Sequence[Training]],
    choices: Choices,
    axes: Sequence[Axis],
    names: Mapping[str, str],
    now: float,
) -> Iterator[dict[str, Any]]:
    """Yield each `Ranking` of frontend/src/best/reply.ts, the usual one of each metric first.

    The budget, the baseline and the shown columns hold for all of them, and the target for the
    chosen metric. Only a race differs from axis to axis.
    """
    trainings = list(found.by_name.values())
    if (opening := question_of(trainings, metrics, choices)) is None:
        return
    scalars = (metric for metric in metrics if not metric.histogram)
    rows = 0
    for metric in sorted(scalars, key=lambda metric: metric.name != opening.ranked.metric):
        if rows > _ENOUGH_ROWS:
            return
        is_first = metric.name == opening.ranked.metric
        own = choices if is_first else replace(choices, metric=metric.name, target=None)
        raced = dict.fromkeys([choices.axis, *(() if own.target is None else axes)])
        groupings = ({}, groups) if groups else ({},)
        splits = sorted(metric.splits, key=lambda split: split == TRAIN)
        directions = metric.lower_is_better, not metric.lower_is_better
        for split, lower, axis, grouping in product(splits, directions, raced, groupings):
            asked = replace(own, split=split, lower_is_better=lower, axis=axis)
            if split != opening.ranked.split:
                asked = replace(asked, select_on=None)
            if ranking := rank(found, trainings, grouping, asked, now, metrics):
                rows += len(ranking.rows) + len(trainings) // _LEFT_OUT_PER_ROW
                best = reply(ranking, is_live=False) | {
                    "copies": copies(ranking, names, MOST_SETTINGS)
                }
                yield {"axis": axis, "grouped": bool(grouping), "best": best}
