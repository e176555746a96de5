"""Every point as a row: numpy columns for `load`, and CSV."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.conventions.vocabulary import Per
from tb_epochs_plugin.model.catalog import Trainings
from tb_epochs_plugin.model.timeline import Axis
from tb_epochs_plugin.model.training import Stream
from tb_epochs_plugin.reading.snapshot import PERCENTILES
from tb_epochs_plugin.views.epoch_values import logged_streams, streams_of

COLUMNS = (
    *("training", "split", "metric", "epoch", "step", "samples", "wall_time", "value"),
    *("kind", "source", "estimated", "run", "tag"),
)
_NUMBERS = COLUMNS[3:8]
POSITIONS: tuple[Axis, ...] = ("epoch", "step", "samples")
_ESTIMATED = np.array(
    [" ".join(a for bit, a in enumerate(POSITIONS) if code >> bit & 1) for code in range(8)],
    object,
)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_ROWS_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class Rows:
    """A stream, with what its rows say of it."""

    training: str
    metric: str
    stream: Stream
    abandoned: bool = False

    def columns(self, index: Array) -> dict[str, Array]:
        """Return the chosen rows. An unknown position is NaN."""
        stream = self.stream
        origin = stream.origin_index(index)
        kinds = ["abandoned"] * 2 if self.abandoned else ["logged", "mean"]
        found: dict[str, Any] = {
            "training": self.training,
            "split": stream.split,
            "metric": self.metric,
            "wall_time": stream.wall_time[index],
            "value": stream.value[index],
            "kind": np.array(kinds, object)[np.broadcast_to(stream.mean, len(stream))[index] * 1],
            "source": stream.timeline.source,
            "estimated": _ESTIMATED[
                sum(stream.estimated(a, index) << bit for bit, a in enumerate(POSITIONS))
            ],
            "run": np.array([o.run for o in stream.origins], object)[origin],
            "tag": np.array([o.tag for o in stream.origins], object)[origin],
        }
        for axis in POSITIONS:
            known = stream.positions(axis, index)
            found[axis] = np.full(len(index), np.nan) if known is None else known
        return {
            name: np.full(len(index), found[name], object)
            if isinstance(found[name], str)
            else found[name]
            for name in COLUMNS
        }


def rows_of(training: str, metric: str, stream: Stream, abandoned: bool) -> Iterator[Rows]:
    """Yield the rows of `stream`; of a histogram, those of each percentile."""
    if not stream.histogram:
        yield Rows(training, metric, stream, abandoned)
        return
    for percentile, value in zip(PERCENTILES, stream.value.T, strict=True):
        yield Rows(training, f"{metric} p{percentile:g}", replace(stream, value=value), abandoned)


def exported_per(stream: Stream) -> Per:
    """A stream whose epochs are unknown is exported with the batches."""
    return stream.per if "epoch" in stream.timeline.ramps else "batch"


def all_rows(trainings: Trainings, per: Per, *, abandoned: bool = False) -> Iterator[Rows]:
    """Yield the scalar streams of every training that has data."""
    for name, training in trainings.by_name.items():
        if training.empty:
            continue
        kept = training.streams
        if per == "epoch":
            kept = tuple(s for key in logged_streams(training) for s in streams_of(training, key))
        for streams, left in ((kept, False), (training.abandoned if abandoned else (), True)):
            for stream in streams:
                if not stream.histogram and exported_per(stream) == per:
                    metric = trainings.spelling.get(stream.metric.casefold(), stream.metric)
                    yield Rows(name, metric, stream, left)


def to_columns(rows: Iterable[Rows]) -> dict[str, Array]:
    """Return one array per column: float64 for numbers, and objects for text."""
    parts = [one.columns(np.arange(len(one.stream))) for one in rows]
    return {
        name: np.concatenate(
            [np.empty(0, float if name in _NUMBERS else object), *(part[name] for part in parts)]
        )
        for name in COLUMNS
    }


def to_csv(rows: Iterable[Rows]) -> Iterator[str]:
    """Yield the CSV piece by piece, so that it is never held whole."""
    yield ",".join(COLUMNS) + "\r\n"
    for one in rows:
        for start in range(0, len(one.stream), _ROWS_AT_ONCE):
            columns = one.columns(np.arange(start, min(start + _ROWS_AT_ONCE, len(one.stream))))
            text = io.StringIO()
            csv.writer(text).writerows(zip(*map(_cells, COLUMNS, columns.values()), strict=True))
            yield text.getvalue()


def _cells(name: str, column: Array) -> Iterable[object]:
    if name not in _NUMBERS:
        texts = column.tolist()
        safe = {text: inert(text) for text in set(texts)}
        return map(safe.__getitem__, texts)
    if name in POSITIONS and np.isnan(column[0]):
        return [""] * len(column)
    if name in ("step", "samples"):
        return map(int, column.tolist())
    # The shortest digits that give the stored value back, also for a float32.
    return map(str, column if column.dtype == np.float32 else column.tolist())


def inert(text: str) -> str:
    """Return `text` such that no spreadsheet takes it for a formula."""
    return f"'{text}" if text.lstrip(" ").startswith(_FORMULA_STARTS) else text
