"""The ranking as the tab displays it: the `Best` of frontend/src/best/reply.ts."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from itertools import islice
from typing import Any

from tb_epochs_plugin.model.catalog import natural
from tb_epochs_plugin.views.ranking.arrays import arrays_of, as_csv
from tb_epochs_plugin.views.ranking.columns import Cell, in_order, table_of
from tb_epochs_plugin.views.ranking.effects import effects_of
from tb_epochs_plugin.views.ranking.headline import race, verdict, what_matters
from tb_epochs_plugin.views.ranking.notes import exclusions, remarks
from tb_epochs_plugin.views.ranking.paper import paper_table
from tb_epochs_plugin.views.ranking.plots import plots_of
from tb_epochs_plugin.views.ranking.question import Scores
from tb_epochs_plugin.views.ranking.ranking import Ranking
from tb_epochs_plugin.views.values.metrics import metrics_of

_MOST_OFFERED = 60
_MOST_BASELINES = 200
_USUAL = [None, *Cell("")[1:]]  # the value of each field of a cell that is left out


def reply(
    ranking: Ranking, first: int | None = None, also: Collection[str] = (), *, is_live: bool = True
) -> dict[str, Any]:
    """With `first`, only so many rows are made, and those that are named in `also`.

    A report is not live: it tells no time left, and offers no further columns.
    """
    question, ranked = ranking.question, ranking.question.ranked
    rows = [
        row
        for at, row in enumerate(ranking.rows)
        if first is None or at < first or row.name in also
    ]
    table = [one for one in table_of(ranking, rows) if is_live or one[0].id != "ends"]
    effects = effects_of(ranking)
    turn = {row: at for at, row in enumerate(in_order(ranking))}
    offered = Scores(ranking.trainings, metrics_of(ranking.found)).offered() if is_live else ()
    return {
        "metric": ranked.metric,
        "split": ranked.split,
        "lower_is_better": ranked.lower_is_better,
        "is_fit": question.is_fit,
        "splits": question.splits,
        "select_on": question.chooser.split,
        "shown": [score.name for score in question.shown],
        "offered": list(islice(offered, _MOST_OFFERED)),
        "baseline": ranking.baseline and ranking.baseline.name,
        "baselines": sorted(
            (row.name for row in ranking.contenders[:_MOST_BASELINES]), key=natural
        ),
        "has_seeds": any(row.is_group for row in ranking.contenders),
        "verdict": verdict(ranking),
        "race": race(ranking),
        "remarks": list(remarks(ranking)),
        "notes": list(exclusions(ranking)),
        "columns": [{"id": one.id, "title": one.title, "hint": one.hint} for one, _ in table],
        "rows": [
            {
                "training": row.name,
                "split": row.split,
                # A closing test belongs to no epoch, so the chart has no point to mark.
                "value": None if any(r.is_closing(r.ranked) for r in row.counted) else row.value,
                "at": row.place.at,
                "turn": turn[row],
                "cells": [_brief(cells[at]) for _, cells in table],
            }
            for at, row in enumerate(rows)
        ],
        "ranked": len(ranking.rows),
        "matters": what_matters(effects),
        "plots": plots_of(ranking, effects),
    }


def copies(
    ranking: Ranking, names: Mapping[str, str], most_settings: int | None = None
) -> dict[str, str]:
    """Return the table in each format. Its CSV has no settings but those that differ."""
    table = arrays_of(ranking, ("members", "deviation") if ranking.groups else ())
    keys = {
        f"hparams.{key}"
        for one in ranking.differing[:most_settings]
        for key in (one.key, *one.aliases)
    }
    told = {n: column for n, column in table.items() if n in keys or not n.startswith("hparams.")}
    return {
        "markdown": paper_table(ranking, "markdown", names),
        "latex": paper_table(ranking, "latex", names),
        "csv": "".join(as_csv(told)),
    }


def _brief(cell: Cell | None) -> dict[str, Any] | None:
    """Return the fields that differ from their defaults: a large sweep has many cells."""
    if cell is None:
        return None
    fields = zip(Cell._fields, cell, _USUAL, strict=True)
    own = {name: value for name, value, usual in fields if value != usual}
    return own | {"order": 1e308} if cell.order == math.inf else own
