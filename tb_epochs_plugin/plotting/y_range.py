"""A chart's y range. frontend/src/chart/yScale.ts is its twin, and explains the constants."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median_high

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.plotting.traces import Trace
from tb_epochs_plugin.settings.view import Limits, Range

_FENCE, _TAIL, _BATCH_TAIL = 8, 0.1, 0.02
_GROSS, _GROSS_AT_START = 10, 1000
_BLOWN_UP, _RUNAWAY = 3, 5
_MARGIN = 0.07


@dataclass(frozen=True)
class Fit:
    """What the y range is to hold."""

    log: bool = False
    is_loss: bool = False  # trainings that diverge are left out
    everything: bool = False
    target: float | None = None
    limits: Limits = (None, None)


def y_range(traces: Sequence[Trace], zoom: Range | None, fit: Fit) -> Range:
    """Return the range for the points within `zoom`."""

    def within(trace: Trace, y: Array) -> list[Array]:
        x, (low, high) = trace.line["x"], zoom or (-math.inf, math.inf)
        first, last = int(np.searchsorted(x, low)), int(np.searchsorted(x, high, "right")) - 1
        if first == len(x) or last < 0:
            return []
        part = slice(min(first, last), max(first, last) + 1)
        return [np.asarray(column[part], float) for column in (y, *sum(trace.bands, ()))]

    main = [(trace, within(trace, trace.y)) for trace in traces if not trace.faint]
    behind = [(t, t.y) for t in traces if t.faint or t.line["abandoned"]]
    behind += [(t, t.line["y"]) for t in traces if t.line["smooth"] is not None]
    ceiling = _ceiling(main) if fit.is_loss and not (fit.log or fit.everything) else math.inf

    def held(columns: Iterable[Sequence[Array]]) -> list[Array]:
        return [column[column <= ceiling] for some in columns for column in some]

    front = _ascending(held(columns for _, columns in main), fit.log)
    back = _ascending(held(within(*one) for one in behind), fit.log)
    if fit.everything:
        ends = [*_inner(front, 0), *_inner(back, 0)]
    else:
        epochs = held(columns for trace, columns in main if trace.line["per"] == "epoch")
        ends = _with_epoch_values(_without_outliers(front, fit.log), epochs, fit.log)
        ends += _inner(back, int(len(back) * _BATCH_TAIL))
    scale = _Scale.around(ends, fit.log)
    return scale.with_target(fit.target).limited(fit.limits)


def _ceiling(main: Sequence[tuple[Trace, list[Array]]]) -> float:
    """Return the highest value of the trainings that have not run away, if any has."""
    peaks: dict[str, float] = defaultdict(lambda: -math.inf)
    ends: dict[str, list[bool]] = defaultdict(list)
    lost = set()
    for trace, columns in main:
        if columns:
            name, y, line = trace.line["training"], columns[0], trace.line
            peaks[name] = max(peaks[name], *(column.max() for column in columns))
            ends[name].append(y[-1] > _BLOWN_UP * abs(y[0]))
            if any(place >= line["x"][-1] for place in line["breaks"]):
                lost.add(name)
    sound = [peak for name, peak in peaks.items() if name not in lost and not all(ends[name])]
    if not sound or (usual := median_high(sound)) <= 0:
        return math.inf
    kept = [peak for peak in sound if peak <= _RUNAWAY * usual]
    return max(kept) if max(peaks.values()) > _BLOWN_UP * max(kept) else math.inf


def _ascending(columns: Sequence[Array], log: bool) -> Array:
    values = np.concatenate([[], *columns])
    return np.sort(values[values > 0] if log else values)


def _inner(rising: Array, cut: int) -> list[float]:
    return rising[[cut, -1 - cut]].tolist() if cut < len(rising) else []


def _without_outliers(rising: Array, log: bool) -> list[float]:
    ends = _inner(rising, math.ceil(len(rising) * _TAIL))
    if len(rising) < 5 or ends[0] == ends[1]:
        return _inner(rising, 0)
    bulk = _Scale(ends[0], ends[1], log)
    return _inner(rising[(rising >= bulk.at(-_FENCE)) & (rising <= bulk.at(1 + _FENCE))], 0)


def _with_epoch_values(ends: list[float], epochs: Sequence[Array], log: bool) -> list[float]:
    """Return the `ends`, and the values of epoch lines that are not grossly beyond them."""
    if not ends:
        return []
    least, most, ordinary = min(ends), max(map(abs, ends)), []
    for line in epochs:
        has_risen = np.logical_or.accumulate(np.diff(abs(line), prepend=math.inf) > 0)
        factor = np.where(has_risen, _GROSS, _GROSS_AT_START)
        ordinary.append(line[(abs(line) / factor <= most) & ((line >= least / factor) | (not log))])
    return ends + _inner(_ascending(ordinary, log), 0)


@dataclass(frozen=True)
class _Scale:
    low: float
    high: float
    log: bool

    @staticmethod
    def around(values: Sequence[float], log: bool) -> _Scale:
        if not values:
            return _Scale(0.1 if log else 0, 1, log)
        tight = _Scale(min(values), max(values), log)
        if tight.high - tight.low <= abs(tight.high) * 1e-12:
            half = abs(tight.high) / 10 or 1
            return _Scale(tight.low - half, tight.high + half, log)
        return _Scale(tight.at(-_MARGIN), tight.at(1 + _MARGIN), log)

    def at(self, share: float) -> float:
        if not self.log:
            return self.low + (self.high - self.low) * share
        power = math.log10(self.low) * (1 - share) + math.log10(self.high) * share
        return float(10 ** min(max(power, -307), 308))

    def share(self, value: float) -> float:
        if not self.log:
            return (value - self.low) / (self.high - self.low)
        return math.log(value / self.low) / math.log(self.high / self.low) if value > 0 else -2

    def with_target(self, target: float | None) -> _Scale:
        """Take in a target, unless that would squeeze the lines into less than half the height."""
        if target is None or not -1 < (at := self.share(target)) < 2:
            return self
        return _Scale(self.at(min(at - _MARGIN, 0)), self.at(max(at + _MARGIN, 1)), self.log)

    def limited(self, limits: Limits) -> Range:
        """The user's ends replace its own. An end that is left to the data gives way to them."""
        low, high = (None if self.log and (end or 0) <= 0 else end for end in limits)
        start, end = self.low if low is None else low, self.high if high is None else high
        if start < end:
            return start, end
        if low is None:
            return self.at(self.share(end) - 1), end
        return start, self.at(self.share(start) + 1)
