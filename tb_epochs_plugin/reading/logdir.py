"""Read the event files and tables under some roots, again and again, into snapshots."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields
from operator import attrgetter

from tb_epochs_plugin.reading import small_files
from tb_epochs_plugin.reading.cache.recall import Cache
from tb_epochs_plugin.reading.disk import list_directory
from tb_epochs_plugin.reading.event_file import START, FileReader
from tb_epochs_plugin.reading.limits import MAX_SETTINGS_BYTES
from tb_epochs_plugin.reading.listing import (
    Found,
    Listing,
    Version,
    as_text,
    at_hand,
    below,
    notice,
    read_whole,
    unreadable,
)
from tb_epochs_plugin.reading.snapshot import GIVEN_FILE, SIDE_FILES, EventFile, Snapshot
from tb_epochs_plugin.reading.tables.doubles import Events
from tb_epochs_plugin.reading.tables.following import Tables
from tb_epochs_plugin.reading.tables.search import has_tables

_Key = tuple[str, str, str]  # run, name and path
_RUN_AND_NAME = attrgetter("run", "name")

# A store's objects are fetched side by side up to a larger size, as each waits for the network.
_REMOTE_FACTOR = 16


class Reader:
    """Follows logdirs, and never writes to them. It is for one thread at a time.

    `roots` maps a prefix of run names to a path or a URL. With the prefix "" the root's own run
    is `.`; with "a" it is `a`, and the others are `a/<run>`.
    """

    def __init__(self, roots: Mapping[str, str]) -> None:
        self._roots = dict(roots)
        self._cache = Cache()
        self._listed = {prefix: Listing() for prefix in roots}
        self._tables = Tables()
        self._readers: dict[_Key, FileReader] = {}
        self._settings: dict[_Key, tuple[Version, bytes]] = {}
        self._notices: list[str] = []  # of this refresh; those on contents are with the readers
        self._missing: tuple[str, ...] = ()
        self._checkpoints: tuple[str, ...] = ()
        self._snapshot = Snapshot((), {}, (), ())
        self._is_stale = False

    def refresh(self, progress: Callable[[int, int], None] | None = None) -> Snapshot:
        """Read what is new. `progress` gets the bytes done and to do, after each chunk."""
        before = self._facts()
        found = self._list()
        known, self._readers, settings, work = self._readers, {}, {}, {}
        for file in found:
            if reader := known.get(key := _key(file)):
                self._readers[key] = reader
                if reader.version != file.version:
                    work[file] = max(0, file.version.size - reader.offset)
            elif file.holds_events:
                work[file] = file.version.size
            else:
                settings[key] = file
        self._read_settings(settings)
        self._is_stale |= before != self._facts()

        total = sum(work.values())
        for done in self._read_all(work):
            self._is_stale = True
            if progress:
                progress(done, total)
        self._read_tables()
        return self.snapshot()

    def finds_tables(self) -> bool:
        """Tell whether there is a trainer's table under a root, without reading any."""
        self._list()
        return any(has_tables(listing.folders) for listing in self._listed.values())

    def snapshot(self) -> Snapshot:
        """Return what has been read so far. It may be called from inside `progress`."""
        if self._is_stale:
            readers = sorted(self._readers.items())
            files = tuple(sorted(self._event_files() + self._tables.files, key=_RUN_AND_NAME))
            settings = [(*key[:2], content) for key, (_, content) in self._settings.items()]
            given = {run: content for run, name, content in settings if name == GIVEN_FILE}
            side = {below(run, name): text for run, name, text in settings if name != GIVEN_FILE}
            problems = [notice(key[0], key[1], p) for key, r in readers for p in r.problems()]
            notices = tuple(sorted(self._notices + problems + self._tables.notices))
            parts = (files, given, notices, self._missing, side, self._checkpoints)
            if parts != tuple(getattr(self._snapshot, part.name) for part in fields(Snapshot)):
                self._snapshot = Snapshot(*parts)
            self._is_stale = False
        return self._snapshot

    def _event_files(self) -> list[EventFile]:
        readers = sorted(self._readers.items())
        return [file for _, reader in readers if (file := reader.event_file())]

    def _read_tables(self) -> None:
        tables, listings = self._tables, self._listed.values()
        before = tables.files, tables.notices
        folders = [folder for listing in listings for folder in listing.folders]
        if folders or any(before):
            files = (file for listing in listings for file in listing.files)
            begun = {file.run: file.modified for file in files if file.name in SIDE_FILES}
            tables.refresh(folders, Events(self._event_files()), begun)
            self._is_stale |= before != (tables.files, tables.notices)

    def _facts(self) -> object:
        """Return what a snapshot holds apart from the contents of event files."""
        return self._notices, self._missing, self._settings, len(self._readers), self._checkpoints

    def _list(self) -> list[Found]:
        listings = {
            prefix: _list_root(root, prefix, self._listed[prefix].files)
            for prefix, root in self._roots.items()
        }
        for prefix, listing in listings.items():
            if not listing.has_failed:  # a store's outage must not cost a second download
                self._listed[prefix] = listing
        paths = {path for listing in self._listed.values() for path in listing.checkpoints}
        self._checkpoints = tuple(sorted(paths))
        self._notices = [text for one in listings.values() for text in one.notices]
        self._notices += self._cache.notices
        self._missing = tuple(self._roots[p] for p, one in listings.items() if not one.exists)
        self._cache.keep_out_of(set().union(*(one.directories for one in listings.values())))
        return [file for listing in self._listed.values() for file in listing.files]

    def _read_all(self, work: Mapping[Found, int]) -> Iterator[int]:
        """Bring files up to date, and yield how many of their new bytes are done."""
        done = waiting = 0
        small: list[Found] = []
        for file, size in work.items():
            is_new = _key(file) not in self._readers
            factor = _REMOTE_FACTOR if file.source.is_remote else 1
            if is_new and size <= factor * small_files.SMALL_BYTES and not self._cache.has(file):
                small.append(file)
                waiting += size
            else:
                yield from (done + int(size * share) for share in self._read(file))
                done += size
            if waiting >= factor * small_files.GROUP_BYTES or len(small) >= small_files.GROUP_FILES:
                self._read_together(small)
                done, waiting, small = done + waiting, 0, []
                yield done
        if small:
            self._read_together(small)
            yield done + waiting

    def _read_together(self, files: list[Found]) -> None:
        whole = [data if isinstance(data, bytes) else b"" for data in read_whole(files)]
        small = [data if len(data) <= small_files.SMALL_BYTES else b"" for data in whole]
        decoded = small_files.decode(small, self._cache.space)
        for index, (file, data) in enumerate(zip(files, whole, strict=True)):
            if index in decoded and (size := len(data)) == file.version.size:
                bookmark = START.after(data, size, size)
                reader = FileReader(file, self._cache.space, decoded[index], bookmark)
                reader.version, self._readers[_key(file)] = file.version, reader
                self._cache.keep(file, reader)
            else:
                with at_hand(file, data) as fetched:
                    deque(self._read(fetched), maxlen=0)

    def _read(self, file: Found) -> Iterator[float]:
        """Bring one file up to date, and yield the share that is done, last of all 1."""
        key = _key(file)
        try:
            reader = self._readers.get(key)
            if not (reader and reader.is_continued_by(file)):
                reader = self._cache.reader(file) or FileReader(file, self._cache.space)
                self._readers.setdefault(key, reader)  # an old one is shown until this is done
            if reader.version != file.version:
                start, size = reader.offset, file.version.size
                for _ in reader.read(file):
                    if reader.offset < size:
                        yield (reader.offset - start) / (size - start)
                self._cache.keep(file, reader)
            self._readers[key] = reader
        except FileNotFoundError:
            self._readers.pop(key, None)
        except OSError as error:  # what was read stays, and the next refresh tries again
            self._notices.append(notice(file.run, file.name, unreadable(error)))
        yield 1.0

    def _read_settings(self, found: Mapping[_Key, Found]) -> None:
        known, self._settings, unread = self._settings, {}, []
        for key, file in found.items():
            if key in known and known[key][0] == file.version:
                self._settings[key] = known[key]
            elif file.version.size > MAX_SETTINGS_BYTES:
                problem = f"was skipped: it is over {MAX_SETTINGS_BYTES >> 20} MiB"
                self._notices.append(notice(file.run, file.name, problem))
            elif (kept := self._cache.content(file)) is not None:
                self._settings[key] = (file.version, kept)
            else:
                unread.append(file)
        for file, content in zip(unread, read_whole(unread), strict=True):
            if isinstance(content, bytes):
                self._settings[_key(file)] = (file.version, content)
                self._cache.keep_content(file, content)
            else:
                self._notices.append(notice(file.run, file.name, unreadable(content)))


def _key(file: Found) -> _Key:
    return file[:3]


def _list_root(root: str, prefix: str, before: list[Found]) -> Listing:
    run = as_text(prefix) or "."
    path = root.removeprefix("file://")
    if "://" not in path:
        return list_directory(path, run, before)
    # Importing fsspec takes longer than reading a small logdir.
    from tb_epochs_plugin.reading.object_store import list_store

    return list_store(root, run)
