"""Time the Epochs tab beside TensorBoard's Time Series tab, in one Chromium and one run.

Usage, from the repository's root: python benchmarks/tab.py LOGDIR [--repeats N]

LOGDIR is the `many` shape of make_logs.py. Both tabs show its losses and scores. An action is
timed in the page, from its last input event to the frame after the last chart was redrawn. The
stock tab draws SVG, whose changes can be observed, and has all runs ticked as soon as it lists
them, since it ticks none of more than 500. Its zoom redraws one chart from the points at hand;
Epochs does that first, and then fetches finer points for every chart on screen.
"""

from __future__ import annotations

import argparse
import statistics
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Locator, Page
from tabulate import tabulate

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.browser.logs import scalars, write_events
from tests.browser.server import chromium, tensorboard
from tests.browser.tab import Tab

# Every frame notes its inputs, redraws and long tasks in the top window, on one clock.
PROBE = """
const now = () => performance.timeOrigin + performance.now();
if (window === top) window.probe = {input: performance.timeOrigin, draws: [], pauses: [0]};
for (const type of ["pointerup", "input"]) {
  addEventListener(type, () => Object.assign(top.probe, {input: now(), draws: []}), true);
}
const isDraw = ({type, target, addedNodes}) => type === "attributes"
  ? target.closest("line-chart .series-view")
  : [...addedNodes].some(node => node.matches?.(".uplot, line-chart .series-view path"));
new MutationObserver(changes => {
  if (!changes.some(isDraw)) return;
  top.probe.pending = true;
  requestAnimationFrame(() => setTimeout(() => {
    top.probe.draws.push(now());
    top.probe.pending = false;
  }));
}).observe(document, {subtree: true, childList: true, attributeFilter: ["d"]});
if (window !== top) {
  new PerformanceObserver(tasks => top.probe.pauses.push(
    ...tasks.getEntries().filter(task => task.name === "self").map(task => task.duration),
  )).observe({type: "longtask"});
}
"""
SETTLED = """() => probe.draws.length > 0 && !probe.pending
  && performance.timeOrigin + performance.now() - probe.draws.at(-1) > 1500
  && !frames[0]?.document.querySelector("[aria-busy=true]")"""
Times = dict[str, float]


@contextmanager
def opened(browser: Browser, url: str) -> Iterator[Page]:
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        context.set_default_timeout(180_000)
        context.add_init_script(PROBE)
        page = context.new_page()
        page.goto(url, wait_until="commit")
        yield page


def first_draw(page: Page) -> float:
    page.wait_for_function(SETTLED, polling=200)
    return float(page.evaluate("probe.draws[0] - performance.timeOrigin"))


def last_draw(page: Page) -> float:
    page.wait_for_function(SETTLED, polling=200)
    return float(page.evaluate("probe.draws.at(-1) - probe.input"))


def drag(page: Page, area: Locator) -> None:
    box = area.bounding_box()
    assert box is not None
    page.mouse.move(box["x"] + 0.3 * box["width"], box["y"] + 0.1 * box["height"])
    page.mouse.down()
    page.mouse.move(box["x"] + 0.6 * box["width"], box["y"] + 0.9 * box["height"], steps=3)
    page.mouse.up()


def stock(browser: Browser, url: str) -> Times:
    with opened(browser, f"{url}?forceSVG=true&tagFilter=^train/#timeseries") as page:
        page.locator("runs-data-table tb-data-table-content-row").first.wait_for()
        page.locator("runs-data-table input[type=checkbox]").first.dispatch_event("click")
        times = {"open": first_draw(page)}
        page.locator(".x-axis-type mat-select").click()
        page.get_by_role("option", name="Relative").last.click()
        times["axis"] = last_draw(page)
        drag(page, page.locator("line-chart-interactive-view").first)
        return times | {"zoom": last_draw(page)}


def epochs(browser: Browser, url: str) -> Times:
    with opened(browser, f"{url}#epochs") as page:
        tab = Tab(page)
        times = {"open": first_draw(page)}
        tab.option("Time").click()
        times["axis"] = last_draw(page)
        drag(page, tab.frame.get_by_role("application").first)
        times["refine"] = last_draw(page)
        return times | {"zoom": float(page.evaluate("probe.draws[0] - probe.input"))}


def compare(browser: Browser, logdir: Path, repeats: int) -> list[list[object]]:
    runs: dict[object, list[Times]] = defaultdict(list)
    with tensorboard(f"--logdir={logdir}", "--load_fast=true") as url:
        with opened(browser, f"{url}#timeseries") as page:  # lets the stock loader finish
            page.wait_for_timeout(8000)
        unread = epochs(browser, url)["open"]
        for _ in range(repeats):
            for tab in (stock, epochs):
                runs[tab].append(tab(browser, url))

    def median(tab: object, action: str) -> float:
        return statistics.median(times[action] for times in runs[tab])

    rows = [
        ("Open to the first drawn chart", median(epochs, "open"), median(stock, "open")),
        ("The same, before Epochs has read the logdir", unread, median(stock, "open")),
        ("Switch the axis", median(epochs, "axis"), median(stock, "axis")),
        ("Zoom a chart", median(epochs, "zoom"), median(stock, "zoom")),
        (
            "The same, until all charts have finer points",
            median(epochs, "refine"),
            median(stock, "zoom"),
        ),
    ]
    return [[name, round(ours), round(peer), round(ours / peer, 2)] for name, ours, peer in rows]


def write_trainings(logdir: Path) -> None:
    for i in range(2000):
        values = ({"loss": (1 + i / 2000) / step, "epoch": step // 10} for step in range(1, 100))
        write_events(logdir / f"t{i}", map(scalars, range(1, 100), values))


def write_metrics(logdir: Path) -> None:
    values = ({f"m{i}": (1 + i) / step for i in range(5000)} for step in range(1, 51))
    write_events(logdir / "exp", map(scalars, range(1, 51), values))


def crowded(browser: Browser, write: Callable[[Path], None], field: str) -> list[int]:
    """Time switching the axis and filtering, and find the longest that the tab held the page."""
    with tempfile.TemporaryDirectory() as logdir:
        write(Path(logdir))
        with (
            tensorboard(f"--logdir={logdir}", "--load_fast=true") as url,
            opened(browser, f"{url}#epochs") as page,
        ):
            tab = Tab(page)
            first_draw(page)
            tab.loaded().option("Time").click()
            axis = last_draw(page)
            tab.field(field).fill("1.*99")
            return [
                *map(round, (axis, last_draw(page), page.evaluate("Math.max(...probe.pauses)")))
            ]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("logdir", type=Path)
    parser.add_argument("--repeats", type=int, default=3, help="default: 3")
    arguments = parser.parse_args()
    with chromium() as browser:
        rows = compare(browser, arguments.logdir, arguments.repeats)
        print(tabulate(rows, ["Action", "Epochs, ms", "Stock, ms", "Ratio"], "github"), flush=True)
        rows = [
            ["2,000 trainings", *crowded(browser, write_trainings, "Filter trainings")],
            ["5,000 metrics", *crowded(browser, write_metrics, "Filter metrics")],
        ]
        headers = ["Logdir", "Switch the axis, ms", "Filter, ms", "Longest pause, ms"]
        print(f"\n{tabulate(rows, headers, 'github')}")


if __name__ == "__main__":
    main()
