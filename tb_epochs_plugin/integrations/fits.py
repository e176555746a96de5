"""What every callback does with a fit: open its logger, and pass on the trainer's values."""

from __future__ import annotations

import os
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from tb_epochs_plugin.logger import EpochLogger
from tb_epochs_plugin.logger.batch import Batch, Ends

OPTIONS = ("every", "eval_batches", "console")

_loggers: WeakValueDictionary[tuple[int, Path], EpochLogger] = WeakValueDictionary()


def checked(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the logger's options that a user may give to a callback. The trainer has the rest."""
    for name in options:
        if name not in OPTIONS:
            raise TypeError(f"unknown option {name!r}: a callback takes {', '.join(OPTIONS)}")
    return dict(options)


def open_logger(logdir: str | os.PathLike[str], **arguments: Any) -> EpochLogger:
    """Return the logger of a fit that begins.

    Some trainers call no hook after an exception, and a notebook keeps the failed fit's logger
    alive. It is closed here, since one thread runs one fit at a time.
    """
    key = (threading.get_ident(), Path(logdir).absolute())
    if earlier := _loggers.get(key):
        abort(earlier)
    log = _loggers[key] = EpochLogger(logdir, **arguments)
    return log


def abort(log: EpochLogger) -> None:
    """Close `log` as an exception would, without the evaluations that were cut short."""
    log.__exit__(InterruptedError)


def loggable(metrics: Mapping[str, Any]) -> dict[str, Any]:
    """Return the numbers among a trainer's values. A report or a matrix must not stop a fit."""
    numbers = {}
    for name, value in metrics.items():
        with suppress(TypeError, ValueError):
            Batch({name: value}, None, None, Ends.NOTHING)
            numbers[name] = value
    return numbers
