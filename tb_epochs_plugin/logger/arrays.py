"""Any framework's numbers as numpy arrays, without importing it or waiting for its device."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Pending:
    """A private copy of a value that a device may still be computing. `read` waits for it."""

    shape: tuple[int, ...]
    read: Callable[[], Array]


def at_hand(value: Any) -> float | None:
    """Return `value` if it is one number in the host's memory. It is `capture`'s fast path."""
    if type(value) is getattr(sys.modules.get("torch"), "Tensor", None):
        number = value.item() if value.is_cpu and not value.ndim else None
        return number if type(number) is float else None
    return float(value) if isinstance(value, np.floating) else None


def capture(value: Any) -> Array | Pending:
    """Return a copy of `value` that holds no graph and is safe from later changes to it."""
    if _is(value, "torch", "Tensor"):
        return _capture_torch(value.detach())
    if _is(value, "jax", "Array"):
        if _is(value, "jax.core", "Tracer"):
            raise TypeError("it is being traced; log it outside the compiled function")
        _require_real(value.dtype)
        copy = value.copy()  # the original's buffer may be donated to the next update
        return Pending(copy.shape, lambda: np.asarray(copy, np.float64))
    if _is(value, "tensorflow", "Tensor"):
        if not hasattr(value, "numpy"):
            raise TypeError("it is being traced; log it outside the compiled function")
        _require_real(np.dtype(value.dtype.as_numpy_dtype))
        return Pending(tuple(value.shape), lambda: np.asarray(value.numpy(), np.float64))
    if isinstance(value, list | tuple) and not all(isinstance(v, int | float) for v in value):
        parts = [capture(part) for part in value]
        shapes = {part.shape for part in parts}
        if len(shapes) > 1:
            raise ValueError("its items differ in shape")
        if any(isinstance(part, Pending) for part in parts):
            return Pending((len(parts), *shapes.pop()), lambda: np.stack([*map(read, parts)]))
        value = parts
    array = np.asarray(value)
    _require_real(array.dtype, type(value).__name__)
    return array.astype(np.float64)


def read(value: Array | Pending) -> Array:
    """Return the numbers in `value`, waiting for them if need be."""
    return value.read() if isinstance(value, Pending) else value


def _is(value: Any, module: str, name: str) -> bool:
    # No value can come from a framework that is not loaded.
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _require_real(dtype: np.dtype[Any], what: str = "array") -> None:
    if not np.can_cast(dtype, np.float64, "same_kind"):
        raise TypeError(f"expected real numbers, not {what} ({dtype})")


def _capture_torch(tensor: Any) -> Array | Pending:
    if tensor.is_complex():
        raise TypeError(f"expected real numbers, not {tensor.dtype}")
    if tensor.is_cpu:
        return _read_torch(tensor)
    copy = tensor.clone()
    if not copy.is_cuda:
        return Pending(tuple(copy.shape), lambda: _read_torch(copy))
    # Another thread reads the copy, and that thread's stream does not wait for this one.
    copied = sys.modules["torch"].cuda.current_stream(copy.device).record_event()

    def read_when_copied() -> Array:
        copied.synchronize()
        return _read_torch(copy)

    return Pending(tuple(copy.shape), read_when_copied)


def _read_torch(tensor: Any) -> Array:
    return np.array(tensor.cpu().double().numpy() if tensor.ndim else tensor.item(), np.float64)
