"""An attempt's bytes on their way to its directory. No fault of the disk gets past here."""

from __future__ import annotations

import errno
import logging
from pathlib import Path

import filelock

LOCK_FILE = ".epochs.lock"
MAX_UNWRITTEN = 32 << 20
_WRONG_PATH = (errno.EACCES, errno.EEXIST, errno.ENOTDIR, errno.ENAMETOOLONG, errno.EROFS)

log = logging.getLogger("tb_epochs_plugin")


class Disk:
    """Holds the directory's lock, and appends to files in it.

    Bytes that cannot be written wait in memory for the next flush, so files never have a hole.
    A file is open only during a flush: a forked child has nothing to flush, a network file
    system publishes what is closed, and a file that was deleted is noticed.
    """

    def __init__(self, logdir: Path) -> None:
        self.logdir = logdir
        self._unwritten: dict[Path, bytearray] = {}
        self._sizes: dict[Path, int] = {}  # of the files that have been created
        self._warned = False
        self._gave_up = False
        # A soft lock would outlive a writer that is killed.
        self._lock = filelock.FileLock(
            logdir / LOCK_FILE, timeout=0, thread_local=False, fallback_to_soft=False
        )
        try:
            logdir.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            if error.errno in _WRONG_PATH:
                raise
            self._warn(error)
        try:
            self._lock.acquire()
        except filelock.Timeout:
            raise RuntimeError(
                f"another EpochLogger is writing to {logdir}: close it or choose another "
                "directory. If these are ranks of one training, pass distributed=True"
            ) from None
        except OSError:
            pass  # the file system has no locks, or no room for one; neither may stop a training

    def buffer(self, path: Path) -> bytearray:
        """Return the bytes that wait for the new file `path`, to be extended."""
        return self._unwritten.setdefault(path, bytearray())

    def flush(self) -> None:
        """Write the files in reverse order of creation, so that the first vouches for the rest."""
        try:
            for path, data in reversed(self._unwritten.items()):
                if data and not self._gave_up:
                    self._append(path, data)
        except OSError as error:
            self._warn(error)
            self._gave_up = sum(map(len, self._unwritten.values())) > MAX_UNWRITTEN
        if self._gave_up:
            for data in self._unwritten.values():
                data.clear()

    def close(self) -> None:
        self.flush()
        try:
            self._lock.release()
        except OSError as error:
            self._warn(error)

    def _append(self, path: Path, data: bytearray) -> None:
        if path not in self._sizes:
            path.parent.mkdir(parents=not self._sizes, exist_ok=True)
            path.touch()
            self._sizes[path] = 0
        # A failed write may leave a part behind. The next one starts at the same place.
        with path.open("r+b") as file:
            file.seek(self._sizes[path])
            file.write(data)
        self._sizes[path] += len(data)
        data.clear()

    def _warn(self, error: OSError) -> None:
        if not self._warned:
            self._warned = True
            log.warning("Cannot write the log in %s (%s). Training goes on.", self.logdir, error)
