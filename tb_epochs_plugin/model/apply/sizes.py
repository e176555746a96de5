"""The sizes that the user gives become axes."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

from tb_epochs_plugin.model.apply.epochs import first_whole
from tb_epochs_plugin.model.apply.samples import samples_by_epoch
from tb_epochs_plugin.model.measure.log import Log
from tb_epochs_plugin.model.timeline import EPSILON, Ramp, Timeline
from tb_epochs_plugin.model.tolerances import SAME_LENGTH
from tb_epochs_plugin.settings.given import Given


def with_sizes(read: Timeline, log: Log, given: Given, own: Given) -> Timeline:
    """Return the timeline that was `read`, with all that is `given`. `own` is for it alone."""
    if not (given.steps_per_epoch or given.dataset_size or given.batch_size or own.sub_epochs):
        return read
    timeline, has_steps = read, "step" in read.ramps or given.step_counts == "samples"
    has_no_epochs = read.source == "given" and "epoch" not in read.ramps
    if has_steps and read.source != "logger" and not has_no_epochs:
        timeline = _with_epochs(read, log, given, own)
    timeline = with_steps_and_samples(timeline, given, log.progress.origin, log.progress.last)
    log.notices.extend(_refusals(read, timeline, own))
    return timeline


def epoch_steps(given: Given) -> int | None:
    """Return the steps in an epoch; a short last batch is taken to count."""
    if given.steps_per_epoch or not (given.dataset_size and given.batch_size):
        return given.steps_per_epoch
    return math.ceil(given.dataset_size / given.batch_size)


def with_steps_and_samples(
    timeline: Timeline, given: Given, origin: float, last: float
) -> Timeline:
    """Add those of the two axes that it lacks. Its ticks go from `origin` to `last`."""
    ramps, steps = dict(timeline.ramps), epoch_steps(given)
    epoch, samples, has_steps = ramps.get("epoch"), ramps.get("samples"), "step" in ramps
    in_samples = given.step_counts == "samples" and not has_steps
    if epoch and steps and not has_steps:
        ramps["step"] = epoch.scaled(steps, exact=not in_samples)
    elif in_samples and given.batch_size:
        ramps["step"] = Ramp.line(0, given.batch_size, 1, exact=False)
    if samples and (samples.straight or in_samples or timeline.source == "logger"):
        pass  # they were counted
    elif epoch and given.dataset_size and has_steps:
        size = given.batch_size
        ramps["samples"] = samples_by_epoch(epoch, epoch.at(last), given.dataset_size, size)
    elif epoch and given.dataset_size:
        ramps["samples"] = epoch.scaled(given.dataset_size)
    elif given.batch_size and has_steps:
        zero = epoch.tick_at(0) if epoch else origin
        ramps["samples"] = Ramp.line(zero, 1, given.batch_size, exact=False)
    elif given.batch_size and "step" in ramps:
        ramps["samples"] = ramps["step"].scaled(given.batch_size, exact=False)
    return replace(timeline, ramps=ramps)


def _with_epochs(timeline: Timeline, log: Log, given: Given, own: Given) -> Timeline:
    """What is given for one training overrides what was inferred. For many, it fills gaps."""
    is_proven, last = timeline.source in ("inferred", "given"), log.last_tick
    overrides = epoch_steps(own) or (own.step_counts == "samples" and own.dataset_size)
    if (is_proven and not overrides) or not (found := _given_epochs(timeline, log, given)):
        return timeline
    ramp, sentence = found
    if old := timeline.ramps.get("epoch"):
        apart = abs(old.at(last) - ramp.at(last)) / max(ramp.at(last), EPSILON)
        by_sizes = not given.steps_per_epoch and given.step_counts != "samples"
        if by_sizes and apart <= 1.5 / (epoch_steps(given) or math.inf):
            # Sizes do not tell whether a short last batch was dropped, and the log does.
            return timeline if is_proven else replace(timeline, source="given", evidence=sentence)
        if is_proven and apart > SAME_LENGTH:
            log.notices.append(
                f"The given numbers end this training at epoch {ramp.at(last):.4g}, but its log "
                f"says {old.at(last):.4g}. {timeline.evidence}"
            )
    whole = first_whole(ramp, log.progress), ramp.at(last) + EPSILON
    ramps = {**timeline.ramps, "epoch": ramp}
    return replace(timeline, source="given", evidence=sentence, ramps=ramps, whole=whole)


def _given_epochs(timeline: Timeline, log: Log, given: Given) -> tuple[Ramp, str] | None:
    samples, steps = timeline.ramps.get("samples"), epoch_steps(given)
    if given.step_counts == "samples":
        size = given.dataset_size or (steps or 0) * (given.batch_size or 0)
        sentence = f"As given, steps count samples, and an epoch has {size:,}."
        return (Ramp.line(0, size, 1, exact=True), sentence) if size else None
    if steps:
        origin, old = log.progress.origin, timeline.ramps.get("epoch")
        if old and timeline.source == "inferred" and old.tick_at(1) - old.tick_at(0) == steps:
            origin = old.tick_at(0)  # the log shows where epochs of this length begin
        return Ramp.line(origin, steps, 1, exact=True), f"As given, an epoch has {steps:,} steps."
    if samples and given.dataset_size:
        sentence = f"As given, an epoch has {given.dataset_size:,} of the logged samples."
        return samples.scaled(1 / given.dataset_size), sentence
    return None


def _refusals(read: Timeline, timeline: Timeline, own: Given) -> Iterator[str]:
    """Yield why a number that was given for this training has changed nothing."""
    changed = {axis for axis, ramp in timeline.ramps.items() if ramp is not read.ramps.get(axis)}
    is_marked = timeline.source == "logger"
    if is_marked and own.steps_per_epoch and "step" not in changed:
        yield "The given steps per epoch are not used: `mark_epoch` recorded the epochs."
    elif own.steps_per_epoch and not changed and timeline.source == "given":
        yield "The given steps per epoch are not used: it has no epochs."
    elif own.steps_per_epoch and not changed:
        yield "The given steps per epoch are not used: steps count samples. Give the dataset size."
    if (own.sub_epochs or 1) > 1 and (is_marked or "epoch" in changed or "epoch" not in read.ramps):
        yield "The given sub-epochs are not used: they divide only epochs that were inferred."
    is_used = changed if own.dataset_size else changed - {"epoch"}
    if (own.dataset_size or own.batch_size) and not is_used:
        name, other = ("dataset size", "batch size")[:: 1 if own.dataset_size else -1]
        if "samples" in read.ramps and own.step_counts != "samples":
            yield f"The given {name} is not used: the log itself counts the samples."
        else:
            yield f"The given {name} is not used: it also needs the {other} or the steps per epoch."
