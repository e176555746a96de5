"""The logger as a training sees it: it checks each call, and leaves the work to the backlog."""

from __future__ import annotations

import math
import os
import weakref
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any

from tb_epochs_plugin.conventions.vocabulary import TRAIN
from tb_epochs_plugin.logger.backlog import Backlog
from tb_epochs_plugin.logger.batch import Batch, Ends
from tb_epochs_plugin.logger.every import Every
from tb_epochs_plugin.logger.progress import Plan, count
from tb_epochs_plugin.logger.ranks import sink_for_rank
from tb_epochs_plugin.logger.recorder import DEV, Options, Recorder
from tb_epochs_plugin.logger.state import resumed
from tb_epochs_plugin.logger.values import Metrics


class EpochLogger:
    """Writes a training's batch and epoch values, and ties its steps to epochs and samples.

    Args:
        logdir: The training's directory, on a local or mounted file system.
        resume: A `state_dict()`; or the `epoch`, `step` and `samples` of a training under way.
        epochs: How many whole epochs are planned.
        dataset_size: The samples in a whole epoch. A loop that never calls `end_epoch` gets
            its epochs from this.
        steps_per_epoch: The steps in a whole epoch. It gives epochs too, where samples do not.
        sub_epochs: How many calls of `end_epoch` make a whole epoch.
        every: The interval between batch values, in steps or as an `Every`.
        eval_batches: Also write the batch values of held-out splits.
        console: Print a table at each epoch's end.
        distributed: Cover all ranks of `torch.distributed`. Each makes the same calls.
    """

    def __init__(
        self,
        logdir: str | os.PathLike[str],
        *,
        resume: Mapping[str, Any] | None = None,
        epochs: float | None = None,
        dataset_size: int | None = None,
        steps_per_epoch: int | None = None,
        sub_epochs: int = 1,
        every: int | Every = 1,
        eval_batches: bool = False,
        console: bool = False,
        distributed: bool = False,
    ) -> None:
        if "://" in os.fspath(logdir):
            raise ValueError(f"logdir must be a local or mounted directory, not {logdir}")
        directory = Path(logdir).expanduser().absolute()
        plan = _plan(epochs, sub_epochs, dataset_size, steps_per_epoch)
        every = every if isinstance(every, Every) else Every(steps=count("every", every, least=1))
        options = Options(every, eval_batches, console)
        state = resumed(resume, plan.sub_epochs)
        self._epoch = state.told_epochs
        # Whether train batches come with their samples. None until the first one shows it.
        needs_samples = state.progress.samples or state.update_samples or every.samples
        self._sized = True if needs_samples else None
        # The same for each split's open evaluation.
        self._evaluating: dict[str, bool | None] = dict.fromkeys(state.evaluations)
        self._accumulating = bool(state.update.sums or state.update_samples)
        progress = replace(state.progress, epoch=self._epoch)
        open_recorder = partial(Recorder, directory, state, plan, options)
        sink = sink_for_rank(progress, open_recorder) if distributed else open_recorder()
        self._backlog = Backlog(sink)
        self._close = weakref.finalize(self, self._backlog.close)

    @property
    def epoch(self) -> int:
        """How often `end_epoch` was called, before a resume too: the next epoch's index."""
        return self._epoch

    def step(
        self, metrics: Metrics | None = None, samples: int | None = None, *, updates: int = 1
    ) -> None:
        """Log an optimiser update, or several as one. `metrics` are means over the `samples`."""
        self._train(metrics, samples, count("updates", updates, least=1))

    def accumulate(self, metrics: Metrics | None = None, samples: int | None = None) -> None:
        """Log a micro-batch of the next `step`."""
        self._train(metrics, samples, 0)

    def eval(self, metrics: Metrics, samples: int | None = None, *, split: str = DEV) -> None:
        """Log a held-out batch. Its evaluation ends at `step`, `end_epoch` or `end_eval`."""
        sized = samples is not None
        samples = count("samples", samples) if sized else None
        batch = Batch(metrics, samples, _held_out(split), Ends.NOTHING)
        if self._evaluating.get(split) not in (None, sized):
            raise ValueError(
                f"samples must be given with every batch of an evaluation of {split!r} or with none"
            )
        self._put(batch)
        self._evaluating[split] = sized

    def end_eval(self, metrics: Metrics | None = None, *, split: str | None = None) -> None:
        """End the evaluation of `split`, or of all splits.

        `metrics` hold for a whole evaluation, and are logged as they are. Without `split`, that
        is the only open one, or else that of "dev".
        """
        if split is None and metrics and self._evaluating and DEV not in self._evaluating:
            if len(self._evaluating) > 1:
                raise ValueError(f"split must tell which of {list(self._evaluating)} has metrics")
            (split,) = self._evaluating
        self._put(
            Batch(metrics, None, split if split is None else _held_out(split), Ends.EVALUATION)
        )
        if split is None:
            self._evaluating.clear()
        else:
            self._evaluating.pop(split, None)

    def end_epoch(self, metrics: Metrics | None = None) -> None:
        """End an epoch or sub-epoch, and write it out.

        `metrics` hold for the whole epoch of the train split, and are logged as they are.
        """
        self._put(Batch(metrics, None, TRAIN, Ends.EPOCH))
        self._epoch += 1
        self._evaluating.clear()
        self._backlog.flush()

    def state_dict(self) -> dict[str, Any]:
        """Return plain data for `resume`, having written all that was logged so far."""
        return self._backlog.state_dict()

    def close(self) -> None:
        """End the open evaluations, write everything out and release the directory."""
        if self._close.alive:
            self._put(Batch(None, None, None, Ends.TRAINING))
            self._close()

    def __enter__(self) -> EpochLogger:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        """After an exception, an open evaluation may lack batches, so it is not written."""
        if error_type is None:
            self.close()
        self._close()

    def _train(self, metrics: Metrics | None, samples: int | None, updates: int) -> None:
        sized = samples is not None
        ends = Ends.STEP if updates else Ends.NOTHING
        batch = Batch(metrics, count("samples", samples) if sized else None, TRAIN, ends)
        batch.updates = updates
        # A step that closes micro-batches need bring no samples of its own.
        if sized or not (self._accumulating and updates):
            if self._sized not in (None, sized):
                raise ValueError(
                    "samples must be given with every train batch or with none, "
                    "and with every one for Every(samples=...)"
                )
            self._sized = sized
        self._put(batch)
        self._accumulating = not updates
        self._evaluating.clear()

    def _put(self, batch: Batch) -> None:
        if not self._close.alive:
            raise ValueError("this EpochLogger is closed")
        self._backlog.put(batch)


def _plan(epochs: Any, sub_epochs: Any, dataset_size: Any, steps_per_epoch: Any) -> Plan:
    if epochs is not None and not (isinstance(epochs, Real) and 0 <= float(epochs) < math.inf):
        raise ValueError(f"epochs must be a number from 0, not {epochs!r}")
    return Plan(
        None if epochs is None else float(epochs),
        count("sub_epochs", sub_epochs, least=1),
        None if dataset_size is None else count("dataset_size", dataset_size, least=1),
        None if steps_per_epoch is None else count("steps_per_epoch", steps_per_epoch, least=1),
    )


def _held_out(split: Any) -> str:
    if not (isinstance(split, str) and split and split.isprintable()):
        raise TypeError(f"split must be printable text, not {split!r}")
    if split.lower() == TRAIN:
        raise ValueError(f"split {split!r} is for step(); call this evaluation 'devtrain', say")
    return split
