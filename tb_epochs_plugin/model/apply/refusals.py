"""What the user is told where a log does not bear out what they gave."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.model.apply.sizes import is_without_epochs
from tb_epochs_plugin.model.timeline import EPSILON, Timeline
from tb_epochs_plugin.model.tolerances import MOST_EPOCHS, SAME_LENGTH
from tb_epochs_plugin.settings.given import Given


def of_records(timeline: Timeline, given: Given, recorder: str, counts: str) -> Iterator[str]:
    """Yield a sentence for each setting that the records overrule. Their step `counts` this."""
    has_epochs = "epoch" in timeline.ramps
    if given.has_epochs is False and has_epochs:
        yield f"Its epochs stay, although it is given as having none: {recorder} recorded them."
    elif given.has_epochs and not has_epochs:
        yield f"It is given as having epochs, but {recorder} recorded none. Give their length."
    if given.reading:
        yield f"The given reading is not used: the records of {recorder} leave only one."
    if given.sub_epochs not in (None, timeline.sub_epochs):
        yield f"The given sub-epochs are not used: {recorder} recorded {timeline.sub_epochs:,}."
    if given.step_counts not in (None, counts):
        yield f"Steps are not taken as {given.step_counts}: by {recorder}, steps count {counts}."


def of_sizes(read: Timeline, timeline: Timeline, given: Given, last: float) -> Iterator[str]:
    """Yield one for each size that is at odds with what was `read`, or that changed nothing."""
    old, new = read.ramps.get("epoch"), timeline.ramps.get("epoch")
    logged, told = (old.at(last), new.at(last)) if old and new and new is not old else (0, 0)
    if read.source in ("inferred", "given") and abs(logged - told) > SAME_LENGTH * told:
        yield (
            f"The given numbers end this training at epoch {told:.4g}, but its log says "
            f"{logged:.4g}. {read.evidence}"
        )
    if (given.sub_epochs or 1) > 1 and read.source != "logger" and (not old or new is not old):
        yield "The given sub-epochs are not used: they divide only epochs that were inferred."
    sizes = [
        ("number of steps per epoch", given.steps_per_epoch, "step", "the dataset size"),
        ("dataset size", given.dataset_size, "samples", "the steps per epoch"),
    ]
    for name, number, axis, other in sizes:
        refused, ramp = f"The given {name}, {number or 0:,}, is not used", timeline.ramps.get(axis)
        if number and is_without_epochs(read, given):
            yield f"{refused}: the training is given as having no epochs."
        elif number and not (new and ramp):
            yield f"{refused}: it also needs the batch size or {other}."
        elif number and new and ramp and ramp is read.ramps.get(axis):
            ends = new.inverse(_whole_epochs(timeline))
            if found := _other_than(number, np.diff(ramp(ends)), exact=ramp.is_exact(ends).all()):
                yield f"{refused}: {_by(timeline)}, an epoch has {found} {axis.rstrip('s')}s."
    if given.batch_size and (reason := _of_batch_size(timeline, given.batch_size)):
        yield f"The given batch size, {given.batch_size:,}, is not used: {reason}."


def _of_batch_size(timeline: Timeline, size: int) -> str | None:
    step, samples = timeline.ramps.get("step"), timeline.ramps.get("samples")
    if step is None or samples is None:
        return "it also needs the steps per epoch or the dataset size"
    steps = np.diff(step(samples.tick))
    sizes = np.diff(samples.value)[steps > 0] / steps[steps > 0]
    # Between two landmarks that are far apart, an epoch's short last batch lowers the mean.
    room = size / steps.max() if steps.max() > 1 else 0
    found = _other_than(size, sizes, room, exact=step.is_exact(samples.tick).any())
    return found and f"{_by(timeline)}, a step has {found} samples"


def _whole_epochs(timeline: Timeline) -> Array:
    """Return the numbers that bound the log's whole epochs, or else its only one."""
    last = math.floor(timeline.whole[1] + EPSILON)
    first = min(math.ceil(timeline.whole[0] - EPSILON), last)
    return first + np.arange(min(max(last - first, 1), MOST_EPOCHS) + 1.0)


def _other_than(number: int, found: Array, room: float = 0, *, exact: object) -> str | None:
    """Return the range of what was `found` as text, unless `number` lies in it."""
    low, high = (round(found.min()), round(found.max())) if len(found) else (number, number)
    if low <= number <= high + room:
        return None
    return "about " * (not exact) + (f"{low:,}" if low == high else f"{low:,} to {high:,}")


def _by(timeline: Timeline) -> str:
    return "by its log and the other numbers" if timeline.source == "given" else "by its log"
