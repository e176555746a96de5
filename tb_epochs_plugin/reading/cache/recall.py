"""Decide what is worth keeping, and whether an entry still speaks for its file."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Container
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path

import google_crc32c
import numpy as np

from tb_epochs_plugin import records
from tb_epochs_plugin.reading.cache import entries, packing
from tb_epochs_plugin.reading.cache.directory import CacheDirectory, limit_bytes, location
from tb_epochs_plugin.reading.cache.entries import Entry
from tb_epochs_plugin.reading.cache.settings import safe_file
from tb_epochs_plugin.reading.event_file import Bookmark, FileReader
from tb_epochs_plugin.reading.listing import Found, Identity
from tb_epochs_plugin.reading.space import Space

MIN_LOCAL_BYTES = 1 << 20  # less is decoded in a few milliseconds. In a store, every file gains.
IN_BACKGROUND_FROM_BYTES = 1 << 20  # of an entry
_GROWTH_TO_KEEP_AGAIN = 1.25  # of a file that is being followed
_BLOCK_BYTES = 1 << 20


class Cache:
    """The cache as one Reader uses it. Whatever goes wrong with it only costs time."""

    def __init__(self) -> None:
        self.notices: list[str] = []
        try:
            path, limit = location(), limit_bytes()
        except RuntimeError:  # the user has no home, as in some containers
            path, limit = Path(), 0
        except ValueError as error:
            path, limit = Path(), 0
            self.notices.append(f"The cache is off: {error}.")
        self._release = _reading_code()  # now, since an upgrade may replace the code that runs
        self._directory = CacheDirectory(path, limit)
        self._is_on = False
        self._kept: dict[str, int] = {}  # how many bytes of each file its entry speaks for
        self._writer = ThreadPoolExecutor(1, "epochs-cache")  # Python waits for it at exit
        self.space = Space()

    def keep_out_of(self, logdirs: Container[Identity]) -> None:
        """Begin a refresh. The cache is off for as long as it would lie in one of `logdirs`."""
        self._is_on = self._directory.limit > 0 and not _lies_in(self._directory.path, logdirs)
        self._directory.recount()
        self.space.scratch = self._directory.scratch if self._is_on else None

    def has(self, found: Found) -> bool:
        """Tell whether there is an entry, be it valid or not."""
        with suppress(OSError):
            return self._takes(found) and self._directory.find(self._key(found)).exists()
        return False

    def reader(self, found: Found) -> FileReader | None:
        """Return a reader that goes on where an earlier one stopped. May raise OSError."""
        if not (entry := self._read(found)):
            return None
        offset, tail, checksum = entry.facts["bookmark"]
        bookmark = Bookmark(offset, bytes.fromhex(tail), checksum)
        is_unchanged = entry.facts["version"] == repr(found.version)
        if not is_unchanged and not _begins_alike(found, bookmark, entry.facts["size"]):
            return None
        reader = FileReader(found, self.space, packing.unpack(entry), bookmark)
        if is_unchanged:
            reader.version, self._kept[found.path] = found.version, offset
        return reader

    def keep(self, found: Found, reader: FileReader) -> None:
        """Store what `reader` has read. Damaged files are always read anew."""
        if not self._takes(found) or not (bookmark := reader.bookmark()):
            return
        if bookmark.offset <= self._kept.get(found.path, -1) * _GROWTH_TO_KEEP_AGAIN:
            return
        self._kept[found.path] = bookmark.offset
        try:
            entry = packing.pack(reader.contents)
        except ValueError:  # its hyperparameters cannot be read
            return
        # Without a version, the next process compares the file's bytes with the checksum.
        is_sure = found.is_settled and (found.source.is_remote or not reader.has_followed)
        entry.facts["version"] = repr(found.version) if is_sure else None
        entry.facts["size"] = found.version.size
        entry.facts["bookmark"] = (bookmark.offset, bookmark.tail.hex(), bookmark.checksum)
        if sum(array.nbytes for array in entry.arrays) < IN_BACKGROUND_FROM_BYTES:
            self._write(found, entry)
        else:
            with suppress(RuntimeError):  # Python is exiting
                self._writer.submit(self._write, found, entry)

    def content(self, found: Found) -> bytes | None:
        """Return the bytes of an unchanged file of settings, if they were kept."""
        entry = self._read(found)
        is_unchanged = entry and entry.facts["version"] == repr(found.version)
        return entry.arrays[0].tobytes() if entry and is_unchanged else None

    def keep_content(self, found: Found, content: bytes) -> None:
        if self._takes(found) and found.is_settled:
            with suppress(ValueError):
                arrays = [np.frombuffer(safe_file(found.name, content), np.uint8)]
                self._write(found, Entry({"version": repr(found.version)}, arrays))

    def _takes(self, found: Found) -> bool:
        return self._is_on and (found.source.is_remote or found.version.size >= MIN_LOCAL_BYTES)

    def _key(self, found: Found) -> str:
        path = found.path if found.source.is_remote else os.path.realpath(found.path)
        name = ascii((self._release, found.source.protocol, path))
        return hashlib.sha256(name.encode()).hexdigest()

    def _read(self, found: Found) -> Entry | None:
        if not self._takes(found):
            return None
        return entries.read(self._directory, self._key(found), self.space)

    def _write(self, found: Found, entry: Entry) -> None:
        with suppress(OSError):
            entries.write(self._directory, self._key(found), entry)


def _lies_in(path: Path, directories: Container[Identity]) -> bool:
    real = Path(os.path.realpath(path))
    for place in (real, *real.parents):
        with suppress(OSError):
            status = place.stat()
            if (status.st_dev, status.st_ino) in directories:
                return True
    return False


def _begins_alike(found: Found, bookmark: Bookmark, old_size: int) -> bool:
    """Tell whether a file that may have changed still holds all that was read of it."""
    if not bookmark.tail or not bookmark.fits(found):
        return False
    if found.source.is_remote:  # comparing more would cost what the cache is there to save
        return found.version.size > old_size
    checksum = 0
    for at in range(0, bookmark.offset, _BLOCK_BYTES):
        block = found.read(at, min(_BLOCK_BYTES, bookmark.offset - at))
        checksum = google_crc32c.extend(checksum, block)
    return checksum == bookmark.checksum


@cache
def _reading_code() -> str:
    """Return a digest of the code that decodes, so that no release uses another's entries."""
    package = Path(records.__file__).parent
    parts = (path for part in ("reading", "hparams") for path in (package / part).rglob("*.py"))
    paths = [Path(records.__file__), *sorted(parts)]
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
