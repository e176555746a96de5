"""Decode records one by one with protobuf. This defines what every record means."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError
from tensorboard.compat.proto import event_pb2, types_pb2

from tb_epochs_plugin.reading import histograms, tensors
from tb_epochs_plugin.reading.columns import Piece
from tb_epochs_plugin.reading.snapshot import Payload
from tb_epochs_plugin.records import PLUGIN_NAME, RECORD_TAG

SCALAR_PLUGINS = ("scalars", PLUGIN_NAME, "")
_HISTOGRAM_PLUGIN = "histograms"
_HPARAMS_TAG = "_hparams_/session_start_info"
_ARGS_TAG = "args/text_summary"


def parse(payload: bytes | memoryview) -> Any:
    """Return the Event in `payload`, or None if there is none."""
    event = event_pb2.Event()
    try:  # protobuf 3 stops early at some garbage, where later releases raise
        return event if event.MergeFromString(payload) == len(payload) else None
    except (DecodeError, UnicodeDecodeError):  # the latter from protobuf's Python backend
        return None


@dataclass(slots=True)
class _Rows:
    """The points of one tag, until they become a Piece."""

    position: int
    rows: list[tuple[int, float, int, Any]] = field(default_factory=list)
    value_type: str = "f4"

    def piece(self, tag: str) -> Piece:
        step, wall_time, order, value = zip(*self.rows, strict=True)
        is_histogram = isinstance(value[0], histograms.Buckets)
        arrays = (
            np.array(step, "i8"),
            np.array(wall_time, "f8"),
            np.array(order, "u4"),
            histograms.percentiles(value) if is_histogram else np.array(value, self.value_type),
        )
        return Piece(order[0], self.position, tag, arrays)


@dataclass(slots=True)
class Events:
    """What the records of one file say. They are added in write order, with gaps allowed."""

    payloads: list[Payload] = field(default_factory=list)
    hparams: tuple[bytes, ...] = ()
    args: str | None = None
    unparsed: int = 0  # records that are no Event
    malformed: dict[str, int] = field(default_factory=dict)  # skipped values, by tag
    # Metadata may stand on a tag's first value only. This holds each tag that was given to a
    # plugin not in SCALAR_PLUGINS: that plugin also gets its later values that name none.
    plugins: dict[str, str] = field(default_factory=dict)
    _scalars: dict[str, _Rows] = field(default_factory=dict)
    _histograms: dict[str, _Rows] = field(default_factory=dict)

    def copy(self) -> Events:
        """Return an independent copy, as of the last `take`."""
        return replace(
            self,
            payloads=list(self.payloads),
            malformed=dict(self.malformed),
            plugins=dict(self.plugins),
            _scalars={},
            _histograms={},
        )

    def add(self, payload: memoryview, order: int) -> None:
        """Decode the file's record number `order`."""
        event = parse(payload)
        if event is None:
            self.unparsed += 1
            return
        step, wall_time = event.step, event.wall_time
        for position, value in enumerate(event.summary.value):
            tag = value.tag or value.node_name
            kind = value.WhichOneof("value")
            if kind == "simple_value":
                rows = self._scalars.get(tag) or self._scalars.setdefault(tag, _Rows(position))
                rows.rows.append((step, wall_time, order, value.simple_value))
            elif tag == _HPARAMS_TAG and value.metadata.plugin_data.plugin_name == "hparams":
                self.hparams += (value.metadata.plugin_data.content,)
            elif kind in ("tensor", "histo"):
                try:
                    self._add_compound(value, tag, position, (step, wall_time, order))
                except ValueError:
                    self.malformed[tag] = self.malformed.get(tag, 0) + 1

    def take(self) -> tuple[list[Piece], list[Piece]]:
        """Hand over the scalars and the histograms that were added since the last call."""
        scalars = [rows.piece(tag) for tag, rows in self._scalars.items()]
        rows_of_percentiles = [rows.piece(tag) for tag, rows in self._histograms.items()]
        self._scalars, self._histograms = {}, {}
        return scalars, rows_of_percentiles

    def _add_compound(
        self, value: Any, tag: str, position: int, place: tuple[int, float, int]
    ) -> None:
        if value.HasField("histo"):
            self._add_histogram(tag, position, place, histograms.of_histo(value.histo))
            return
        tensor = value.tensor
        plugin = value.metadata.plugin_data.plugin_name or self.plugins.get(tag, "")
        if tag == RECORD_TAG and tensor.dtype == types_pb2.DT_STRING:
            [content] = tensor.string_val
            self.payloads.append(Payload(place[1], content, place[2]))
        elif tag == _ARGS_TAG and len(tensor.string_val) == 1:
            self.args = tensor.string_val[0].decode(errors="replace")
        elif plugin not in SCALAR_PLUGINS:
            self.plugins.setdefault(tag, plugin)
            if plugin == _HISTOGRAM_PLUGIN:
                self._add_histogram(tag, position, place, histograms.of_tensor(tensor))
        elif tensor.dtype in tensors.NUMBER_TYPES and not tensor.tensor_shape.dim:
            [number] = tensors.numbers(tensor).tolist()
            rows = self._scalars.get(tag) or self._scalars.setdefault(tag, _Rows(position))
            rows.rows.append((*place, number))
            if tensor.dtype != types_pb2.DT_FLOAT:
                rows.value_type = "f8"
        elif plugin:
            raise ValueError("a scalar that is not one real number")

    def _add_histogram(
        self,
        tag: str,
        position: int,
        place: tuple[int, float, int],
        buckets: histograms.Buckets | None,
    ) -> None:
        if buckets:
            rows = self._histograms.get(tag) or self._histograms.setdefault(tag, _Rows(position))
            rows.rows.append((*place, buckets))
