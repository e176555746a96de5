"""The parts of the benchmark that time a load: the first, the second, and ever larger ones."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from pathlib import Path

import stock_load
from bench import MIB, Bench, Figures, Row, empty_cache, fresh
from make_logs import SPIKES, TAGS

from tb_epochs_plugin.model.catalog import natural
from tb_epochs_plugin.reading import framing
from tb_epochs_plugin.reading.checksums import HEADER_BYTES

# The most that a first load may take, as a multiple of the Rust server's.
LARGE = {"long": 0.33, "tensor": 0.33, "many": 0.7, "wide": 0.7, "heavy": 1, "logger": None}
SMALL = {"sweep": 3, "tiny": 4, "search": 4}
GROWING = ("long", "resumes", "epoch-files", "short-epochs", "restarts", "reruns")
REFRESHES = 9
CAP_BYTES = 1 << 30


def first_loads(targets: Mapping[str, float | None], bench: Bench) -> Iterator[Row]:
    """The first load, beside TensorBoard's Rust server."""
    for shape, target in targets.items():
        logdir = bench.logdir(shape)
        peer = partial(stock_load.measure, logdir, keep_all=False)
        ours, rust = bench.medians(partial(fresh, "load", logdir), peer)
        name = f"First load of `{shape}` / the Rust server's sampled load"
        yield Row(name, ours["seconds"], rust["seconds"], "s", target)
        if shape in ("long", "tensor", "many"):
            size = ours["kept_bytes"] / ours["points"]
            yield Row(f"Memory per scalar of `{shape}` / 32 bytes", size, 32, "B", 1)


def unsampled(bench: Bench) -> Iterator[Row]:
    """Beside the peers that keep every point. They are slow, so each runs once."""
    whole, quarter = bench.logdir("long"), bench.logdir("long", 0.25)
    large, small = bench.medians(partial(fresh, "load", whole), partial(fresh, "load", quarter))
    peak = stock_load.measure(whole, keep_all=True)["peak_mib"]
    name = "Peak memory on `long` / the Rust server's with every point"
    yield Row(name, large["peak_bytes"] / MIB, peak, "MiB", 0.25)
    name = "First load of a quarter of `long` / `EventAccumulator`"
    yield Row(name, small["seconds"], fresh("accumulator", quarter)["seconds"], "s", 1 / 50)


def growth(shape: str, bench: Bench) -> Iterator[Row]:
    """Ten times the job, and a refresh while a training writes."""
    records, news = (100 * len(TAGS), "100 steps") if shape == "long" else (1, "one record")
    with (
        growing(bench.logdir(shape), records) as measure_small,
        growing(bench.logdir(shape, 10), records) as measure_large,
    ):
        small, large = bench.medians(measure_small, measure_large)
    name = f"10 x `{shape}` / `{shape}`"
    yield Row(f"Time of {name}", large["seconds"], small["seconds"], "s", 12)
    yield Row(f"Memory of {name}", large["kept_bytes"] / MIB, small["kept_bytes"] / MIB, "MiB", 12)
    for size, figures in (("", small), ("10 x ", large)):
        times = (figures["refresh_seconds"] * 1000, figures["seconds"] * 1000)
        name = f"Refresh of {size}`{shape}` after {news} / its load"
        yield Row(name, *times, "ms", 0.02 if shape == "long" else 0.05)
    if shape == "reruns":
        times = (large["refresh_seconds"] * 1000, small["refresh_seconds"] * 1000)
        yield Row("Refresh of 10 x `reruns` / of `reruns`", *times, "ms", 12)


def abandoned(bench: Bench) -> Iterator[Row]:
    """Showing the abandoned points of ten times the restarts."""
    logdirs = (bench.logdir("restarts", scale) for scale in (1, 10))
    small, large = bench.medians(*(partial(fresh, "abandoned", logdir) for logdir in logdirs))
    name = "Time of 10 x `restarts`' abandoned points / of `restarts`'"
    yield Row(name, large["seconds"], small["seconds"], "s", 12)


def idle(bench: Bench) -> Iterator[Row]:
    """A refresh that finds nothing new."""
    [figures] = bench.medians(partial(fresh, "idle", bench.logdir("many")))
    times = (figures["refresh"] * 1000, figures["walk"] * 1000)
    yield Row("Refresh of unchanged `many` / a walk that stats each file", *times, "ms", 2)


@contextmanager
def growing(logdir: Path, records: int) -> Iterator[Callable[[], Figures]]:
    """Yield a measure on a copy, whose last file gets its last records back, `records` a time."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(logdir, Path(scratch, "logs")))
        last = max(copy.rglob("*tfevents*"), key=lambda path: natural(str(path)))
        data = last.read_bytes()
        starts = (
            framing.split(data).starts[-REFRESHES * records :: records] - HEADER_BYTES
        ).tolist()
        pieces = [Path(scratch, str(start)) for start in starts]
        for piece, (start, end) in zip(pieces, pairwise([*starts, None]), strict=True):
            piece.write_bytes(data[start:end])
        del data
        os.sync()

        def measure() -> Figures:
            os.truncate(last, starts[0])
            return fresh("live", copy, last, *pieces, TB_EPOCHS_CACHE_MB="0")

        yield measure


def cache(bench: Bench) -> Iterator[Row]:
    """What the cache costs the first load, and saves the second."""
    for shape in ("long", "heavy"):
        measure = partial(fresh, "load", bench.logdir(shape))
        with empty_cache() as kept:
            measure(**kept)
            without, first, second = bench.medians(
                partial(measure, TB_EPOCHS_CACHE_MB="0"), measure, partial(measure, **kept)
            )
        name = f"Second load of `{shape}`, in a new process / the first"
        yield Row(name, second["seconds"], first["seconds"], "s", 0.2)
        name = f"First load of `{shape}` / one with no cache"
        yield Row(name, first["seconds"], without["seconds"], "s", 1.15)
        name = f"First load of `{shape}`, until its entry is written / one with no cache"
        yield Row(name, first["seconds_until_kept"], without["seconds"], "s")


def huge(bench: Bench) -> Iterator[Row]:
    """100 million points under a cap on memory, once without the cache's entry and once with."""
    with empty_cache() as kept:
        first, second = (fresh("capped", bench.logdir("huge"), CAP_BYTES, **kept) for _ in range(2))
    for name, figures in (("first", first), ("second", second)):
        size = figures["anonymous_bytes"] / MIB
        yield Row(f"Anonymous memory, {name} opening of `huge` / the cap", size, 1024, "MiB", 1)
        lost = SPIKES - figures["spikes"]
        yield Row(f"Spikes that are not drawn, {name} opening / all", lost, SPIKES, "", 0)
    name = "Second opening of `huge`, with every chart / the first"
    yield Row(name, second["seconds"], first["seconds"], "s")
