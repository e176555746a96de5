"""Smoothing by a window in axis units, so that the rate of logging makes no difference."""

from __future__ import annotations

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.views.values.long_columns import Rising, blocks, ends_of, finite_means, search


def smoothed(x: Rising, y: Array, at: Array, width: float) -> Array:
    """Return the mean of the finite `y` within `width` around each of `at`; NaN if none.

    The window narrows towards both ends so as to stay centred: it adds no lag and no bias there.
    It keeps a quarter of its width, or a noisy line would end in its raw last point.
    """
    first, last = ends_of(x, slice(_first_finite(y), len(y) - _first_finite(y[::-1])))
    half = np.clip(np.minimum(at - first, last - at), width / 8, width / 2) * (1 + 1e-9)
    return finite_means(y, search(x, at - half), search(x, at + half, "right"))


def _first_finite(y: Array) -> int:
    for block in blocks(slice(0, len(y))):
        if (finite := np.isfinite(y[block])).any():
            return int(block.start + finite.argmax())
    return 0
