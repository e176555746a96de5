"""`mark_epoch`: exact epochs for a loop that keeps the writer it has."""

from __future__ import annotations

import sys
from contextlib import suppress
from typing import Any
from weakref import WeakValueDictionary

from tb_epochs_plugin import records
from tb_epochs_plugin.logger.events import summaries
from tb_epochs_plugin.logger.messages import log
from tb_epochs_plugin.logger.progress import count, epoch_count

# The writers whose latest mark was not written, by id.
_failed: WeakValueDictionary[int, Any] = WeakValueDictionary()


class _NoWriterError(Exception):
    """The argument `writer` is something else."""


def mark_epoch(
    writer: Any, completed: float, samples: int | None = None, tokens: int | None = None
) -> None:
    """Say that an epoch has ended. Call it after the epoch's evaluation and all its logging.

    Only a wrong argument raises. If the mark cannot be written, there is a warning.

    Args:
        writer: A `SummaryWriter` of torch or tensorboardX, a writer of `tf.summary`, or the
            TensorBoard tracker or logger of Accelerate, Fabric or Lightning. One call covers all
            writers of the training. On a rank that has None or a dummy, it does nothing.
        completed: The epochs done so far: 1 after the first. A sub-epoch ends at a fraction.
        samples: The samples trained on since the mark before, over all ranks.
        tokens: Likewise the tokens.
    """
    mark = records.Mark(
        epoch_count("completed", completed),
        None if samples is None else count("samples", samples),
        None if tokens is None else count("tokens", tokens),
    )
    try:
        if (own := _summary_writer(writer)) is None:
            return
        write = _write_to_tensorflow if hasattr(own, "as_default") else _write_to_torch
        write(own, summaries.record(mark), int(mark.completed))
        own.flush()  # a checkpoint that follows must not be ahead of its marks
        _failed.pop(id(writer), None)
    except _NoWriterError as error:
        raise TypeError(str(error)) from None
    except Exception as error:  # whatever it is, it is no reason to end a training
        if id(writer) not in _failed:
            log.warning("Cannot mark epoch %g (%r). Training goes on.", mark.completed, error)
            with suppress(TypeError):  # not every object can be weakly referenced
                _failed[id(writer)] = writer


def _summary_writer(writer: Any) -> Any:
    """Return what writes the event files of `writer`, or None on a rank that writes none."""
    own = writer
    if hasattr(type(writer), "main_process_only"):  # Accelerate's tracker, which may be blank
        own = getattr(writer, "tracker", None)
    elif hasattr(type(writer), "experiment"):  # a logger of Lightning or Fabric
        own = writer.experiment
    if own is None or own is False or hasattr(own, "answers_to_any_name"):  # as a dummy does
        return None
    if not (hasattr(own, "as_default") or hasattr(own, "file_writer")):
        raise _NoWriterError(
            "writer must be a SummaryWriter, a writer of tf.summary, or the TensorBoard logger of "
            f"Accelerate, Fabric or Lightning, not {type(writer).__name__}"
        )
    return own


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
