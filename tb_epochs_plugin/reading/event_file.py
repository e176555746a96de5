"""Follow one event file as it grows. A half-written last record is a normal state."""

from __future__ import annotations

import math
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import google_crc32c
import numpy as np

from tb_epochs_plugin.reading import framing
from tb_epochs_plugin.reading.checksums import FRAME_BYTES, HEADER_BYTES
from tb_epochs_plugin.reading.contents import Contents
from tb_epochs_plugin.reading.limits import MAX_DAMAGED_HEADERS, MAX_RECORD_BYTES
from tb_epochs_plugin.reading.listing import Found, Version
from tb_epochs_plugin.reading.resync import after_tear, resync
from tb_epochs_plugin.reading.snapshot import EventFile
from tb_epochs_plugin.reading.space import Space

# A small chunk stays in the processor's cache. But each chunk, and each tag in it, costs some
# calls of numpy, so files with large records or thousands of tags are read in larger ones.
MIN_CHUNK_BYTES = 1 << 20
MAX_CHUNK_BYTES = 32 << 20
_CHUNK_RECORDS = 24_000
_CHUNK_BYTES_FOR_LARGE_RECORDS = 7 << 20
_CHUNK_BYTES_PER_TAG = 4 << 10
_REMOTE_CHUNK_BYTES = 16 << 20  # each request waits for the network
READ_AHEAD_BYTES = 16 << 20  # with less left to read, a second thread costs more than it gains

_TAIL_BYTES = 32  # compared, to tell a file that grew from one that was written anew
_MAX_EVENT_BYTES = 2**31  # protobuf writes no more, so a greater length is damage
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


class Bookmark(NamedTuple):
    """How far a file has been read, and what tells whether it is still the same file."""

    offset: int = 0  # where the last whole record ends
    tail: bytes = b""  # the last bytes before that
    checksum: int = 0  # the CRC-32C of all chunks that were read

    def after(self, data: bytes, count: int, offset: int) -> Bookmark:
        """Return the bookmark once `count` bytes of `data` are read, which end at `offset`."""
        checksum = google_crc32c.extend(self.checksum, np.frombuffer(data, np.uint8, count))
        return Bookmark(offset, data[max(0, count - _TAIL_BYTES) : count], checksum)

    def fits(self, found: Found) -> bool:
        """Tell whether the tail is in its place. May raise OSError."""
        if found.version.size < self.offset:
            return False
        return found.read(self.offset - len(self.tail), len(self.tail)) == self.tail


START = Bookmark()

# glibc hands freed memory back to the system beyond twice the largest block that was ever freed.
# Without this block, each chunk would fault its pages in anew, which takes a third of a load.
np.empty(3 * MIN_CHUNK_BYTES, np.uint8)


