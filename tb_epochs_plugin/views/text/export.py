"""Every point as a row of a table, for `load` and for CSV."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.conventions.vocabulary import Per
from tb_epochs_plugin.model.catalog import Trainings
from tb_epochs_plugin.model.timeline import Axis
from tb_epochs_plugin.model.training import Stream, Training
from tb_epochs_plugin.reading.snapshot import PERCENTILES
from tb_epochs_plugin.views.text.csv_text import Block, to_csv
from tb_epochs_plugin.views.values.epoch_values import logged_streams, streams_of

COLUMNS = (
    *("training", "split", "metric", "epoch", "step", "samples", "wall_time", "value"),
    *("kind", "source", "estimated", "run", "tag"),
)
POSITIONS: tuple[Axis, ...] = ("epoch", "step", "samples")
ADDITIONS = ("elapsed", "tokens", "hparams")
_ROWS_AT_ONCE = 1 << 13


def additions_of(names: str | Iterable[str]) -> list[str]:
    """Return the `ADDITIONS` in a list, or in a text with commas."""
    text = names if isinstance(names, str) else ",".join(names)
    found = text.lower().replace(",", " ").split()
    if unknown := [name for name in found if name not in ADDITIONS]:
        raise ValueError(f"{unknown[0]!r} cannot be added; choose from {', '.join(ADDITIONS)}")
    return found


def column_of(axis: Axis) -> str:
    """Return the name of an axis in a table. A logged counter may have any tag, even `value`."""
    if axis == "time":
        return "elapsed"
    return axis if axis in (*POSITIONS, "tokens") else f"counter.{axis}"


@dataclass(frozen=True)
class Rows:
    """A stream, with what its rows say of it."""

    training: Training
    metric: str
    stream: Stream
    abandoned: bool = False

    def stretches(self) -> Iterator[Array]:
        """Yield the indices of all rows, some thousands at a time."""
        for start in range(0, len(self.stream), _ROWS_AT_ONCE):
            yield np.arange(start, min(start + _ROWS_AT_ONCE, len(self.stream)))


@dataclass(frozen=True)
class Table:
    """The thirteen `COLUMNS`, followed by further axes and by hyperparameters."""

    axes: Sequence[Axis] = ()
    hparams: Sequence[str] = ()

    @staticmethod
    def adding(additions: Sequence[str], trainings: Trainings) -> Table:
        """Return the table with the columns that some of the `ADDITIONS` stand for."""
        axes = [axis for axis in ("time", "tokens") if column_of(axis) in additions]
        wanted = trainings.by_name.values() if "hparams" in additions else ()
        return Table(axes, sorted({key for one in wanted if not one.empty for key in one.hparams}))

    @cached_property
    def _axes(self) -> dict[str, Axis]:
        return {column_of(axis): axis for axis in (*POSITIONS, *self.axes)}

    @property
    def names(self) -> tuple[str, ...]:
        return (*dict.fromkeys([*COLUMNS, *self._axes]), *(f"hparams.{k}" for k in self.hparams))

    def block(self, rows: Rows, index: Array) -> Block:
        """Return the chosen rows. What is unknown is left out."""
        stream, origin = rows.stream, rows.stream.origin_index(index)
        places = {name: stream.positions(axis, index) for name, axis in self._axes.items()}
        mean = np.broadcast_to(stream.mean, len(stream))[index]
        settings = rows.training.hparams
        return {
            "training": rows.training.name,
            "split": stream.split,
            "metric": rows.metric,
            **{name: place for name, place in places.items() if place is not None},
            **({"wall_time": stream.wall_time[index]} if rows.training.has_wall_times else {}),
            "value": stream.value[index],
            "kind": "abandoned" if rows.abandoned else _texts(["logged", "mean"], mean * 1),
            "source": stream.timeline.source,
            "estimated": self._estimated(stream, index),
            "run": _texts([one.run for one in stream.origins], origin),
            "tag": _texts([one.tag for one in stream.origins], origin),
            **{f"hparams.{key}": settings[key] for key in self.hparams if key in settings},
        }

    def _estimated(self, stream: Stream, index: Array) -> Array | str:
        bits = [stream.estimated(a, index) << bit for bit, a in enumerate(self._axes.values())]
        codes, choice = np.unique(sum(bits), return_inverse=True)
        names = [" ".join(n for bit, n in enumerate(self._axes) if c >> bit & 1) for c in codes]
        return _texts(names, choice)

    def columns(self, rows: Iterable[Rows]) -> dict[str, Array]:
        """Return one array per column: float64, or objects for text. Unknown is NaN, or None."""
        numbers = {*self._axes, "wall_time", "value"}
        blocks = [self.block(one, np.arange(len(one.stream))) for one in rows]
        ends = np.cumsum([0, *(len(block["value"]) for block in blocks)])
        table = {
            name: np.full(ends[-1], np.nan) if name in numbers else np.full(ends[-1], None, object)
            for name in self.names
        }
        for block, start, end in zip(blocks, ends, ends[1:], strict=False):
            for name, column in block.items():
                table[name][start:end] = column
        return table

    def csv(self, rows: Iterable[Rows]) -> Iterator[str]:
        blocks = (self.block(one, index) for one in rows for index in one.stretches())
        return to_csv(self.names, blocks)


def _texts(texts: list[str], choice: Array) -> Array | str:
    """Return the chosen text of each row, or just one if they all have the same."""
    return texts[choice[0]] if (choice == choice[0]).all() else np.array(texts, object)[choice]


def rows_of(training: Training, metric: str, stream: Stream, abandoned: bool) -> Iterator[Rows]:
    """Yield the rows of `stream`; of a histogram, those of each percentile."""
    if not stream.histogram:
        yield Rows(training, metric, stream, abandoned)
        return
    for percentile, value in zip(PERCENTILES, stream.value.T, strict=True):
        scalar = replace(stream, value=value, role="value")
        yield Rows(training, f"{metric} p{percentile:g}", scalar, abandoned)


def exported_per(stream: Stream) -> Per:
    """A stream whose epochs are unknown is exported with the batches."""
    return stream.per if "epoch" in stream.timeline.ramps else "batch"


def all_rows(trainings: Trainings, per: Per, *, abandoned: bool = False) -> Iterator[Rows]:
    """Yield the scalar streams of every training that has data."""
    for training in trainings.by_name.values():
        if training.empty:
            continue
        kept = training.streams
        if per == "epoch":
            kept = tuple(s for key in logged_streams(training) for s in streams_of(training, key))
        for streams, left in ((kept, False), (training.abandoned if abandoned else (), True)):
            for stream in streams:
                if not stream.histogram and exported_per(stream) == per:
                    metric = trainings.spelling.get(stream.metric.casefold(), stream.metric)
                    yield Rows(training, metric, stream, left)
