"""Turns batches, in the order of their calls, into progress, means and events."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any

from tb_epochs_plugin.conventions.vocabulary import TRAIN
from tb_epochs_plugin.logger.calls.batch import Batch, Ends
from tb_epochs_plugin.logger.events import summaries
from tb_epochs_plugin.logger.events.hparams import Hparams
from tb_epochs_plugin.logger.every import Every
from tb_epochs_plugin.logger.files.location import Location
from tb_epochs_plugin.logger.messages import Messages
from tb_epochs_plugin.logger.progress import Plan
from tb_epochs_plugin.logger.recording.attempt import Attempt
from tb_epochs_plugin.logger.recording.console import epoch_table
from tb_epochs_plugin.logger.recording.counting import count_epochs, take_back
from tb_epochs_plugin.logger.recording.means import Means
from tb_epochs_plugin.logger.recording.state import State
from tb_epochs_plugin.logger.recording.steps import Steps
from tb_epochs_plugin.records import BATCH_PREFIX, EPOCH_PREFIX, STEP_TAG, EpochEnd

DEV = "dev"
_TRAINING = Ends.STEP, Ends.NOTHING  # what a train batch may end


@dataclass(frozen=True)
class Options:
    """What to write, beyond the epoch values."""

    every: Every
    eval_batches: bool
    console: bool
    hparams: Hparams


class Recorder:
    """Owns the state. It is not thread-safe, and takes only settled batches."""

    waits_for_ranks = False

    def __init__(
        self, location: Location, state: State, plan: Plan, options: Options, messages: Messages
    ) -> None:
        self._messages = messages
        self._state = state
        self._progress = state.progress
        self._options = options
        self._plan = plan
        self._attempt = Attempt(location, state, plan, options.hparams, messages)
        self._steps = Steps(self._attempt, options.every, state.progress)
        self._clock = perf_counter()  # of the latest call
        self._evaluated: dict[str, dict[str, float]] = {}  # since the last step, for the console
        self._evaluation_sizes: dict[str, float] = {}  # the weight of each split's latest
        self._has_finished = False
        self._trained = False  # whether this attempt has had a train batch
        self._inside_step = False  # whether the latest one was a micro-batch
        self._amendments = Means()  # to the micro-batches of a step
        self._resumed_steps = state.progress.step - state.progress.epoch_step  # of this epoch
        self._needs_samples = bool(plan.dataset_size and not plan.steps_per_epoch)

    def take(self, batch: Batch) -> None:
        """Record one call."""
        if batch.wall_time > self._attempt.now:
            self._attempt.now = batch.wall_time
        if batch.split == TRAIN and batch.ends in _TRAINING:
            self._begin_batch()
            self._pass_time(batch.clock, trains=True)
            self._train(batch)
            return
        if batch.ends is not Ends.AMENDMENT:  # it comes amid training time
            self._pass_time(batch.clock, trains=False)
        if batch.ends is Ends.NOTHING:
            self._evaluate(batch)
        elif batch.ends is Ends.EVALUATION:
            self._end_evaluations(batch)
        elif batch.ends is Ends.EPOCH:
            self._end_epoch_as_told(batch)
        elif batch.ends is Ends.AMENDMENT:
            self._amend(batch)
        else:
            self._end_training(is_told=batch.ends is Ends.TRAINING)

    def flush(self, *, wait: bool = False) -> None:
        self._attempt.writer.flush(wait=wait)

    def state_dict(self) -> dict[str, Any]:
        self._steps.release()
        self._pass_time(perf_counter(), trains=False)
        return replace(self._state, attempt=self._attempt.number, time=self._attempt.time).to_dict()

    def close(self) -> None:
        self._warn_of_lost(self._state.evaluations)
        self._steps.release()
        self._attempt.close(self._progress.step, has_finished=self._has_finished)

    def _end_training(self, *, is_told: bool) -> None:
        """A failure that was caught ends a logger untold too, maybe amid an evaluation."""
        self._has_finished = is_told
        if not is_told:
            for split, means in list(self._state.evaluations.items()):
                if means.weight() < self._evaluation_sizes.get(split, 0):
                    del self._state.evaluations[split]
                    self._warn_of_lost([split])
        self._end_evaluations()
        if self._trained:  # a resume that only evaluates ends no epoch
            self._end_epoch_by_count()

    def _warn_of_lost(self, splits: Iterable[str]) -> None:
        for split in splits:
            self._messages.warn("The evaluation of %s was cut short, so it is not logged.", split)

    def _begin_batch(self) -> None:
        """End what a train batch ends. This runs at every step, so it makes no needless call."""
        if self._state.evaluations:
            self._end_evaluations()
        self._evaluated.clear()
        if not self._trained:
            self._attempt.begin_training()
            self._trained = True
        if not self._state.ends_epochs:
            self._end_epoch_by_count()

    def _pass_time(self, clock: float, trains: bool) -> None:
        """The time since the call before is training time if it led to a train batch."""
        if clock > self._clock:
            seconds, self._clock = clock - self._clock, clock
            self._progress.epoch_seconds += seconds
            if trains:
                self._progress.train_seconds += seconds
                self._steps.seconds += seconds

    def _train(self, batch: Batch) -> None:
        state, progress = self._state, self._progress
        self._add_to_epoch(batch)
        self._inside_step = batch.ends is Ends.NOTHING
        state.update_samples += batch.samples or 0
        if batch.tokens is not None:
            state.update_tokens = (state.update_tokens or 0) + batch.tokens
        if batch.media:
            step = progress.step + (batch.updates or 1)
            self._attempt.media(TRAIN, step, BATCH_PREFIX, batch.media, {})
        if self._inside_step:
            state.update.add(batch)
            return
        values = batch.values
        if state.update.sums:
            state.update.add(batch)
            values, state.update = state.update.values(), Means()
        if state.update_samples:
            values.setdefault("batch_size", state.update_samples / batch.updates)
            progress.samples += state.update_samples if state.counts_samples else 0
            state.update_samples = 0
        elif batch.samples is None and not progress.samples:
            state.counts_samples = False
        if self._needs_samples and not state.counts_samples:
            self._needs_samples = False
            self._messages.warn("dataset_size has no effect, because the samples seen are unknown.")
        if state.update_tokens is None:
            progress.tokens = None
        else:
            self._count_tokens(state.update_tokens)
        progress.step += batch.updates
        self._steps.add(values, batch.clock)

    def _count_tokens(self, tokens: int) -> None:
        self._state.update_tokens = None
        if self._progress.tokens is None:
            self._messages.warn_once("The tokens seen are unknown, because earlier steps had none.")
        else:
            self._progress.tokens += tokens

    def _add_to_epoch(self, batch: Batch) -> None:
        self._state.train.add(batch)
        self._state.train.add_per_sample(batch)
        if uncounted := self._state.uncounted:
            uncounted.train.add(batch)
            uncounted.train.add_per_sample(batch)

    def _amend(self, batch: Batch) -> None:
        self._add_to_epoch(batch)
        self._amendments.add(batch)
        if not self._inside_step:
            if values := {**batch.values, **self._amendments.values()}:
                self._steps.amend(values)
            self._amendments = Means()

    def _evaluate(self, batch: Batch) -> None:
        state, split, step = self._state, batch.split or DEV, self._progress.step
        means = self._evaluation(split)
        means.add(batch)
        means.add_per_sample(batch)
        self._write_media(split, batch.media)
        if self._options.eval_batches and batch.values:
            self._steps.place()
            number = state.eval_batches[split] = state.eval_batches.get(split, 0) + 1
            self._attempt.scalars(split, number, BATCH_PREFIX, batch.values, {STEP_TAG: step})

    def _evaluation(self, split: str) -> Means:
        """Return the open evaluation of `split`, which may be new."""
        state = self._state
        if not (state.ends_epochs or self._progress.step or split in state.evaluated_first):
            state.evaluated_first.append(split)
        return state.evaluations.setdefault(split, Means())

    def _end_evaluations(self, last: Batch | None = None) -> None:
        """End the evaluation of the split that `last` names, or else all."""
        evaluations = self._state.evaluations
        if last and (last.values or last.media):
            self._add_whole(last.split or DEV, self._evaluation(last.split or DEV), last)
        for split in list(evaluations):
            if last is None or last.split in (None, split):
                self._evaluation_sizes[split] = evaluations[split].weight()
                self._evaluated[split] = self._write(split, evaluations.pop(split), {})

    def _end_epoch_as_told(self, last: Batch) -> None:
        state, progress = self._state, self._progress
        self._attempt.begin_training()
        take_back(state)
        state.ends_epochs = True
        self._end_evaluations()
        steps = progress.step - progress.epoch_step
        usual = state.previous_steps or (self._plan.steps_per_epoch or 0) / state.sub_epochs
        if usual and self._resumed_steps > 0.9 * usual and 1.8 < steps / usual < 2.2:
            self._messages.warn(
                "The resumed epoch has %d steps rather than %d, so it may hold two epochs. "
                "Save state_dict() after end_epoch(), not before.",
                steps,
                usual,
            )
        state.previous_steps, self._resumed_steps = 0 if progress.epoch % 1 else steps, 0
        self._end_epoch(1, last)

    def _end_epoch_by_count(self) -> None:
        if epochs := count_epochs(self._state, self._plan):
            self._end_epoch(epochs, None)

    def _end_epoch(self, epochs: int, last: Batch | None) -> None:
        state, progress = self._state, self._progress
        # Of an epoch that began before the logger did, neither the means nor the time are known.
        means, measures = (
            (Means(), {}) if progress.epoch % 1 else (state.train, progress.measures())
        )
        if last:
            self._add_whole(TRAIN, means, last)
        values = self._write(TRAIN, means, measures)
        state.train = Means()
        progress.begin_epoch(int(progress.epoch) + epochs)
        epoch = progress.epoch / state.sub_epochs
        end = EpochEnd(epoch, progress.step, progress.samples, last is None, progress.tokens)
        self._attempt.end_epoch(end)
        self._attempt.writer.flush(ends_epoch=True)
        if self._options.console:
            self._messages.print(epoch_table(end, {TRAIN: values, **self._evaluated}))
        self._evaluated.clear()

    def _add_whole(self, split: str, means: Means, batch: Batch) -> None:
        """Take values that were computed for a whole epoch or evaluation, in place of means."""
        means.sums.update({name: [value, 1] for name, value in batch.values.items()})
        means.add_per_sample(batch)
        self._write_media(split, batch.media)

    def _write(self, split: str, means: Means, measures: dict[str, float]) -> dict[str, float]:
        values = means.values()
        values.update({**measures, **values})
        self._steps.place()
        if values:
            step, counters = self._position(split)
            self._attempt.scalars(split, step, EPOCH_PREFIX, values, counters)
        for name, sketch in means.sketches.items():
            self._write_media(split, summaries.histogram(name, sketch))
        return values

    def _write_media(self, split: str, media: list[summaries.Value]) -> None:
        step, counters = self._position(split)
        self._attempt.media(split, step, EPOCH_PREFIX, media, counters)

    def _position(self, split: str) -> tuple[int, dict[str, int]]:
        """Return the event's step for an epoch value, and the train step if that is another.

        Stock TensorBoard shows one value per step, so a loop without steps has the epoch's number.
        """
        state, progress = self._state, self._progress
        if progress.step or not state.ends_epochs:
            return progress.step, {}
        before_the_end = split == TRAIN or split in state.evaluated_first
        return int(progress.epoch) + before_the_end, {STEP_TAG: 0}
