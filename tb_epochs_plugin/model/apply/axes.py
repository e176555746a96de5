"""The timeline of a log: the axes that its chosen ends give, and those that the log counts."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from tb_epochs_plugin.model.apply.epochs import ramp_of
from tb_epochs_plugin.model.apply.samples import logged_samples
from tb_epochs_plugin.model.measure.ends import Ends
from tb_epochs_plugin.model.measure.log import Log
from tb_epochs_plugin.model.measure.progress import Progress
from tb_epochs_plugin.model.timeline import IDENTITY, Axis, Ramp, Source, Timeline
from tb_epochs_plugin.settings.given import Given


def timeline_of(
    ends: Ends | None, source: Source, sentence: str, log: Log, given: Given
) -> Timeline:
    """Return what the log itself tells. Without `ends` it has no epochs."""
    ramps: dict[Axis, Ramp] = {}
    parts = 1 if source == "logger" else given.sub_epochs or 1
    whole, epoch = (0.0, 0.0), None
    if ends:
        epoch, finished = ramp_of(ends, log)
        ramps["epoch"] = epoch if parts == 1 else epoch.scaled(1 / parts)
        whole = log.extent.first_whole(epoch) / parts, (finished + 1e-6) / parts
    if ends and parts > 1:
        source = "assumed" if source == "assumed" else "given"
        sentence += f" As given, {parts} of these make one epoch."
    has_steps = not (ends and ends.ticks_are_epochs)
    if has_steps:
        ramps["samples" if given.step_counts == "samples" else "step"] = _steps(epoch, log.progress)
    trust_size = has_steps and not given.batch_size
    if "samples" not in ramps and (samples := logged_samples(log, trust_size=trust_size)):
        ramps["samples"] = samples
    from_zero = ends is not None and parts == 1 and _counts_from_zero(ends)
    return Timeline(source, sentence, ramps, whole, parts, from_zero)


def _counts_from_zero(ends: Ends) -> bool:
    as_each_begins = ends.kind == "scalar" and ends.shift == 0 and ends.epoch[0] == 0
    return ends.kind != "marks" and bool(ends.shift == 1 or as_each_begins)


def _steps(epoch: Ramp | None, progress: Progress) -> Ramp:
    if epoch and progress.fresh and epoch.at(progress.origin) >= 1:
        # The counter began anew in this directory, though the training did not.
        return Ramp.line(epoch.tick_at(0) - progress.origin, 1, 1, exact=False)
    if progress.rebuilt_from is None:
        return IDENTITY
    if progress.rebuilt_from == 0:
        return replace(IDENTITY, exact=False)
    # An epoch may have ended at any unlogged step after the last that stands, so not at that.
    last = progress.tick[progress.rebuilt_from - 1] - progress.rough / 2
    logged = np.array([progress.origin - 1, last])
    return Ramp(logged, logged, np.ones(2, bool))
