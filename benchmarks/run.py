"""Measure the plugin beside its peers in one run, and print a table of ratios (Linux only).

It writes about 2 GB of logs. Exits with 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import make_logs
import numpy as np
import reply_size
import stock_load
from tabulate import tabulate

HERE = Path(__file__).parent
MIB = 2**20
PARTS = ("load", "accumulator", "scale", "refresh", "reply", "logger", "tab")
LOAD_TARGETS = {"long": 0.5, "tensor": 0.5, "many": 1.0, "heavy": 1.0}

Figures = dict[str, float]


@dataclass(frozen=True)
class Row:
    """`ours / peer` should be at most `target`."""

    measure: str
    ours: float
    peer: float
    unit: str
    target: float | None

    def is_missed(self) -> bool:
        return self.target is not None and self.ours / self.peer > self.target

    def cells(self) -> list[str]:
        sizes = [
            f"{size:,.{0 if size >= 100 else 2}f} {self.unit}" for size in (self.ours, self.peer)
        ]
        target = "" if self.target is None else f"{self.target:g}" + " MISSED" * self.is_missed()
        return [self.measure, *sizes, f"{self.ours / self.peer:.3g}", target]


class Bench:
    """Each public method but `logdir` yields the rows of one part."""

    def __init__(self, logs: Path, repeat: int) -> None:
        self._logs, self._repeat = logs, repeat
        self._ours = cache(self._measure_ours)

    def logdir(self, shape: str, scale: float = 1) -> Path:
        path = self._logs / (shape if scale == 1 else f"{shape}-x{scale:g}")
        if not path.exists():
            print(f"Writing {path}", file=sys.stderr)
            unfinished = path.with_name(f"{path.name}-unfinished")
            make_logs.SHAPES[shape](unfinished, scale, np.random.default_rng(0))
            unfinished.rename(path)
        return path

    def load(self) -> Iterator[Row]:
        for shape in make_logs.SHAPES:
            ours, rust = self._ours("load", shape), self._rust(shape, keep_all=False)
            name = f"Cold load of `{shape}` / Rust server's sampled load"
            yield Row(name, ours["seconds"], rust["seconds"], "s", LOAD_TARGETS.get(shape))
        for shape in ("long", "tensor", "many"):
            ours = self._ours("load", shape)
            name = f"Memory per scalar of `{shape}` / 32 bytes"
            yield Row(name, ours["kept_bytes"] / ours["points"], 32, "B", 1)
        peak = self._ours("load", "long")["peak_bytes"] / MIB
        peer = self._rust("long", keep_all=True)["peak_mib"]
        yield Row("Peak memory on `long` / Rust server's with every point", peak, peer, "MiB", 0.25)

    def accumulator(self) -> Iterator[Row]:
        ours, peer = (self._ours(mode, "long", 0.25) for mode in ("load", "accumulator"))
        name = "Cold load of a quarter of `long` / `EventAccumulator`"
        yield Row(name, ours["seconds"], peer["seconds"], "s", 1 / 50)

    def scale(self) -> Iterator[Row]:
        small, large = self._ours("load", "long"), self._ours("load", "long", 10)
        yield Row("Time of 10 x `long` / `long`", large["seconds"], small["seconds"], "s", 12)
        sizes = (large["kept_bytes"] / MIB, small["kept_bytes"] / MIB)
        yield Row("Memory of 10 x `long` / `long`", *sizes, "MiB", 12)

    def refresh(self) -> Iterator[Row]:
        live, idle = self._ours("live", "long"), self._ours("load", "many")
        times = (live["refresh_seconds"] * 1000, live["seconds"] * 1000)
        yield Row("Refresh after 100 steps of `long` / its cold load", *times, "ms", 0.02)
        times = (idle["idle_seconds"] * 1000, idle["walk_seconds"] * 1000)
        yield Row("Refresh of unchanged `many` / a walk that stats", *times, "ms", 2)

    def reply(self) -> Iterator[Row]:
        large, small = (reply_size.reply_bytes(self.logdir("long", n)) / 1024 for n in (1, 0.25))
        yield Row("A chart's reply on `long` / on a quarter of it", large, small, "KiB", 1.2)

    def _measure_ours(self, mode: str, shape: str, scale: float = 1) -> Figures:
        command = [sys.executable, str(HERE / "our_load.py"), mode, str(self.logdir(shape, scale))]
        return self._medians(lambda: json.loads(subprocess.check_output(command)))

    def _rust(self, shape: str, *, keep_all: bool) -> Figures:
        logdir = self.logdir(shape)
        return self._medians(lambda: stock_load.measure(logdir, keep_all=keep_all))

    def _medians(self, measure: Callable[[], Figures]) -> Figures:
        trials = [measure() for _ in range(self._repeat)]
        return {key: statistics.median(trial[key] for trial in trials) for key in trials[0]}


def run(bench: Bench, parts: list[str]) -> bool:
    """Print the parts, and return whether every target is met."""
    scripts = {"logger": "logger_cost.py", "tab": "tab.py"}
    rows = [row for part in parts if part not in scripts for row in getattr(bench, part)()]
    if rows:
        headers = ("Measure", "Ours", "Against", "Ratio", "At most")
        print(tabulate([row.cells() for row in rows], headers, "github", disable_numparse=True))
    is_met = not any(row.is_missed() for row in rows)
    for part in parts:
        if part in scripts:
            print(flush=True)
            arguments = [str(bench.logdir("many"))] if part == "tab" else []
            is_met &= subprocess.call([sys.executable, str(HERE / scripts[part]), *arguments]) == 0
    return is_met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="default: all")
    parser.add_argument("--logs", type=Path, help="keep the logs here, and use them again")
    parser.add_argument("--repeat", type=int, default=3, help="default: 3, and the median counts")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.logs or Path(scratch), arguments.repeat)
        return 0 if run(bench, arguments.only) else 1


if __name__ == "__main__":
    sys.exit(main())
