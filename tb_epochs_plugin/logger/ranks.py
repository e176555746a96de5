"""One log for all ranks of `torch.distributed`.

The other ranks send their batches to rank 0 through the process group's key-value store, from the
backlog's thread. No collective runs, so the logger cannot fall out of step with the training's.
"""

from __future__ import annotations

import itertools
import math
import os
import pickle
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from tb_epochs_plugin.conventions.vocabulary import TRAIN
from tb_epochs_plugin.logger.backlog import Sink
from tb_epochs_plugin.logger.batch import Batch, Ends
from tb_epochs_plugin.logger.disk import log
from tb_epochs_plugin.logger.progress import Progress

JOIN_SECONDS = 30.0  # how long rank 0 waits for a rank that has made no logger,
SILENCE_SECONDS = 600.0  # and for one that has, but sends nothing more
_POLL_SECONDS = 0.005
_loggers = itertools.count()  # the nth distributed logger of each rank is the same log

Turn = tuple[float, float, float]
_NEVER = (math.inf, 0, 0)


def sink_for_rank(progress: Progress, open_recorder: Callable[[], Sink]) -> Sink:
    """Return what this rank does with its batches. Only rank 0 opens a recorder."""
    from torch import distributed

    if not distributed.is_available() or not distributed.is_initialized():
        return open_recorder()
    # The store outlives the workers that torchrun restarts.
    prefix = f"tb-epochs/{os.environ.get('TORCHELASTIC_RESTART_COUNT', 0)}/{next(_loggers)}"
    store = distributed.PrefixStore(prefix, distributed.distributed_c10d._get_default_store())
    if rank := distributed.get_rank():
        return Follower(store, rank, progress)
    return Leader(store, distributed.get_world_size(), open_recorder())


class Follower:
    """A rank other than 0. It sends numbered lists of batches."""

    def __init__(self, store: Any, rank: int, progress: Progress) -> None:
        self._store = store
        self._keys = (f"{rank}/{number}" for number in itertools.count())
        self._batches: list[Batch] = []
        self._position = {"epoch": int(progress.epoch), "step": progress.step}
        self._send()  # tells rank 0 that this rank takes part

    def take(self, batch: Batch) -> None:
        if batch.ends is Ends.AMENDMENT:
            return  # not every rank need make one, so only rank 0's count
        batch.media = []
        self._batches.append(batch)
        self._position["step"] += batch.updates
        self._position["epoch"] += batch.ends is Ends.EPOCH

    def flush(self) -> None:
        if self._batches:
            self._send()

    def state_dict(self) -> dict[str, Any]:
        self.flush()
        return dict(self._position)

    def close(self) -> None:
        self.flush()

    def _send(self) -> None:
        batches, self._batches = self._batches, []
        if self._store is not None:
            try:
                self._store.set(next(self._keys), pickle.dumps(batches))
            except RuntimeError as error:
                self._store = None
                log.warning("Cannot reach rank 0's logger (%s). Training goes on.", error)


class Calls:
    """One rank's batches that are not yet recorded. Like calls have the same turn on all ranks.

    A turn is the count of epochs, of train batches since, and of evaluations' starts and ends.
    """

    def __init__(self, rank: int) -> None:
        self.rank = rank
        self.waiting: deque[tuple[Turn, Batch]] = deque()
        self.earliest: Turn = (0, 0, 0)  # that a batch yet to come can have
        self.messages = 0

    def add(self, batch: Batch) -> None:
        epoch, trained, evaluated = turn = self.earliest
        if batch.ends is Ends.TRAINING:
            turn = self.earliest = _NEVER
        elif batch.ends is Ends.EPOCH:
            turn, self.earliest = (epoch, math.inf, 0), (epoch + 1, 0, 0)
        elif batch.ends is Ends.AMENDMENT:
            turn = (epoch, trained, -1)
        elif batch.split == TRAIN:
            turn, self.earliest = (epoch, trained, math.inf), (epoch, trained + 1, 0)
        elif batch.ends is Ends.EVALUATION:
            turn, self.earliest = (epoch, trained, evaluated + 1), (epoch, trained, evaluated + 2)
        self.waiting.append((turn, batch))


class Leader:
    """Rank 0. It records a turn once every rank has taken or passed it."""

    def __init__(self, store: Any, world_size: int, recorder: Sink) -> None:
        self._store = store
        self._recorder = recorder
        self._own = Calls(0)
        self._others = [Calls(rank) for rank in range(1, world_size)]
        self._stuck_since: float | None = None

    def take(self, batch: Batch) -> None:
        self._own.add(batch)
        if batch.ends in (Ends.EPOCH, Ends.TRAINING):
            self._catch_up()

    def flush(self) -> None:
        self._merge()
        self._recorder.flush()

    def state_dict(self) -> dict[str, Any]:
        self._catch_up()
        return self._recorder.state_dict()

    def close(self) -> None:
        self._merge()
        self._recorder.close()

    def _catch_up(self) -> None:
        self._merge()
        while self._own.waiting:
            time.sleep(_POLL_SECONDS)
            self._merge()

    def _merge(self) -> None:
        for calls in list(self._others):
            try:
                self._receive(calls)
            except RuntimeError as error:
                self._leave_out(calls, str(error))
        while self._own.waiting:
            ranks = [*self._others, self._own]
            turn = min(calls.waiting[0][0] for calls in ranks if calls.waiting)
            if late := [calls for calls in self._others if calls.earliest < turn]:
                self._wait_for(late)
                return
            self._stuck_since = None
            takers = [calls for calls in ranks if calls.waiting and calls.waiting[0][0] == turn]
            *parts, last = [calls.waiting.popleft()[1] for calls in takers]
            for part in parts:
                # Whole values, and what a call ends, are rank 0's to tell.
                if part.ends in (Ends.NOTHING, Ends.STEP):
                    part.ends = Ends.NOTHING
                    self._recorder.take(part)
            self._recorder.take(last)

    def _receive(self, calls: Calls) -> None:
        while self._store.check([key := f"{calls.rank}/{calls.messages}"]):
            for batch in pickle.loads(self._store.get(key)):
                batch.wall_time = batch.clock = -math.inf  # another host's clocks mean nothing here
                calls.add(batch)
                self._stuck_since = None
            self._store.delete_key(key)
            calls.messages += 1

    def _wait_for(self, late: list[Calls]) -> None:
        self._stuck_since = self._stuck_since or time.monotonic()
        waited = time.monotonic() - self._stuck_since
        for calls in late:
            if not calls.messages and waited > JOIN_SECONDS:
                self._leave_out(calls, "it made no EpochLogger with distributed=True")
            elif waited > SILENCE_SECONDS:
                self._leave_out(calls, f"it has logged nothing for {waited:.0f} seconds")

    def _leave_out(self, calls: Calls, reason: str) -> None:
        self._others.remove(calls)
        log.warning("From here on, samples and means leave out rank %d: %s.", calls.rank, reason)
