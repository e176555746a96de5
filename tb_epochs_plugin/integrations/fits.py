"""What every callback does with a fit: open its logger, and pass on the trainer's values."""

from __future__ import annotations

import os
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from weakref import WeakValueDictionary

from tb_epochs_plugin.conventions.vocabulary import TRAIN
from tb_epochs_plugin.integrations.guard import Guarded
from tb_epochs_plugin.logger import EpochLogger, Every
from tb_epochs_plugin.logger.calls.batch import Batch, Contents, Ends
from tb_epochs_plugin.logger.events.hparams import flattened
from tb_epochs_plugin.logger.files.location import Location
from tb_epochs_plugin.logger.progress import count

OPTIONS = ("hparams", "every", "eval_batches", "console")


class FitLogger(EpochLogger):
    """The logger, with what only a callback needs."""

    def amend(self, metrics: Mapping[str, Any], samples: int | None = None) -> None:
        """Add values to the latest train batch, which had `samples`."""
        self._put(Batch(metrics, samples, TRAIN, Ends.AMENDMENT))

    def abort(self) -> None:
        """Close, without the evaluations that were cut short."""
        self._close()


_loggers: WeakValueDictionary[tuple[int, str], FitLogger] = WeakValueDictionary()


class Callback(Guarded):
    """Holds the logger of the fit under way. A wrong argument raises here, before any fit."""

    def __init__(self, logdir: str | os.PathLike[str], options: Mapping[str, Any]) -> None:
        super().__init__()
        for name in options:
            if name not in OPTIONS:
                raise TypeError(f"unknown option {name!r}: a callback takes {', '.join(OPTIONS)}")
        if not isinstance(every := options.get("every", 1), Every):
            count("every", every, least=1)
        self._logdir = os.fspath(logdir)
        Location.at(self._logdir)  # refuses a URL that has no driver
        self._options = {**options, "hparams": flattened(options.get("hparams"))}
        self._log: FitLogger | None = None  # None outside a fit, and where nothing is logged

    def _begin(self) -> None:
        """Forget the fit before, and its failure."""
        self._failed, self._log = False, None

    def _open(self, hparams: Mapping[str, Any], **plan: Any) -> FitLogger:
        """Open the logger of a fit. The user's `hparams` come on top of the trainer's.

        Some trainers call no hook after an exception, and a notebook keeps the failed fit's logger
        alive. It is closed here, since one thread runs one fit at a time.
        """
        key = (threading.get_ident(), Location.at(self._logdir).name)
        if earlier := _loggers.get(key):
            earlier.abort()
        options = {**self._options, "hparams": {**flattened(hparams), **self._options["hparams"]}}
        self._log = _loggers[key] = FitLogger(self._logdir, **plan, **options)
        return self._log

    def _end(self) -> None:
        if self._log:
            self._log.close()
            self._log = None

    def _give_up(self) -> None:
        log, self._log = self._log, None
        if log:
            log.abort()


def loggable(metrics: Mapping[str, Any]) -> dict[str, Any]:
    """Return the numbers among a trainer's values. A report or a matrix must not stop a fit."""
    numbers = {}
    for name, value in metrics.items():
        with suppress(TypeError, ValueError):
            Contents({name: value})
            numbers[name] = value
    return numbers
