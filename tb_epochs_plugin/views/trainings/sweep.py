"""What the tab is told of a sweep: the settings that differ, the seeds, and the further axes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from tb_epochs_plugin.hparams.keys import is_noise
from tb_epochs_plugin.model.catalog import Trainings, natural
from tb_epochs_plugin.model.remembered import remembered
from tb_epochs_plugin.views.trainings.differences import differences, shared_settings
from tb_epochs_plugin.views.trainings.summary import missing, summary

MOST_DIFFERENCES = 40


@dataclass(frozen=True)
class Sweep:
    """Fields of the `Overview` and of each `Training` in frontend/src/api.ts."""

    overview: dict[str, Any]
    trainings: dict[str, dict[str, Any]]
    notices: list[str]


def hparams_notices(found: Trainings) -> list[str]:
    """Return a sentence for each file whose hyperparameters are ignored."""
    notices = (one for training in found.by_name.values() for one in training.hparams.notices)
    return list(dict.fromkeys(notices))


@remembered()
def sweep_of(found: Trainings) -> Sweep:
    with_data = [training for training in found.by_name.values() if not training.empty]
    differing = differences(with_data)[:MOST_DIFFERENCES]
    shared = shared_settings(with_data) if with_data else {}
    axes = {axis for training in with_data for axis in training.timeline.more_axes}
    overview = {
        "axes": sorted(axes, key=lambda axis: (axis != "tokens", natural(axis))),
        "differences": differing,
        "shared_hparams": [pair for pair in shared.items() if not is_noise(pair[0])],
    }
    trainings = {
        name: {
            "hparams": [one.of(training.hparams.settings) for one in differing],
            "missing": summary(training)["missing"]
            | {axis: missing(training, axis) for axis in axes if not training.timeline.ramp(axis)},
        }
        for name, training in found.by_name.items()
    }
    return Sweep(overview, trainings, hparams_notices(found))
