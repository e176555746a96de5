"""An entry of the cache: some facts and some arrays, in one `.npy` file of bytes.

The bytes are the length of a JSON index, that index, the arrays, and a CRC-32C of the entry's key
and all before it. Each part starts at a multiple of 8. One file serves all arrays because every
mapped file costs the process a file descriptor.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import google_crc32c
import msgspec
import numpy as np
from numpy.typing import NDArray

from tb_epochs_plugin.reading.cache.directory import CacheDirectory
from tb_epochs_plugin.reading.space import Space

MAPPED_FROM_BYTES = 32 << 20  # a smaller entry is copied, which gives its descriptor back
_WORD = 8
_NPY_HEADER_BYTES = 128


class Entry(NamedTuple):
    facts: dict[str, Any]  # what JSON can hold
    arrays: Sequence[NDArray[Any]]


def write(directory: CacheDirectory, key: str, entry: Entry) -> None:
    """Store `entry`. May raise OSError."""
    index = msgspec.json.encode([entry.facts, [(a.dtype.str, a.shape) for a in entry.arrays]])
    parts = [np.array([len(index)], "<u8"), np.frombuffer(index, np.uint8), *entry.arrays]
    size = sum(_padded(part.nbytes) for part in parts) + _WORD
    crc = google_crc32c.value(key.encode())
    with directory.writing(key, _NPY_HEADER_BYTES + size) as file:
        header = {"descr": "|u1", "fortran_order": False, "shape": (size,)}
        np.lib.format.write_array_header_1_0(file, header)
        for part in parts:
            content, padding = np.ascontiguousarray(part), bytes(-part.nbytes % _WORD)
            crc = google_crc32c.extend(google_crc32c.extend(crc, content), padding)
            file.writelines((content.data, padding))
        file.write(crc.to_bytes(_WORD, "little"))


def read(directory: CacheDirectory, key: str, space: Space) -> Entry | None:
    """Return the entry, or None if there is none or it is damaged."""
    try:
        mapped = np.lib.format.open_memmap(directory.find(key), mode="r")
        data = np.frombuffer(mapped.data, np.uint8)
    except Exception:  # numpy lets all kinds of errors out of a damaged header
        return None
    if len(data) < MAPPED_FROM_BYTES:
        data = space.copy(data)
        data.setflags(write=False)
    crc = google_crc32c.extend(google_crc32c.value(key.encode()), data[:-_WORD])
    if data[-_WORD:].tobytes() != crc.to_bytes(_WORD, "little"):
        return None
    length = int.from_bytes(data[:_WORD].tobytes(), "little")
    facts, layouts = msgspec.json.decode(data[_WORD : _WORD + length].tobytes())
    arrays: list[NDArray[Any]] = []
    at = _WORD + _padded(length)
    for dtype, shape in layouts:
        arrays.append(np.ndarray(shape, dtype, data, at))
        at += _padded(arrays[-1].nbytes)
    return Entry(facts, arrays)


def _padded(size: int) -> int:
    return math.ceil(size / _WORD) * _WORD
