"""Load a logdir once in this fresh process, and print the figures as JSON (Linux only).

Usage: our_load.py {load,live,accumulator} LOGDIR

  load         to finished trainings; then refreshes with nothing new, beside bare walks
  live         refreshes after 100 new steps each, on a copy of the `long` logdir
  accumulator  TensorBoard's EventAccumulator, keeping every point
"""

from __future__ import annotations

import json
import os
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import make_logs
from tensorboard.compat.proto.event_pb2 import Event

from tb_epochs_plugin.model.catalog import Catalog
from tb_epochs_plugin.reading.logdir import Reader

Figures = dict[str, float]


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def memory(kind: str) -> int:
    """Return the resident bytes of this process: `VmRSS` now, or `VmHWM` at their peak."""
    return int(Path("/proc/self/status").read_text().partition(f"{kind}:")[2].split()[0]) * 1024


def bare_walk(logdir: Path) -> None:
    for directory, _, names in os.walk(logdir):
        for name in names:
            os.stat(f"{directory}/{name}")  # noqa: PTH116 - a Path would slow the peer down


def load(logdir: Path) -> Figures:
    idle = memory("VmRSS")
    reader, catalog = Reader({"": str(logdir)}), Catalog()
    reading = seconds(reader.refresh)
    model = seconds(lambda: catalog.trainings(reader.snapshot()))
    kept, peak = memory("VmRSS") - idle, memory("VmHWM")
    files = reader.snapshot().files
    rounds = [
        (seconds(lambda: catalog.trainings(reader.refresh())), seconds(lambda: bare_walk(logdir)))
        for _ in range(9)
    ]
    return {
        "seconds": reading + model,
        "reading_seconds": reading,
        "points": sum(len(points.step) for file in files for points in file.scalars.values()),
        "kept_bytes": kept,
        "peak_bytes": peak,
        "idle_seconds": statistics.median(refresh for refresh, _ in rounds),
        "walk_seconds": statistics.median(walk for _, walk in rounds),
    }


def live(logdir: Path) -> Figures:
    with tempfile.TemporaryDirectory() as scratch:
        [path] = Path(shutil.copytree(logdir, Path(scratch, "copy"))).rglob("*tfevents*")
        reader, catalog = Reader({"": scratch}), Catalog()
        cold = seconds(lambda: catalog.trainings(reader.refresh()))
        times = []
        for _ in range(9):
            with path.open("ab") as file:
                file.writelines(next_records(reader))
            times.append(seconds(lambda: catalog.trainings(reader.refresh())))
    return {"seconds": cold, "refresh_seconds": statistics.median(times)}


def next_records(reader: Reader) -> list[bytes]:
    """Return 100 more steps, in which each tag repeats its last value."""
    [file] = reader.snapshot().files
    records = []
    for ahead in range(1, 101):
        for tag, points in file.scalars.items():
            wall_time = points.wall_time[-1] + ahead * make_logs.SECONDS_PER_STEP
            event = Event(step=int(points.step[-1]) + ahead, wall_time=wall_time)
            event.summary.value.add(tag=tag, simple_value=float(points.value[-1]))
            records.append(make_logs.frame(event.SerializeToString()))
    return records


def accumulator(logdir: Path) -> Figures:
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    [run] = logdir.iterdir()
    return {"seconds": seconds(EventAccumulator(str(run), {"scalars": 0}).Reload)}


if __name__ == "__main__":
    measure = {"load": load, "live": live, "accumulator": accumulator}[sys.argv[1]]
    print(json.dumps(measure(Path(sys.argv[2]))))
