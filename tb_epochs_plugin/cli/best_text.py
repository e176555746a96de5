"""The ranking as text that fits a terminal."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tabulate import tabulate

from tb_epochs_plugin.views.ranking.columns import Need, in_order, table_of
from tb_epochs_plugin.views.ranking.effects import effects_of
from tb_epochs_plugin.views.ranking.headline import as_text, race, verdict, what_matters
from tb_epochs_plugin.views.ranking.notes import remarks
from tb_epochs_plugin.views.ranking.ranking import Ranking
from tb_epochs_plugin.views.scene.stage import Scene
from tb_epochs_plugin.views.text.digits import ESTIMATE
from tb_epochs_plugin.views.text.printable import printable

_GAP = 2  # spaces between columns
_NARROWEST_NAME = 16
_WORD = re.compile(r"[^\s_/,-]+[\s_/,-]*|[\s_/,-]+")


@dataclass(frozen=True, eq=False)
class _Column:
    title: str
    cells: list[str]
    need: Need

    @property
    def width(self) -> int:
        return max(map(len, [self.title, *self.cells])) + _GAP


def ranking_text(ranking: Ranking, scene: Scene, width: int) -> str:
    """Return the headline, a row for each training or group, and what a reader must know."""
    called = {name: look.title for name, look in scene.looks.items()}
    renamed = dict(scene.view.renamed)
    sentences = verdict(ranking), race(ranking), what_matters(effects_of(ranking))
    headline = [as_text(one, called, renamed) for one in sentences if one]
    table, notes = _table(ranking, width, renamed)
    above = "\n".join(textwrap.fill(_plain(sentence), width) for sentence in headline)
    return "\n\n".join(filter(None, [above, table, textwrap.fill(_plain(notes), width)]))


def _table(ranking: Ranking, width: int, renamed: Mapping[str, str]) -> tuple[str, str]:
    """Return the columns that there is room for, and the notes on them."""
    if not (rows := in_order(ranking)):
        return "", ""
    columns = [
        _Column(
            _plain(column.title),
            [_plain(cell.text) if cell else "" for cell in cells],
            column.need,
        )
        for column, cells in table_of(ranking, rows)
        if column.need < Need.REPEAT
    ]
    room = max(width - _width(columns, Need.RESULT), width // 3)
    names = _fitted([printable(renamed.get(row.name, row.name)) for row in rows], room)
    least = min(max(map(len, [*names, "Training"])), max(width // 2, _NARROWEST_NAME))
    kept = _that_fit(columns, width - least)
    notes = list(remarks(ranking))
    if any(cell.startswith("~") for column in kept for cell in column.cells):
        notes.append("~ marks an estimate.")
    if cut := [column.title for column in columns if column not in kept]:
        notes.append(f"No room for: {', '.join(dict.fromkeys(cut))}.")
    table = tabulate(
        [["Training", *(column.title for column in kept)]]
        + [[name, *(column.cells[at] for column in kept)] for at, name in enumerate(names)],
        tablefmt="plain",
        disable_numparse=True,
        colalign=["left"] + ["right"] * len(kept),
        maxcolwidths=[max(width - _width(kept, Need.SPARE), _NARROWEST_NAME)] + [None] * len(kept),
    )
    return table, " ".join(notes)


def _plain(text: str) -> str:
    return printable(text).replace(ESTIMATE, "~")


def _width(columns: Sequence[_Column], need: Need) -> int:
    return sum(column.width for column in columns if column.need <= need)


def _that_fit(columns: Sequence[_Column], room: int) -> list[_Column]:
    """Of columns that are needed alike, those on the left stay. No spare one displaces a score."""
    kept, lost = [], Need.SPARE
    for column in sorted(columns, key=lambda column: column.need):
        is_allowed = column.need < Need.SPARE or lost == Need.SPARE
        if column.need == Need.ESSENTIAL or (is_allowed and column.width <= room):
            kept.append(column)
            room -= column.width
        else:
            lost = min(lost, column.need)
    return [column for column in columns if column in kept]


def _fitted(names: Sequence[str], width: int) -> list[str]:
    """Return `names`, without the folder and words that all have if they are wider than `width`."""
    short, width = list(names), max(width, _NARROWEST_NAME)
    if max(map(len, short)) > width and len({name.rpartition("/")[0] for name in names}) == 1:
        short = [name.rpartition("/")[2] for name in names]
    words = [_WORD.findall(name) for name in short]
    for word in [word for word in words[0] if len(names) > 1 and all(word in own for own in words)]:
        cut = [["…" if one == word else one for one in own] for own in words]
        joined = [re.sub("…+", "…", "".join(own)) for own in cut]
        if max(map(len, short)) > width and len(set(joined)) == len(names):
            words, short = cut, joined
    return short
