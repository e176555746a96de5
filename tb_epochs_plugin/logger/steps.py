"""The train split's batch streams: which steps are written, and the speed between them."""

from __future__ import annotations

from tb_epochs_plugin.conventions.vocabulary import TRAIN
from tb_epochs_plugin.logger.attempt import Attempt
from tb_epochs_plugin.logger.every import Every, Schedule
from tb_epochs_plugin.logger.progress import Progress, speeds
from tb_epochs_plugin.records import BATCH_PREFIX, SAMPLES_TAG

SPEED_SECONDS = 1.0  # a speed is measured over at least this much training time


class Steps:
    """Holds back the latest step of each set of metrics until a step is due.

    So a metric that only some steps have is not lost between the intervals.
    """

    def __init__(self, attempt: Attempt, every: Every, progress: Progress) -> None:
        self._attempt = attempt
        self._progress = progress
        self._schedule = Schedule(every, progress.step, progress.samples)
        self._held: dict[tuple[str, ...], tuple[int, int, float, dict[str, float]]] = {}
        self._placed = -1  # the latest step whose samples are written
        self._measured = (progress.step, progress.samples)  # where the speed was last taken,
        self.seconds = 0.0  # and the training time since

    def add(self, values: dict[str, float], clock: float) -> None:
        """Take the values of the step that has just been counted."""
        step, samples = self._progress.step, self._progress.samples
        names = tuple(values)
        self._held.pop(names, None)  # keeps them in order of step
        self._held[names] = (step, samples, self._attempt.now, values)
        if self._schedule.due(step, samples, clock):
            if self.seconds >= SPEED_SECONDS:
                since = (step - self._measured[0], samples - self._measured[1], self.seconds)
                values.update({**speeds(*since), **values})
                self._measured, self.seconds = (step, samples), 0.0
            self.release()

    def amend(self, values: dict[str, float]) -> None:
        """Take more values of the latest step."""
        step, names = self._progress.step, tuple(values)
        self._held.pop(names, None)
        self._held[names] = (step, self._progress.samples, self._attempt.now, values)
        if self._placed == step:
            self.release()

    def release(self) -> None:
        """Write the steps that are held back."""
        now = self._attempt.now
        for step, samples, wall_time, values in self._held.values():
            self._attempt.now = wall_time
            self._write(step, samples, values)
        self._attempt.now = now
        self._held.clear()

    def place(self) -> None:
        """Make sure that the current step is written, with its samples."""
        self.release()
        if self._placed < self._progress.step:
            self._write(self._progress.step, self._progress.samples, {})

    def _write(self, step: int, samples: int, values: dict[str, float]) -> None:
        counter = (SAMPLES_TAG, samples) if samples else None
        self._attempt.scalars(TRAIN, step, BATCH_PREFIX, values, counter)
        self._placed = step
