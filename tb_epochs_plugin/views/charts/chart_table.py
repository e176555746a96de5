"""One chart as a table: every point, and on request all else that the chart draws."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.model.training import Stream
from tb_epochs_plugin.views.charts.chart import ChartView, Line, group_line
from tb_epochs_plugin.views.charts.decimation import Window
from tb_epochs_plugin.views.charts.points import points_of
from tb_epochs_plugin.views.charts.smoothing import smoothed
from tb_epochs_plugin.views.text.csv_text import Block, to_csv
from tb_epochs_plugin.views.text.export import Table, column_of, rows_of
from tb_epochs_plugin.views.values.splits import split_key

_EVERY_PLACE = Window(columns=1 << 40)


def chart_csv(
    view: ChartView, metric: str, looks: Iterable[tuple[str, str, str]] | None = None
) -> Iterator[str]:
    """Yield the CSV of `view`, whose metric is spelled `metric`.

    With `looks`, which are the name, title and colour of each line, it holds all that is drawn.
    """
    if looks is None:
        table = Table(axes=(view.axis,))
        return to_csv(table.names, _points(view, metric, table, smoothing=False))
    table = Table(axes=("time", "tokens", view.axis))
    names = (*table.names, "per", "smoothed", "low", "high", "members", "title", "colour")
    shown = {name: {"title": title, "colour": colour} for name, title, colour in looks}
    blocks = _drawn(view, metric, table)
    return to_csv(names, ({**one, **shown.get(str(one["training"]), {})} for one in blocks))


def _drawn(view: ChartView, metric: str, table: Table) -> Iterator[Block]:
    """A group's mean stands at each place where a member has a point, whatever the zoom."""
    yield from _points(view, metric, table, smoothing=view.smoothing > 0)
    for name, members in view.groups.items():
        alike: dict[tuple[str, str], list[tuple[str, Stream]]] = defaultdict(list)
        for member in members:
            for stream, abandoned in view.streams(member):
                if not abandoned and stream.positions(view.axis, slice(1)) is not None:
                    alike[split_key(stream.split), stream.per].append((member.name, stream))
        for streams in alike.values():
            if line := group_line(replace(view, window=_EVERY_PLACE), name, streams):
                yield _group(view, metric, line)


def _points(view: ChartView, metric: str, table: Table, *, smoothing: bool) -> Iterator[Block]:
    members = [member for group in view.groups.values() for member in group]
    for training in dict.fromkeys([*view.trainings, *members]):
        for stream, abandoned in view.streams(training):
            for rows in rows_of(training, metric, stream, abandoned):
                smooth = _smoothed(view, rows.stream) if smoothing else None
                for index in rows.stretches():
                    block = {**table.block(rows, index), "per": stream.per}
                    yield block if smooth is None else block | {"smoothed": smooth[index]}


def _smoothed(view: ChartView, stream: Stream) -> Array | None:
    if stream.positions(view.axis, slice(1)) is None:
        return None
    x, y = points_of(stream, view.axis)
    finite, smooth = np.isfinite(y), np.full(len(y), np.nan)
    if finite.any():
        smooth[finite] = smoothed(x, y, x[finite], view.smoothing)
    return smooth


def _group(view: ChartView, metric: str, line: Line) -> Block:
    """A group has a place on the chart's axis alone."""
    return {
        **{name: line[name] for name in ("training", "split", "per")},
        **{name: line["group"][name] for name in ("low", "high", "members")},
        "metric": metric,
        column_of(view.axis): line["x"],
        "value": line["y"],
        "kind": "group",
        "estimated": " ".join(map(column_of, line["estimated"])),
        "smoothed": "" if line["smooth"] is None else line["smooth"],
    }
