"""The numbers in a TensorProto."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tensorboard.compat.proto import types_pb2


class NumberType(NamedTuple):
    """The two ways in which a tensor may hold numbers of one type."""

    content: str  # the numpy type of `tensor_content`
    field: str  # the repeated field that is used in its stead


NUMBER_TYPES = {
    types_pb2.DT_FLOAT: NumberType("<f4", "float_val"),
    types_pb2.DT_DOUBLE: NumberType("<f8", "double_val"),
    types_pb2.DT_HALF: NumberType("<f2", "half_val"),
    types_pb2.DT_BFLOAT16: NumberType("<u2", "half_val"),  # the upper half of a float32
    types_pb2.DT_BOOL: NumberType("u1", "bool_val"),
    types_pb2.DT_INT8: NumberType("i1", "int_val"),
    types_pb2.DT_INT16: NumberType("<i2", "int_val"),
    types_pb2.DT_INT32: NumberType("<i4", "int_val"),
    types_pb2.DT_INT64: NumberType("<i8", "int64_val"),
    types_pb2.DT_UINT8: NumberType("u1", "int_val"),
    types_pb2.DT_UINT16: NumberType("<u2", "int_val"),
    types_pb2.DT_UINT32: NumberType("<u4", "uint32_val"),
    types_pb2.DT_UINT64: NumberType("<u8", "uint64_val"),
}


def from_content(dtype: int, stored: NDArray[Any]) -> NDArray[np.floating]:
    """Return the values of elements of `tensor_content`: float32 for float32, else float64."""
    if dtype == types_pb2.DT_FLOAT:
        return stored
    if dtype == types_pb2.DT_BFLOAT16:
        stored = (stored.astype(np.uint32) << 16).view(np.float32)
    elif dtype == types_pb2.DT_BOOL:
        stored = stored != 0
    return stored.astype(np.float64)


def numbers(tensor: Any) -> NDArray[np.floating]:
    """Return a tensor's numbers, flat. Raise ValueError if they do not fill its shape."""
    if tensor.dtype not in NUMBER_TYPES:
        raise ValueError("not a type of real numbers")
    content, field = NUMBER_TYPES[tensor.dtype]
    if tensor.tensor_content:
        found = from_content(tensor.dtype, np.frombuffer(tensor.tensor_content, content))
    elif field == "half_val":
        bits = np.array(tensor.half_val[:], np.int64).astype("<u2")
        found = from_content(tensor.dtype, bits.view(content))
    else:
        single = tensor.dtype == types_pb2.DT_FLOAT
        found = np.array(getattr(tensor, field)[:], np.float32 if single else np.float64)
    if len(found) != math.prod(dim.size for dim in tensor.tensor_shape.dim):
        raise ValueError("the numbers do not fill the shape")
    return found
