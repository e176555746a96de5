"""List and read a local directory. Symbolic links are followed, as TensorBoard follows them."""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Iterable, Mapping
from functools import partial
from operator import attrgetter

from tb_epochs_plugin.reading.limits import MAX_DEPTH, MAX_VISITS
from tb_epochs_plugin.reading.listing import (
    TABLE_ENDINGS,
    TOO_DEEP,
    Folder,
    Found,
    Identity,
    Listing,
    Source,
    Version,
    as_text,
    below,
    is_checkpoint,
    is_wanted,
    may_matter,
    notice,
    unreadable,
)

# Two changes within one tick of a file system's clock give a file the same times.
_TICK_NS = 50_000_000
_COARSE_TICK_NS = 2_000_000_000  # where times are whole seconds
_BUFFER_BYTES = 4096


def list_directory(root: str, run: str, before: Iterable[Found] = ()) -> Listing:
    """Return what is under `root`, whose own run is `run`. What was found `before` saves time."""
    walk = _Walk({found.path: found for found in before if found.is_settled})
    try:
        walk.visit(os.path.expanduser(root), run, ())  # noqa: PTH111 - Path's raises for a lone ~name
    except FileNotFoundError:
        walk.listing.exists = False
    except OSError as error:
        walk.listing.notices.append(notice(".", as_text(root), unreadable(error)))
    return walk.listing


def _read_range(path: str, offset: int, count: int) -> bytes:
    # Given a size of buffer, `open` spares itself a question to the system.
    with open(path, "rb", _BUFFER_BYTES) as file:  # noqa: PTH123 - a Path would double the time
        file.seek(offset)
        return file.read(count)


_DISK = Source("", _read_range)
_NAME = attrgetter("name")


def _version(status: os.stat_result) -> tuple[int, int, tuple[int, int]]:
    return status.st_size, status.st_ino, (status.st_mtime_ns, status.st_ctime_ns)


# Paths stay strings here: making a Path of each would double the time of a walk.
class _Walk:
    def __init__(self, known: Mapping[str, Found]) -> None:
        self.listing = Listing()
        self._known = known
        self._now = time.time_ns()
        self._visits: dict[Identity, int] = {}

    def visit(self, path: str, run: str, ancestors: tuple[Identity, ...]) -> None:
        status = os.stat(path)  # noqa: PTH116
        identity = (status.st_dev, status.st_ino)
        self.listing.directories.add(identity)
        if problem := self._reason_to_stay_out(identity, ancestors):
            self.listing.notices.append(notice(".", run, problem))
            return
        with os.scandir(path) as scan:
            entries = list(scan)
        if tables := [entry.name for entry in entries if entry.name.endswith(TABLE_ENDINGS)]:
            self.listing.folders.append(Folder(run, tables, partial(self._find, path, run)))
        # A dataset may lie here, whose files are not even worth sorting.
        entries = [e for e in entries if may_matter(e.name) or not e.is_file(follow_symlinks=False)]
        for entry in sorted(entries, key=_NAME):
            if is_checkpoint(entry.name):
                self.listing.checkpoints.append(below(run, as_text(entry.name)))
            try:
                known = self._known.get(entry.path)
                if known and known.version == _version(os.stat(entry.path)):  # noqa: PTH116
                    self.listing.files.append(known)
                elif entry.is_dir():
                    self.visit(entry.path, below(run, as_text(entry.name)), (*ancestors, identity))
                elif is_wanted(run, entry.name):
                    self._add_file(entry.path, run, as_text(entry.name))
            except OSError as error:
                was_just_removed = not os.path.lexists(entry.path)
                if not (isinstance(error, FileNotFoundError) and was_just_removed):
                    self.listing.notices.append(notice(run, as_text(entry.name), unreadable(error)))

    def _reason_to_stay_out(self, identity: Identity, ancestors: tuple[Identity, ...]) -> str:
        if len(ancestors) > MAX_DEPTH:
            return TOO_DEEP
        if not identity[1]:  # a file system without inodes
            return ""
        if identity in ancestors:
            return "was skipped: it is a loop of symbolic links"
        self._visits[identity] = self._visits.get(identity, 0) + 1
        if self._visits[identity] > MAX_VISITS:
            return f"was skipped: symbolic links lead to it under more than {MAX_VISITS} names"
        return ""

    def _add_file(self, path: str, run: str, name: str) -> None:
        if found := self._regular_file(path, run, name):
            self.listing.add(found)
        else:
            self.listing.notices.append(notice(run, name, "was skipped: it is no regular file"))

    def _find(self, directory: str, run: str, name: str) -> Found | None:
        try:
            return self._regular_file(f"{directory}{os.sep}{name}", run, as_text(name))
        except OSError:
            return None

    def _regular_file(self, path: str, run: str, name: str) -> Found | None:
        # Not DirEntry.stat: on Windows that has no inode, and a stale size while a writer is open.
        status = os.stat(path)  # noqa: PTH116
        if not stat.S_ISREG(status.st_mode):
            return None
        tick = _TICK_NS if status.st_ctime_ns % 10**9 else _COARSE_TICK_NS
        is_settled = self._now - tick > max(status.st_mtime_ns, status.st_ctime_ns)
        return Found(run, name, path, Version(*_version(status)), is_settled, _DISK)
