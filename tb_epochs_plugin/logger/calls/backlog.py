"""The batches that wait to be recorded, and the thread that records them."""

from __future__ import annotations

import os
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, Protocol

from tb_epochs_plugin.logger.calls.batch import Batch
from tb_epochs_plugin.logger.messages import Messages
from tb_epochs_plugin.logger.numbers import mps

PERIOD = 0.5  # seconds between flushes
MAX_BATCHES = 1024  # a loop that outruns the thread waits for it, so memory stays flat
_POLL_SECONDS = 0.005
_THREAD = "EpochLogger"


class Sink(Protocol):
    """Where settled batches go: to the recorder, or first to the rank that has it."""

    @property
    def waits_for_ranks(self) -> bool: ...
    def take(self, batch: Batch) -> None: ...
    def flush(self, *, wait: bool = False) -> None: ...
    def state_dict(self) -> dict[str, Any]: ...
    def close(self) -> None: ...


class _Request:
    """A job for the thread, once it has recorded the batches that came before."""

    def __init__(self, job: Callable[[], Any]) -> None:
        self.job = job
        self.result: Any = None
        self.done = threading.Lock()
        self.done.acquire()


class Backlog:
    """Keeps the training's thread from waiting for a device or a disk.

    Only the backlog's own thread touches the sink. Python raises KeyboardInterrupt and runs signal
    handlers in the main thread alone, so nothing is ever left half recorded. The training's side
    only appends to queues and waits for locks of its own, which may be interrupted or entered
    again at any point.

    In a forked child it does nothing: the child has no such thread, and the files are not its own.
    """

    def __init__(self, sink: Sink, messages: Messages) -> None:
        self.closed = False
        self._sink = sink
        self._messages = messages
        self._batches: deque[Batch] = deque()
        self._requests: SimpleQueue[_Request] = SimpleQueue()
        self._process = os.getpid()
        self._ended = False  # the sink is closed, and the thread takes no more requests
        threading.Thread(target=self._run, name=_THREAD, daemon=True).start()
        messages.deliver()

    def put(self, batch: Batch) -> None:
        self._batches.append(batch)
        if len(self._batches) >= MAX_BATCHES:
            self._ask(lambda: None)
        elif batch.pending:
            mps.fetch_after(PERIOD)
        if self._messages.waiting:
            self._messages.deliver()

    def flush(self) -> None:
        """Wait until all batches are recorded, those of other ranks too."""
        self._ask(self._catch_up)

    def save(self) -> dict[str, Any] | None:
        """Wait until all batches are stored, and return the state if the logger is still open."""
        state: dict[str, Any] | None = self._ask(self._save)
        return state

    def state_dict(self) -> dict[str, Any]:
        if os.getpid() != self._process:
            raise RuntimeError("state_dict() works only in the process that made the logger")
        return self.save() or self._sink.state_dict()

    def close(self) -> None:
        """Wait until the sink is closed, also if an earlier call was interrupted."""
        self.closed = True
        self._ask(self._close)

    def _ask(self, job: Callable[[], Any]) -> Any:
        if os.getpid() != self._process:
            self._batches.clear()
            return None
        request = _Request(job)
        if threading.current_thread().name == _THREAD:  # garbage collection closes a logger here
            self._requests.put(request)
            return None
        mps.fetch()
        self._requests.put(request)
        while not (self._ended or request.done.acquire(timeout=0.1)):
            pass
        self._messages.deliver()
        return request.result

    # The rest runs in the backlog's thread.

    def _run(self) -> None:
        while not self._ended:
            request = None
            with suppress(Empty):
                request = self._requests.get(timeout=PERIOD)
            self._drain()
            self._guarded(self._sink.flush)
            if request:
                request.result = self._guarded(request.job)
                request.done.release()

    def _guarded(self, job: Callable[[], Any]) -> Any:
        try:
            return job()
        except Exception as error:  # the training waits for this thread, so it must live
            self._report(error)
            return None

    def _report(self, error: Exception) -> None:
        self._messages.warn_once(
            "A fault in tb-epochs-plugin (%r). The log may lack values. Training goes on.", error
        )

    def _catch_up(self) -> None:
        while self._sink.waits_for_ranks and not self.closed:
            time.sleep(_POLL_SECONDS)
            self._sink.flush()

    def _save(self) -> dict[str, Any]:
        self._catch_up()
        state = self._sink.state_dict()
        self._sink.flush(wait=True)
        return state

    def _close(self) -> None:
        self._guarded(self._sink.close)
        self._ended = True

    def _drain(self) -> None:
        # Only those that are here now: the training may add more as fast as they are taken.
        for _ in range(len(self._batches)):
            if self._batches[0].pending and not (self._batches[0].is_ready or self.closed):
                return
            batch = self._batches.popleft()
            try:
                if batch.pending:
                    self._settle(batch)
                self._sink.take(batch)
            except Exception as error:
                self._report(error)

    def _settle(self, batch: Batch) -> None:
        while batch.pending:
            try:
                batch.settle()
            except Exception as error:  # a device can fail in any way, long after the call
                name, _ = batch.pending.pop(0)
                batch.values[name] = float("nan")
                self._messages.warn_once(
                    "Cannot read metric %r (%s). It is logged as NaN.", name, error
                )
