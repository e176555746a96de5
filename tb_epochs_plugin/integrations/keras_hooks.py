"""The hooks that Keras 3 and Keras 2 share. Imports neither."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from tb_epochs_plugin.integrations import fits
from tb_epochs_plugin.logger import EpochLogger, Weighted, directory
from tb_epochs_plugin.logger.progress import count

VAL = "val"
Logs = dict[str, Any] | None


class RunningMeans:
    """Recovers a batch's own values from the totals and counts behind Keras's running means."""

    def __init__(self, mean_type: Any) -> None:
        self._mean_type = mean_type
        self._metrics: dict[str, Any] | None = None
        self._before: dict[str, tuple[float, float]] = {}

    def batch(self, model: Any) -> dict[str, Weighted]:
        """Return the mean and the weight of what was added since the last call."""
        if self._metrics is None:  # Keras 2 builds its metrics during the first batch
            self._metrics = {
                name: metric
                for name, metric in _named_metrics(model)
                if type(metric).result is self._mean_type.result
            }
        values = {}
        for name, metric in self._metrics.items():
            total, weight = float(metric.total.numpy()), float(metric.count.numpy())
            total_before, weight_before = self._before.get(name, (0.0, 0.0))
            self._before[name] = total, weight
            if (added := weight - weight_before) > 0:
                values[name] = Weighted((total - total_before) / added, added)
        return values


class KerasHooks:
    """Logs a `fit`. `initial_epoch` goes on with the training that the directory holds.

    Args:
        logdir: The training's directory.
        validation_data: What `validation_every` evaluates: a dataset, or `(x, y[, weights])`.
        validation_every: Also validate after every so many batches of an epoch.
        options: The `every`, `eval_batches` and `console` of `EpochLogger`.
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
        super().__init__()
        if (validation_data is None) != (validation_every is None):
            raise ValueError("validation_data and validation_every go together")
        if validation_every is not None:
            count("validation_every", validation_every, least=1)
        self._logdir = logdir
        self._options = fits.checked(options)
        self._validation_data = validation_data
        self._validation_every = validation_every
        self._log: EpochLogger | None = None
        self._iterations = 0  # the optimiser's count after the latest batch

    def on_train_begin(self, logs: Logs = None) -> None:
        self._log = None  # only the first epoch tells where the fit begins

    def on_epoch_begin(self, epoch: int, logs: Logs = None) -> None:
        self._log = self._log or self._open(epoch)
        self._means = RunningMeans(self._mean_type)
        self._batches = 0
        self._trained: set[str] = set()  # the names of the train metrics
        self._validated: set[str] = set()  # the names of what Keras itself validated

    def on_train_batch_end(self, batch: int, logs: Logs = None) -> None:
        assert self._log
        model = self.model
        self._trained.update(logs or ())
        # With `steps_per_execution`, a call stands for several batches, and may name too many.
        before, self._batches = self._batches, min(batch + 1, self.params["steps"] or batch + 1)
        values, samples, updates = self._means.batch(model), None, self._batches - before
        if _is_stock(model.train_step):
            samples = _samples(values)
            iterations = int(model.optimizer.iterations)
            made, self._iterations = iterations - self._iterations, iterations
            # An optimiser that wraps another may count nothing, and Keras 2 may count the attempt
            # at a batch that finds the dataset empty.
            if made or _accumulation(model) > 1:
                updates = min(updates, made)
        if updates > 0:
            self._log.step(values, samples, updates=updates)
        else:
            self._log.accumulate(values, samples)
        every = self._validation_every
        if every and self._batches // every > before // every:
            self._log.end_eval(fits.loggable(_evaluate(model, self._validation_data)), split=VAL)

    def on_test_begin(self, logs: Logs = None) -> None:
        self._test_means = RunningMeans(self._mean_type)

    def on_test_batch_end(self, batch: int, logs: Logs = None) -> None:
        if self._log and self._options.get("eval_batches"):
            self._log.eval(self._test_means.batch(self.model), split=VAL)

    def on_test_end(self, logs: Logs = None) -> None:
        if self._log:
            self._log.end_eval(fits.loggable(logs or {}), split=VAL)
            self._validated.update(logs or ())

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        assert self._log
        if self.model.stop_training and self._batches < (self.params["steps"] or 0):
            return  # cut short, so unfinished
        values = dict(logs or {})
        held_out = {n.removeprefix("val_"): values.pop(n) for n in list(values) if _is_val(n)}
        # What other callbacks added. An output that is called `val` has such names too.
        own = self._validated | {n.removeprefix("val_") for n in self._trained if _is_val(n)}
        if added := {name: value for name, value in held_out.items() if name not in own}:
            self._log.end_eval(fits.loggable(added), split=VAL)
        rate = values.pop("lr", getattr(self.model.optimizer, "learning_rate", None))
        self._log.end_epoch(fits.loggable({"learning_rate": rate, **values}))

    def on_train_end(self, logs: Logs = None) -> None:
        if self._log:
            self._log.close()
            self._log = None

    def _open(self, epoch: int) -> EpochLogger:
        model, steps = self.model, self.params["steps"]
        stock = _is_stock(model.train_step)
        self._iterations = int(model.optimizer.iterations) if stock else 0
        accumulation = _accumulation(model)
        steps = steps // accumulation if steps and steps % accumulation == 0 else None
        resume = None
        if epoch:
            # A Keras checkpoint has no room for a callback's state, so the log must tell it.
            resume = directory.state_after(Path(self._logdir).expanduser(), epoch, self._iterations)
            resume = resume or {"epoch": epoch, "step": self._iterations or epoch * (steps or 0)}
        return fits.open_logger(
            self._logdir,
            resume=resume,
            epochs=self.params["epochs"],
            steps_per_epoch=steps,
            **self._options,
        )


def _is_val(name: str) -> bool:
    return name.startswith("val_")


def _is_stock(train_step: Any) -> bool:
    """Keras's own step weights the loss by the batch's size, and uses the model's optimiser."""
    return getattr(train_step, "__module__", "").partition(".")[0] in ("keras", "tf_keras")


def _accumulation(model: Any) -> int:
    return getattr(model.optimizer, "gradient_accumulation_steps", None) or 1


def _samples(values: dict[str, Weighted]) -> int:
    return round(values["loss"].weight) if "loss" in values else 0


def _named_metrics(model: Any) -> Iterator[tuple[str, Any]]:
    """Yield the model's metrics under the names that they have in the logs."""
    for metric in model.metrics:
        if type(metric).__name__ != "CompileMetrics":
            yield metric.name, metric
        elif len(names := metric.result()) == len(metric.metrics):
            yield from zip(names, metric.metrics, strict=True)


def _evaluate(model: Any, data: Any) -> dict[str, Any]:
    """Evaluate inside an epoch, and put back what `evaluate` takes from the fit."""
    variables = [variable for metric in model.metrics for variable in metric.variables]
    values = [np.array(variable.numpy()) for variable in variables]
    fit_history = model.history
    arguments = data if isinstance(data, tuple) else (data,)
    named = dict(zip(("x", "y", "sample_weight"), arguments, strict=False))
    result: dict[str, Any] = model.evaluate(**named, verbose=0, return_dict=True)
    for variable, value in zip(variables, values, strict=True):
        variable.assign(value)
    model.history = fit_history
    if hasattr(model, "training"):  # a torch module, now in evaluation mode
        model.train()
    return result
