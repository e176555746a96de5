"""The files under a root that are worth reading, wherever they are stored."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from tb_epochs_plugin.reading.limits import MAX_DEPTH
from tb_epochs_plugin.reading.snapshot import GIVEN_FILE, SIDE_FILES, STATE_FILE
from tb_epochs_plugin.records import STOCK_ONLY

# What rsync, rclone and gsutil call a file while they copy it. Reading it would double its points.
_UNFINISHED_COPY = re.compile(r"\..+\.[A-Za-z0-9]{6}|.+\.(partial|gstmp)", re.DOTALL)
_RSYNC_DIRECTORY = ".~tmp~"
_EVENTS = "tfevents"  # TensorBoard takes any file with this in its name for an event file
_SETTINGS = frozenset((GIVEN_FILE, *SIDE_FILES))
_SETTINGS_NAMES = frozenset(path.rpartition("/")[2] for path in _SETTINGS)
_CHECKPOINT = re.compile(r"checkpoint-[0-9]+|.*(epoch|step)=[0-9].*\.ckpt")
TABLE_ENDINGS = (".csv", ".CSV", STATE_FILE)

TOO_DEEP = f"was skipped: it lies more than {MAX_DEPTH} directories deep"

Identity = tuple[int, int]  # of a local directory: device and inode


class Version(NamedTuple):
    """What a listing tells of a file's content. If it is equal, so is the content."""

    size: int
    inode: int  # 0 where there is none
    changed: tuple[int | str, ...]  # times or hashes


class Source(NamedTuple):
    """Where files are stored."""

    protocol: str  # empty for the local disk
    read_range: Callable[[str, int, int], bytes]  # from path, offset and count
    parallel_reads: int = 1

    @property
    def is_remote(self) -> bool:
        return bool(self.protocol)


class Found(NamedTuple):
    """An event file, a table, a GIVEN_FILE or one of SIDE_FILES."""

    run: str
    name: str
    path: str
    version: Version
    is_settled: bool  # else a further change might leave the version as it is
    source: Source

    @property
    def holds_events(self) -> bool:
        return _EVENTS in self.name

    @property
    def modified(self) -> float | None:
        """The Unix time of its last change. A store's is that of an upload, which tells nothing."""
        return None if self.source.is_remote else int(self.version.changed[0]) / 1e9

    def read(self, offset: int, count: int) -> bytes:
        """Return `count` bytes from `offset` on, or as many as there are. May raise OSError."""
        listed = min(count, self.version.size - offset)
        for _ in range(2):  # a store may serve less than it lists, which must not pass for all
            data = self.source.read_range(self.path, offset, count) if count else b""
            if len(data) >= listed or not self.source.is_remote:
                return data
        raise OSError("the store sent only a part of it")


class Folder(NamedTuple):
    """A directory with files that may be tables. Most are none, so only their names are at hand."""

    run: str
    names: list[str]  # those with TABLE_ENDINGS, in no order
    find: Callable[[str], Found | None]  # any regular file in it, by its name


@dataclass(slots=True)
class Listing:
    """One look at a root."""

    files: list[Found] = field(default_factory=list)
    folders: list[Folder] = field(default_factory=list)
    checkpoints: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    directories: set[Identity] = field(default_factory=set)
    exists: bool = True
    has_failed: bool = False  # so nothing is known of the files

    def add(self, found: Found) -> None:
        """Add a file whose name `is_wanted`, unless it is a copy under way."""
        if _UNFINISHED_COPY.fullmatch(found.name) or found.run.endswith(_RSYNC_DIRECTORY):
            self.notices.append(notice(found.run, found.name, "was skipped: a temporary copy"))
        else:
            self.files.append(found)


def read_whole(files: Sequence[Found]) -> list[bytes | OSError]:
    """Return each file's content, or why it cannot be read."""

    def content(file: Found) -> bytes | OSError:
        try:
            return file.read(0, file.version.size)
        except OSError as error:
            return error

    threads = min((file.source.parallel_reads for file in files), default=1)
    with ThreadPoolExecutor(threads) as pool:
        return list((pool.map if threads > 1 else map)(content, files))


@contextmanager
def at_hand(found: Found, content: bytes) -> Iterator[Found]:
    """Yield `found`, which meanwhile takes its bytes from `content`."""

    def read_range(path: str, offset: int, count: int) -> bytes:
        return content[offset : offset + count] or found.read(offset, count)

    try:
        yield found._replace(source=found.source._replace(read_range=read_range))
    finally:
        content = b""  # whoever keeps the file must not keep its bytes


def may_matter(name: str) -> bool:
    """A quick test that every file passes which `is_wanted` or `is_checkpoint`."""
    return _EVENTS in name or name in _SETTINGS_NAMES or "=" in name or "checkpoint-" in name


def is_wanted(run: str, name: str) -> bool:
    """Tell whether the file `name` in the directory `run` is read."""
    if _EVENTS in name:
        return not name.endswith(STOCK_ONLY)
    return name in _SETTINGS or f"{run.rpartition('/')[2]}/{name}" in _SETTINGS


def is_checkpoint(name: str) -> bool:
    """Tell whether a file or folder is named as Lightning and transformers name a checkpoint."""
    return _CHECKPOINT.fullmatch(name) is not None


def as_text(name: str) -> str:
    """Return a file name as valid Unicode, with escapes for the bytes that are not UTF-8."""
    return name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")


def below(run: str, name: str) -> str:
    """Return the name of something in the directory `run`."""
    return name if run == "." else f"{run}/{name}"


def notice(run: str, name: str, problem: str) -> str:
    """Return a sentence about something in the directory `run`."""
    return f"{below(run, name)} {problem}."


def unreadable(error: OSError) -> str:
    """Return the end of a sentence about what raised `error`."""
    return f"cannot be read: {as_text(error.strerror or str(error)).rstrip('.')}"
