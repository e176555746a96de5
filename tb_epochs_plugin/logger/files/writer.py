"""An attempt's bytes on their way to its directory. No fault of the disk gets past here."""

from __future__ import annotations

import errno
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from time import monotonic

import filelock

from tb_epochs_plugin.logger.files.location import Location
from tb_epochs_plugin.logger.files.uploads import Uploads
from tb_epochs_plugin.logger.messages import Messages
from tb_epochs_plugin.logger.progress import Progress

LOCK_FILE = ".epochs.lock"
MAX_UNWRITTEN = 32 << 20  # past it, batch values are dropped; past twice as much, everything
REFUSED_SECONDS = 60.0  # how long bytes wait for a file that refuses them
_WRONG_PATH = (
    *(errno.EACCES, errno.EPERM, errno.EROFS),
    *(errno.EEXIST, errno.ENOTDIR, errno.ENAMETOOLONG),
)


@dataclass
class Run:
    """One directory's bytes. They go on in a new file, a *part*, if the last takes no more."""

    name: str
    opening: Callable[[int], tuple[str, bytes]]  # a part's file name and first bytes
    step: int  # up to which all is written
    waiting: bytearray = field(default_factory=bytearray)
    parts: int = 0
    path: Path | None = None  # of the part that is appended to,
    size: int = 0  # what it holds,
    written: float = 0  # and when it last took bytes

    @property
    def is_behind(self) -> bool:
        return bool(self.waiting) or not self.parts


