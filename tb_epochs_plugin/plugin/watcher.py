"""Reads a logdir in the background, so that no request waits for the disk."""

from __future__ import annotations

import logging
import sys
import threading
import time
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, replace

from tb_epochs_plugin.model.catalog import Catalog, Trainings
from tb_epochs_plugin.reading.logdir import Reader
from tb_epochs_plugin.reading.snapshot import Snapshot
from tb_epochs_plugin.settings.given import Given
from tb_epochs_plugin.views.text.printable import printable
from tb_epochs_plugin.views.trainings.states import activity

_FIRST_RESULTS = 1.0  # seconds into a load; later partial results come ever more rarely
_IDLE = 120.0  # seconds without a request, after which reading pauses until the next one
_VIEWS_KEPT = 8


@dataclass(frozen=True)
class State:
    snapshot: Snapshot
    version: str
    loading: tuple[int, int] | None  # bytes read and to read, during the first load
    read_at: float  # when the latest scan began: what a training wrote since is not known


class Watcher:
    """Publishes a new `state` after each scan, and a new version if it shows anything new."""

    def __init__(self, roots: Mapping[str, str], flags: Given, interval: float) -> None:
        self.roots, self.flags, self.interval = roots, flags, interval
        self.state = State(Snapshot((), {}, (), ()), "", (0, 0), time.time())
        self._reader, self._catalog = Reader(roots), Catalog(flags)
        self._wake, self._lock = threading.Event(), threading.Lock()
        self._views: dict[tuple[Snapshot, frozenset[tuple[str, Given]]], Trainings] = {}
        self._told: set[str] = set()
        self._asked = self._began = time.monotonic()
        self._next_results = _FIRST_RESULTS
        threading.Thread(target=self._run, name="epochs-reader", daemon=True).start()

    def touch(self, *, reload: bool = False) -> None:
        """Note that someone is looking. With `reload`, scan now."""
        now = time.monotonic()
        if reload or (now - self._asked > _IDLE and self.interval > 0):
            self._wake.set()
        self._asked = now

    def trainings(self, snapshot: Snapshot, entered: Mapping[str, Given]) -> Trainings:
        key = snapshot, frozenset(entered.items())
        if found := self._views.get(key):
            return found
        with self._lock:
            found = self._views.get(key) or self._catalog.trainings(snapshot, entered)
            current = (snapshot, self.state.snapshot)
            kept = [view for view in self._views.items() if view[0][0] in current]
            self._views = dict([*kept[-_VIEWS_KEPT:], (key, found)])
            return found

    def _run(self) -> None:
        while True:
            self._wake.clear()
            try:
                read_at = time.time()
                self._publish(self._reader.refresh(self._progress), None, read_at)
            except Exception as error:  # the thread must live on, and the tab must tell
                logging.getLogger(__name__).exception("Epochs: reading failed")
                notice = f"Reading failed ({error!r}). It is tried again at the next reload."
                snapshot = self.state.snapshot
                snapshot = replace(snapshot, notices=tuple({*snapshot.notices, notice}))
                self.state = State(snapshot, uuid.uuid4().hex, None, self.state.read_at)
            looking = self.interval > 0 and time.monotonic() - self._asked < _IDLE
            self._wake.wait(self.interval if looking else None)

    def _progress(self, done: int, total: int) -> None:
        if self.state.loading is None:
            return
        self.state = replace(self.state, loading=(done, total))
        if (spent := time.monotonic() - self._began) > self._next_results:
            self._next_results = 2 * spent
            self._publish(self._reader.snapshot(), (done, total), self.state.read_at)

    def _states_at(self, now: float) -> list[object]:
        views = self._views.values()
        return [activity(one, now).state for view in views for one in view.by_name.values()]

    def _publish(self, snapshot: Snapshot, loading: tuple[int, int] | None, read_at: float) -> None:
        old = self.state
        is_same = snapshot is old.snapshot and loading == old.loading
        if is_same and self._states_at(old.read_at) == self._states_at(read_at):
            self.state = replace(old, read_at=read_at)
            return
        trainings = self.trainings(snapshot, {})
        self.state = State(snapshot, uuid.uuid4().hex, loading, read_at)
        for notice in trainings.notices:
            if notice not in self._told:
                self._told.add(notice)
                print(f"Epochs: {printable(notice)}", file=sys.stderr)
