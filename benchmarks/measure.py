"""Measure one thing in this fresh process, and print the figures as JSON (Linux only).

Usage: measure.py MODE LOGDIR [ARGUMENT...], where MODE is one of the functions in MODES.
"""

from __future__ import annotations

import json
import os
import resource
import statistics
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from make_logs import SPIKE_VALUE
from werkzeug.test import Client

from tb_epochs_plugin.model.catalog import Catalog
from tb_epochs_plugin.plugin.routes import Routes
from tb_epochs_plugin.plugin.watcher import Watcher
from tb_epochs_plugin.reading.logdir import Reader
from tb_epochs_plugin.settings.given import NOTHING
from tb_epochs_plugin.views.text.export import Table, all_rows

Figures = dict[str, float]


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def memory(kind: str) -> int:
    """Return bytes of this process: `VmRSS` resident now, `VmHWM` at their peak, and so on."""
    return int(Path("/proc/self/status").read_text().partition(f"{kind}:")[2].split()[0]) * 1024


class Loaded:
    """A logdir, from the first listing to finished trainings."""

    def __init__(self, logdir: str) -> None:
        idle, start = memory("VmRSS"), time.perf_counter()
        self._reader, self._catalog = Reader({"": logdir}), Catalog()
        snapshot = self._reader.refresh()
        read = time.perf_counter()
        self.trainings = self._catalog.trainings(snapshot)
        self.figures: Figures = {
            "seconds": time.perf_counter() - start,
            "reading_seconds": read - start,
            "kept_bytes": memory("VmRSS") - idle,
            "peak_bytes": memory("VmHWM"),
            "points": sum(len(p.step) for file in snapshot.files for p in file.scalars.values()),
        }
        if snapshot.notices or not snapshot.files:
            raise RuntimeError(f"{logdir} was not read whole: {snapshot.notices}")

    def refresh(self) -> None:
        self._catalog.trainings(self._reader.refresh())


def load(logdir: str) -> Figures:
    """Load, and then wait for the cache to be written, as a command does before it exits."""
    figures = Loaded(logdir).figures
    writers = [one for one in threading.enumerate() if one.name.startswith("epochs-cache")]
    waited = sum(seconds(writer.join) for writer in writers)
    return figures | {"seconds_until_kept": figures["seconds"] + waited}


def idle(logdir: str) -> Figures:
    """Refresh with nothing new, beside a bare walk."""

    def walk() -> None:
        for directory, _, names in os.walk(logdir):
            for name in names:
                os.stat(f"{directory}/{name}")  # noqa: PTH116 - a Path would slow the peer down

    refresh = Loaded(logdir).refresh
    refreshes, walks = zip(*((seconds(refresh), seconds(walk)) for _ in range(9)), strict=True)
    return {"refresh": statistics.median(refreshes), "walk": statistics.median(walks)}


def live(logdir: str, growing: str, *pieces: str) -> Figures:
    """Load, and then refresh after each of the files `pieces` was appended to `growing`."""
    loaded, times = Loaded(logdir), []
    for piece in pieces:
        with Path(growing).open("ab") as file:
            file.write(Path(piece).read_bytes())
        times.append(seconds(loaded.refresh))
    return loaded.figures | {"refresh_seconds": statistics.mean(times)}


def abandoned(logdir: str) -> Figures:
    """Place each abandoned point on the epoch axis, as a chart does that is asked for them."""
    [training] = Loaded(logdir).trainings.by_name.values()
    start = time.perf_counter()
    if not [stream.positions("epoch") for stream in training.abandoned]:
        raise RuntimeError(f"{logdir} has no abandoned points")
    return {"seconds": time.perf_counter() - start}


def accumulator(logdir: str) -> Figures:
    """Load with TensorBoard's EventAccumulator, keeping every point."""
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    [run] = Path(logdir).iterdir()
    return {"seconds": seconds(EventAccumulator(str(run), {"scalars": 0}).Reload)}


def csv(logdir: str) -> Figures:
    """Write every batch as CSV, beside pandas writing the same table."""
    import pandas as pd

    trainings, table = Loaded(logdir).trainings, Table()
    frame = pd.DataFrame(table.columns(all_rows(trainings, "batch")))
    with Path(os.devnull).open("w", encoding="utf-8", newline="") as file:
        ours = seconds(lambda: file.writelines(table.csv(all_rows(trainings, "batch"))))
        pandas = seconds(lambda: frame.to_csv(file, index=False))
    return {"ours": ours / len(frame), "pandas": pandas / len(frame)}


class Tab:
    """Opens a logdir as the tab does, and calls its routes."""

    def __init__(self, logdir: str) -> None:
        watcher = Watcher({"": logdir}, NOTHING, 0)
        self._routes = Routes(watcher)
        while watcher.state.loading:
            time.sleep(0.01)
        if watcher.state.snapshot.notices:
            raise RuntimeError(watcher.state.snapshot.notices)

    def ask(self, route: str, **query: object) -> Any:
        client = Client(lambda *request: self._routes.serve(route, *request))
        reply = client.post(json=query)
        if reply.status_code != 200:
            raise RuntimeError(reply.text)
        return reply.text


def ranking(logdir: str) -> Figures:
    """Ask for the overview and the ranking of all trainings, as a tab does that has just opened."""
    tab, start = Tab(logdir), time.perf_counter()
    overview = tab.ask("overview")
    figures = {"overview": time.perf_counter() - start}
    names = [training["name"] for training in json.loads(overview)["trainings"]]
    query = {"metric": "loss", "trainings": names}
    figures["first"] = seconds(lambda: tab.ask("best", **query, first=30, also=names[:100]))
    return figures | {"whole": seconds(lambda: tab.ask("best", **query))}


def capped(logdir: str, cap: str) -> Figures:
    """Open the tab and draw every chart, where the system refuses more than `cap` private bytes."""
    resource.setrlimit(resource.RLIMIT_DATA, (int(cap), int(cap)))
    sizes, start = [], time.perf_counter()

    def watch() -> None:
        while True:
            sizes.append(memory("RssAnon"))
            time.sleep(0.01)

    threading.Thread(target=watch, daemon=True).start()
    tab = Tab(logdir)
    overview = json.loads(tab.ask("overview"))
    query = {"trainings": [training["name"] for training in overview["trainings"]]}
    tab.ask("best", metric="loss", **query)
    charts = {
        metric["name"]: json.loads(tab.ask("chart", metric=metric["name"], pixels=1000, **query))
        for metric in overview["metrics"]
    }
    spikes = sum(line["y"].count(SPIKE_VALUE) for line in charts["loss"]["lines"])
    return {"seconds": time.perf_counter() - start, "anonymous_bytes": max(sizes), "spikes": spikes}


MODES: tuple[Callable[..., Figures], ...] = (
    load,
    idle,
    live,
    abandoned,
    accumulator,
    csv,
    ranking,
    capped,
)

if __name__ == "__main__":
    [mode] = (mode for mode in MODES if mode.__name__ == sys.argv[1])
    print(json.dumps(mode(*sys.argv[2:])))
