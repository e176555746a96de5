"""Numbers, places and lists as people read them."""

from __future__ import annotations

import math
from collections.abc import Sequence

from tb_epochs_plugin.model.timeline import Axis

ESTIMATE = "≈"
_COUNTED = ("step", "samples", "tokens")


def value(number: float) -> str:
    """Return a metric's value, to five digits or three decimals."""
    if not math.isfinite(number):
        return "NaN" if math.isnan(number) else "Inf" if number > 0 else "-Inf"
    size = abs(number)
    if size >= 1e9 or 0 < size < 1e-3:
        return scientific(number, 3)
    if number % 1 == 0 or size >= 100:
        return f"{number:,.3f}".rstrip("0").rstrip(".")
    return f"{number:#.5g}"


def scientific(number: float, decimals: int) -> str:
    """Return `1.5e-7`, without the zero that Python puts before the 7."""
    digits, exponent = f"{number:.{decimals}e}".split("e")
    return f"{digits}e{int(exponent):+}"


def position(axis: Axis, at: float, *, estimated: bool = False) -> str:
    """Return a place on an axis, without its unit."""
    if axis == "time":
        text = duration(at)
    elif axis in _COUNTED:
        text = f"{at:,.0f}"
    elif axis == "epoch":
        text = f"{at:.2g}" if 0 < at < 0.01 else f"{at:,.3f}".rstrip("0").rstrip(".")
    else:
        text = value(at)
    return ESTIMATE * estimated + text


def with_unit(axis: Axis, text: str) -> str:
    """Return a position as it stands in a sentence: `epoch 4`, `12,800 samples`, `2m 5s`."""
    if axis == "time":
        return text
    return f"{text} {axis}" if axis in ("samples", "tokens") else f"{axis} {text}"


def duration(seconds: float) -> str:
    """Return the two largest units, such as `2h 5m`."""
    if 0 < seconds < 0.9995:
        return f"{1000 * seconds:.3g}ms"
    if seconds < 59.95:
        return f"{seconds:.3g}s"
    total = round(seconds)
    amounts = total // 86400, total // 3600 % 24, total // 60 % 60, total % 60
    first = next(at for at, amount in enumerate(amounts) if amount)
    return " ".join(f"{amounts[at]:,}{'dhms'[at]}" for at in range(first, 4)[:2] if amounts[at])


def count(amount: int, one: str, many: str = "") -> str:
    return f"{amount:,} {one if amount == 1 else many or f'{one}s'}"


def listed(names: Sequence[str]) -> str:
    """Return `a, b and c`, or `a, b and 7 more`."""
    *first, last = names if len(names) <= 3 else [*names[:2], f"{len(names) - 2:,} more"]
    return f"{', '.join(first)} and {last}" if first else last
