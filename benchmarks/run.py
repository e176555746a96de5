"""Measure the plugin beside its peers in one run, and print tables of ratios (Linux only).

It needs 15 GB of temporary space, or 4 GB without `huge`. Exits with 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import os
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent))  # for the tests' TensorBoard and browser

import loading  # noqa: E402
import reports  # noqa: E402
import serving  # noqa: E402
import tab  # noqa: E402
from bench import Bench, Figures, Row, empty_cache  # noqa: E402
from bucket import bucket  # noqa: E402
from tabulate import tabulate  # noqa: E402


def logger(bench: Bench) -> Iterator[Row]:
    """A step of 10 scalars, and the memory of a long epoch."""
    import logger_cost as peers  # torch is slow to import, and large

    def cost(write: Callable[..., None], metrics: object, steps: int) -> Figures:
        return {"wall": peers.cost(partial(write, metrics), steps)[0]}

    for kind, metrics in (("Python floats", peers.FLOATS), ("torch scalars", peers.TENSORS)):
        ours, peer = bench.medians(
            partial(cost, peers.epoch_logger, metrics, 20_000),
            partial(cost, peers.summary_writer, metrics, 1000),
        )
        name = f"Logging a step of 10 {kind} / torch's `SummaryWriter`"
        yield Row(name, ours["wall"], peer["wall"], "µs", peers.MAX_RATIO)
    name = "Growth of the logger's memory from step 100,000 to 1,000,000 / its limit"
    yield Row(name, peers.growth_mib(1_000_000), peers.MAX_GROWTH_MIB, "MiB", 1)


PARTS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "load": partial(loading.first_loads, loading.LARGE),
    "sweeps": partial(loading.first_loads, loading.SMALL),
    "unsampled": loading.unsampled,
    **{shape: partial(loading.growth, shape) for shape in loading.GROWING},
    "abandoned": loading.abandoned,
    "idle": loading.idle,
    "cache": loading.cache,
    "bucket": bucket,
    "huge": loading.huge,
    "ranking": serving.ranking,
    "charts": serving.charts,
    "reports": reports.sizes,
    "tab": tab.beside_stock,
    "crowded": tab.crowded,
    "logger": logger,
}
HEADERS = ("Measure / against", "Ours", "Against", "Ratio", "At most")
PAGE = HERE.parent / "docs" / "performance.md"


def run(bench: Bench, part: str) -> tuple[list[Row], bool]:
    """Print one part. Return its rows, and whether it met all its targets."""
    print(f"\n## {part}\n", flush=True)
    rows, has_failed = [], False
    try:
        with empty_cache() as cache:  # the user's own is neither used nor filled
            os.environ.update(cache)
            rows.extend(PARTS[part](bench))
    except Exception:  # the rows so far, and the other parts, are still worth having
        traceback.print_exc()
        has_failed = True
    print(tabulate([row.cells() for row in rows], HEADERS, "github", disable_numparse=bool(rows)))
    return rows, not has_failed and not any(row.is_missed() for row in rows)


def update_page(rows: list[Row]) -> None:
    """Put `rows` in the place of the lines with their measures, or else below the most alike."""
    lines = PAGE.read_text("utf-8").split("\n")
    for row in rows:
        start = f"| {row.measure} |"
        figures = (n for n, old in enumerate(lines) if old.count("|") == len(HEADERS) + 1)
        _, at = max((len(os.path.commonprefix([start, lines[n]])), n) for n in figures)  # noqa: RUF071
        if not lines[at].startswith(start):
            lines.insert(at := at + 1, "")
        lines[at] = f"| {' | '.join(row.cells())} |"
    PAGE.write_text("\n".join(lines), "utf-8")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="default: all")
    parser.add_argument("--logs", type=Path, help="keep the logs here, and use them again")
    parser.add_argument("--repeat", type=int, default=3, help="default: 3, and the median counts")
    parser.add_argument("--update-docs", action="store_true", help=f"write figures to {PAGE.name}")
    arguments = parser.parse_args()
    start, missed = time.monotonic(), []
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.logs or Path(scratch), arguments.repeat)
        for part in arguments.only:
            rows, is_met = run(bench, part)
            missed += [] if is_met else [part]
            if arguments.update_docs:
                update_page(rows)
    verdict = f"Missed or failed in: {', '.join(missed)}" if missed else "All targets are met"
    print(f"\n{verdict}. It took {(time.monotonic() - start) / 60:.1f} minutes.")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
