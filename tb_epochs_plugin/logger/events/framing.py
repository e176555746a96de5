"""The frame around each event in a file: its length, and a checksum of either."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import BinaryIO

import google_crc32c

from tb_epochs_plugin.reading.checksums import HEADER_BYTES, masked

_LENGTH = struct.Struct("<Q")
_CHECKSUM = struct.Struct("<I")


def frame(event: bytes) -> bytes:
    length = _LENGTH.pack(len(event))
    return b"".join((length, _checksum(length), event, _checksum(event)))


def events_in(file: BinaryIO) -> Iterator[bytes]:
    """Yield the events of a file, up to the first that is incomplete or damaged."""
    while True:
        header = file.read(HEADER_BYTES)
        length = header[: _LENGTH.size]
        if header[_LENGTH.size :] != _checksum(length):
            return
        event = file.read(*_LENGTH.unpack(length))
        if file.read(_CHECKSUM.size) != _checksum(event):
            return
        yield event


def _checksum(data: bytes) -> bytes:
    return _CHECKSUM.pack(masked(google_crc32c.value(data)))
