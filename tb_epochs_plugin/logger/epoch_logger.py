"""The logger as a training sees it: it checks each call, and leaves the work to the backlog."""

from __future__ import annotations

import os
import sys
import weakref
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from tb_epochs_plugin.conventions.vocabulary import TRAIN
from tb_epochs_plugin.logger.calls.backlog import Backlog
from tb_epochs_plugin.logger.calls.batch import Batch, Ends
from tb_epochs_plugin.logger.calls.ending import Ending
from tb_epochs_plugin.logger.calls.ranks import sink_for_rank
from tb_epochs_plugin.logger.events.hparams import flattened
from tb_epochs_plugin.logger.every import Every
from tb_epochs_plugin.logger.files.location import Location
from tb_epochs_plugin.logger.messages import Messages
from tb_epochs_plugin.logger.progress import Plan, count, epoch_count
from tb_epochs_plugin.logger.recording.recorder import DEV, Options, Recorder
from tb_epochs_plugin.logger.recording.state import resumed
from tb_epochs_plugin.logger.values import Metrics

_COUNT_RULES = (
    "samples must be given with every train batch or with none, "
    "and with every one for Every(samples=...)",
    "tokens must be given with every train batch or with none",
)


class EpochLogger:
    """Writes a training's batch and epoch values, and ties its steps to epochs and samples.

    Args:
        logdir: The training's directory, or a URL such as `s3://bucket/exp`.
        resume: A `state_dict()`; or the `epoch`, `step`, `samples` and `tokens` of a training
            under way.
        hparams: The training's settings, such as its learning rate.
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
        hparams: Mapping[str, Any] | None = None,
        epochs: float | None = None,
        dataset_size: int | None = None,
        steps_per_epoch: int | None = None,
        sub_epochs: int = 1,
        every: int | Every = 1,
        eval_batches: bool = False,
        console: bool = False,
        distributed: bool = False,
    ) -> None:
        location = Location.at(logdir)
        plan = _plan(epochs, sub_epochs, dataset_size, steps_per_epoch)
        every = every if isinstance(every, Every) else Every(steps=count("every", every, least=1))
        options = Options(every, eval_batches, console, flattened(hparams))
        state = resumed(resume, plan.sub_epochs)
        self._epoch = state.told_epochs
        # Whether train batches come with samples, and with tokens. None until one shows it.
        needs_samples = state.progress.samples or state.update_samples or every.samples
        self._counted: tuple[bool | None, ...] = True if needs_samples else None, None
        # The same for the samples of each split's open evaluation.
        self._evaluating: dict[str, bool | None] = dict.fromkeys(state.evaluations)
        self._accumulating = bool(state.update.sums or state.update_samples or state.update_tokens)
        progress = replace(state.progress, epoch=self._epoch)
        messages = Messages()
        open_recorder = partial(Recorder, location, state, plan, options, messages)
        sink = sink_for_rank(progress, open_recorder, messages) if distributed else open_recorder()
        self._backlog = Backlog(sink, messages)
        self._close = self._backlog.close
        ending = Ending(self._backlog, self._evaluating)
        weakref.finalize(self, ending)
        if not location.local:
            ending.upload_before_exit()

    @property
    def epoch(self) -> int:
        """How often `end_epoch` was called, before a resume too: the next epoch's index."""
        return self._epoch

    def step(
        self,
        metrics: Metrics | None = None,
        samples: int | None = None,
        *,
        updates: int = 1,
        tokens: int | None = None,
    ) -> None:
        """Log an optimiser update, or several as one. `metrics` are means over the `samples`."""
        self._train(metrics, samples, tokens, count("updates", updates, least=1))

    def accumulate(
        self,
        metrics: Metrics | None = None,
        samples: int | None = None,
        *,
        tokens: int | None = None,
    ) -> None:
        """Log a micro-batch of the next `step`."""
        self._train(metrics, samples, tokens, 0)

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
        is_failing = sys.exc_info()[1] is not None  # as in a `finally`
        self._finish(Ends.LOGGER if is_failing else Ends.TRAINING)

    def __enter__(self) -> EpochLogger:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        """After an exception, an open evaluation may lack batches, so it is not written."""
        if error_type is None:
            self._finish(Ends.TRAINING)
        self._close()

    def _finish(self, ends: Ends) -> None:
        try:
            if not self._backlog.closed:
                self._backlog.put(Batch(None, None, None, ends))
                self._backlog.flush()
        finally:
            self._close()

    def _train(
        self, metrics: Metrics | None, samples: int | None, tokens: int | None, updates: int
    ) -> None:
        samples = None if samples is None else count("samples", samples)
        batch = Batch(metrics, samples, TRAIN, Ends.STEP if updates else Ends.NOTHING)
        batch.updates = updates
        if tokens is not None:
            batch.tokens = count("tokens", tokens)
        if (counted := (samples is not None, tokens is not None)) != self._counted:
            self._check_counts(counted, closes=bool(self._accumulating and updates))
        self._put(batch)
        self._accumulating = not updates
        self._evaluating.clear()

    def _check_counts(self, counted: tuple[bool, bool], *, closes: bool) -> None:
        """A step that `closes` micro-batches need bring no samples or tokens of its own."""
        checked = []
        for rule, now, before in zip(_COUNT_RULES, counted, self._counted, strict=True):
            if (now or not closes) and before not in (None, now):
                raise ValueError(rule)
            checked.append(now if now or not closes else before)
        self._counted = tuple(checked)

    def _put(self, batch: Batch) -> None:
        if self._backlog.closed:
            raise ValueError("this EpochLogger is closed")
        self._backlog.put(batch)


def _plan(epochs: Any, sub_epochs: Any, dataset_size: Any, steps_per_epoch: Any) -> Plan:
    return Plan(
        None if epochs is None else epoch_count("epochs", epochs),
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
