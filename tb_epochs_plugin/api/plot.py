"""`plot`: a logdir's charts as a matplotlib figure."""

from __future__ import annotations

import os
import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from tb_epochs_plugin.api.choices import Names, check_range, chosen_metrics, each, one_of
from tb_epochs_plugin.api.load import hparams_notices, notices
from tb_epochs_plugin.api.view import opened, with_flags
from tb_epochs_plugin.plotting.y_range import Fit
from tb_epochs_plugin.settings.given import Given
from tb_epochs_plugin.views.charts.groups import Band
from tb_epochs_plugin.views.scene.selection import Where
from tb_epochs_plugin.views.scene.stage import Scene
from tb_epochs_plugin.views.values.metrics import Metric
from tb_epochs_plugin.views.values.splits import split_key

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = (".pdf", ".svg", ".png")
COLUMN = 3.3  # inches: one column of a two-column paper
_INCHES = (1, 50)
_COLUMNS_PER_INCH = 150  # of a long line, the lowest and highest point of each column are drawn


def plot(
    logdir: str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    *,
    view: str | None = None,
    metric: Names = (),
    axis: str | None = None,
    where: Where | None = None,
    group_by: Names | None = None,
    group_seeds: bool = False,
    training: Names = (),
    group: Mapping[str, Names] | None = None,
    rename: Mapping[str, str] | None = None,
    split: Names = (),
    per: Literal["both", "epoch", "batch"] | None = None,
    abandoned: bool = False,
    smoothing: float | None = None,
    band: Band | None = None,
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

    The keywords are the flags of `tb-epochs plot`: `view` is the tab's URL, and the others change
    that view. A flag that can be repeated takes one name or a list; `where`, `group` and `rename`
    take a dict. `given` is as in `load`.
    """
    try:
        from tb_epochs_plugin.plotting.figure import figure_of
        from tb_epochs_plugin.plotting.panel import Panel
    except ModuleNotFoundError as error:
        advice = "plotting needs matplotlib: pip install 'tb-epochs-plugin[plot]'"
        raise ImportError(advice) from error
    if output is not None:
        one_of("the file's ending", Path(output).suffix.lower(), FORMATS)
    check_range("the x range", x_range, log=log_x)
    check_range("the y range", y_range, log=log_y)
    if not all(_INCHES[0] <= size <= _INCHES[1] for size in (width, height or width)):
        raise ValueError(f"the width and the height must be {_INCHES[0]} to {_INCHES[1]} inches")

    scene = opened(os.fspath(logdir), view, Given.parse(given))
    for notice in (*notices(scene.found), *hparams_notices(scene.found.by_name.values())):
        warnings.warn(notice, stacklevel=2)
    scene = with_flags(
        scene,
        axis=axis,
        where=where,
        group_by=group_by,
        group_seeds=group_seeds,
        training=training,
        group=group,
        rename=rename,
        band=band,
        per=per and one_of("per", per, ("both", "epoch", "batch")),
        abandoned=abandoned or None,
        smoothing=smoothing,
        target=target,
        log_x=log_x or None,
        zoom=x_range,
    )
    metrics = chosen_metrics(scene.shown_logdir, metric or _charts_of(scene))
    scene = _with_splits(scene, metrics, split)
    panels = []
    for name, one in metrics.items():
        fit = _fit(scene, name, one)
        fit = replace(fit, log=log_y or fit.log, limits=y_range or fit.limits)
        fit = fit if target is None else replace(fit, target=target)
        panels.append(Panel(name, scene, scene.chart(one, int(width * _COLUMNS_PER_INCH)), fit))
        if panels[-1].is_empty():
            where = f"by {scene.axis} in the chosen splits and range"
            raise ValueError(f"{name} has nothing to draw {where}")
    figure = figure_of(scene, panels, width, height)
    if output is not None:
        figure.savefig(output)
    return figure


def _charts_of(scene: Scene) -> list[str]:
    """Return the view's pinned charts, or else its first."""
    if not scene.charts:
        raise ValueError("no metric of the shown trainings passes the view's filter")
    return [name for name in scene.charts if name in scene.view.pinned] or [*scene.charts][:1]


def _with_splits(scene: Scene, metrics: Mapping[str, Metric], names: Names) -> Scene:
    if not names:
        return scene
    splits = {split_key(name): name for one in metrics.values() for name in one.splits}
    kept = {one_of("the split", split_key(name), splits) for name in each(names)}
    return replace(scene, view=replace(scene.view, hidden_splits=list(splits.keys() - kept)))


def _fit(scene: Scene, name: str, metric: Metric) -> Fit:
    view = scene.view
    ranking = None if view.target is None else scene.ranking
    return Fit(
        log=name in view.log_y,
        is_loss=metric.lower_is_better and not metric.group,
        everything=name in view.outliers,
        target=view.target if ranking and ranking.question.ranked.metric == name else None,
        limits=dict(view.y_range).get(name, (None, None)),
    )
