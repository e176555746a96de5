"""What is said of a training: its progress, its timeline, and what it lacks."""

from __future__ import annotations

import statistics
from typing import Any

import numpy as np

from tb_epochs_plugin.model.remembered import remembered
from tb_epochs_plugin.model.timeline import AXES, Axis
from tb_epochs_plugin.model.training import Training
from tb_epochs_plugin.settings.given import LARGEST
from tb_epochs_plugin.views.trainings.states import planned_epochs
from tb_epochs_plugin.views.values.splits import split_order

_MOST_EPOCHS = 100  # enough to tell the usual one


@remembered()
def summary(training: Training) -> dict[str, Any]:
    """Return the `Training` of frontend/src/api.ts."""
    timeline, streams = training.timeline, training.streams
    ticks = np.array([*training.span, *training.restarts])
    known = (*AXES, *timeline.more_axes)
    axes = {axis: timeline.convert(ticks, axis) if streams else None for axis in known}
    start, end, *restarts = (
        {axis: None if at is None else float(at[index]) for axis, at in axes.items()}
        for index in range(len(ticks))
    )
    return {
        "name": training.name,
        "directory": training.directory,
        "number": training.number,
        "source": timeline.source,
        "evidence": timeline.evidence,
        "notices": training.notices,
        "empty": training.empty,
        "splits": split_order(stream.split for stream in streams),
        "start": start,
        "end": end,
        "planned_epochs": planned_epochs(training),
        "steps_per_epoch": _steps_per_epoch(training),
        "restarts": restarts,
        "abandoned": training.abandoned_points,
        "missing": {a: missing(training, a) for a in AXES if timeline.ramp(a) is None},
        "given": training.given.to_dict(),
        "given_error": None,
        "continues": training.continues,
        "partners": training.partners,
        "joined": [part._asdict() for part in training.joined],
    }


def _steps_per_epoch(training: Training) -> int | None:
    """The steps in its usual epoch."""
    epoch, step = training.timeline.ramps.get("epoch"), training.timeline.ramps.get("step")
    if epoch is None or step is None:
        return None
    first, last = np.floor(epoch(np.array(training.span))).tolist()
    first = max(first, 0)
    ends = step(epoch.inverse(first + np.arange(min(max(last - first, 1), _MOST_EPOCHS) + 1)))
    usual = statistics.median((ends[1:] - ends[:-1]).tolist())  # numpy's is slow for so few
    return round(usual) if 1 <= usual <= LARGEST else None


def missing(training: Training, axis: Axis) -> dict[str, Any]:
    """Return why `training` has no place on `axis`, and the settings that would supply it."""
    timeline, given = training.timeline, training.given
    fields: list[str] = []
    if axis == "time" and training.table and not training.table.times:
        text = "Its table holds no times. An event file would, or a column `timestamp`."
    elif axis == "time":
        text = "Elapsed time needs points at two steps."
    elif axis == "tokens":
        text = "Nothing in the log counts tokens. Log `tokens_seen`, or give the logger `tokens`."
    elif axis not in AXES:
        text = f"The log has no `{axis}` that only rises."
    elif axis == "epoch" and timeline.source == "given":
        text = timeline.evidence
    elif timeline.source == "logger" and "mark_epoch" not in timeline.evidence:
        text, fields = _missing_from_logger(training, axis)
    elif axis == "epoch" and given.step_counts == "samples":
        text, fields = "Steps count samples. Give the dataset size.", ["dataset_size"]
    elif axis == "epoch":
        text = "Nothing in the log tells the epoch. Give the steps per epoch."
        fields = ["steps_per_epoch"]
    elif axis == "step" and given.step_counts == "samples":
        text, fields = "Steps count samples. Give the batch size.", ["batch_size"]
    elif axis == "step" and timeline.source == "assumed":
        text = "Its steps are taken as epochs. Say what they count, and give the steps per epoch."
        fields = ["step_counts", "steps_per_epoch"]
    elif axis == "step":
        text, fields = "The log has only epochs. Give the steps per epoch.", ["steps_per_epoch"]
    else:
        sizes = {"epoch": "dataset_size", "step": "batch_size"}
        fields = [size for known, size in sizes.items() if known in timeline.ramps]
        wanted = " or the ".join(field.replace("_", " ") for field in fields)
        text = f"Nothing in the log tells the samples. Give the {wanted}."
    return {"text": text, "fields": fields}


def _missing_from_logger(training: Training, axis: Axis) -> tuple[str, list[str]]:
    timeline = training.timeline
    if axis == "epoch":
        return f"{timeline.evidence} Give the steps per epoch.", ["steps_per_epoch"]
    if axis == "step":
        text = "EpochLogger's `step` was never called. Give the steps per epoch."
        return text, ["steps_per_epoch"]
    size = "dataset_size" if "epoch" in timeline.ramps else "batch_size"
    return f"EpochLogger recorded no `samples`. Give the {size.replace('_', ' ')}.", [size]