class FileReader:
    """One file, for as long as it only grows. It may begin with what was read up to `bookmark`."""

    def __init__(
        self,
        found: Found,
        space: Space,
        contents: Contents | None = None,
        bookmark: Bookmark = START,
    ) -> None:
        self.version: Version | None = None  # the last that was read to its end
        self.offset = bookmark.offset  # all before it has been dealt with
        self.contents = contents or Contents()
        self.has_followed = False  # it took a change for growth, on the evidence of the tail
        self._found, self._space, self._bookmark = found, space, bookmark
        self._event_file: EventFile | None = None
        self._want_chunks_of(0)
        self._holds_below = math.inf  # at this size, a way around some damage may be another
        self._ahead: Future[bytes] | None = None  # the chunk at `offset`
        self._is_pointer = self._is_bulky = False
        self._first_damage = math.inf
        self._damaged_bytes = self._damaged_headers = self._oversized = 0

    def is_continued_by(self, found: Found) -> bool:
        """Tell whether `found` is what has been read, with more at its end."""
        old, new = self._found.version, found.version
        if new == old:
            return True
        if self._is_pointer or new.inode != old.inode:
            return False
        return old.size < new.size < self._holds_below and self._bookmark.fits(found)

    def read(self, found: Found) -> Iterator[None]:
        """Read on to the end of `found`, and yield after each chunk. May raise OSError."""
        self.has_followed |= found != self._found
        self._found, size = found, found.version.size
        self._ahead = None
        with ThreadPoolExecutor(1) as worker:  # its thread starts only for a large file
            while self.offset < size and self._read_chunk(size, worker):
                yield
        self.contents.scalars.trim(self._space)
        self.contents.histograms.trim(self._space)
        self.version = found.version

    def bookmark(self) -> Bookmark | None:
        """Return where another reader can go on with `contents`, unless bytes were skipped."""
        return None if self._damaged_bytes or self._oversized else self._bookmark

    def event_file(self) -> EventFile | None:
        """Return what has been read, or None before the first intact record."""
        if self._event_file is None and self.contents.record_count:
            run, name = self._found.run, self._found.name
            self._event_file = self.contents.event_file(run, name, self._space)
        return self._event_file

    def problems(self) -> Iterator[str]:
        """Yield what was skipped and why, each as the end of a sentence about the file."""
        events = self.contents.events
        if self._is_pointer and not self.contents.record_count:
            yield "was skipped: it is a Git LFS pointer. `git lfs pull` fetches the log itself"
        elif self._damaged_bytes and not self.contents.record_count:
            yield "was skipped: it holds no intact record, and may be no event file"
        elif self._damaged_bytes:
            count, first = self._damaged_bytes, self._first_damage
            yield f"is damaged: skipped {count:,} bytes, the first at offset {first:,}"
        if self._damaged_headers > MAX_DAMAGED_HEADERS:
            yield f"is damaged in over {MAX_DAMAGED_HEADERS:,} places: the rest was skipped"
        if self._oversized:
            yield f"has records over {MAX_RECORD_BYTES >> 20} MiB: skipped {self._oversized:,}"
        if events.unparsed:
            yield f"has records that are no events: skipped {events.unparsed:,}"
        if events.malformed:
            count, tag = sum(events.malformed.values()), next(iter(events.malformed))
            yield f"has malformed values: skipped {count:,}, the first with the tag {tag[:200]!r}"

    def _read_chunk(self, size: int, worker: ThreadPoolExecutor) -> bool:
        """Move `offset` on, or return False if that needs bytes which are not there yet."""
        if self._damaged_headers > MAX_DAMAGED_HEADERS:
            return False
        ahead, self._ahead = self._ahead, None
        if ahead and (records := framing.split(ahead.result(), bulky=self._is_bulky)).end:
            self._add(records, size, worker)
            return True
        read = partial(self._found.read, self.offset)
        data = read(min(self._chunk_bytes, size - self.offset))
        length = framing.claimed_length(data)
        if length is None or length > _MAX_EVENT_BYTES:
            if len(data) < HEADER_BYTES and not any(data[4:8]):
                return False
            self._is_pointer |= not self.offset and data.startswith(_LFS_POINTER)
            self._skip_damaged_header(size)
            return True
        if self.offset + length + FRAME_BYTES > size:
            if length <= MAX_RECORD_BYTES:
                return self._skip_if_torn(data, length + FRAME_BYTES, size)
            self._holds_below = min(self._holds_below, self.offset + length + FRAME_BYTES)
            self._skip_damaged_header(size)
            return True
        if length > MAX_RECORD_BYTES:
            self._oversized += 1
            self.offset += length + FRAME_BYTES
            return True
        if length + FRAME_BYTES > len(data):
            data = read(length + FRAME_BYTES)
        records = framing.split(data)
        if records.end:  # else the file has changed under us, which the next listing shows
            self._add(records, size, worker)
        return records.end > 0

    def _add(self, records: framing.Records, size: int, worker: ThreadPoolExecutor) -> None:
        for start, end in records.damaged:
            data, length = records.data[start : end + HEADER_BYTES], end - start
            if not start and self._skip_if_torn(data, length, size):
                return
            if start and self._tear(self.offset + start, data, length, size):
                records = framing.split(records.data[:start])  # the next chunk begins with it
                break
            self._note_damage(self.offset + start, self.offset + end)
        self.offset += records.end
        self._bookmark = self._bookmark.after(records.data, records.end, self.offset)
        if size - self.offset >= READ_AHEAD_BYTES:
            # Only the reading: with numpy's many short calls, threads would wait for each other.
            count = min(self._chunk_bytes, size - self.offset)
            self._ahead = worker.submit(self._found.read, self.offset, count)
            self._is_bulky = records.are_bulky()
        if len(records.starts):
            self.contents.add(records, size / self.offset, self._space)
            self._event_file = None
            for_records = _CHUNK_RECORDS * records.end // len(records.starts)
            for_tags = _CHUNK_BYTES_PER_TAG * len(self.contents.scalars)
            self._want_chunks_of(max(min(for_records, _CHUNK_BYTES_FOR_LARGE_RECORDS), for_tags))

    def _want_chunks_of(self, size: int) -> None:
        least = _REMOTE_CHUNK_BYTES if self._found.source.is_remote else MIN_CHUNK_BYTES
        self._chunk_bytes = min(max(size, least), MAX_CHUNK_BYTES)

    def _tear(self, start: int, data: bytes, length: int, size: int) -> int | None:
        """Return where a writer appended to the record at `start`. `data` is some of that."""
        count = min(length + HEADER_BYTES, size - start)
        data = data[:count] if len(data) >= count else self._found.read(start, count)
        inside = after_tear(data, length)
        if count < length + HEADER_BYTES and (inside or count >= length):
            self._holds_below = min(self._holds_below, max(start + length, size + 1))
        return inside and start + inside

    def _skip_if_torn(self, data: bytes, length: int, size: int) -> bool:
        if end := self._tear(self.offset, data, length, size):
            self._skip_to(end)
        return bool(end)

    def _skip_damaged_header(self, size: int) -> None:
        end, holds_below = resync(self._found.read, self.offset, size)
        self._holds_below = min(self._holds_below, holds_below)
        self._skip_to(end)

    def _skip_to(self, end: int) -> None:
        self._note_damage(self.offset, end)
        self._damaged_headers += 1
        self._chunk_bytes = MIN_CHUNK_BYTES
        self.offset = end

    def _note_damage(self, start: int, end: int) -> None:
        self._first_damage = min(self._first_damage, start)
        self._damaged_bytes += end - start
