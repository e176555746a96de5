"""Each point gets its tick, and each series its rate: by its step, or by when it was written."""

from __future__ import annotations

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.conventions.vocabulary import Per
from tb_epochs_plugin.model.apply.numbers import epochs_of, numbered_apart
from tb_epochs_plugin.model.lead import named_for_epochs
from tb_epochs_plugin.model.measure.counters import Counter
from tb_epochs_plugin.model.measure.ends import Ends
from tb_epochs_plugin.model.measure.log import Log
from tb_epochs_plugin.model.series import gaps, median
from tb_epochs_plugin.model.streams import Place
from tb_epochs_plugin.model.timeline import EPSILON, UNKNOWN, Axis, Timeline
from tb_epochs_plugin.model.tolerances import ENOUGH

ESTIMATED = frozenset[Axis](["epoch", "samples"])
_STEP = frozenset[Axis](["step"])


class Placing:
    """Puts the counters of one log on its timeline, which rests on `ends` if on any."""

    def __init__(self, timeline: Timeline, ends: Ends | None, log: Log) -> None:
        self._timeline, self._ends, self._log = timeline, ends, log
        # To the epochs as the log counts them, which may be sub-epochs.
        ramp, parts = timeline.ramps.get("epoch"), timeline.sub_epochs
        self._ramp = ramp.scaled(parts) if ramp and parts > 1 else ramp
        self._finished = timeline.whole[1] * parts
        self._ticks_are_epochs = ends is not None and ends.ticks_are_epochs

    def place(self, counter: Counter) -> Place:
        """Return where its points stand, in the order of writing."""
        place = self._at_steps(counter) if counter.kind == "same" else self._elsewhere(counter)
        if counter.progress.rough and self._ramp and (self._ramp(place.tick).round(6) % 1).any():
            place = place._replace(guessed=place.guessed | ESTIMATED)
        if place.step is not None and place.step.min() == -1:
            place = place._replace(step=place.step.clip(0))
        return place

    def _elsewhere(self, counter: Counter) -> Place:
        timeline, ramp, series = self._timeline, self._ramp, counter.series
        if counter.label.counts == "samples":
            if samples := timeline.ramps.get("samples"):
                return Place(timeline, samples.inverse(series.step.astype(float)))
            self._log.notice(f"The steps of `{series.tag}` count samples: give the batch size.")
        if ramp and (epoch := epochs_of(counter, ramp, self._finished)) is not None:
            per: Per = "batch" if counter.kind == "bursts" else "epoch"
            step = None if counter.stated is None else _each_point(counter, counter.stated)
            return Place(timeline, ramp.inverse(epoch), per, step, by_epoch=True)
        if not counter.interleaved and counter.kind != "bursts":
            return Place(UNKNOWN, series.step)
        if ramp and named_for_epochs(series) and timeline.source in ("inferred", "assumed"):
            self._log.notice(f"The epochs of `{series.tag}` disagree with the rest of the log.")
        return self._between_epochs(counter) if self._ticks_are_epochs else self._by_order(counter)

    def _at_steps(self, counter: Counter) -> Place:
        timeline, label, tick = self._timeline, counter.label, counter.tick
        if self._ticks_are_epochs:
            apart = numbered_apart(counter)
            return Place(timeline, tick - apart if apart else tick, "epoch")
        if not self._ramp or label.rate == "batch":
            return Place(timeline, tick)
        if not label.held_out and len(tick) > 2 * self._finished + 2:
            return Place(timeline, tick, "batch")
        # The step may have been counted up after the epoch's last batch.
        has_batch = counter.with_lead or (counter.bracket[0] == tick) & counter.interleaved
        snapped = self._snap(tick, np.where(has_batch, tick, tick - 1), tick)
        if not (label.held_out or label.rate or self._once_per_epoch(counter, self._ramp(snapped))):
            return Place(timeline, tick)
        if not np.count_nonzero(snapped != tick):
            return Place(timeline, tick, "epoch")
        steps = timeline.ramps.get("step")
        guessed = _STEP if steps and not steps.is_exact(tick).all() else frozenset()
        return Place(timeline, snapped, "epoch", timeline.convert(tick, "step"), guessed=guessed)

    def _once_per_epoch(self, counter: Counter, epoch: Array) -> bool:
        """Tell a train value of each epoch from a batch that happens to be an epoch's last."""
        if epoch[0] < 0.5 or np.count_nonzero(abs(epoch - epoch.round()) > 1e-6):
            return False
        if counter.label.role != "value" or (gaps(epoch).round() == 1).all():
            return True
        # Every nth epoch's value comes with its evaluation, and every nth batch does not.
        held_out = (one.tick for one in self._log.evaluations if one.label.held_out)
        return any(np.array_equal(tick, counter.tick) for tick in held_out)

    def _snap(self, tick: Array, low: Array, high: Array) -> Array:
        """Move each tick to the end of an epoch, if one lies between `low` and `high`."""
        if not self._ramp:
            return tick
        epoch = np.floor(self._ramp(high) + EPSILON)
        end = self._ramp.inverse(epoch)
        return np.where((end >= low - 1e-6) & (epoch <= self._finished), end, tick)

    def _by_order(self, counter: Counter) -> Place:
        timeline, series, label = self._timeline, counter.series, counter.label
        low, high = counter.bracket
        per: Per | None = "batch" if counter.kind == "bursts" else None
        if counter.stated is not None:
            step = _each_point(counter, counter.stated)
            return Place(timeline, self._snap(step, np.maximum(low, step - 1), step), per, step)
        if (beyond := _beyond_lead(counter)) is not None:
            low, high = low + beyond, high + beyond + 1
        told_ends = self._ends is not None and counter is self._ends.counter
        if label.held_out or label.rate == "epoch" or len(low) == 1 or told_ends:
            guessed = _STEP if (low == high).all() else ESTIMATED | _STEP
            per = per or ("epoch" if told_ends else None)
            return Place(timeline, self._snap(low, low, high), per, guessed=guessed)
        if len(series.drops) or series.first == series.last:
            return Place(timeline, low, per, guessed=ESTIMATED | _STEP)
        # A counter of its own stays as the stock tab shows it.
        return Place(timeline, low, per, series.step, guessed=ESTIMATED)

    def _between_epochs(self, counter: Counter) -> Place:
        """Place a counter beside a lead that has one point per epoch."""
        progress, before, bursts = counter.progress, counter.before, counter.kind == "bursts"
        interval = progress.interval
        ticks = np.hstack([progress.first - interval, progress.tick, progress.last + interval])
        if not bursts and len(counter) > 2 * len(progress):  # batches, spread over their epoch
            first, last = before.searchsorted(before), before.searchsorted(before, "right")
            sizes = np.maximum(last - first, median(last - first))
            tick = ticks[before] + (np.arange(len(before)) - first + 1) / sizes * interval
            return Place(self._timeline, tick, "batch", guessed=ESTIMATED)
        # An evaluation is written just before its epoch's train value, or just after it.
        too_many = len(counter.groups) > len(progress)
        is_ahead = before[0] == 0 and before[-1] < len(progress) and not too_many
        may_be_batches = not (counter.label.held_out or counter.label.rate == "epoch")
        is_unsure = too_many or (may_be_batches and len(counter) < len(progress))
        guessed = ESTIMATED if is_unsure else frozenset()
        per: Per = "batch" if bursts else "epoch"
        return Place(self._timeline, ticks[before + is_ahead], per, guessed=guessed)


def _beyond_lead(counter: Counter) -> Array | None:
    """Return the ticks since the lead's last point, by the time, if evaluations went on."""
    progress, late = counter.progress, counter.before == len(counter.progress)
    if counter.kind != "own" or late.sum() < ENOUGH - 1 or late.all() or len(progress) < ENOUGH:
        return None
    if late.sum() <= 2 * len(counter) / len(progress) + 0.5:
        return None  # it is logged more often than the lead
    times = progress.lead.wall_time
    speed = (progress.last - progress.first) / max(times[-1] - times[0], 1e-9)
    return np.where(late, (counter.series.wall_time - times[-1]).clip(0) * speed, 0).round()


def _each_point(counter: Counter, per_evaluation: Array) -> Array:
    return np.repeat(per_evaluation, np.diff(counter.groups, append=len(counter)))
