"""Values as TensorBoard's protocol buffers, in the forms that its stock tabs read."""

from __future__ import annotations

import io
from typing import Any, TypeAlias

import numpy as np
from tensorboard.compat.proto import summary_pb2, types_pb2

from tb_epochs_plugin import records
from tb_epochs_plugin.logger.numbers.arrays import read_now
from tb_epochs_plugin.logger.numbers.sketch import Sketch

Value: TypeAlias = Any  # a summary_pb2.Summary.Value
_CHANNELS = (1, 3, 4)


def record(content: records.Record) -> Value:
    value = _tensor(records.RECORD_TAG, records.PLUGIN_NAME, types_pb2.DT_STRING)
    value.tensor.string_val.append(records.encode(content))
    return value


def counter(tag: str, count: int = 0) -> Value:
    value = _tensor(tag, records.PLUGIN_NAME, types_pb2.DT_INT64)
    value.tensor.int64_val.append(count)
    return value


def text(name: str, content: str) -> Value:
    if not isinstance(content, str):
        raise TypeError(f"expected text, not {type(content).__name__}")
    value = _tensor(f"{name}/text", "text", types_pb2.DT_STRING)
    value.tensor.string_val.append(content.encode(errors="replace"))
    return value


def histogram(name: str, sketch: Sketch) -> list[Value]:
    """Return the histogram, or nothing if no value was finite."""
    if not sketch.keys:
        return []
    limits, counts = sketch.buckets()
    content = summary_pb2.HistogramProto(
        min=sketch.least,
        max=sketch.most,
        num=sum(counts),
        sum=sketch.total,
        sum_squares=sketch.squares,
        bucket_limit=limits,
        bucket=counts,
    )
    return [summary_pb2.Summary.Value(tag=name + records.HISTOGRAM_SUFFIX, histo=content)]


def image(name: str, pixels: Any) -> Value:
    import PIL.Image  # slow to load, and most trainings log no image

    array = np.ma.filled(read_now(pixels), 0)
    if array.ndim == 3 and array.shape[0] in _CHANNELS and array.shape[2] not in _CHANNELS:
        array = array.transpose(1, 2, 0)
    if not (array.size and (array.ndim == 2 or (array.ndim == 3 and array.shape[2] in _CHANNELS))):
        raise ValueError(
            f"expected (height, width), with 1, 3 or 4 channels first or last, not {array.shape}"
        )
    # Frameworks agree on no test for a dtype, but do on its name.
    dtype = pixels.dtype if hasattr(pixels, "dtype") else np.asarray(pixels).dtype
    scale = 1 if "int" in str(dtype) else 255
    levels = np.nan_to_num(array * scale).clip(0, 255).round().astype(np.uint8)
    png = io.BytesIO()
    PIL.Image.fromarray(levels[..., 0] if array.shape[2:] == (1,) else levels).save(png, "PNG")
    content = summary_pb2.Summary.Image(
        height=array.shape[0],
        width=array.shape[1],
        colorspace=array.shape[2] if array.ndim == 3 else 1,
        encoded_image_string=png.getvalue(),
    )
    return summary_pb2.Summary.Value(tag=f"{name}/image", image=content)


def _tensor(tag: str, plugin: str, dtype: int) -> Value:
    value = summary_pb2.Summary.Value(tag=tag)
    value.metadata.plugin_data.plugin_name = plugin
    value.tensor.dtype = dtype
    value.tensor.tensor_shape.SetInParent()
    return value
