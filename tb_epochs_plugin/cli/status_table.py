"""The table of `tb-epochs status`, fitted to a width."""

from __future__ import annotations

import math
import os
from collections import Counter
from collections.abc import Sequence

import numpy as np
from rich.cells import cell_len
from rich.console import Group
from rich.table import Table
from rich.text import Text

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.views.text import digits
from tb_epochs_plugin.views.text.printable import printable
from tb_epochs_plugin.views.trainings.states import planned_end, planned_epochs
from tb_epochs_plugin.views.trainings.status import Job

_COLOURS = {"diverged": "bold red", "silent": "yellow", "running": "green"}
_BARS = "▁▂▃▄▅▆▇█"
_CURVE_WIDTHS = (8, 24)
_LEAST_NAME = 16  # characters that a name keeps before a column goes
_DISPENSABLE = ("curve", "best", "quiet", "latest", "left")  # the first goes first
_TO_THE_LEFT = ("training", "state", "curve")
_MARKS = ("", "*", "†", "‡", "§")  # on the values of each metric; the rarest share the last
_GAP = 2


def table_of(jobs: Sequence[Job], width: int) -> Group:
    """Return a line for each job, and one that says what the values are."""
    measured = Counter(job.curve.name for job in jobs if job.curve)
    marks = {name: _MARKS[: at + 1][-1] for at, (name, _) in enumerate(measured.most_common())}
    cells = _cells(jobs, marks)
    names = [printable(job.training.name) for job in jobs]
    longest = max(map(cell_len, ["training", *names]))

    def room() -> int:
        return width - sum(max(map(cell_len, [key, *own])) + _GAP for key, own in cells.items())

    for key in _DISPENSABLE:
        if room() < min(longest, _LEAST_NAME):
            cells.pop(key, None)
    if "curve" in cells:
        bars = min(_CURVE_WIDTHS[0] + max(room() - longest, 0), _CURVE_WIDTHS[1])
        cells["curve"] = [_bars(job.curve.stream.value, bars) if job.curve else "" for job in jobs]
    cells = {"training": _shortened(names, max(room(), len("training"))), **cells}

    table = Table(box=None, padding=(0, _GAP, 0, 0), pad_edge=False)
    for key in cells:
        table.add_column(key, justify="left" if key in _TO_THE_LEFT else "right", no_wrap=True)
    for row, job in enumerate(jobs):
        if row and job.group != jobs[row - 1].group:
            table.add_row()
        styles = {"state": _COLOURS.get(job.activity.state or "", "dim")}
        table.add_row(*(Text(own[row], styles.get(key, "")) for key, own in cells.items()))
    legend = ", ".join(printable(name) + mark for name, mark in marks.items())
    notes = [f"Values: {legend}."] if legend and "latest" in cells else []
    return Group(table, *(Text(n, "dim", no_wrap=True, overflow="ellipsis") for n in notes))


def _cells(jobs: Sequence[Job], marks: dict[str, str]) -> dict[str, list[str]]:
    """Return all columns but the names, without those that are empty."""
    curves, activities = [job.curve for job in jobs], [job.activity for job in jobs]
    mark_width = int(len(marks) > 1)
    cells: dict[str, list[str]] = {
        "state": [one.state or "unknown" for one in activities],
        "epoch": list(map(_progress, jobs)),
        "latest": [_value(c.latest) + marks[c.name].ljust(mark_width) if c else "" for c in curves],
        "best": [_value(c.best) if c and math.isfinite(c.best) else "" for c in curves],
        "curve": [" " * _CURVE_WIDTHS[0] * (c is not None) for c in curves],
        "quiet": [_duration(one.seconds_silent) for one in activities],
        "left": [_duration(one.seconds_left) for one in activities],
    }
    return {key: own for key, own in cells.items() if any(own)}


def _progress(job: Job) -> str:
    """Return `3.4/10`; or the steps, where it has no epochs or its plan counts steps."""
    epoch, step, plan = job.position("epoch"), job.position("step"), planned_end(job.training)
    epochs = planned_epochs(job.training)
    steps = plan[1] if plan and plan[0] == "step" and not epochs else None
    if step is not None and (epoch is None or steps):
        return f"step {_count(step)}" + (f"/{_count(steps)}" if steps else "")
    if epoch is None:
        return ""
    is_assumed = job.training.timeline.source == "assumed"
    scale = 100 if epoch < 1 else 10 if epoch < 100 else 1  # an epoch is not done before its end
    done = math.floor(epoch * scale + 1e-6) / scale
    return f"{digits.ESTIMATE * is_assumed}{done:g}" + (f"/{epochs:g}" if epochs else "")


def _count(steps: float) -> str:
    if steps < 1e4:
        return f"{steps:.0f}"
    return f"{steps // 1e3:.0f}k" if steps < 1e7 else f"{steps // 1e6:.0f}M"


def _value(number: float) -> str:
    is_plain = 1e-3 <= abs(number) < 1e3 and number % 1
    return f"{number:#.4g}".rstrip(".") if is_plain else digits.value(number)


def _duration(seconds: float | None) -> str:
    """Return it no finer than matters: `40s`, `12m`, `2h 5m`, `30d`."""
    if seconds is None:
        return ""
    unit = 1 if seconds < 60 else 60 if seconds < 36_000 else 3600 if seconds < 864e3 else 86_400
    return digits.duration(round(seconds / unit) * unit)


def _bars(value: Array, width: int) -> str:
    """Return a bar for each stretch of the curve, or `!` for one that ends in NaN or Inf."""
    stretches = np.array_split(value, min(width, len(value)))
    with np.errstate(over="ignore", invalid="ignore"):
        means = [s[np.isfinite(s)].mean() if np.isfinite(s[-1]) else np.nan for s in stretches]
        finite = [float(mean) for mean in means if np.isfinite(mean)] or [0]
        heights = (np.array(means) - min(finite)) / (max(finite) - min(finite) or 1)
    return "".join(_BARS[round(h * (len(_BARS) - 1))] if np.isfinite(h) else "!" for h in heights)


def _shortened(names: Sequence[str], width: int) -> list[str]:
    """Cut out the middle of long names. Those that then look alike show where they differ."""
    alike: dict[str, list[str]] = {}
    for name in names:
        alike.setdefault(_cut(name, width // 3, width), []).append(name)
    shown = {}
    for short, own in alike.items():
        if len(own) == 1:
            shown[own[0]] = short
        else:
            shared = max(len(os.path.commonprefix(own)) - width // 3, 0)  # noqa: RUF071
            rests = ["…" * (shared > 0) + name[shared:] for name in own]
            shown |= {n: _cut(rest, width, width) for n, rest in zip(own, rests, strict=True)}
    return [shown[name] for name in names]


def _cut(name: str, head: int, width: int) -> str:
    """Return `name` within `width`, with up to `head` of its first characters and then its last."""
    if cell_len(name) <= width:
        return name
    start, end = name[:head], name[head:][-width:]
    while cell_len(f"{start}…{end}") > width:
        start, end = (start, end[1:]) if end else (start[:-1], end)
    return f"{start}…{end}"
