"""Tensors on Apple's GPU. torch's back end for it is not thread-safe.

So the training's own thread reads them. Each read waits for the device, and takes all at once.
"""

from __future__ import annotations

import sys
import time
from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Reading:
    """The numbers of a private copy of a tensor, from the next `fetch` on."""

    def __init__(self, tensor: Any) -> None:
        self.since = time.monotonic()
        self.outcome: NDArray[np.float64] | str | None = None  # the numbers, or why there are none
        _unread[self] = tensor

    def is_ready(self) -> bool:
        return self.outcome is not None

    def read(self) -> NDArray[np.float64]:
        if isinstance(self.outcome, np.ndarray):
            return self.outcome
        raise RuntimeError(self.outcome or "the logger was dropped before it read the device")


_unread: dict[Reading, Any] = {}  # the tensors stay here, so that no other thread frees them


def fetch() -> None:
    """Read all tensors. It may be interrupted, and entered again."""
    by_type: dict[Any, dict[Reading, Any]] = defaultdict(dict)
    for reading, tensor in _unread.copy().items():
        by_type[tensor.dtype][reading] = tensor
    for tensors in by_type.values():
        try:
            flat = sys.modules["torch"].cat([tensor.reshape(-1) for tensor in tensors.values()])
            ends = np.cumsum([tensor.numel() for tensor in tensors.values()])
            parts = np.split(flat.cpu().double().numpy(), ends[:-1])
            for (reading, tensor), part in zip(tensors.items(), parts, strict=True):
                reading.outcome = part.reshape(tuple(tensor.shape))
        except RuntimeError as error:  # the device has failed, which the training will see itself
            for reading in tensors:
                reading.outcome = str(error)
        for reading in tensors:
            _unread.pop(reading, None)


def fetch_after(seconds: float) -> None:
    """Read all tensors, if one has waited for so long."""
    oldest = next(iter(_unread), None)
    if oldest and time.monotonic() - oldest.since >= seconds:
        fetch()
