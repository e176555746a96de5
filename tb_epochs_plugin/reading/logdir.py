"""Read every event file under some roots, again and again, into snapshots."""

from __future__ import annotations

import os
import struct
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
from tensorboard.compat.proto import event_pb2
from tensorboard.util import tensor_util

from tb_epochs_plugin import records
from tb_epochs_plugin.reading.snapshot import (
    GIVEN_FILE,
    PERCENTILES,
    EventFile,
    Payload,
    Points,
    Snapshot,
)

_Rows = dict[str, list[tuple[int, float, int, object]]]


class Reader:
    """Follows the logdirs in `roots`, which maps a prefix of run names to a path."""

    def __init__(self, roots: Mapping[str, str]) -> None:
        self._roots = dict(roots)
        self._files: dict[Path, tuple[int, EventFile]] = {}
        self._snapshot = Snapshot((), {}, (), ())

    def snapshot(self) -> Snapshot:
        """Return what has been read so far."""
        return self._snapshot

    def refresh(self, progress: Callable[[int, int], None] | None = None) -> Snapshot:
        """Read what is new."""
        files, given = {}, {}
        for prefix, root in self._roots.items():
            for directory, _, names in os.walk(root):
                run = Path(prefix, Path(directory).relative_to(root)).as_posix()
                for name in names:
                    path = Path(directory, name)
                    if name == GIVEN_FILE:
                        given[run] = path.read_bytes()
                    elif "tfevents" in name:
                        size, old = path.stat().st_size, self._files.get(path)
                        files[path] = old if old and old[0] == size else (size, _read(run, path))
        self._files = files
        found = tuple(sorted((f for _, f in files.values()), key=lambda f: (f.run, f.name)))
        missing = tuple(root for root in self._roots.values() if not Path(root).is_dir())
        was = self._snapshot
        if (found, given, missing) != (was.files, was.given_files, was.missing):
            self._snapshot = Snapshot(found, given, (), missing)
        return self._snapshot


def _read(run: str, path: Path) -> EventFile:
    data, at, order, purge = path.read_bytes(), 0, 0, None
    scalars: _Rows = {}
    histograms: _Rows = {}
    payloads, plugins = [], {}
    while at + 12 <= len(data):
        end = at + 16 + struct.unpack_from("<Q", data, at)[0]
        if end > len(data):
            break
        event = event_pb2.Event.FromString(data[at + 12 : end - 4])
        if purge is None and event.session_log.status == event_pb2.SessionLog.START:
            purge = event.step
        for value in event.summary.value:
            plugin = plugins.setdefault(value.tag, value.metadata.plugin_data.plugin_name)
            where = (event.step, event.wall_time, order)
            if value.HasField("simple_value"):
                scalars.setdefault(value.tag, []).append((*where, np.float32(value.simple_value)))
            elif value.HasField("histo"):
                row = np.linspace(value.histo.min, value.histo.max, len(PERCENTILES))
                histograms.setdefault(value.tag, []).append((*where, row))
            elif value.tag == records.RECORD_TAG:
                payloads.append(Payload(event.wall_time, value.tensor.string_val[0]))
            elif value.HasField("tensor") and plugin in ("", "scalars", records.PLUGIN_NAME):
                number = tensor_util.make_ndarray(value.tensor)
                if number.ndim == 0 and number.dtype.kind in "fiub":
                    kind = np.float32 if number.dtype == np.float32 else np.float64
                    scalars.setdefault(value.tag, []).append((*where, kind(number)))
        at, order = end, order + 1
    return EventFile(run, path.name, _points(scalars), _points(histograms), tuple(payloads), purge)


def _points(rows: _Rows) -> dict[str, Points]:
    kinds = (np.int64, np.float64, np.uint32, None)
    return {
        tag: Points(*map(np.array, zip(*points, strict=True), kinds))
        for tag, points in rows.items()
    }
