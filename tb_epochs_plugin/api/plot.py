"""`plot`: a logdir's charts as a matplotlib figure."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

from tb_epochs_plugin.api.choices import (
    Names,
    check_range,
    check_smoothing,
    check_target,
    chosen_axis,
    chosen_metrics,
    each,
    narrowed,
    one_of,
    only,
)
from tb_epochs_plugin.api.load import hparams_notices, notices, read
from tb_epochs_plugin.report.contents import title_of
from tb_epochs_plugin.settings.given import Given
from tb_epochs_plugin.views.chart import Line, View, chart
from tb_epochs_plugin.views.decimation import Window
from tb_epochs_plugin.views.differences import titles
from tb_epochs_plugin.views.groups import Band
from tb_epochs_plugin.views.seeds import group_named
from tb_epochs_plugin.views.selection import Selection, Where, select
from tb_epochs_plugin.views.splits import split_key, split_order

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = (".pdf", ".svg", ".png")
COLUMN = 3.3  # inches: one column of a two-column paper
_INCHES = (1, 50)
_IN_ROOT = re.compile(r"\.(#\d+)?")
_MOST_NAMES = 100  # in a legend
_COLUMNS_PER_INCH = 150  # of a long line, the lowest and highest point of each column are drawn


def plot(
    logdir: str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    *,
    metric: Names = (),
    axis: str | None = None,
    where: Where | None = None,
    group_by: Names | None = None,
    group_seeds: bool = False,
    training: Names = (),
    group: Mapping[str, Names] | None = None,
    rename: Mapping[str, str] | None = None,
    split: Names = (),
    per: Literal["both", "epoch", "batch"] = "both",
    abandoned: bool = False,
    smoothing: float = 0,
    band: Band = "deviation",
    target: float | None = None,
    log_x: bool = False,
    log_y: bool = False,
    x_range: tuple[float, float] | None = None,
    y_range: tuple[float, float] | None = None,
    width: float = COLUMN,
    height: float | None = None,
    **given: Any,
) -> Figure:
    """Return a figure with a chart for each `metric`, and save it as `output` if that is given.

    The keywords are the flags of `tb-epochs plot`. A flag that can be repeated takes one name or
    a list; `where`, `group` and `rename` take a dict. `given` is as in `load`.
    """
    try:
        from tb_epochs_plugin.plotting.figure import figure_of
        from tb_epochs_plugin.plotting.style import Style
    except ModuleNotFoundError as error:
        advice = "plotting needs matplotlib: pip install 'tb-epochs-plugin[plot]'"
        raise ImportError(advice) from error
    if output is not None:
        one_of("the file's ending", Path(output).suffix.lower(), FORMATS)
    one_of("per", per, ("both", "epoch", "batch"))
    one_of("band", band, get_args(Band))
    check_range("the x range", x_range, log=log_x)
    check_range("the y range", y_range, log=log_y)
    if not all(_INCHES[0] <= size <= _INCHES[1] for size in (width, height or width)):
        raise ValueError(f"the width and the height must be {_INCHES[0]} to {_INCHES[1]} inches")
    check_smoothing(smoothing)
    check_target(target)

    found = read(os.fspath(logdir), Given.parse(given))
    for notice in (*notices(found), *hparams_notices(found.by_name.values())):
        warnings.warn(notice, stacklevel=2)
    selected = select(found, where, group_by, group_seeds=group_seeds)
    shown = narrowed(selected, training, group or {})
    legend = _legend(shown, rename or {}, title_of(os.fspath(logdir)))
    axis = chosen_axis(shown.trainings, axis)
    metrics = chosen_metrics(only(found, shown.trainings), metric)
    splits = {split_key(name): name for one in metrics.values() for name in one.splits}
    kept = {one_of("the split", split_key(name), splits) for name in each(split)} or set(splits)
    charts = {}
    for name, one in metrics.items():
        view = View(
            metric=(one.name.casefold(), one.histogram),
            axis=axis,
            window=Window(int(width * _COLUMNS_PER_INCH), x_range, log_x),
            trainings=shown.alone,
            groups=shown.groups,
            band=band,
            hidden_splits=frozenset(splits.keys() - kept),
            per=per,
            smoothing=smoothing,
            abandoned=abandoned,
        )
        charts[name] = view, chart(view)
        if not any(_is_in_view(line, x_range) for line in charts[name][1]["lines"]):
            raise ValueError(f"{name} has nothing to draw by {axis} in the chosen splits and range")
    drawn = split_order(line["split"] for _, one in charts.values() for line in one["lines"])
    figure = figure_of(charts, Style(legend, drawn, log_y, y_range, target), width, height)
    if output is not None:
        figure.savefig(output)
    return figure


def _is_in_view(line: Line, span: tuple[float, float] | None) -> bool:
    places = [*line["x"], *(mark["x"] for mark in line["marks"])]
    return bool(places) and (span is None or (min(places) <= span[1] and max(places) >= span[0]))


def _legend(shown: Selection, renamed: Mapping[str, str], root: str) -> dict[str, str]:
    """Return the text of each group, and of each training that is in none.

    The trainings `.` and `.#2` are called after `root`, the logdir's folder, as in the tab.
    """
    labelled = titles(shown.trainings)
    for name in filter(_IN_ROOT.fullmatch, labelled) if root else ():
        called = f"../{root}" if root + name[1:] in labelled else root
        labelled[name] = called + labelled[name][1:]
    folder, *others = {name.rpartition("/")[0] for name in labelled}
    if not others:
        labelled = {name: text.removeprefix(f"{folder}/") for name, text in labelled.items()}
    legend = {name: name for name in shown.groups} | {t.name: labelled[t.name] for t in shown.alone}
    if len(legend) > _MOST_NAMES:
        problem = f"a figure takes at most {_MOST_NAMES} trainings or groups, not {len(legend)}"
        raise ValueError(f"{problem}. Choose some, or group them.")
    known = labelled | legend
    renamed = {group_named(n, shown.groups, shown.trainings): text for n, text in renamed.items()}
    renamed = {one_of("what is renamed", name, known): text for name, text in renamed.items()}
    return {name: renamed.get(name, text) for name, text in legend.items()}
