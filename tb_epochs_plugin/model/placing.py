"""Series to streams: each point gets its tick, each series its rate, and each chart its name."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.conventions.vocabulary import Per
from tb_epochs_plugin.model.counters import Counted
from tb_epochs_plugin.model.landmarks import Evidence
from tb_epochs_plugin.model.pace import named_for_epochs
from tb_epochs_plugin.model.series import Series, falls
from tb_epochs_plugin.model.sizes import UNKNOWN
from tb_epochs_plugin.model.timeline import EPSILON, Axis, Timeline
from tb_epochs_plugin.model.training import Stream, origins_of


def stream_of(series: Series, timeline: Timeline, tick: Array) -> Stream:
    """Return `series` as it was written, at `tick`."""
    label, writers = series.label, max(track.writers for track in series.tracks)
    notes = ["running mean"] * label.running + [f"mean of {writers} writers"] * (writers > 1)
    return Stream(
        label.split,
        label.metric,
        label.rate or ("epoch" if label.held_out else "batch"),
        timeline,
        tick,
        series.value,
        series.wall_time,
        origins_of((len(track), track.file.run, track.tag) for track in series.tracks),
        label.role,
        mean=writers > 1,
        weight=series.weight,
        running=label.running,
        note=", ".join(notes),
    )


class Placing:
    """Puts the series of one training on its timeline."""

    def __init__(self, timeline: Timeline, evidence: Evidence | None, notices: list[str]) -> None:
        self._timeline, self._evidence, self._notices = timeline, evidence, notices
        # To the epochs as the log counts them, which may be sub-epochs.
        ramp = timeline.ramps.get("epoch")
        self._ramp = ramp and ramp.scaled(timeline.sub_epochs)
        self._finished = timeline.whole[1] * timeline.sub_epochs

    def place(self, one: Counted) -> Stream:
        if one.counter == "step":
            stream = self._at_steps(one)
        elif (epoch := self._epochs(one)) is not None and self._ramp:
            per: Per = "batch" if one.counter == "bursts" else "epoch"
            stream = stream_of(one.series, self._timeline, self._ramp.inverse(epoch))
            stream = replace(stream, per=per, by_epoch=True)
            if one.stated is not None:
                stream = replace(stream, step=self._each_point(one, one.stated))
        elif one.interleaved or one.counter == "bursts":
            stream = self._by_write_order(one)
        else:
            stream = stream_of(one.series, UNKNOWN, one.series.step)
        if one.pace.rough and self._ramp and (self._ramp(stream.tick).round(6) % 1).any():
            stream = replace(stream, guessed=stream.guessed | {"epoch", "samples"})
        known_to_rise = stream.tick is one.series.step and one.series.plain
        return stream if known_to_rise else stream.in_order()

    def _at_steps(self, one: Counted) -> Stream:
        label, tick = one.series.label, one.tick
        stream = stream_of(one.series, self._timeline, tick)
        if self._evidence and self._evidence.counts_epochs:
            return replace(stream, per="epoch", tick=tick - _numbered_apart(one))
        if not self._ramp or label.rate == "batch":
            return stream
        if not label.held_out and len(tick) > 2 * self._finished + 2:
            return replace(stream, per="batch")
        snapped = self._snap(tick, one.bracket[0], tick, tick - 1)
        if not label.held_out and label.rate != "epoch":
            epoch = self._ramp(snapped)
            at_ends = (abs(epoch - epoch.round()) < 1e-6).all() and epoch[0] > 0.5
            if not at_ends or (label.role == "value" and (np.diff(epoch) < 0.5).any()):
                return stream
        if np.array_equal(snapped, tick):
            return replace(stream, per="epoch")
        guessed = frozenset[Axis](["step"] if stream.estimated("step").any() else [])
        own = stream.positions("step")
        return replace(stream, per="epoch", tick=snapped, step=own, guessed=guessed)

    def _snap(self, tick: Array, low: Array, high: Array, least: Array) -> Array:
        """Move each tick to an epoch's end that lies between `low` and `high`, and past `least`."""
        if not self._ramp:
            return tick
        epoch = np.floor(self._ramp(high) + EPSILON)
        end = self._ramp.inverse(epoch)
        near = (end >= np.maximum(low, least) - 1e-6) & (epoch <= self._finished)
        return np.where(near, end, tick)

    def _epochs(self, one: Counted) -> Array | None:
        """Return the epochs completed at each point, if that is what the series counts."""
        series, number = one.series, one.number
        known = (
            series.label.shift if series.evaluation is not None or series.label.at_epochs else None
        )
        if not self._ramp or (one.counter == "bursts" and known is None):
            return None
        if one.pace.series.label.held_out or not one.interleaved:
            return self._epochs_without_order(one, known)
        if one.counter == "other":
            return None
        low, high = (self._ramp(side) for side in (one.bracket[0], one.bracket[1] + 1))
        shift = round(float(np.median((low + high) / 2 - number))) if known is None else known
        if self._evidence and self._evidence.anchor and known is None:
            anchor, anchor_shift = self._evidence.anchor
            if (anchor.number[0], anchor.before[0]) == (number[0], one.before[0]):
                shift = anchor_shift
        epoch = number + float(shift)
        if abs(shift) <= 1 and ((epoch > low - 0.25) & (epoch < high + 0.25)).mean() >= 0.8:
            return epoch
        if self._timeline.source == "given" or (known is None and not named_for_epochs(series)):
            return None
        notice = f"The epochs of `{series.tag}` disagree with the rest of the log."
        if not any(old.startswith("The epochs of") for old in self._notices):
            self._notices.append(notice)
        return None if known is None else epoch

    def _epochs_without_order(self, one: Counted, known: int | None) -> Array | None:
        number = one.number
        if known is None:
            one_each = one.series.stride == 1 and abs(len(number) - self._finished) < 1.5
            if not (one_each or named_for_epochs(one.series)) or number[-1] > self._finished + 1:
                return None
            anchor = self._evidence and self._evidence.anchor
            known = anchor[1] if anchor else int(number[0] == 0)
        return np.asarray(number + float(known))

    def _by_write_order(self, one: Counted) -> Stream:
        label = one.series.label
        low, high = one.bracket
        guessed: frozenset[Axis] = frozenset() if (low == high).all() else frozenset(["epoch"])
        rare = one.counter != "other" or label.held_out or len(low) * 2 <= len(one.pace)
        if one.stated is not None:
            step = self._each_point(one, one.stated)
            tick, guessed = self._snap(step, low, step, step - 1), frozenset()
        elif rare and (label.held_out or label.rate == "epoch" or len(low) == 1):
            step, tick = None, self._snap(low, low, high, low)
            guessed |= {"step"}
        else:  # a counter of its own, which stays as the stock tab shows it
            moves = not len(falls(one.series.step)) and one.series.step[0] < one.series.step[-1]
            step, tick = one.series.step if moves else None, low
            guessed = frozenset(["epoch"] if moves else ["epoch", "step"])
        stream = stream_of(one.series, self._timeline, tick)
        if "epoch" in guessed:
            guessed |= {"samples"}
        per = "batch" if one.counter == "bursts" else stream.per
        return replace(stream, per=per, step=step, guessed=guessed)

    @staticmethod
    def _each_point(one: Counted, per_evaluation: Array) -> Array:
        return np.repeat(per_evaluation, np.diff(one.groups, append=len(one.series)))


