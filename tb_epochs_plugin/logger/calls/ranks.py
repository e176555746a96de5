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
from contextlib import suppress
from typing import Any

from tb_epochs_plugin.conventions.vocabulary import TRAIN
from tb_epochs_plugin.logger.calls.backlog import Sink
from tb_epochs_plugin.logger.calls.batch import Batch, Ends
from tb_epochs_plugin.logger.messages import Messages
from tb_epochs_plugin.logger.progress import Progress

JOIN_SECONDS = 30.0  # how long rank 0 waits for a rank that has made no logger,
SILENCE_SECONDS = 600.0  # and for one that has, but sends nothing more
_PIECE_BYTES = 1 << 20  # the store hangs up on the whole process for a value over 8 MiB
_MORE, _LAST = b"+", b"."  # begins each piece of a list of batches
_UNWANTED = "unwanted"  # this key tells a rank that nobody takes its batches any more
_LAST_CALLS = Ends.TRAINING, Ends.LOGGER
_LEFT_OUT = "From here on, samples and means leave out rank %d: %s."
_loggers = itertools.count()  # the nth distributed logger of each rank is the same log

Turn = tuple[float, float, float]
_NEVER = (math.inf, 0, 0)


def sink_for_rank(
    progress: Progress, open_recorder: Callable[[], Sink], messages: Messages
) -> Sink:
    """Return what this rank does with its batches. Only rank 0 opens a recorder."""
    from torch import distributed

    if not distributed.is_available() or not distributed.is_initialized():
        return open_recorder()
    # The store outlives the workers that torchrun restarts.
    prefix = f"tb-epochs/{os.environ.get('TORCHELASTIC_RESTART_COUNT', 0)}/{next(_loggers)}"
    # Older releases of torch have no public way to the store.
    public = getattr(distributed.group.WORLD, "get_group_store", None)
    shared = public() if public else distributed.distributed_c10d._get_default_store()
    store = distributed.PrefixStore(prefix, shared)
    if rank := distributed.get_rank():
        return Follower(store, rank, progress, messages)
    return Leader(store, distributed.get_world_size(), open_recorder(), messages)


class Follower:
    """A rank other than 0. It sends lists of batches, in numbered pieces."""

    waits_for_ranks = False

    def __init__(self, store: Any, rank: int, progress: Progress, messages: Messages) -> None:
        self._messages = messages
        self._store = store
        self._unwanted = f"{rank}/{_UNWANTED}"
        self._keys = (f"{rank}/{number}" for number in itertools.count())
        self._batches: list[Batch | None] = []  # None says that the logger was cut short
        self._position = {"epoch": int(progress.epoch), "step": progress.step}
        self._has_ended = False
        self._send()  # tells rank 0 that this rank takes part

    def take(self, batch: Batch) -> None:
        if batch.ends is Ends.AMENDMENT:
            return  # not every rank need make one, so only rank 0's count
        batch.media = []
        self._batches.append(batch)
        self._position["step"] += batch.updates
        self._position["epoch"] += batch.ends is Ends.EPOCH
        self._has_ended |= batch.ends in _LAST_CALLS

    def flush(self, *, wait: bool = False) -> None:
        if self._batches:
            self._send()

    def state_dict(self) -> dict[str, Any]:
        return dict(self._position)

    def close(self) -> None:
        if not self._has_ended:  # after an exception too, rank 0 must not wait for more
            self._batches.append(None)
        self.flush()

    def _send(self) -> None:
        batches, self._batches = self._batches, []
        if self._store is not None:
            data = pickle.dumps(batches)
            try:
                if self._store.check([self._unwanted]):
                    self._store = None
                    return
                for start in range(0, len(data), _PIECE_BYTES):
                    end = start + _PIECE_BYTES
                    sign = _MORE if end < len(data) else _LAST
                    self._store.set(next(self._keys), sign + data[start:end])
            except RuntimeError as error:
                self._store = None
                self._messages.warn("Cannot reach rank 0's logger (%s). Training goes on.", error)


