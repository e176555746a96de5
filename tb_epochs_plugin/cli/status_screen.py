"""`tb-epochs status` on a terminal or in a pipe: once, or again and again."""

from __future__ import annotations

import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from tb_epochs_plugin.cli.logdir import warn
from tb_epochs_plugin.cli.status_table import table_of
from tb_epochs_plugin.views.trainings.status import Job

Look = tuple[list[Job], list[str]]  # the jobs, and the notices
_PIPE_WIDTH = 80
_MOST_NOTICES = 3
_LONG_AGO = 86_400  # seconds


def show(jobs: Sequence[Job]) -> None:
    console = _console()
    with console.capture() as capture:
        console.print(table_of(jobs, console.width))
    print("\n".join(line.rstrip() for line in capture.get().splitlines()), flush=True)


def watch(looks: Iterator[Look]) -> None:
    """Show each look, until Ctrl+C."""
    console = _console()
    with suppress(KeyboardInterrupt):
        if console.is_terminal and not console.is_dumb_terminal:
            _redraw(console, looks)
        else:
            _append(looks)


def _console() -> Console:
    return Console() if sys.stdout.isatty() else Console(width=_PIPE_WIDTH, force_terminal=False)


def _redraw(console: Console, looks: Iterator[Look]) -> None:
    """The last table stays on the screen afterwards."""
    look = next(looks)
    try:
        with Live(console=console, screen=True, auto_refresh=False) as live:
            while True:
                live.update(_frame(*look, *console.size), refresh=True)
                look = next(looks)
    finally:
        if look[0]:
            show(_newsworthy(look[0], console.height - 4))
        for notice in look[1]:
            warn(notice)


def _append(looks: Iterator[Look]) -> None:
    """A pipe gets a new table whenever a training has moved on or changed its state."""
    before, told = None, set[str]()
    for jobs, notices in looks:
        news = [(job.training, job.activity.state) for job in jobs]
        if jobs and news != before:
            print("\n" * (before is not None) + time.strftime("%Y-%m-%d %H:%M:%S"))
            show(jobs)
            before = news
        for notice in sorted(set(notices) - told):
            warn(notice)
        told.update(notices)


def _frame(jobs: Sequence[Job], notices: Sequence[str], width: int, height: int) -> Group:
    notices = notices[:_MOST_NOTICES]
    gaps = max(len({job.group for job in jobs}) - 1, 0)
    shown = _newsworthy(jobs, height - 3 - len(notices) - min(gaps, height // 2))
    states = Counter(job.activity.state or "unknown" for job in jobs)
    counts = ", ".join(f"{count:,} {state}" for state, count in states.items())
    hidden = f"{len(jobs) - len(shown):,} do not fit" if len(shown) < len(jobs) else ""
    footer = " · ".join(filter(None, [time.strftime("%H:%M:%S"), hidden, counts, "Ctrl+C ends"]))
    lines = [*((notice, "yellow") for notice in notices), (footer, "dim")]
    below = (Text(*line, no_wrap=True, overflow="ellipsis") for line in lines)
    return Group(table_of(shown, width), *below) if shown else Group(*below)


def _newsworthy(jobs: Sequence[Job], count: int) -> list[Job]:
    """Return `count` of them in their order. Those that stopped long ago make room first."""

    def is_old(row: int) -> bool:
        return (jobs[row].activity.seconds_silent or 0) > _LONG_AGO

    return [jobs[row] for row in sorted(sorted(range(len(jobs)), key=is_old)[: max(count, 1)])]
