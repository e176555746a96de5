"""The frame around each event in a file: its length, and a checksum of either."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from pathlib import Path

import google_crc32c

_LENGTH = struct.Struct("<Q")
_CHECKSUM = struct.Struct("<I")
_HEADER_SIZE = _LENGTH.size + _CHECKSUM.size


def frame(event: bytes) -> bytes:
    length = _LENGTH.pack(len(event))
    return b"".join((length, _checksum(length), event, _checksum(event)))


def events_in(path: Path) -> Iterator[bytes]:
    """Yield the events of a file, up to the first that is incomplete or damaged."""
    with path.open("rb") as file:
        while True:
            header = file.read(_HEADER_SIZE)
            length = header[: _LENGTH.size]
            if header[_LENGTH.size :] != _checksum(length):
                return
            event = file.read(*_LENGTH.unpack(length))
            if file.read(_CHECKSUM.size) != _checksum(event):
                return
            yield event


def _checksum(data: bytes) -> bytes:
    crc = google_crc32c.value(data)
    return _CHECKSUM.pack(((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)