class Calls:
    """One rank's batches that are not yet recorded. Like calls have the same turn on all ranks.

    A turn is the count of epochs, of train batches since, and of evaluations' starts and ends.
    """

    def __init__(self, rank: int) -> None:
        self.rank = rank
        self.waiting: deque[tuple[Turn, Batch]] = deque()
        self.earliest: Turn = (0, 0, 0)  # that a batch yet to come can have
        self.pieces = 0  # how many have come,
        self.unfinished = bytearray()  # and those of a list that is not whole yet

    def add(self, batch: Batch) -> None:
        epoch, trained, evaluated = turn = self.earliest
        if batch.ends in _LAST_CALLS:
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

    def __init__(self, store: Any, world_size: int, recorder: Sink, messages: Messages) -> None:
        self._messages = messages
        self._store = store
        self._recorder = recorder
        self._own = Calls(0)
        self._others = [Calls(rank) for rank in range(1, world_size)]
        self._stuck_since: float | None = None

    @property
    def waits_for_ranks(self) -> bool:
        return bool(self._own.waiting)

    def take(self, batch: Batch) -> None:
        self._own.add(batch)

    def flush(self, *, wait: bool = False) -> None:
        self._merge()
        self._recorder.flush(wait=wait)

    def state_dict(self) -> dict[str, Any]:
        return self._recorder.state_dict()

    def close(self) -> None:
        self._merge()
        if steps := sum(batch.updates for _, batch in self._own.waiting):
            self._messages.warn("The log lacks the last %d steps: not all ranks sent them.", steps)
        for calls in self._others:
            self._dismiss(calls)
        self._recorder.close()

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
            if self._own.waiting[0][1].ends is Ends.EPOCH:
                self._leave_out_the_dropped()
            takers = [calls for calls in ranks if calls.waiting and calls.waiting[0][0] == turn]
            *parts, last = [calls.waiting.popleft()[1] for calls in takers]
            for part in parts:
                # Whole values, and what a call ends, are rank 0's to tell.
                if part.ends in (Ends.NOTHING, Ends.STEP):
                    part.ends = Ends.NOTHING
                    self._recorder.take(part)
            self._recorder.take(last)

    def _leave_out_the_dropped(self) -> None:
        """Name the ranks whose loggers are gone, unclosed, before the epoch has ended."""
        for calls in list(self._others):
            if calls.waiting and calls.waiting[0][1].ends is Ends.LOGGER:
                self._leave_out(calls, "its logger was cut short")

    def _receive(self, calls: Calls) -> None:
        while self._store.check([key := f"{calls.rank}/{calls.pieces}"]):
            piece = self._store.get(key)
            self._store.delete_key(key)
            calls.pieces += 1
            calls.unfinished += piece[1:]
            self._stuck_since = None
            if piece.startswith(_LAST):
                data, calls.unfinished = calls.unfinished, bytearray()
                for batch in pickle.loads(data):
                    if batch is None:
                        batch = Batch(None, None, None, Ends.TRAINING)
                        self._messages.warn(_LEFT_OUT, calls.rank, "its logger was cut short")
                    batch.wall_time = batch.clock = -math.inf  # another host's clocks mean nothing
                    calls.add(batch)

    def _wait_for(self, late: list[Calls]) -> None:
        self._stuck_since = self._stuck_since or time.monotonic()
        waited = time.monotonic() - self._stuck_since
        for calls in late:
            if not calls.pieces and waited > JOIN_SECONDS:
                self._leave_out(calls, "it made no EpochLogger with distributed=True")
            elif waited > SILENCE_SECONDS:
                self._leave_out(calls, f"it has logged nothing for {waited:.0f} seconds")

    def _leave_out(self, calls: Calls, reason: str) -> None:
        self._others.remove(calls)
        self._messages.warn(_LEFT_OUT, calls.rank, reason)
        self._dismiss(calls)

    def _dismiss(self, calls: Calls) -> None:
        with suppress(RuntimeError):
            self._store.set(f"{calls.rank}/{_UNWANTED}", b"")