def _numbered_apart(one: Counted) -> int:
    """Return 1 or -1 where one of two series of epoch values counts from 0 and the other from 1."""
    pace, series = one.pace.series, one.series
    apart = int(series.step[0]) - int(pace.step[0])
    if abs(apart) != 1 or series.stride != 1 or pace.stride != 1 or one.before[0] != 1:
        return 0
    since, until = series.wall_time[0] - pace.wall_time[0], pace.wall_time[1] - series.wall_time[0]
    return apart if since < until or series.step[-1] - pace.step[-1] == apart else 0


def named_apart(streams: Sequence[Stream]) -> list[Stream]:
    """Where streams would share a line, all but the most direct get their tag in their name."""
    result, taken = list(streams), set()

    def directness(index: int) -> tuple[bool, bool, int, str, str]:
        stream = streams[index]
        _, run, tag = stream.origins[0]
        indirect = stream.running or stream.role == "placeholder"
        return indirect, not stream.by_epoch, len(tag), tag.swapcase(), run

    for index in sorted(range(len(streams)), key=directness):
        stream = streams[index]
        _, run, tag = stream.origins[0]
        endings = ["", f" ({tag})", f" ({run}: {tag})", f" ({run}: {tag}, {index})"]
        for name in (stream.metric + ending for ending in endings):
            line = stream.split, name.casefold(), stream.per, stream.histogram
            if line not in taken:
                taken.add(line)
                result[index] = stream if name == stream.metric else replace(stream, metric=name)
                break
    return result
