"""What the tab is told of a logdir, apart from where it lies."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tb_epochs_plugin.model.catalog import Trainings
from tb_epochs_plugin.views.trainings.states import activity
from tb_epochs_plugin.views.trainings.summary import summary
from tb_epochs_plugin.views.trainings.sweep import sweep_of
from tb_epochs_plugin.views.values.holdings import holdings
from tb_epochs_plugin.views.values.metrics import Metric
from tb_epochs_plugin.views.values.splits import split_order


def overview(
    found: Trainings, metrics: Sequence[Metric], folder: str, now: float
) -> dict[str, Any]:
    """Return the `Overview` of frontend/src/api.ts, with directories relative to the logdir.

    `now` is when the logdir was read.
    """
    sweep = sweep_of(found)
    return sweep.overview | {
        "logdir": "",
        "arguments": {"logdir": "", "given": ""},
        "unsaved": [],
        "folder": folder,
        "logdir_missing": False,
        "now": now,
        "notices": [*found.notices, *sweep.notices],
        "trainings": [
            summary(one) | sweep.trainings[name] | vars(activity(one, now))
            for name, one in found.by_name.items()
        ],
        "metrics": metrics,
        "holdings": holdings(found, metrics),
        "splits": split_order(split for metric in metrics for split in metric.splits),
    }
