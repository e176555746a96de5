"""The callback for Lightning. It passes on what the module gives to `self.log`."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterator
from typing import Any

import torch
from lightning.pytorch import Callback, Trainer
from lightning_utilities.core.apply_func import apply_to_collection

from tb_epochs_plugin.conventions.tags import take_split
from tb_epochs_plugin.conventions.vocabulary import TRAIN
from tb_epochs_plugin.integrations import fits
from tb_epochs_plugin.logger import Weighted

__all__ = ["EpochsCallback"]

VAL = "val"
Values = dict[str, dict[str, Any]]  # by split and metric


class EpochsCallback(Callback):
    """Use as `Trainer(callbacks=[EpochsCallback("logs/baseline")])`. Checkpoints carry its state.

    Args:
        logdir: The training's directory.
        samples: Returns the samples in a batch. By default, the length that its tensors share.
        options: The `every`, `eval_batches` and `console` of `EpochLogger`.
    """

    def __init__(
        self,
        logdir: str | os.PathLike[str],
        *,
        samples: Callable[[Any], int] | None = None,
        **options: Any,
    ) -> None:
        self._logdir = logdir
        self._count_samples = samples
        self._options = fits.checked(options)
        self._fit: Fit | None = None
        self._state: dict[str, Any] = {}

    def state_dict(self) -> dict[str, Any]:
        return self._fit.state() if self._fit else self._state

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._state = state_dict

    def on_train_start(self, trainer: Trainer, *_: Any) -> None:
        resume = None
        if trainer.global_step:
            ours = self._state.get("global_step") == trainer.global_step
            resume = self._state["log"] if ours else _position(trainer)
        batches = trainer.num_training_batches
        steps = math.ceil(batches / trainer.accumulate_grad_batches) if batches < math.inf else None
        log = fits.open_logger(
            self._logdir,
            resume=resume,
            epochs=trainer.max_epochs if (trainer.max_epochs or 0) > 0 else None,
            steps_per_epoch=steps if trainer.lightning_module.automatic_optimization else None,
            distributed=trainer.world_size > 1,
            **self._options,
        )
        self._fit = Fit(trainer, log, self._count_samples, bool(resume and resume.get("samples")))

    def on_train_epoch_start(self, *_: Any) -> None:
        if self._fit:
            self._fit.end_epoch()

    def on_train_batch_start(self, *_: Any) -> None:
        if self._fit:
            self._fit.after_train_batch()

    def on_train_batch_end(
        self, _trainer: Any, _module: Any, outputs: Any, batch: Any, *_: Any
    ) -> None:
        if self._fit:
            self._fit.train_batch(outputs, batch)

    def on_validation_start(self, *_: Any) -> None:
        if self._fit:
            self._fit.after_train_batch()

    def on_validation_batch_start(self, *_: Any, **__: Any) -> None:
        if self._fit:
            self._fit.after_validation_batch()

    def on_validation_batch_end(
        self, _trainer: Any, _module: Any, _outputs: Any, batch: Any, *_: Any, **__: Any
    ) -> None:
        if self._fit:  # there is none yet during the sanity check
            self._fit.validation_batch(batch)

    def on_validation_end(self, *_: Any) -> None:
        if self._fit:
            self._fit.end_validation()

    def on_train_epoch_end(self, *_: Any) -> None:
        if self._fit:
            self._fit.note_epoch_end()

    def on_train_end(self, *_: Any) -> None:
        if self._fit:
            self._state = self._fit.state()
            self._fit.log.close()
            self._fit = None

    def on_exception(self, trainer: Trainer, *_: Any) -> None:
        if self._fit:
            # For a checkpoint that is saved now. It would wait for ranks that may be dead.
            self._state = self._fit.state() if trainer.world_size == 1 else {}
            self._fit.log.abort()
            self._fit = None


class Fit:
    """One call of `Trainer.fit`."""

    def __init__(
        self,
        trainer: Trainer,
        log: fits.FitLogger,
        count_samples: Callable[[Any], int] | None,
        has_samples: bool,
    ) -> None:
        self.log = log
        self._trainer = trainer
        self._count_samples = count_samples
        self._sized = True if has_samples or count_samples else None
        self._global_step = trainer.global_step
        self._taken: dict[int, Any] = {}  # the last batch value of each result
        # The samples of the batch whose hooks may still log. The module's come after ours.
        self._open_batch: dict[str, int | None] = {}
        # The values of an epoch that is over, and what the trainer had logged at that moment.
        self._epoch_end: tuple[Values, dict[str, Any]] | None = None

    def state(self) -> dict[str, Any]:
        self.end_epoch()
        return {"global_step": self._trainer.global_step, "log": self.log.state_dict()}

    def train_batch(self, outputs: Any, batch: Any) -> None:
        trainer = self._trainer
        self.end_epoch()
        if self.log.epoch < trainer.current_epoch:
            self.log.end_epoch()  # a resume after an epoch's last batch skips the hooks at its end
        values = self._batch_values(TRAIN).get(TRAIN, {})
        loss = outputs.get("loss") if trainer.lightning_module.automatic_optimization else None
        if loss is not None and not any(
            (split, name) == (TRAIN, "loss") for split, name, _ in _results(trainer, TRAIN)
        ):
            values["loss"] = loss * trainer.accumulate_grad_batches  # the trainer divided it
        updates, self._global_step = trainer.global_step - self._global_step, trainer.global_step
        # With several optimisers, `global_step` counts each, but the batch is still one step.
        samples = self._open_batch[TRAIN] = self._samples(batch)
        (self.log.step if updates else self.log.accumulate)(values, samples)

    def after_train_batch(self) -> None:
        """Pass on what later callbacks and the module logged at the latest batch's end."""
        if TRAIN in self._open_batch:
            values = self._batch_values(TRAIN, "on_train_batch_end").get(TRAIN, {})
            self.log.amend(values, self._open_batch.pop(TRAIN))

    def validation_batch(self, batch: Any) -> None:
        samples = self._open_batch[VAL] = self._samples(batch)
        for split, values in self._batch_values(VAL).items():
            self.log.eval(values, samples, split=split)

    def after_validation_batch(self) -> None:
        if VAL in self._open_batch:
            samples = self._open_batch.pop(VAL)
            for split, values in self._batch_values(VAL, "on_validation_batch_end").items():
                self.log.eval(values, samples, split=split)

    def end_validation(self) -> None:
        self.after_validation_batch()
        splits: Values = {}
        for split, name, result in _results(self._trainer, VAL):
            if result.meta.on_epoch and result._computed is not None:
                splits.setdefault(split, {})[name] = result._computed
        for split, values in splits.items():
            self.log.end_eval(fits.loggable(values), split=split)
        self.log.end_eval()

    def note_epoch_end(self) -> None:
        """The module's own hook comes after the callbacks', so the epoch cannot be written yet."""
        self.after_train_batch()
        trainer = self._trainer
        batches = trainer.fit_loop.epoch_loop.batch_progress.current.ready
        whole = trainer.is_last_batch or batches >= trainer.num_training_batches
        if whole and self.log.epoch == trainer.current_epoch:
            logged = dict(trainer.logged_metrics)  # this computes the results
            splits: Values = {TRAIN: {}}
            for split, name, result in _results(trainer, TRAIN):
                if result.meta.on_epoch:
                    splits.setdefault(split, {})[name] = result._computed
            self._epoch_end = splits, logged

    def end_epoch(self) -> None:
        """Write the epoch that is over, if any."""
        trainer = self._trainer
        if self._epoch_end:
            (splits, earlier), self._epoch_end = self._epoch_end, None
            logged = trainer.logged_metrics  # keeps old values, but as the same objects
            for split, name, result in _results(trainer, TRAIN, reset=True):
                value = logged.get(result.meta.name)
                fresh = value is not earlier.get(result.meta.name)
                if fresh and result.meta.fx == "on_train_epoch_end":
                    splits.setdefault(split, {})[name] = value
            train = splits.pop(TRAIN)
            for split, values in splits.items():
                self.log.end_eval(fits.loggable(values), split=split)
            self.log.end_epoch(fits.loggable(train))

    def _batch_values(self, loop: str, hook: str | None = None) -> Values:
        """Return the values that `loop` has logged since they were last taken, in `hook` or any."""
        splits: Values = {}
        for split, name, result in _results(self._trainer, loop):
            value = result._forward_cache
            is_new = value is not self._taken.get(id(result))
            wanted = result.meta.on_step and hook in (None, result.meta.fx)
            if wanted and is_new and isinstance(value, torch.Tensor):
                self._taken[id(result)] = value
                # Weight 0 keeps a sum, a maximum or an F1 out of the logger's means.
                is_mean = result.is_tensor and result.meta.is_mean_reduction
                if value.numel() == 1:
                    splits.setdefault(split, {})[name] = value if is_mean else Weighted(value, 0)
        return splits

    def _samples(self, batch: Any) -> int | None:
        if self._count_samples:
            return self._count_samples(batch)
        shapes: list[torch.Size] = []
        apply_to_collection(
            batch, torch.Tensor, lambda tensor: shapes.append(tensor.shape), allow_frozen=True
        )
        lengths = [shape[0] for shape in shapes if shape]
        if self._sized is None:
            self._sized = len(set(lengths)) == 1
        return next(iter(lengths), 0) if self._sized else None


