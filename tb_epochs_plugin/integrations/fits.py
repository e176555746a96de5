"""What every callback does with a fit: open its logger, and pass on the trainer's values."""

from __future__ import annotations

import os
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from tb_epochs_plugin.conventions.vocabulary import TRAIN
from tb_epochs_plugin.logger import EpochLogger
from tb_epochs_plugin.logger.batch import Batch, Contents, Ends

OPTIONS = ("every", "eval_batches", "console")


class FitLogger(EpochLogger):
    """The logger, with what only a callback needs."""

    def amend(self, metrics: Mapping[str, Any], samples: int | None = None) -> None:
        """Add values to the latest train batch, which had `samples`."""
        self._put(Batch(metrics, samples, TRAIN, Ends.AMENDMENT))

    def abort(self) -> None:
        """Close, without the evaluations that were cut short."""
        self._close()


_loggers: WeakValueDictionary[tuple[int, Path], FitLogger] = WeakValueDictionary()


def checked(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the logger's options that a user may give to a callback. The trainer has the rest."""
    for name in options:
        if name not in OPTIONS:
            raise TypeError(f"unknown option {name!r}: a callback takes {', '.join(OPTIONS)}")
    return dict(options)


def open_logger(logdir: str | os.PathLike[str], **arguments: Any) -> FitLogger:
    """Return the logger of a fit that begins.

    Some trainers call no hook after an exception, and a notebook keeps the failed fit's logger
    alive. It is closed here, since one thread runs one fit at a time.
    """
    key = (threading.get_ident(), Path(logdir).absolute())
    if earlier := _loggers.get(key):
        earlier.abort()
    log = _loggers[key] = FitLogger(logdir, **arguments)
    return log


def loggable(metrics: Mapping[str, Any]) -> dict[str, Any]:
    """Return the numbers among a trainer's values. A report or a matrix must not stop a fit."""
    numbers = {}
    for name, value in metrics.items():
        with suppress(TypeError, ValueError):
            Contents({name: value})
            numbers[name] = value
    return numbers
