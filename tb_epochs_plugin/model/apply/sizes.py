"""The sizes that the user gives become axes, in a log of any kind."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from tb_epochs_plugin.model.apply.samples import samples_by_epoch, samples_by_steps
from tb_epochs_plugin.model.timeline import EPSILON, Extent, Ramp, Timeline
from tb_epochs_plugin.settings.given import Given


def with_sizes(read: Timeline, extent: Extent, given: Given, own: Given) -> Timeline:
    """Return the timeline that was `read`, with all that is `given`. `own` is for it alone."""
    if not (given.steps_per_epoch or given.dataset_size or given.batch_size):
        return read
    timeline = read
    if "step" in read.ramps or given.step_counts == "samples":
        if read.source == "logger" and "epoch" in read.ramps:  # nothing overrides a record
            timeline = _with_open_epoch(read, given, extent.last)
        elif not is_without_epochs(read, given):
            timeline = _with_epochs(read, extent, given, own)
    return _with_steps_and_samples(timeline, extent, given)


def is_without_epochs(read: Timeline, given: Given) -> bool:
    """Tell whether the user says that it has none, and the log has not overruled that."""
    return "epoch" not in read.ramps and (read.source == "given" or given.has_epochs is False)


def _epoch_steps(given: Given) -> int | None:
    """Return the steps in an epoch; a short last batch is taken to count."""
    if given.steps_per_epoch or not (given.dataset_size and given.batch_size):
        return given.steps_per_epoch
    return math.ceil(given.dataset_size / given.batch_size)


def _with_open_epoch(timeline: Timeline, given: Given, last: float) -> Timeline:
    """The epoch under way was taken to be as long as the one before. A number can confirm that."""
    epoch, done = timeline.ramps["epoch"], timeline.whole[1]
    edges = epoch.inverse(np.array([done, done + 1]))
    for axis, number in (("step", given.steps_per_epoch), ("samples", given.dataset_size)):
        ramp = timeline.ramps.get(axis)
        if ramp and last <= edges[1] and round(float(np.diff(ramp(edges))[0])) == number:
            epoch = replace(epoch, exact=epoch.exact | (epoch.value > done))
    return replace(timeline, ramps={**timeline.ramps, "epoch": epoch})


def _with_epochs(read: Timeline, extent: Extent, given: Given, own: Given) -> Timeline:
    """What is given for one training overrides what was inferred. For many, it fills gaps."""
    is_proven, last = read.source in ("inferred", "given"), extent.last
    overrides = _epoch_steps(own) or (own.step_counts == "samples" and own.dataset_size)
    if (is_proven and not overrides) or not (found := _given_epochs(read, extent.origin, given)):
        return read
    ramp, sentence = found
    if read.source == "logger":  # it may have been adopted in a training under way
        value = ramp.value - ramp.at(extent.origin) + read.whole[0]
        ramp = replace(ramp, value=value, straight=True)
    by_sizes = not given.steps_per_epoch and given.step_counts != "samples"
    if by_sizes and (old := read.ramps.get("epoch")):
        apart = abs(old.at(last) - ramp.at(last)) / max(ramp.at(last), EPSILON)
        if apart <= 1.5 / (_epoch_steps(given) or math.inf):
            # Sizes do not tell whether a short last batch was dropped, and the log does.
            return read if is_proven else replace(read, source="given", evidence=sentence)
    whole = extent.first_whole(ramp), ramp.at(last) + EPSILON
    ramps = {**read.ramps, "epoch": ramp}
    return replace(read, source="given", evidence=sentence, ramps=ramps, whole=whole)


def _given_epochs(read: Timeline, origin: float, given: Given) -> tuple[Ramp, str] | None:
    samples, steps = read.ramps.get("samples"), _epoch_steps(given)
    if given.step_counts == "samples":
        size = given.dataset_size or (steps or 0) * (given.batch_size or 0)
        sentence = f"As given, steps count samples, and an epoch has {size:,}."
        return (Ramp.line(0, size, 1, exact=True), sentence) if size else None
    if samples and given.dataset_size and not given.steps_per_epoch:
        sentence = f"As given, an epoch has {given.dataset_size:,} of the logged samples."
        return samples.scaled(1 / given.dataset_size), sentence
    if not steps:
        return None
    old = read.ramps.get("epoch")
    if old and read.source == "inferred" and old.tick_at(1) - old.tick_at(0) == steps:
        origin = old.tick_at(0)  # the log shows where epochs of this length begin
    return Ramp.line(origin, steps, 1, exact=True), f"As given, an epoch has {steps:,} steps."


def _with_steps_and_samples(timeline: Timeline, extent: Extent, given: Given) -> Timeline:
    """Add those of the two axes that it lacks."""
    ramps, steps = dict(timeline.ramps), _epoch_steps(given)
    epoch, samples, has_steps = ramps.get("epoch"), ramps.get("samples"), "step" in ramps
    in_samples = given.step_counts == "samples" and not has_steps
    if epoch and steps and not has_steps:
        ramps["step"] = epoch.scaled(steps, exact=not in_samples)
    elif in_samples and given.batch_size:
        ramps["step"] = Ramp.line(0, given.batch_size, 1, exact=False)
    if samples and (samples.exact is not False or samples.straight):
        pass  # they were counted, and not added up from the logged batch sizes
    elif epoch and given.dataset_size and has_steps:
        last = epoch.at(extent.last)
        ramps["samples"] = samples_by_epoch(epoch, last, given.dataset_size, given.batch_size)
    elif epoch and given.dataset_size:
        ramps["samples"] = epoch.scaled(given.dataset_size)
    elif given.batch_size and "step" in ramps:
        ramps["samples"] = samples_by_steps(ramps, given.batch_size, extent.origin)
    return replace(timeline, ramps=ramps)