def _results(trainer: Trainer, loop: str, reset: bool = False) -> Iterator[tuple[str, str, Any]]:
    """Yield what the `self.log` calls of the train or val loop hold, with split and metric.

    The public `logged_metrics` mixes splits and rates, and keeps values that are out of date.
    """
    training = trainer.fit_loop.epoch_loop
    held = (training if loop == TRAIN else training.val_loop)._results
    named = [(*_named(result.meta, loop), result) for result in held.values() if result.meta.logger]
    owners: dict[tuple[str, str], str] = {}
    for split, metric, result in sorted(named, key=lambda one: one[1] != one[2].meta.name):
        # Of two names for one metric, the second stays as it is.
        owner = owners.setdefault((split, metric), result.meta.name)
        if reset or not result.has_reset:
            yield split, metric if owner == result.meta.name else result.meta.name, result


def _named(meta: Any, loop: str) -> tuple[str, str]:
    """Return the split and the metric of a value that `loop` logged."""
    split, metric = take_split(meta.name)
    if split and split.isalpha() and split.startswith(("val", "eval")):
        split = VAL
    # A train batch cannot hold an evaluation, nor an evaluation a train value.
    if split is None or (split != TRAIN and meta.on_step if loop == TRAIN else split == TRAIN):
        split, metric = loop, meta.name
    index = meta.dataloader_idx
    return split if index is None or split == TRAIN else f"{split}_{index}", metric


def _position(trainer: Trainer) -> dict[str, Any]:
    """Return where a checkpoint stands that was saved without this callback."""
    batches = trainer.fit_loop.epoch_loop.batch_progress.current.processed
    started = trainer.fit_loop.epoch_progress.current.started
    part = batches / trainer.num_training_batches
    return {
        "epoch": started - (1 - part if 0 < part < 1 else 0),
        "step": trainer.global_step,
    }
