"""Replies as JSON, with their numpy columns."""

from __future__ import annotations

from typing import Any

import msgspec
import numpy as np


def to_json(content: object) -> bytes:
    """NaN and Inf become null."""
    return msgspec.json.encode(content, enc_hook=_plain)


def _plain(column: Any) -> Any:
    """A float32 keeps the digits that give it back: 0.1, and not 0.10000000149011612."""
    if column.dtype != np.float32:
        return column.tolist()
    wide = shortest = column.astype(float)
    with np.errstate(all="ignore"):
        magnitude = np.floor(np.log10(abs(wide)))
        for digits in (9, 8, 7):
            scale = 10 ** (digits - 1 - magnitude)
            rounded = (wide * scale).round() / scale
            shortest = np.where(rounded.astype(np.float32) == column, rounded, shortest)
    return shortest.tolist()
