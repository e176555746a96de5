"""The end of a logger that nobody closes: its program exits, or the last reference to it goes."""

from __future__ import annotations

import sys
import threading
from collections.abc import Sized
from contextlib import suppress

from tb_epochs_plugin.logger.calls.backlog import Backlog
from tb_epochs_plugin.logger.calls.batch import Batch, Ends


class Ending:
    """Does what `close` would, unless an uncaught exception has cut the training short."""

    def __init__(self, backlog: Backlog, open_evaluations: Sized) -> None:
        self._backlog = backlog
        self._open_evaluations = open_evaluations
        self._earlier_failure = _latest_failure()  # a notebook lives on after one

    def __call__(self) -> None:
        try:
            self._end_evaluations()
        finally:
            self._backlog.close()

    def upload_before_exit(self) -> None:
        """fsspec's drivers need thread pools, which Python ends before it runs `atexit`."""
        is_main = threading.current_thread() is threading.main_thread()

        def upload() -> None:
            if is_main:  # another thread may be training still
                self._end_evaluations()
            self._backlog.save()

        with suppress(RuntimeError):  # the main thread has ended already
            threading._register_atexit(upload)  # type: ignore[attr-defined]

    def _end_evaluations(self) -> None:
        if not self._backlog.closed and _latest_failure() == self._earlier_failure:
            self._backlog.put(Batch(None, None, None, Ends.LOGGER))
            if self._open_evaluations:  # only their means are worth a wait for other ranks
                self._backlog.flush()


def _latest_failure() -> int:
    """Return the id of the latest uncaught exception. A reference would keep its tensors alive."""
    return id(getattr(sys, "last_value", None))
