"""Turns batches, in the order of their calls, into progress, means and events."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from time import perf_counter
from typing import Any

from tb_epochs_plugin.logger import summaries
from tb_epochs_plugin.logger.attempt import Attempt
from tb_epochs_plugin.logger.batch import TRAIN, Batch, Ends
from tb_epochs_plugin.logger.console import print_epoch
from tb_epochs_plugin.logger.disk import log
from tb_epochs_plugin.logger.every import Every
from tb_epochs_plugin.logger.progress import Plan
from tb_epochs_plugin.logger.state import State
from tb_epochs_plugin.logger.steps import Steps
from tb_epochs_plugin.logger.tally import Tally
from tb_epochs_plugin.records import BATCH_PREFIX, EPOCH_PREFIX, STEP_TAG, EpochEnd

DEV = "dev"


@dataclass(frozen=True)
class Options:
    """What to write, beyond the epoch values."""

    every: Every
    eval_batches: bool
    console: bool


class Recorder:
    """Owns the state. It is not thread-safe, and takes only settled batches."""

    def __init__(self, logdir: Path, state: State, plan: Plan, options: Options) -> None:
        self._state = state
        self._progress = state.progress
        self._options = options
        # Sub-epochs differ in length, so only the loop can tell where they end.
        self._dataset_size = plan.dataset_size if plan.sub_epochs == 1 else None
        self._attempt = Attempt(logdir, state, plan)
        self._steps = Steps(self._attempt, options.every, state.progress)
        self._clock = perf_counter()  # of the latest call
        self._evaluated: dict[str, dict[str, float]] = {}  # since the last step, for the console
        self._counted_epochs = False

    def take(self, batch: Batch) -> None:
        """Record one call."""
        self._attempt.now = max(self._attempt.now, batch.wall_time)
        trains = batch.split == TRAIN and batch.ends in (Ends.NOTHING, Ends.STEP)
        if trains:
            self._end_evaluations()
            self._evaluated.clear()
            self._end_epoch_by_count()
        self._pass_time(batch.clock, trains)
        if trains:
            self._train(batch)
        elif batch.ends is Ends.NOTHING:
            self._evaluate(batch)
        elif batch.ends is Ends.EVALUATION:
            self._end_evaluations(batch)
        elif batch.ends is Ends.EPOCH:
            self._end_epoch_as_told(batch)
        else:
            self._end_evaluations()
            self._end_epoch_by_count()

    def flush(self) -> None:
        self._attempt.disk.flush()

    def state_dict(self) -> dict[str, Any]:
        self._steps.release()
        self._pass_time(perf_counter(), trains=False)
        self.flush()
        return replace(self._state, attempt=self._attempt.number, time=self._attempt.time).to_dict()

    def close(self) -> None:
        if splits := ", ".join(self._state.evaluations):
            log.warning("The evaluation of %s was not ended, so it is not in the log.", splits)
        self._steps.release()
        self._attempt.disk.close()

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
        state.train.add(batch)
        state.train.add_per_sample(batch)
        state.update_samples += batch.samples or 0
        if batch.media:
            step = progress.step + (batch.updates or 1)
            self._attempt.media(TRAIN, step, BATCH_PREFIX, batch.media)
        if batch.ends is Ends.NOTHING:
            state.update.add(batch)
            return
        values = batch.values
        if state.update.sums:
            state.update.add(batch)
            values, state.update = state.update.means(), Tally()
        if state.update_samples:
            values.setdefault("batch_size", state.update_samples / batch.updates)
            progress.samples += state.update_samples if state.counts_samples else 0
            state.update_samples = 0
        elif batch.samples is None and not progress.samples:
            state.counts_samples = False
        progress.step += batch.updates
        self._steps.add(values, batch.clock)

    def _evaluate(self, batch: Batch) -> None:
        state, split, step = self._state, batch.split or DEV, self._progress.step
        tally = state.evaluations.setdefault(split, Tally())
        tally.add(batch)
        tally.add_per_sample(batch)
        self._attempt.media(split, step, EPOCH_PREFIX, batch.media)
        if self._options.eval_batches and batch.values:
            self._steps.place()
            number = state.eval_batches[split] = state.eval_batches.get(split, 0) + 1
            self._attempt.scalars(split, number, BATCH_PREFIX, batch.values, (STEP_TAG, step))

    def _end_evaluations(self, last: Batch | None = None) -> None:
        """End the evaluation of the split that `last` names, or else all."""
        evaluations = self._state.evaluations
        if last and (last.values or last.media):
            self._add_whole(
                last.split or DEV, evaluations.setdefault(last.split or DEV, Tally()), last
            )
        for split in list(evaluations):
            if last is None or last.split in (None, split):
                self._evaluated[split] = self._write(split, evaluations.pop(split), {})

    def _end_epoch_as_told(self, last: Batch) -> None:
        if self._counted_epochs and not self._state.ends_epochs:
            log.warning(
                "The first end_epoch() came after more than dataset_size=%d samples, where the "
                "logger had already ended an epoch. The epochs in this log are too many.",
                self._dataset_size,
            )
        self._state.ends_epochs = True
        self._end_evaluations()
        self._end_epoch(1, last)

    def _end_epoch_by_count(self) -> None:
        """End the epoch of a loop that does not, if its last step completed the dataset."""
        state, progress, size = self._state, self._progress, self._dataset_size
        if size and not state.ends_epochs:
            before = state.overshoot + round(progress.epoch % 1 * size)
            epochs, overshoot = divmod(before + progress.samples - progress.epoch_samples, size)
            if epochs:
                self._end_epoch(epochs, None)
                state.overshoot, self._counted_epochs = overshoot, True

    def _end_epoch(self, epochs: int, last: Batch | None) -> None:
        state, progress = self._state, self._progress
        # Of an epoch that began before the logger did, neither the means nor the time are known.
        tally, measures = (
            (Tally(), {}) if progress.epoch % 1 else (state.train, progress.measures())
        )
        if last:
            self._add_whole(TRAIN, tally, last)
        values = self._write(TRAIN, tally, measures)
        state.train = Tally()
        progress.begin_epoch(int(progress.epoch) + epochs)
        end = EpochEnd(progress.epoch / state.sub_epochs, progress.step, progress.samples)
        self._attempt.end_epoch(end)
        self.flush()
        if self._options.console:
            print_epoch(end, {TRAIN: values, **self._evaluated})
        self._evaluated.clear()

    def _add_whole(self, split: str, tally: Tally, batch: Batch) -> None:
        """Take values that were computed for a whole epoch or evaluation, in place of means."""
        tally.sums.update({name: [value, 1] for name, value in batch.values.items()})
        tally.add_per_sample(batch)
        self._attempt.media(split, self._progress.step, EPOCH_PREFIX, batch.media)

    def _write(self, split: str, tally: Tally, measures: dict[str, float]) -> dict[str, float]:
        step, values = self._progress.step, tally.means()
        values.update({**measures, **values})
        self._steps.place()
        self._attempt.scalars(split, step, EPOCH_PREFIX, values)
        for name, sketch in tally.sketches.items():
            self._attempt.media(split, step, EPOCH_PREFIX, summaries.histogram(name, sketch))
        return values
