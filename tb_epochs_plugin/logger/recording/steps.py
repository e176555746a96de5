"""The train split's batch streams: which steps are written, and the speed between them."""

from __future__ import annotations

from tb_epochs_plugin.conventions.vocabulary import TRAIN
from tb_epochs_plugin.logger.every import Every, Schedule
from tb_epochs_plugin.logger.progress import Progress, speeds
from tb_epochs_plugin.logger.recording.attempt import Attempt
from tb_epochs_plugin.records import BATCH_PREFIX, SAMPLES_TAG, TOKENS_TAG

SPEED_SECONDS = 1.0  # a speed is measured over at least this much training time
_Held = tuple[float, int, int, int | None, dict[str, float]]  # time, step, samples, tokens, values


class Steps:
    """Holds back the latest step of each set of metrics until a step is due.

    So a metric that only some steps have is not lost between the intervals.
    """

    def __init__(self, attempt: Attempt, every: Every, progress: Progress) -> None:
        self._attempt = attempt
        self._progress = progress
        self._schedule = Schedule(every, progress.step, progress.samples)
        self._held: dict[tuple[str, ...], _Held] = {}
        self._placed = -1  # the latest step whose samples are written
        self._measured = (progress.step, progress.samples)  # where the speed was last taken,
        self.seconds = 0.0  # and the training time since

    def add(self, values: dict[str, float], clock: float) -> None:
        """Take the values of the step that has just been counted."""
        step, samples = self._progress.step, self._progress.samples
        if not self._schedule.due(step, samples, clock):
            self._hold(values)
            return
        if self._held:
            self._held.pop(tuple(values), None)
            self.release()
        if self.seconds >= SPEED_SECONDS:
            since = (step - self._measured[0], samples - self._measured[1], self.seconds)
            values.update({**speeds(*since), **values})
            self._measured, self.seconds = (step, samples), 0.0
        self._write(step, samples, self._progress.tokens, values)

    def amend(self, values: dict[str, float]) -> None:
        """Take more values of the latest step."""
        self._hold(values)
        if self._placed == self._progress.step:
            self.release()

    def release(self) -> None:
        """Write the steps that are held back."""
        now = self._attempt.now
        for wall_time, step, samples, tokens, values in self._held.values():
            self._attempt.now = wall_time
            self._write(step, samples, tokens, values)
        self._attempt.now = now
        self._held.clear()

    def place(self) -> None:
        """Make sure that the current step is written, with its samples and tokens."""
        self.release()
        progress = self._progress
        if self._placed < progress.step:
            self._write(progress.step, progress.samples, progress.tokens, {})

    def _hold(self, values: dict[str, float]) -> None:
        names, at = tuple(values), self._progress
        self._held.pop(names, None)  # keeps them in order of step
        self._held[names] = self._attempt.now, at.step, at.samples, at.tokens, values

    def _write(self, step: int, samples: int, tokens: int | None, values: dict[str, float]) -> None:
        counters = {SAMPLES_TAG: samples} if samples else {}
        if tokens:
            counters[TOKENS_TAG] = tokens
        self._attempt.scalars(TRAIN, step, BATCH_PREFIX, values, counters)
        self._placed = step
