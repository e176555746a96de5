"""The batches that wait to be recorded, and the thread that records them."""

from __future__ import annotations

import os
import threading
from collections import deque
from typing import Any, Protocol

from tb_epochs_plugin.logger.batch import Batch
from tb_epochs_plugin.logger.disk import log

PERIOD = 0.5  # seconds between flushes
MAX_BATCHES = 1024  # a loop that outruns the thread does the work itself, so memory stays flat


class Sink(Protocol):
    """Where settled batches go: to the recorder, or first to the rank that has it."""

    def take(self, batch: Batch) -> None: ...
    def flush(self) -> None: ...
    def state_dict(self) -> dict[str, Any]: ...
    def close(self) -> None: ...


class Backlog:
    """Keeps the training's thread from waiting for a device or a disk.

    In a forked child it does nothing: the child has no such thread, and the files are not its own.
    """

    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._batches: deque[Batch] = deque()
        self._lock = threading.RLock()  # a signal handler may save a checkpoint at any moment
        self._process = os.getpid()
        self._closed = threading.Event()
        self._warned = False
        threading.Thread(target=self._run, name="EpochLogger", daemon=True).start()

    def put(self, batch: Batch) -> None:
        self._batches.append(batch)
        if len(self._batches) >= MAX_BATCHES:
            self.flush()

    def flush(self) -> None:
        if os.getpid() != self._process:
            self._batches.clear()
            return
        with self._lock:
            if not self._closed.is_set():
                self._drain()
                self._sink.flush()

    def state_dict(self) -> dict[str, Any]:
        if os.getpid() != self._process:
            raise RuntimeError("state_dict() works only in the process that made the logger")
        with self._lock:
            self._drain()
            return self._sink.state_dict()

    def close(self) -> None:
        if os.getpid() == self._process:
            with self._lock:
                self._closed.set()
                try:
                    self._drain()
                finally:
                    self._sink.close()

    def _run(self) -> None:
        while not self._closed.wait(PERIOD):
            self.flush()

    def _drain(self) -> None:
        # Only those that are here now: the training may add more as fast as they are taken.
        for _ in range(len(self._batches)):
            if self._batches:
                batch = self._batches.popleft()
                self._settle(batch)
                self._sink.take(batch)

    def _settle(self, batch: Batch) -> None:
        while batch.pending:
            try:
                batch.settle()
            except Exception as error:  # a device can fail in any way, long after the call
                name, _ = batch.pending.pop(0)
                batch.values[name] = float("nan")
                if not self._warned:
                    self._warned = True
                    log.warning("Cannot read metric %r (%s). It is logged as NaN.", name, error)
