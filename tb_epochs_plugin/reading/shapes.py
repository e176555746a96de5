"""Learn from one record of scalars where its tags and numbers stand.

Another record has the same shape if it differs only in the bits that hold a tag, a number, the
step or the wall time. Those bits never steer protobuf's parser, so it would find the same fields
at the same places. Only plain encodings get a shape: known fields, each at most once.
"""

from __future__ import annotations

from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from tensorboard.compat.proto import types_pb2

from tb_epochs_plugin.reading.events import SCALAR_PLUGINS, parse
from tb_epochs_plugin.reading.tensors import NUMBER_TYPES

Span = tuple[int, int]

# The first byte of a field on the wire: its number times 8, plus its wire type.
_WALL_TIME, _STEP, _SUMMARY = 0x09, 0x10, 0x2A  # of Event
_VALUE = 0x0A  # of Summary
_TAG, _SIMPLE_VALUE, _TENSOR, _METADATA = 0x0A, 0x15, 0x42, 0x4A  # of Summary.Value
_DTYPE, _SHAPE, _CONTENT = 0x08, 0x12, 0x22  # of TensorProto
_PACKED = {  # TensorProto's repeated fields, where they hold the type at its own width
    types_pb2.DT_FLOAT: 0x2A,
    types_pb2.DT_DOUBLE: 0x32,
    types_pb2.DT_INT32: 0x3A,
    types_pb2.DT_INT64: 0x52,
}
_MAX_VARINT_BYTES = 10


class Slot(NamedTuple):
    """One value of a record."""

    tag: Span
    number: Span
    dtype: int  # TensorFlow's
    is_varint: bool  # else the number is stored as in `tensor_content`
    inherits_plugin: bool  # it is a tensor that names no plugin


@dataclass(frozen=True, slots=True)
class Shape:
    """Where the parts of a record stand."""

    fixed_bits: bytes  # set where records of this shape agree
    wall_time: Span | None  # protobuf leaves out a field that is 0
    step: Span | None
    slots: tuple[Slot, ...]


class _Known(NamedTuple):
    mask: int
    bits: int
    shape: Shape


# By length. Hundreds of small files of one trainer share a few shapes.
_LATEST: dict[int, _Known] = {}
_MAX_REMEMBERED_BYTES = 1024


class _NotPlainError(Exception):
    """The record is left to protobuf."""


def learn(payload: bytes) -> Shape | None:
    """Return the shape of a record that holds scalars and nothing else, or None."""
    bits = int.from_bytes(payload[:_MAX_REMEMBERED_BYTES], "little")
    known = _LATEST.get(len(payload))
    if known and bits & known.mask == known.bits:
        return known.shape
    shape = _learn(payload)
    if shape and len(payload) <= _MAX_REMEMBERED_BYTES:
        mask = int.from_bytes(shape.fixed_bits, "little")
        _LATEST[len(payload)] = _Known(mask, bits & mask, shape)
    return shape


def _learn(payload: bytes) -> Shape | None:
    event = parse(payload)
    if event is None or not event.summary.value:
        return None
    try:
        fields = _unique_fields(payload, (0, len(payload)), (_WALL_TIME, _STEP, _SUMMARY))
        spans = [span for _, span in _fields(payload, fields[_SUMMARY], (_VALUE,))]
        slots = tuple(map(_slot, [payload] * len(spans), spans, event.summary.value))
    except _NotPlainError:
        return None
    fixed = bytearray(b"\xff" * len(payload))
    free = [(fields.get(_WALL_TIME), False), (fields.get(_STEP), True)]
    for slot in slots:
        free += (slot.tag, False), (slot.number, slot.is_varint)
    for span, is_varint in free:
        if span:
            start, end = span
            fixed[start:end] = (b"\x80" if is_varint else b"\0") * (end - start)
            if is_varint and end - start == _MAX_VARINT_BYTES:
                fixed[end - 1] = 0xFF  # most of its bits lie beyond the 64th
    return Shape(bytes(fixed), fields.get(_WALL_TIME), fields.get(_STEP), slots)


def _slot(payload: bytes, span: Span, value: Any) -> Slot:
    fields = _unique_fields(payload, span, (_TAG, _SIMPLE_VALUE, _TENSOR, _METADATA))
    if not value.tag or (_SIMPLE_VALUE in fields) == (_TENSOR in fields):
        raise _NotPlainError
    if _SIMPLE_VALUE in fields:
        return Slot(fields[_TAG], fields[_SIMPLE_VALUE], types_pb2.DT_FLOAT, False, False)

    dtype, plugin = value.tensor.dtype, value.metadata.plugin_data.plugin_name
    if dtype not in NUMBER_TYPES or value.tensor.tensor_shape.dim or plugin not in SCALAR_PLUGINS:
        raise _NotPlainError
    holders = (_CONTENT, _PACKED.get(dtype))
    parts = _unique_fields(payload, fields[_TENSOR], (_DTYPE, _SHAPE, *holders))
    held = [key for key in parts if key in holders]
    if len(held) != 1:
        raise _NotPlainError
    start, end = parts[held[0]]
    content, field = NUMBER_TYPES[dtype]
    if held[0] == _CONTENT:
        is_one_number = end - start == int(content[-1])
    else:
        is_one_number = len(getattr(value.tensor, field)) == 1
    if not is_one_number:
        raise _NotPlainError
    is_varint = held[0] != _CONTENT and field.startswith("int")
    return Slot(fields[_TAG], (start, end), dtype, is_varint, not plugin)


def _unique_fields(payload: bytes, message: Span, keys: Container[int | None]) -> dict[int, Span]:
    fields = list(_fields(payload, message, keys))
    unique = dict(fields)
    if len(unique) < len(fields):
        raise _NotPlainError
    return unique


def _fields(
    payload: bytes, message: Span, keys: Container[int | None]
) -> Iterator[tuple[int, Span]]:
    """Yield key and content of each field of a message that protobuf has accepted."""
    at, end = message
    while at < end:
        key, start = payload[at], at + 1
        if key not in keys:
            raise _NotPlainError
        wire_type = key & 7
        if wire_type == 0:
            _, at = _varint(payload, start)
        elif wire_type == 2:
            length, start = _varint(payload, start)
            at = start + length
        else:
            at = start + (8 if wire_type == 1 else 4)
        yield key, (start, at)


def _varint(payload: bytes, at: int) -> tuple[int, int]:
    """Return the number at `at`, and where it ends."""
    number = shift = 0
    while payload[at] & 0x80:
        number |= (payload[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
    return number | payload[at] << shift, at + 1
