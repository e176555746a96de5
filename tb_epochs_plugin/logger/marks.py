"""`mark_epoch`: exact epochs for a loop that keeps the writer it has."""

from __future__ import annotations

import sys
from contextlib import suppress
from typing import Any
from weakref import WeakSet

from tb_epochs_plugin import records
from tb_epochs_plugin.logger.events import summaries
from tb_epochs_plugin.logger.messages import log
from tb_epochs_plugin.logger.progress import count, epoch_count

_failed: WeakSet[Any] = WeakSet()  # the writers whose latest mark was not written


def mark_epoch(
    writer: Any, completed: float, samples: int | None = None, tokens: int | None = None
) -> None:
    """Say that an epoch has ended. Call it after the epoch's evaluation and all its logging.

    Only a wrong argument raises. If the mark cannot be written, there is a warning.

    Args:
        writer: A `SummaryWriter` of torch or tensorboardX, or a writer of `tf.summary`. One call
            covers all writers of the training.
        completed: The epochs done so far: 1 after the first. A sub-epoch ends at a fraction.
        samples: The samples trained on since the mark before, over all ranks.
        tokens: Likewise the tokens.
    """
    mark = records.Mark(
        epoch_count("completed", completed),
        None if samples is None else count("samples", samples),
        None if tokens is None else count("tokens", tokens),
    )
    if hasattr(writer, "as_default"):
        write = _write_to_tensorflow
    elif hasattr(writer, "file_writer"):
        write = _write_to_torch
    else:
        raise TypeError(
            "writer must be a SummaryWriter of torch or tensorboardX, or come from "
            f"tf.summary.create_file_writer, not {type(writer).__name__}"
        )
    try:
        write(writer, summaries.record(mark), int(mark.completed))
        writer.flush()  # a checkpoint that follows must not be ahead of its marks
        _failed.discard(writer)
    except Exception as error:  # whatever it is, it is no reason to end a training
        if writer not in _failed:
            log.warning("Cannot mark epoch %g (%r). Training goes on.", mark.completed, error)
            with suppress(TypeError):  # not every object can be weakly referenced
                _failed.add(writer)


def _write_to_torch(writer: Any, value: summaries.Value, step: int) -> None:
    # A closed writer opens a new file for its next value, and has no public way to do only that.
    file = writer.file_writer or writer._get_file_writer()
    # tensorboardX has protocol buffers of its own, and both kinds can be made from plain data.
    content = {
        "tag": value.tag,
        "metadata": {"plugin_data": {"plugin_name": records.PLUGIN_NAME}},
        "tensor": {"dtype": value.tensor.dtype, "string_val": list(value.tensor.string_val)},
    }
    file.add_summary({"value": [content]}, step)


def _write_to_tensorflow(writer: Any, value: summaries.Value, step: int) -> None:
    summary = sys.modules["tensorflow"].summary
    with writer.as_default(), summary.record_if(True):
        summary.write(value.tag, value.tensor.string_val[0], step, value.metadata)
