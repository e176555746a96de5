"""The callback for the transformers `Trainer`."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from transformers import TrainerCallback, TrainerControl, TrainerState
from transformers.trainer_callback import ExportableState
from transformers.trainer_utils import has_length

from tb_epochs_plugin.integrations import fits
from tb_epochs_plugin.logger import Every, Last, Weighted

__all__ = ["EpochsCallback"]

_SPEEDS = ("runtime", "samples_per_second", "steps_per_second", "model_preparation_time")


@dataclass(frozen=True)
class Sizes:
    """The sizes of an epoch's batches, over all devices. The trainer shows no batch to us."""

    batches: int
    batch_size: int
    samples: int

    @staticmethod
    def of(loader: Any) -> Sizes | None:
        """Return the sizes, if the loader's length bears them out."""
        if not has_length(loader) or not has_length(getattr(loader, "dataset", None)):
            return None
        batches, samples = len(loader), len(loader.dataset)
        size = getattr(loader, "total_batch_size", None)
        if not size or not batches or batches not in (samples // size, math.ceil(samples / size)):
            return None
        return Sizes(batches, size, min(samples, batches * size))

    def of_step(self, epoch: float, micro_batches: int) -> int:
        """Return the samples of the step that brought the trainer to `epoch`."""
        done = (round(epoch * self.batches) - 1) % self.batches + 1
        return min(done * self.batch_size, self.samples) - (done - micro_batches) * self.batch_size


class EpochsCallback(TrainerCallback, ExportableState):
    """Use as `Trainer(callbacks=[EpochsCallback("logs/baseline")])`. Checkpoints carry its state.

    The trainer tells only its mean loss since it last logged. So this asks it to log at each
    epoch's end, evaluation and checkpoint too, and no mean straddles one of them.

    Args:
        logdir: The training's directory.
        options: The `every` and `console` of `EpochLogger`.
    """

    def __init__(self, logdir: str | os.PathLike[str], **options: Any) -> None:
        self._logdir = os.fspath(logdir)
        self._options = fits.checked(options)
        if isinstance(options.get("every"), Mapping):  # as `state` saved it
            self._options["every"] = Every(**options["every"])
        self._log: fits.FitLogger | None = None

    def state(self) -> dict[str, Any]:
        options = {k: vars(v) if isinstance(v, Every) else v for k, v in self._options.items()}
        saved = {"args": {"logdir": self._logdir, **options}, "attributes": {}}
        if self._log is None:
            return saved
        self._catch_up()
        return {**saved, "log": self._log.state_dict()}

    def on_train_begin(self, args: Any, state: TrainerState, control: Any, **given: Any) -> None:
        self._log = None
        if not state.is_world_process_zero:
            return  # the trainer's values already cover all ranks
        loader = given["train_dataloader"]
        self._sizes = Sizes.of(loader)
        self._steps_per_epoch = None
        if has_length(loader):
            self._steps_per_epoch = math.ceil(len(loader) / args.gradient_accumulation_steps) or 1
        callbacks: Any = state.stateful_callbacks
        # The trainer expects this entry when it saves, even after a checkpoint without it.
        saved = callbacks.setdefault(type(self).__name__, {})
        position = {"epoch": state.epoch or 0, "step": state.global_step}
        self._log = fits.open_logger(
            self._logdir,
            resume=saved.get("log", position) if state.global_step else None,
            epochs=self._steps_per_epoch and state.max_steps / self._steps_per_epoch,
            steps_per_epoch=self._steps_per_epoch,
            **self._options,
        )
        self._loss_step = state.global_step  # since when the trainer sums its loss
        self._updates = self._samples = self._micro_batches = 0  # not yet given to the logger
        self._evaluations: list[tuple[str, dict[str, Any]]] = []  # that wait for those steps
        self._extras: dict[str, Any] = {}  # values without a loss, which wait likewise
        self._epoch_has_steps = self._epoch_is_over = False

    def on_epoch_begin(self, *_: Any, **__: Any) -> None:
        self._catch_up()

    def on_step_begin(self, *_: Any, **__: Any) -> None:
        if self._log and (self._evaluations or self._extras):
            self._step({})

    def on_substep_end(self, *_: Any, **__: Any) -> None:
        if self._log:
            self._micro_batches += 1

    def on_step_end(
        self, args: Any, state: TrainerState, control: TrainerControl, **given: Any
    ) -> None:
        epoch = state.epoch or 0.0
        is_last = has_length(given["train_dataloader"]) and epoch % 1 == 0
        control.should_log |= is_last or control.should_save or control.should_evaluate
        if self._log:
            self._updates += 1
            if self._sizes:
                self._samples += self._sizes.of_step(epoch, self._micro_batches + 1)
            self._micro_batches = 0
            self._epoch_has_steps, self._epoch_is_over = True, is_last

    def on_epoch_end(self, args: Any, state: Any, control: TrainerControl, **_: Any) -> None:
        control.should_log = True
        if self._log and self._epoch_has_steps and not control.should_training_stop:
            self._epoch_is_over = True  # a stream of unknown length ran dry

    def on_log(self, args: Any, state: TrainerState, control: Any, **given: Any) -> None:
        logs = fits.loggable(given["logs"])
        logs.pop("epoch", None)
        # An evaluation's values come again in `on_evaluate`, and the final summary is no step's.
        is_summary = any(name.endswith("_samples_per_second") for name in logs)
        if not self._log or (is_summary and "loss" not in logs):
            return
        if held_out := [name for name in logs if name.startswith("eval_")]:
            values = {name.removeprefix("eval_"): logs.pop(name) for name in held_out}
            self._evaluations.append(("eval", values))
        names = {"grad_norm": "gradients/norm"}
        # Weight 0: the trainer does not tell what these are means of, so they have no mean.
        values = {names.get(n, n): Weighted(value, 0) for n, value in logs.items() if n != "loss"}
        if "learning_rate" in logs:
            values["learning_rate"] = Last(logs["learning_rate"])
        if "loss" not in logs:
            self._extras |= values
        elif self._updates:
            steps, self._loss_step = state.global_step - self._loss_step, state.global_step
            self._step({"loss": Weighted(logs["loss"], steps), **values})

    def on_evaluate(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        metrics = fits.loggable(given["metrics"])
        splits = [name.removesuffix("_runtime") for name in metrics if name.endswith("_runtime")]
        if self._log:
            split = min(splits, key=len, default="eval")
            values = {
                name.removeprefix(f"{split}_"): value
                for name, value in metrics.items()
                if name.startswith(f"{split}_") and name.removeprefix(f"{split}_") not in _SPEEDS
            }
            self._evaluations.append(("devtrain" if split == "train" else split, values))
            if not self._updates:  # else another callback evaluates, and the loss may yet come
                self._step({})

    def on_train_end(self, *_: Any, **__: Any) -> None:
        if self._log:
            self._catch_up()
            self._log.close()
            self._log = None

    def _step(self, values: dict[str, Any]) -> None:
        values, self._extras = {**self._extras, **values}, {}
        if self._log and self._updates:
            self._log.step(values, self._samples if self._sizes else None, updates=self._updates)
            self._updates = self._samples = 0
        elif self._log and values:
            self._log.amend(values)
        while self._log and self._evaluations:
            split, values = self._evaluations.pop(0)
            self._log.end_eval(values, split=split)

    def _catch_up(self) -> None:
        """An epoch's loss and evaluation follow `on_epoch_end`, so the epoch is written later."""
        if self._log:
            self._step({})
            if self._epoch_is_over:
                self._epoch_has_steps = self._epoch_is_over = False
                self._log.end_epoch()
