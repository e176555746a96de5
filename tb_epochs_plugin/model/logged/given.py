"""The user's numbers on our logger's log. They fill its gaps, and never override a record."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.model.apply.sizes import epoch_steps
from tb_epochs_plugin.model.timeline import EPSILON, Ramp, Timeline
from tb_epochs_plugin.settings.given import Given

_MOST_EPOCHS = 1_000_000  # that get a landmark each


def with_given(timeline: Timeline, given: Given, origin: float, last: float) -> Timeline:
    """Return `timeline` with the axes that `given` supplies.

    Its first epoch began at the tick `origin`, and it has come as far as `last`.
    """
    if not (given.steps_per_epoch or given.dataset_size or given.batch_size):
        return timeline
    if "epoch" not in timeline.ramps:
        if given.has_epochs is not False:
            timeline = _with_epochs(timeline, given, origin, last)
    elif "step" in timeline.ramps:
        timeline = _with_open_epoch(timeline, given, last)
    ramps = dict(timeline.ramps)
    epoch = ramps.get("epoch")
    if epoch and "step" not in ramps and (steps := epoch_steps(given)):
        ramps["step"] = epoch.scaled(steps)
    if "samples" not in ramps:
        if epoch and given.dataset_size:
            ramps["samples"] = _samples(epoch, timeline, given.dataset_size)
        elif "step" in ramps and given.batch_size:
            ramps["samples"] = ramps["step"].scaled(given.batch_size, exact=False)
    return replace(timeline, ramps=ramps)


def refusals(timeline: Timeline, given: Given) -> Iterator[str]:
    """Yield a sentence for each given number that the finished `timeline` does not bear out."""
    has_epochs = "epoch" in timeline.ramps
    if given.has_epochs is False and has_epochs:
        yield "Its epochs stay, although it is given as having none: EpochLogger recorded them."
    elif given.has_epochs and not has_epochs:
        yield "It is given as having epochs, but EpochLogger recorded none. Give their length."
    if given.reading:
        yield "The given reading is not used: EpochLogger's records leave only one."
    if given.sub_epochs not in (None, timeline.sub_epochs):
        yield (
            f"The given number of sub-epochs, {given.sub_epochs:,}, is not used: EpochLogger "
            f"recorded {timeline.sub_epochs:,}. Pass it `sub_epochs` to change that."
        )
    if given.step_counts not in (None, "updates"):
        yield f"Steps are not taken as {given.step_counts}: EpochLogger's steps count updates."
    sizes = [
        ("number of steps per epoch", given.steps_per_epoch, "step", "steps"),
        ("dataset size", given.dataset_size, "samples", "samples"),
    ]
    for name, number, axis, unit in sizes:
        if not number:
            continue
        refused = f"The given {name}, {number:,}, is not used"
        if given.has_epochs is False and not has_epochs:
            yield f"{refused}: the training is given as having no epochs."
        elif (lengths := _lengths(timeline, axis)) is None:
            yield f"{refused}: it also needs the batch size or the steps per epoch."
        elif not lengths.min() <= number <= lengths.max():
            yield f"{refused}: {_by(timeline)}, an epoch has {_range(lengths)} {unit}."
    if given.batch_size:
        yield from _batch_refusal(timeline, given.batch_size)


def _with_epochs(timeline: Timeline, given: Given, origin: float, last: float) -> Timeline:
    samples = timeline.ramps.get("samples")
    if samples and given.dataset_size and not given.steps_per_epoch:
        done = replace(samples, value=samples.value - samples.at(origin), straight=True)
        ramp = done.scaled(1 / given.dataset_size)
        sentence = f"As given, an epoch has {given.dataset_size:,} of the logged samples."
    elif steps := epoch_steps(given):
        ramp = Ramp.line(origin, steps, 1, exact=True)
        sentence = f"As given, an epoch has {steps:,} steps."
    else:
        return timeline
    first = timeline.whole[0]
    ramps = {**timeline.ramps, "epoch": replace(ramp, value=ramp.value + first)}
    whole = first, first + ramp.at(last) + EPSILON
    return replace(timeline, source="given", evidence=sentence, ramps=ramps, whole=whole)


def _with_open_epoch(timeline: Timeline, given: Given, last: float) -> Timeline:
    """The epoch under way was taken to be as long as the one before. A number can confirm that."""
    epoch, done = timeline.ramps["epoch"], timeline.whole[1]
    edges = epoch.inverse(np.array([done, done + 1]))
    for axis, number in (("step", given.steps_per_epoch), ("samples", given.dataset_size)):
        ramp = timeline.ramps.get(axis)
        if ramp and last <= edges[1] and round(float(np.diff(ramp(edges))[0])) == number:
            epoch = replace(epoch, exact=epoch.exact | (epoch.value > done))
    return replace(timeline, ramps={**timeline.ramps, "epoch": epoch})


def _whole_epochs(timeline: Timeline) -> Array:
    """Return the numbers that bound the log's whole epochs, or else its only one."""
    last = math.floor(timeline.whole[1] + EPSILON)
    first = min(math.ceil(timeline.whole[0] - EPSILON), last)
    return first + np.arange(min(max(last - first, 1), _MOST_EPOCHS) + 1.0)


def _samples(epoch: Ramp, timeline: Timeline, size: int) -> Ramp:
    """Exact at each epoch's end. Between them, the sizes of the batches are unknown."""
    numbers = _whole_epochs(timeline)
    tick = epoch.inverse(numbers).round(6)
    return Ramp(tick, numbers * size, epoch.is_exact(tick), straight=False)


def _lengths(timeline: Timeline, axis: str) -> Array | None:
    """Return how long the epochs are on `axis`."""
    epoch, ramp = timeline.ramps.get("epoch"), timeline.ramps.get(axis)
    if epoch is None or ramp is None:
        return None
    return np.diff(ramp(epoch.inverse(_whole_epochs(timeline)))).round()


def _batch_refusal(timeline: Timeline, size: int) -> Iterator[str]:
    step, samples = timeline.ramps.get("step"), timeline.ramps.get("samples")
    refused = f"The given batch size, {size:,}, is not used"
    if step is None or samples is None:
        yield f"{refused}: it also needs the steps per epoch or the dataset size."
        return
    steps = np.diff(step(samples.tick))
    sizes = (np.diff(samples.value)[steps > 0] / steps[steps > 0]).round()
    # Between two landmarks that are far apart, an epoch's short last batch lowers the mean.
    room = size / steps.max() if steps.max() > 1 else 0
    if len(sizes) and not sizes.min() <= size <= sizes.max() + room:
        yield f"{refused}: {_by(timeline)}, a step has {_range(sizes)} samples."


def _by(timeline: Timeline) -> str:
    others = " and the other numbers" if timeline.source == "given" else ""
    return f"by EpochLogger's records{others}"


def _range(values: Array) -> str:
    low, high = values.min(), values.max()
    return f"{low:,.0f}" if low == high else f"{low:,.0f} to {high:,.0f}"
