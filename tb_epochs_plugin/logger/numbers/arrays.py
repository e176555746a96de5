"""Any framework's numbers as numpy arrays, without importing it or waiting for its device."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tb_epochs_plugin.logger.numbers import mps

Array = NDArray[np.float64]  # it keeps the mask of a masked array


@dataclass(frozen=True)
class Pending:
    """A private copy of a value that a device may still be computing. `read` waits for it."""

    shape: tuple[int, ...]
    read: Callable[[], Array]
    is_ready: Callable[[], bool] = lambda: True  # for another thread to `read`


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
            return Pending(
                (len(parts), *shapes.pop()),
                lambda: _stacked([*map(read, parts)]),
                lambda: all(map(is_ready, parts)),
            )
        return _stacked([*map(read, parts)])
    array = np.asarray(value)
    _require_real(array.dtype, type(value).__name__)
    if _is_masked(value):
        return np.ma.array(array.astype(np.float64), mask=np.ma.getmaskarray(value).copy())
    return array.astype(np.float64)


def read(value: Array | Pending) -> Array:
    """Return the numbers in `value`, waiting for them if need be."""
    return value.read() if isinstance(value, Pending) else value


def is_ready(value: object) -> bool:
    return not isinstance(value, Pending) or value.is_ready()


def read_now(value: Any) -> Array:
    """Return the numbers in the training's own `value`. Only its thread may call this."""
    copy = capture(value)
    if not is_ready(copy):
        mps.fetch()
    return read(copy)


def unmasked(array: Array) -> Array:
    """Return the numbers of `array` in a row, without those that a mask says are missing."""
    return np.ma.compressed(array) if _is_masked(array) else array.ravel()


def _is_masked(value: Any) -> bool:
    return _is(value, "numpy.ma", "MaskedArray")


def _stacked(parts: list[Array]) -> Array:
    return np.ma.stack(parts) if any(map(_is_masked, parts)) else np.array(parts)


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
    if copy.is_mps:
        reading = mps.Reading(copy)
        return Pending(tuple(copy.shape), reading.read, reading.is_ready)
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
