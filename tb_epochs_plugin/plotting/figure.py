"""Charts on one sheet, with a legend above them and a caption below."""

from __future__ import annotations

import io
import math
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tb_epochs_plugin.plotting.caption import Facts, caption
from tb_epochs_plugin.plotting.panel import INK, Panel, dashes_of
from tb_epochs_plugin.views.scene.stage import MOST_LINES, Scene
from tb_epochs_plugin.views.text.printable import printable
from tb_epochs_plugin.views.values.splits import split_order

_LEAST_CHART = 2.2  # inches; a wider figure has charts side by side
_LOOK: Any = {
    "font.size": 8,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "axes.linewidth": 0.5,
    "axes.xmargin": 0.02,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "text.usetex": False,  # names are not LaTeX
}
# Publishers refuse matplotlib's usual Type 3 fonts, and an editor should find text in an SVG.
_SAVING: Any = {"pdf.fonttype": 42, "svg.fonttype": "none"}


class Sheet(Figure):
    """A figure that shows in a notebook without pyplot, and keeps its text as text when saved."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with rc_context(_SAVING):
            super().savefig(*arguments, **{"dpi": 300, **options})

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=150)
        return picture.getvalue()


def figure_of(scene: Scene, panels: Sequence[Panel], width: float, height: float | None) -> Figure:
    """Return the figure of some of the scene's charts. Sizes are in inches."""
    columns = max(min(len(panels), int(width / _LEAST_CHART)), 1)
    rows = math.ceil(len(panels) / columns)
    with rc_context(_LOOK):
        sheet, marks = Sheet(figsize=(width, width), layout="constrained"), []
        for place, panel in enumerate(panels, 1):
            axes = sheet.add_subplot(rows, columns, place)
            axes.tick_params(which="both", width=0.5, labelsize=7)
            axes.tick_params(length=2.5)
            axes.tick_params(which="minor", length=1.2)
            axes.grid(color="#e6e6e6", linewidth=0.4)
            axes.set_axisbelow(True)
            marks += panel.draw(axes)
        around: list[Artist] = [_legend(sheet, scene, panels)]
        if notes := dict.fromkeys([*_caption(scene, panels), *marks]):
            look = {"x": 0.01, "ha": "left", "size": 6.5, "color": "#555555", "wrap": True}
            around.append(sheet.supxlabel(" ".join(notes), parse_math=False, **look))
        if height is None:
            extra = sum(one.get_window_extent().height for one in around) / sheet.dpi
            height = rows * min(0.3 + 0.53 * width / columns, 3) + extra
        sheet.set_figheight(height)
    return sheet


def _caption(scene: Scene, panels: Sequence[Panel]) -> Iterator[str]:
    def assumed_in(line: str) -> list[str]:
        members = scene.drawn.groups.get(line) or [scene.found.by_name[line]]
        return [one.name for one in members if one.timeline.source == "assumed"]

    facts = Facts(
        axis=scene.axis,
        smoothing=scene.view.smoothing,
        band=scene.view.band,
        unplaced=[name for panel in panels for name in panel.unplaced],
        title_of=lambda name: printable(scene.looks[name].title),
        assumed_in=assumed_in,
    )
    yield from caption([trace for panel in panels for trace in panel.traces], facts)
    if len(scene.lines) > MOST_LINES:
        some, every = len(scene.drawn.trainings), len(scene.shown)
        yield f"Only the best {some:,} of {every:,} trainings are drawn."


def _legend(sheet: Figure, scene: Scene, panels: Sequence[Panel]) -> Artist:
    """The colour of each training, and the line style of each split, in as few rows as fit."""
    lines = [trace.line for panel in panels for trace in panel.traces]
    drawn, width = {line["training"] for line in lines}, sheet.get_figwidth()
    looks = [scene.looks[name] for name in scene.lines if name in drawn]
    colours = [_key(look.title, width, color=look.colours[0], lw=2) for look in looks]
    dashes = [
        _key(split, width, color=INK, lw=1, dashes=dashes_of(scene, split))
        for split in split_order(line["split"] for line in lines)
    ]
    for keys, columns in _arrangements(colours, dashes):
        legend = sheet.legend(
            keys,
            [str(key.get_label()) for key in keys],
            loc="outside upper center",
            ncols=columns,
            frameon=False,
            fontsize=7,
            borderpad=0,
            labelspacing=0.25,
            columnspacing=1.2,
            handletextpad=0.5,
        )
        for text in legend.get_texts():
            text.set_parse_math(False)
        if columns == 1 or legend.get_window_extent().width / sheet.dpi < width - 0.1:
            break
        legend.remove()
    return legend


def _key(text: str, inches: float, **look: Any) -> Line2D:
    return Line2D([], [], label=textwrap.fill(printable(text), int(15 * (inches - 0.4))), **look)


def _arrangements(*kinds: list[Line2D]) -> Iterator[tuple[list[Line2D], int]]:
    """Yield the keys and their number of columns, widest first. Each kind begins a column."""
    blank, most = Line2D([], [], ls="", label=" "), max(map(len, kinds))
    for rows in sorted({math.ceil(most / columns) for columns in range(1, 9)}):
        keys = [key for kind in kinds for key in [*kind, *[blank] * (-len(kind) % rows)]]
        yield keys, len(keys) // rows
    yield [key for kind in kinds for key in kind], 1