class Writer:
    """Holds the directory's lock, and writes its runs.

    Bytes that cannot be written wait in memory for the next flush. A file is open only during a
    flush: a forked child has nothing to flush, a network file system publishes what is closed,
    and a file that was deleted is noticed.
    """

    def __init__(self, location: Location, progress: Progress, messages: Messages) -> None:
        self._location = location
        self._progress = progress
        self._messages = messages
        self._runs: list[Run] = []
        self._uploads: Uploads | None = None
        self._is_made = location.local is None  # whether the directory has ever been there
        self._error: Exception | None = None  # of the latest flush
        self._crowding = 0  # how many times MAX_UNWRITTEN wait
        self._dropped: dict[str, list[int]] = {}  # the first and last step, by kind of value
        self._removed: dict[str, int] = {}  # the step up to which a run's file was deleted
        self._lock = self._locked(location.local) if location.local else None

    def open(self, name: str, opening: Callable[[int], tuple[str, bytes]]) -> Run:
        self._runs.append(Run(name, opening, self._progress.step))
        return self._runs[-1]

    def add(self, run: Run, data: bytes, is_batch: bool) -> None:
        """Append to `run`, if there is room. Batch values have the least."""
        if self._crowding < 2 - is_batch:
            run.waiting += data
            return
        kind, step = "batch values" if is_batch else "epoch values", self._progress.step
        if kind not in self._dropped:
            self._messages.warn(
                "The log in %s has waited too long for its disk. From step %d, %s are lost until "
                "it can be written.",
                *(self._location.name, step, kind),
            )
        self._dropped.setdefault(kind, [step, step])[1] = step

    def begin(self) -> None:
        """Make the first files. A place that refuses them is a wrong argument, and no outage."""
        self._write()
        if error := self._error:
            if self._location.local:
                is_wrong = getattr(error, "errno", None) in _WRONG_PATH
            else:  # the drivers agree on no exception for a refusal: gcsfs has a plain OSError
                is_wrong = not isinstance(error, ConnectionError | TimeoutError)
            if is_wrong:
                self._unlock()
                raise self._location.unusable(error) from error

    def flush(self, *, ends_epoch: bool = False, wait: bool = False) -> None:
        """Write what waits. A bucket gets it when an upload is due, or with `wait` at once."""
        if not self._location.is_bucket:
            self._write(can_wait=not (ends_epoch or wait))
        elif self._unwritten():
            self._uploads = self._uploads or Uploads(self._write)
            if wait and not self._error:
                self._upload(self._uploads)
            else:
                is_large = self._unwritten() > MAX_UNWRITTEN / 4
                self._uploads.offer(ends_epoch=ends_epoch, is_large=is_large)
        self._crowding = self._unwritten() // MAX_UNWRITTEN

    def close(self, last: Callable[[], bytes]) -> None:
        """End each run with what `last` gives, write everything, and say what was lost."""
        losses = [f"{kind} of steps {a:,} to {b:,}" for kind, (a, b) in self._dropped.items()]
        unwritten = [run for run in self._runs if run.name and run.waiting]
        for run in reversed(self._runs):
            if run.name:
                run.waiting += last()
        if self._uploads:
            self._upload(self._uploads)
            self._uploads.close()
        else:
            self._write()
        losses += [f"{run.name} since step {run.step:,}" for run in unwritten if run.waiting]
        losses += [f"{name} up to step {at:,} (deleted)" for name, at in self._removed.items()]
        if losses:
            self._messages.warn("The log in %s lacks %s.", self._location.name, "; ".join(losses))
        self._unlock()

    def _unlock(self) -> None:
        if self._lock:
            with suppress(OSError):
                self._lock.release()

    def _locked(self, logdir: Path) -> filelock.BaseFileLock | None:
        try:
            logdir.mkdir(parents=True, exist_ok=True)
            self._is_made = True
        except OSError as error:
            if error.errno in _WRONG_PATH:
                raise
        if self._location.is_bucket:
            return None
        # A soft lock would outlive a writer that is killed.
        lock = filelock.FileLock(
            logdir / LOCK_FILE, timeout=0, thread_local=False, fallback_to_soft=False
        )
        try:
            lock.acquire()
        except filelock.Timeout:
            raise RuntimeError(
                f"another EpochLogger is writing to {logdir}: close it or choose another "
                "directory. If these are ranks of one training, pass distributed=True"
            ) from None
        except OSError:
            return None  # the file system has no locks, or no room for one
        return lock

    def _unwritten(self) -> int:
        return sum(len(run.waiting) for run in self._runs)

    def _upload(self, uploads: Uploads) -> None:
        if not uploads.finish():
            self._note(TimeoutError("it does not answer"))

    def _write(self, *, can_wait: bool = False) -> None:
        """Write the runs in reverse order of creation, so that the first vouches for the rest."""
        step, failure = self._progress.step, None
        # On a bucket, the recorder goes on adding to the runs meanwhile.
        copies = [(run, bytes(run.waiting)) for run in self._runs if run.is_behind]
        for run, data in reversed(copies):
            try:
                if not run.path or self._location.is_bucket:
                    self._add_part(run, data)
                elif not self._append(run, run.path, data):
                    # A virus scanner soon lets go of a file, but some file systems never append.
                    if can_wait and monotonic() - run.written < REFUSED_SECONDS:
                        return
                    self._add_part(run, data)
                del run.waiting[: len(data)]
                run.step, run.written = step, monotonic()
            except Exception as error:  # each of fsspec's drivers has exceptions of its own
                failure = error
        self._note(failure)

    def _append(self, run: Run, path: Path, data: bytes) -> bool:
        """Return False if the file refuses `data`, and holds none of it."""
        try:
            with path.open("r+b") as file:
                if file.seek(0, 2) < run.size:
                    raise FileNotFoundError  # it was cut short, or replaced
                file.seek(run.size)  # a failed write may have left some of `data` behind
                file.write(data)
            run.size += len(data)
        except FileNotFoundError:
            self._add_part(run, data)  # fails while the whole directory is away
            self._removed[run.name] = run.step
            self._messages.warn("%s was deleted. The log goes on in a new file.", path)
        except OSError:
            if path.stat().st_size == run.size:
                return False
            raise
        return True

    def _add_part(self, run: Run, data: bytes) -> None:
        local = self._location.local
        if local and not self._is_made:
            local.mkdir(parents=True, exist_ok=True)
            self._is_made = True
        name, opening = run.opening(run.parts + 1)
        self._location.create(run.name, name, opening + data)
        run.parts += 1
        run.path, run.size = local and local / run.name / name, len(opening) + len(data)

    def _note(self, error: Exception | None) -> None:
        """Warn once for each time that writing begins to fail."""
        if error and not self._error:
            self._messages.warn(
                "Cannot write the log in %s (%s). Training goes on.", self._location.name, error
            )
        self._error = error
