"""The hooks that Keras 3 and Keras 2 share. Imports neither."""

from __future__ import annotations

import os
from enum import Enum, auto
from typing import Any, ClassVar

from tb_epochs_plugin.integrations import fits
from tb_epochs_plugin.integrations.guard import guarded
from tb_epochs_plugin.integrations.keras_model import RunningMeans, Updates, evaluate, hparams_of
from tb_epochs_plugin.logger import Weighted
from tb_epochs_plugin.logger.progress import count
from tb_epochs_plugin.logger.recording import earlier_attempts

VAL = "val"
Logs = dict[str, Any] | None


class Role(Enum):
    """What one process of a training does with the model's metrics."""

    WRITER = auto()  # they cover all processes, and this one logs them
    SILENT = auto()  # they cover all processes, and another logs them
    CONTRIBUTOR = auto()  # they cover this process, and the logger joins those of all


class KerasHooks(fits.Callback):
    """Logs a `fit`. `initial_epoch` goes on with the training that the directory holds.

    A process that logs nothing still reads the metrics and evaluates: on TensorFlow, each of these
    waits for all workers.

    Args:
        logdir: The training's directory.
        validation_data: What `validation_every` evaluates: a dataset, or `(x, y[, weights])`.
        validation_every: Also validate after every so many batches of an epoch.
        options: The `hparams`, `every`, `eval_batches` and `console` of `EpochLogger`.
    """

    _mean_type: ClassVar[Any]
    model: Any
    params: Any

    def __init__(
        self,
        logdir: str | os.PathLike[str],
        *,
        validation_data: Any = None,
        validation_every: int | None = None,
        **options: Any,
    ) -> None:
        super().__init__(logdir, options)
        if (validation_data is None) != (validation_every is None):
            raise ValueError("validation_data and validation_every go together")
        if validation_every is not None:
            count("validation_every", validation_every, least=1)
        self._validation_data = validation_data
        self._validation_every = validation_every
        self._updates: Updates | None = None  # from a fit's first epoch to its end

    def on_train_begin(self, logs: Logs = None) -> None:
        self._begin()
        self._updates = None  # only the first epoch tells where the fit begins

    @guarded
    def on_epoch_begin(self, epoch: int, logs: Logs = None) -> None:
        self._means = RunningMeans(self._mean_type)
        self._batches = 0
        self._trained: set[str] = set()  # the names of the train metrics
        self._validated: set[str] = set()  # the names of what Keras itself validated
        if self._updates is None and not self._failed:
            self._updates = Updates(self.model)
            if (role := self._role()) is not Role.SILENT:
                self._open_at(epoch, self._updates, distributed=role is Role.CONTRIBUTOR)

    @guarded
    def on_train_batch_end(self, batch: int, logs: Logs = None) -> None:
        if self._updates is None:
            return
        self._trained.update(logs or ())
        before, every = self._batches, self._validation_every
        try:
            self._step(self._updates, batch, self._means.batch(self.model))
        finally:
            if every and self._batches // every > before // every:
                self._end_eval(evaluate(self.model, self._validation_data))

    @guarded
    def on_test_begin(self, logs: Logs = None) -> None:
        self._test_means = RunningMeans(self._mean_type)
        self._catch_up()

    @guarded
    def on_test_batch_end(self, batch: int, logs: Logs = None) -> None:
        if self._updates and self._options.get("eval_batches"):
            values = self._test_means.batch(self.model)
            if self._log:
                self._log.eval(values, split=VAL)

    @guarded
    def on_test_end(self, logs: Logs = None) -> None:
        if self._log:
            self._end_eval(logs or {})
            self._validated.update(logs or ())

    @guarded
    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        self._catch_up()
        is_cut_short = self.model.stop_training and self._batches < (self.params["steps"] or 0)
        if not self._log or is_cut_short:
            return
        values = dict(logs or {})
        held_out = {n.removeprefix("val_"): values.pop(n) for n in list(values) if _is_val(n)}
        # What other callbacks added. An output that is called `val` has such names too.
        own = self._validated | {n.removeprefix("val_") for n in self._trained if _is_val(n)}
        if added := {name: value for name, value in held_out.items() if name not in own}:
            self._end_eval(added)
        rate = values.pop("lr", getattr(self.model.optimizer, "learning_rate", None))
        self._log.end_epoch(fits.loggable({"learning_rate": rate, **values}))

    @guarded
    def on_train_end(self, logs: Logs = None) -> None:
        self._updates = None
        self._end()

    def _step(self, updates: Updates, batch: int, values: dict[str, Weighted]) -> None:
        # With `steps_per_execution`, a call stands for several batches, and may name too many.
        steps, before = self.params["steps"], self._batches
        after = self._batches_after(self.model, batch)
        self._batches = min(after, steps or after)
        made, samples = updates.of(self._batches - before, sure=bool(steps)), None
        if updates.is_stock:
            samples = round(values["loss"].weight) if "loss" in values else 0
        if self._log and made > 0:
            self._log.step(values, samples, updates=made)
        elif self._log:
            self._log.accumulate(values, samples)

    def _catch_up(self) -> None:
        """On TensorFlow, an early Keras 3 calls no hook after an execution that is not full."""
        if self._updates is None or self.model.stop_training:
            return
        done, steps = self._batches, self.params["steps"] or 0
        is_missing = done < steps < self._batches_after(self.model, done)
        if is_missing and (values := self._means.batch(self.model)):
            self._step(self._updates, done, values)

    def _batches_after(self, model: Any, batch: int) -> int:
        """Return the epoch's batches so far, if the execution that names `batch` was full."""
        return batch + 1

    def _role(self) -> Role:
        strategy = getattr(self.model, "distribute_strategy", None)  # only TensorFlow has one
        return (
            Role.SILENT if strategy and not strategy.extended.should_save_summary else Role.WRITER
        )

    def _end_eval(self, values: dict[str, Any]) -> None:
        if self._log:
            self._log.end_eval(fits.loggable(values), split=VAL)

    def _open_at(self, epoch: int, updates: Updates, *, distributed: bool) -> None:
        steps, accumulation = self.params["steps"], updates.accumulation
        steps = steps // accumulation if steps and steps % accumulation == 0 else None
        resume = None
        if epoch:
            # A Keras checkpoint has no room for a callback's state, so the log must tell it.
            resume = earlier_attempts.state_after(self._logdir, epoch, updates.done)
            resume = resume or {"epoch": epoch, "step": updates.done or epoch * (steps or 0)}
        self._open(
            hparams_of(self.model),
            resume=resume,
            epochs=self.params["epochs"],
            steps_per_epoch=steps,
            distributed=distributed,
        )


def _is_val(name: str) -> bool:
    return name.startswith("val_")
