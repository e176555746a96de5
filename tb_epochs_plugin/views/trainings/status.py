"""Every training at a glance: its state, its progress, and how its main metric stands."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.model.training import Stream, Training
from tb_epochs_plugin.views.scene.selection import Selection
from tb_epochs_plugin.views.trainings.states import Activity, activity, planned_epochs
from tb_epochs_plugin.views.values.epoch_values import metric_key, streams_of
from tb_epochs_plugin.views.values.metrics import Metric
from tb_epochs_plugin.views.values.splits import split_order

_URGENCY = {"diverged": 0, "silent": 1, "running": 2, None: 3, "finished": 4}


@dataclass(frozen=True)
class Curve:
    """The values that a training is watched by."""

    metric: Metric
    stream: Stream

    @property
    def name(self) -> str:
        return f"{self.stream.split} {self.metric.name}"

    @property
    def latest(self) -> float:
        return float(self.stream.value[-1])

    @property
    def best(self) -> float:
        """NaN if no value is finite."""
        finite = self.stream.value[np.isfinite(self.stream.value)]
        if not len(finite):
            return math.nan
        return float(finite.min() if self.metric.lower_is_better else finite.max())


@dataclass(frozen=True)
class Job:
    training: Training
    activity: Activity
    curve: Curve | None
    group: str | None

    def position(self, axis: str) -> float | None:
        return self.training.position(self.training.span[1], axis)


def jobs_of(chosen: Selection, metrics: Sequence[Metric], now: float) -> list[Job]:
    """Return those that need attention first. A group stays together, at its most urgent member."""
    group_of = {member: name for name, members in chosen.groups.items() for member in members}
    jobs = [
        Job(one, activity(one, now), _curve(one, metrics), group_of.get(one))
        for one in chosen.trainings
    ]
    together: dict[object, list[Job]] = {}
    for job in sorted(jobs, key=lambda job: _URGENCY[job.activity.state]):
        together.setdefault(job.group or job.training, []).append(job)
    return [job for members in together.values() for job in members]


def _curve(training: Training, metrics: Sequence[Metric]) -> Curve | None:
    """Return its first metric: on held-out data and by epoch, as far as it has such values yet."""
    for metric in (metric for metric in metrics if not metric.histogram):
        streams = streams_of(training, (metric_key(metric.name), False))
        # A single test is the final result, and tells nothing of how the training went.
        streams = [one for one in streams if one.split != "test" or len(one) > 1] or streams
        if streams and streams[0].role != "placeholder":
            splits = split_order(stream.split for stream in streams)
            place = {split: at for at, split in enumerate(splits)}
            first = min(
                streams, key=lambda s: (not s.held_out, place.get(s.split, 0), s.per != "epoch")
            )
            return Curve(metric, first)
    return None


def columns(jobs: Sequence[Job]) -> dict[str, Array]:
    """Return one array per column: float64, or objects for text. Unknown is NaN, or None."""
    curves, silences = [job.curve for job in jobs], [job.activity.seconds_silent for job in jobs]
    return {
        "training": np.array([job.training.name for job in jobs], object),
        "state": np.array([job.activity.state for job in jobs], object),
        "epoch": np.array([job.position("epoch") for job in jobs], float),
        "planned_epochs": np.array([planned_epochs(job.training) for job in jobs], float),
        "step": np.array([job.position("step") for job in jobs], float),
        "split": np.array([curve and curve.stream.split for curve in curves], object),
        "metric": np.array([curve and curve.metric.name for curve in curves], object),
        "latest": np.array([curve and curve.latest for curve in curves], float),
        "best": np.array([curve and curve.best for curve in curves], float),
        "seconds_silent": np.array(silences, float).round(),
        "seconds_left": np.array([job.activity.seconds_left for job in jobs], float),
    }
