"""Seeded events of every kind, with the scalars that they hold."""

import math
import struct

import numpy as np
from tensorboard.compat.proto import types_pb2 as types
from tensorboard.compat.proto.summary_pb2 import Summary

from tests.reading.writing import event, header, losses, tensor_value

TAGS = ("a", "b", "loss", "lost", "train/loss", "train/lose", "损失", "é" * 70, "x" * 300, "\0\0")
INTEGERS = {
    types.DT_INT8: ("i1", "int_val"),
    types.DT_INT16: ("<i2", "int_val"),
    types.DT_INT32: ("<i4", "int_val"),
    types.DT_INT64: ("<i8", "int64_val"),
    types.DT_UINT8: ("u1", "int_val"),
    types.DT_UINT16: ("<u2", "int_val"),
    types.DT_UINT32: ("<u4", "uint32_val"),
    types.DT_UINT64: ("<u8", "uint64_val"),
}
FLOATS = {
    types.DT_FLOAT: ("<f", "float_val"),
    types.DT_DOUBLE: ("<d", "double_val"),
    types.DT_HALF: ("<e", "half_val"),
    types.DT_BFLOAT16: ("<f", "half_val"),
}
DTYPES = (*INTEGERS, *FLOATS, types.DT_BOOL, types.DT_FLOAT, types.DT_INT64)
SPECIAL = (0.0, -0.0, math.inf, -math.inf, math.nan)


def number_in_tensor(rng, dtype):
    """Return a number, its bytes in `tensor_content`, and its entry in a repeated field."""
    if dtype == types.DT_BOOL:
        number = rng.random() < 0.5
        return number, bytes([number]), {"bool_val": [number]}
    if dtype in INTEGERS:
        layout, field = INTEGERS[dtype]
        limits = np.iinfo(layout)
        number = rng.randint(int(limits.min), int(limits.max)) >> rng.choice((0, 0, 30, 57))
        return number, np.array(number, layout).tobytes(), {field: [number]}
    layout, field = FLOATS[dtype]
    content = rng.randbytes(struct.calcsize(layout))
    if rng.random() < 0.1:
        content = struct.pack(layout, rng.choice(SPECIAL))
    if dtype == types.DT_BFLOAT16:
        content = content[2:]
    [number] = struct.unpack(layout, content.rjust(struct.calcsize(layout), b"\0"))
    entry = int.from_bytes(content, "little") if field == "half_val" else number
    return number, content, {field: [entry]}


def scalar_maker(rng):
    """Return a function that makes scalars of one style, each as (Value, number, is float32)."""
    tags = rng.sample(TAGS, rng.choice((1, 1, 2, 6)))
    is_simple, as_content = rng.random() < 0.3, rng.random() < 0.5
    dtype = types.DT_FLOAT if is_simple else rng.choice(DTYPES)
    plugin = rng.choice(("scalars", "epochs", None))
    shape = rng.choice(({}, None))

    def make():
        tag = rng.choice(tags)
        number, content, fields = number_in_tensor(rng, dtype)
        if is_simple:
            value = Summary.Value(tag=tag, simple_value=number)
        else:
            fields = {"tensor_content": content} if as_content else fields
            value = tensor_value(tag, plugin, dtype=dtype, tensor_shape=shape, **fields)
        return value, float(number), dtype == types.DT_FLOAT

    return make


def other_value(rng):
    """Return a Value that is no scalar. Its bytes may look like records."""
    content = rng.choice(
        (
            b"".join(losses(range(rng.randint(1, 20)))),
            header(rng.choice((1, 30, 5000, 2**40))) * rng.randint(1, 3),
            bytes(rng.randint(0, 100)),
            rng.randbytes(rng.choice((10, 10, 300, 70_000))),
        )
    )
    if rng.random() < 0.5:
        return Summary.Value(tag="image", image={"encoded_image_string": content})
    return tensor_value("text", "text", dtype=types.DT_STRING, string_val=[content])


def events(rng, count):
    """Return (Event, [(tag, number, is float32)]) for `count` records in a few styles."""
    styles = [
        [scalar_maker(rng) for _ in range(rng.choice((1, 1, 1, 2, 3, 12)))]
        for _ in range(rng.randint(1, 4))
    ]
    widths = [(rng.randint(0, 63), rng.random() < 0.2) for _ in range(2)]
    made = []
    for _ in range(count):
        scalars = [make() for make in rng.choice(styles)] if rng.random() < 0.95 else []
        values = [value for value, _, _ in scalars]
        if not values or rng.random() < 0.01:
            values.insert(rng.randint(0, len(values)), other_value(rng))
        bits, is_negative = rng.choice(widths)
        step = ~rng.getrandbits(bits) if is_negative else rng.getrandbits(bits)
        wall_time = rng.choice(SPECIAL) if rng.random() < 0.05 else rng.uniform(0, 2e9)
        numbers = [(value.tag, number, single) for value, number, single in scalars]
        made.append((event(step, *values, wall_time=wall_time), numbers))
    return made
