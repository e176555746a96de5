"""Compares what a new process wrote with the training so far."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np

from tb_epochs_plugin.conventions.labels import Array, Key, Track
from tb_epochs_plugin.conventions.vocabulary import is_result
from tb_epochs_plugin.model.lead import in_step, leading, trains
from tb_epochs_plugin.model.restarts.attempts import Attempt
from tb_epochs_plugin.model.restarts.chains import Chain, logged_numbers
from tb_epochs_plugin.model.restarts.loss import goes_on, goes_partway_back, way_back
from tb_epochs_plugin.model.restarts.verdict import Loss, Signs
from tb_epochs_plugin.model.series import gaps, usual_gap
from tb_epochs_plugin.model.tolerances import EARLY_POINTS, ENOUGH, EPOCH_STRIDES

_CLOSE = 0.1  # of a loss's whole fall
_RECENT = 5  # points that show a counter's stride, where each file has fewer


class Seam:
    """Where `attempt` meets the `chains` of a training. `new` and `old` are the lead of both."""

    def __init__(self, chains: Mapping[Key, Chain], attempt: Attempt) -> None:
        self.chains, self.attempt, self.new = chains, attempt, attempt.lead
        if self.new.key not in chains:
            shared = [series for key, series in attempt.series.items() if key in chains]
            self.new = leading(shared or [self.new])
        self.old = old = chains.get(self.new.key)
        self.gap = usual_gap(old.track.points.step if old and len(self.new) < 2 else self.new.step)
        self.starts_over = old is not None and self._starts_over(old)

    @property
    def reached(self) -> bool:
        """Whether the training got as far as the attempt begins."""
        return bool(self.old and self.new.first <= self.old.track.points.step[-1] + 2 * self.gap)

    def signs(self) -> Signs:
        lead = self.attempt.lead
        if lead.key not in self.chains and trains(lead.label) and len(lead) > 1 and self._trained:
            return Signs(lead.first <= usual_gap(lead.step), self._count_goes_on())  # other tags
        if not self.starts_over or self.only_evaluates:
            last = self.old.track.points.step[-1] if self.old else -1
            goes_back = bool(self.new.first <= last and not self.starts_over)
            return Signs(False, self._count_goes_on(), goes_back=goes_back)
        if (stated := self._count_goes_on()) is not None:
            return Signs(True, stated)
        if self.epoch_goes_on or self._updates_go_on():
            return Signs(True, None, epoch_goes_on=True)
        epoch = False if self.epoch_counter else None
        return Signs(True, None, epoch_goes_on=epoch, loss=self._loss())

    def _starts_over(self, old: Chain) -> bool:
        first, began = self.new.first, old.first.points.step
        # No checkpoint lies before the first logged batch, wherever the earlier one logged that.
        return bool(first <= began[0] or first < self.gap or first == self.gap > usual_gap(began))

    @cached_property
    def only_evaluates(self) -> bool:
        """Whether it scores a model again, as a test does, and is no run of the training script."""
        new, old = self.new, self.old
        if not new.label.held_out:
            return new is not self.attempt.lead and not trains(new.label)
        if old is None or len(new) < 2:
            return True
        if new.label.counts == "epochs":
            return False
        # Several that start over had training in between, whose file is missing.
        return self._trained and (len(new) < ENOUGH or not self.starts_over or len(new.drops) > 0)

    @property
    def _trained(self) -> bool:
        return any(trains(one.track.label) and one.length > 1 for one in self.chains.values())

    def _shared(self) -> Iterator[tuple[Chain, Track]]:
        """Yield each key that both sides have: what was written before, and what comes first."""
        for key, (track, *_) in self.attempt.tracks.items():
            if old := self.chains.get(key):
                yield old, track

    @cached_property
    def epoch_counter(self) -> Key | None:
        """The key of a series that counts epochs on both sides, where the lead starts over."""
        found = []
        for old, track in self._shared() if self.starts_over else ():
            label = track.label
            stated = (label.tells_epoch and not label.maybe_setting) or track.evaluation is not None
            named = label.counts == "epochs" != self.new.label.counts
            if track.key != self.new.key and (stated or named or self._counts_slowly(old, track)):
                found.append((label.role == "mark", stated, named, old.length, track.key))
        return max(found)[-1] if found else None

    def _counts_slowly(self, old: Chain, new: Track) -> bool:
        if self.old is None or new.label.role != "value":
            return False
        if old.length * 2 > self.old.length and new.label.rate != "epoch":
            return False
        recent = old.tail(max(len(old.track), _RECENT))
        gap = usual_gap(recent.step if len(recent) > 1 else new.points.step)
        lead = self.old.tail(max(len(self.old.track), EARLY_POINTS))
        return gap in EPOCH_STRIDES and not in_step(recent, lead)

    @cached_property
    def resumed_epoch(self) -> float | None:
        """The first number of the `epoch_counter` in the attempt."""
        key = self.epoch_counter
        return None if key is None else float(self.attempt.series[key].number[0])

    @property
    def epoch_goes_on(self) -> bool:
        if self.epoch_counter is None or (resumed := self.resumed_epoch) is None:
            return False
        began = float(logged_numbers(self.chains[self.epoch_counter].first)[0])
        return resumed > began and resumed >= 1

    def _count_goes_on(self) -> bool | None:
        """Tell whether `mark_epoch`, or a trainer's own count of epochs, goes on."""
        for old, track in self._shared():
            before, now = old.track.points, track.points
            if track.label.role == "mark":
                return bool(now.value[0] > old.first.points.value[0])
            later = now.step[0] > before.step[-1]
            if track.label.role == "progress" and later and now.value[0] < before.value[-1]:
                return False
        return None

    def _updates_go_on(self) -> bool:
        """Tell whether a count of the optimiser's own, such as Keras logs, goes on."""
        for old, track in self._shared():
            if track.label.role == "repeat":
                rises = gaps(np.append(old.track.points.step[-2:], track.points.step[:2]))
                return bool(len(rises) > 1 and rises.min() == rises.max() > 0)
        return False

    def _loss(self) -> Loss:
        if self.old is None or not is_result(self.new.label.metric):
            return None
        earlier = _ends_of(self.old)
        if (verdict := goes_on(earlier, self.new.value)) is None:
            partway = self.new.first <= 1 and goes_partway_back(earlier, self.new.value)
            return "partway" if partway else None
        if not verdict:
            return "returns"
        # To join on the loss alone, it must meet closely, and no other result may disagree.
        is_close = (way_back(earlier, self.new.value) or 0) < _CLOSE
        has_points = min(len(self.new), self.old.length) >= ENOUGH
        results = [pair for pair in self._shared() if is_result(pair[1].label.metric)][:8]
        others = (goes_on(_ends_of(old), track.points.value) for old, track in results)
        if False in others:
            return None
        return "goes on" if is_close and has_points else "partway"


def _ends_of(chain: Chain) -> Array:
    """Return its first values and its last."""
    recent = chain.tail(10 * EARLY_POINTS).value
    early = chain.first.points.value[: min(EARLY_POINTS, chain.length - len(recent))]
    return np.concatenate([early, recent])
