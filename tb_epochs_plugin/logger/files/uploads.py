"""When a log on a bucket is written. Each upload makes new files, so they are rationed."""

from __future__ import annotations

import threading
from collections.abc import Callable
from queue import SimpleQueue
from time import monotonic

SHORTEST_WAIT = 2.0  # seconds between uploads, while a training is young
LONGEST_WAIT = 120.0
FREE_EPOCHS = 20  # so many epochs' ends are uploaded at once, however short they are,
EPOCH_SECONDS = 10.0  # and one more for each such time that passes
PATIENCE = 30.0  # seconds that a training waits for an upload


class Uploads:
    """Calls `write` in a thread of its own, so that a slow network holds up no step."""

    def __init__(self, write: Callable[[], None]) -> None:
        self._write = write
        self._requests: SimpleQueue[threading.Event | None] = SimpleQueue()
        self._done = threading.Event()  # of the latest request
        self._done.set()
        self._began = self._latest = monotonic()
        self._epochs = 0  # the uploads that an epoch's end asked for
        self._has_epoch = False  # whether one is waiting
        threading.Thread(target=self._run, name="EpochLogger", daemon=True).start()

    def offer(self, *, ends_epoch: bool, is_large: bool) -> None:
        """Begin an upload, if one is due and none is under way."""
        self._has_epoch |= ends_epoch
        if not self._done.is_set():
            return
        now = monotonic()
        age, waited = now - self._began, now - self._latest
        if self._has_epoch and self._epochs < FREE_EPOCHS + age / EPOCH_SECONDS:
            self._epochs += 1
            self._begin()
        elif waited >= SHORTEST_WAIT and (is_large or waited >= min(age / 4, LONGEST_WAIT)):
            self._begin()

    def finish(self) -> bool:
        """Upload now, and tell whether that came to an end in time."""
        return self._begin().wait(PATIENCE)

    def close(self) -> None:
        self._requests.put(None)

    def _begin(self) -> threading.Event:
        self._latest, self._has_epoch, self._done = monotonic(), False, threading.Event()
        self._requests.put(self._done)
        return self._done

    def _run(self) -> None:
        while done := self._requests.get():
            self._write()
            done.set()
