"""What one call hands to the logger: checked, flattened, and cut loose from the training."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from enum import IntEnum
from time import perf_counter, time
from typing import Any

import numpy as np

from tb_epochs_plugin.logger.events import summaries
from tb_epochs_plugin.logger.numbers.arrays import (
    Array,
    Pending,
    at_hand,
    capture,
    is_ready,
    read,
    read_now,
    unmasked,
)
from tb_epochs_plugin.logger.numbers.sketch import Sketch
from tb_epochs_plugin.logger.values import (
    Histogram,
    Image,
    Last,
    Metrics,
    PerSample,
    Text,
    Weighted,
)

MAX_VECTOR = 1000


class Ends(IntEnum):
    """What a call brings to an end."""

    NOTHING = 0
    EVALUATION = 1
    STEP = 2
    EPOCH = 3
    TRAINING = 4
    AMENDMENT = 5  # it ends nothing, and adds values to the latest train batch
    LOGGER = 6  # as TRAINING, but nobody says that the training came to its end


class Contents:
    """Metrics, checked and flattened. Those in `pending` join the others at `settle`."""

    __slots__ = ("media", "pending", "per_sample", "values", "weights")

    def __init__(self, metrics: Metrics | None) -> None:
        self.values: dict[str, float] = {}
        self.weights: dict[str, float | None] = {}  # where not `samples`; None for a last value
        self.per_sample: dict[str, Array] = {}
        self.media: list[summaries.Value] = []
        self.pending: list[tuple[str, Any]] = []
        if type(metrics) is dict or isinstance(metrics, Mapping):  # the first test is quicker
            self._add_group("", metrics)
        elif metrics is not None:
            raise TypeError(f"metrics must be a dict by name, not {type(metrics).__name__}")

    @property
    def is_ready(self) -> bool:
        """Whether another thread than the training's may `settle`."""
        return all(all(map(is_ready, _parts(value))) for _, value in self.pending)

    def settle(self) -> None:
        """Wait for the values that were still on a device."""
        while self.pending:
            name, value = self.pending[0]
            self._store(name, value)
            del self.pending[0]

    def _add_group(self, prefix: str, metrics: Metrics) -> None:
        values = self.values
        for key, value in metrics.items():
            if not (isinstance(key, str) and key and key.isprintable()):
                raise TypeError(f"a metric's name must be printable text, not {prefix}{key!r}")
            name = prefix + key
            if name in values:
                raise ValueError(f"metric {name!r} is given twice")
            if type(value) is float:
                values[name] = value
            elif (number := at_hand(value)) is not None:
                values[name] = number
            elif isinstance(value, Mapping):
                self._add_group(name + "/", value)
            else:
                try:
                    self._add(name, value)
                except (ValueError, OverflowError) as error:
                    raise ValueError(f"metric {name!r}: {error}") from error
                except TypeError as error:
                    raise TypeError(f"metric {name!r}: {error}") from error

    def _add(self, name: str, value: Any) -> None:
        if isinstance(value, int):
            self.values[name] = float(value)
        elif isinstance(value, Weighted):
            weight = capture(value.weight)
            if math.prod(weight.shape) != 1:
                raise ValueError(f"its weight must be one number, not of shape {weight.shape}")
            if not isinstance(weight, Pending):
                _weight(weight)
            self._keep(name, Weighted(_vector(value.value), weight))
        elif isinstance(value, Last):
            self._keep(name, Last(_vector(value.value)))
        elif isinstance(value, PerSample):
            self._keep(name, PerSample(capture(value.values)))
        elif isinstance(value, Histogram):
            sketch = Sketch()
            sketch.add(unmasked(read_now(value.values)))
            self.media += summaries.histogram(name, sketch)
        elif isinstance(value, Image):
            self.media.append(summaries.image(name, value.pixels))
        elif isinstance(value, Text):
            self.media.append(summaries.text(name, value.text))
        elif isinstance(vector := _vector(value), Pending):
            self.pending.append((name, vector))
        else:
            self._store(name, vector)

    def _keep(self, name: str, value: Weighted | Last | PerSample) -> None:
        if any(isinstance(part, Pending) for part in _parts(value)):
            self.pending.append((name, value))
        else:
            self._store(name, value)

    def _store(self, name: str, value: Any) -> None:
        if isinstance(value, PerSample):
            array = unmasked(read(value.values))
            if array.size:
                with np.errstate(all="ignore"):
                    self.values[name] = float(array.mean())
                self.weights[name] = array.size
                self.per_sample[name] = array
            return
        array = read(value.value if isinstance(value, Weighted | Last) else value)
        names = [name] if array.size == 1 else [f"{name}[{i}]" for i in range(array.size)]
        numbers = zip(names, array.ravel().tolist(), strict=True)
        self.values.update(pair for pair in numbers if pair[1] is not None)  # None is masked
        if isinstance(value, Weighted):
            self.weights.update(dict.fromkeys(names, _weight(read(value.weight))))
        elif isinstance(value, Last):
            self.weights.update(dict.fromkeys(names))


class Batch(Contents):
    """One call: its metrics, its time, and what it means for the training."""

    __slots__ = ("clock", "ends", "samples", "split", "tokens", "updates", "wall_time")

    def __init__(
        self, metrics: Metrics | None, samples: int | None, split: str | None, ends: Ends
    ) -> None:
        self.split = split  # None where a call ends the evaluations of all splits
        self.samples = samples
        self.tokens: int | None = None
        self.ends = ends
        self.updates = 0  # how many steps it ends
        self.wall_time = time()
        self.clock = perf_counter()
        Contents.__init__(self, metrics)


def _parts(value: Pending | Weighted | Last | PerSample) -> Iterable[object]:
    return [value] if isinstance(value, Pending) else vars(value).values()


def _vector(value: Any) -> Array | Pending:
    array = capture(value)
    size = math.prod(array.shape)
    if size != 1 and (len(array.shape) > 1 or not 0 < size <= MAX_VECTOR):
        raise ValueError(
            f"expected a number or a vector of up to {MAX_VECTOR}, not shape {array.shape}; "
            "wrap it in PerSample, Histogram or Image"
        )
    return array


def _weight(array: Array) -> float:
    weight = float(unmasked(array).sum())
    if not 0 <= weight < math.inf:
        raise ValueError(f"its weight must be finite and at least 0, not {weight}")
    return weight
