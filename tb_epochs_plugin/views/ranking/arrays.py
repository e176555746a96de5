"""The ranking as columns of numbers, for `best()` and for CSV."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from operator import methodcaller

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.model.timeline import AXES, Axis
from tb_epochs_plugin.views.ranking.question import Score
from tb_epochs_plugin.views.ranking.ranking import Ranking
from tb_epochs_plugin.views.ranking.rows import Row
from tb_epochs_plugin.views.text.csv_text import to_csv
from tb_epochs_plugin.views.text.export import column_of

ADDITIONS = (
    *("tokens", "seconds_per_epoch", "seconds_left", "members", "deviation", "estimated"),
    *("checkpoint", "state"),
)


def estimated_columns(row: Row, axes: Sequence[Axis]) -> list[str]:
    """Return the columns of these axes in which `row` has a place that is not exact."""
    late = row.reached.estimated if row.reached else ()
    own = [column_of(axis) for axis in axes if axis in row.place.estimated]
    return own + [f"target_{column_of(axis)}" for axis in axes if axis in late]


def axes_of(ranking: Ranking, additions: Sequence[str]) -> list[Axis]:
    """Return the axes that have a column."""
    further = ["tokens"] * ("tokens" in additions)
    return list(dict.fromkeys([*AXES, *further, ranking.question.choices.axis]))


def arrays_of(ranking: Ranking, additions: Sequence[str] = ()) -> dict[str, Array]:
    """Return one array per column: float64, or objects for text. Unknown is NaN, or None."""
    rows, question = ranking.rows, ranking.question
    axes = axes_of(ranking, additions)

    def numbers(of: Callable[[Row], float | None]) -> Array:
        return np.array([of(row) for row in rows], float)

    def texts(of: Callable[[Row], str | None]) -> Array:
        return np.array([of(row) for row in rows], object)

    def places(axes: Sequence[Axis]) -> dict[str, Array]:
        best = {column_of(a): np.array([row.place.at.get(a) for row in rows], float) for a in axes}
        raced = axes if question.choices.target is not None else ()
        return best | {
            f"target_{column_of(a)}": numbers(methodcaller("reached_at", a)) for a in raced
        }

    def deviations(score: Score) -> Array:
        return numbers(lambda row: one.deviation if (one := row.sample(score)) else None)

    def gains(name: str, score: Score) -> dict[str, Array]:
        found = [ranking.gain(row, score) for row in rows]
        table = {
            f"{name}.{part}": np.array([gain and getattr(gain, part) for gain in found], float)
            for part in ("difference", "low", "high")
        }
        return table if ranking.baseline else {}

    def shown(score: Score) -> dict[str, Array]:
        means = numbers(lambda row: one.mean if (one := row.sample(score)) else None)
        spread = {f"{score.name}.deviation": deviations(score)} if ranking.groups else {}
        return {score.name: means, **spread, **gains(score.name, score)}

    further: dict[str, Callable[[], Array]] = {
        "seconds_per_epoch": lambda: numbers(lambda r: r.mean_of(lambda r: r.seconds_per_epoch)),
        "seconds_left": lambda: numbers(ranking.seconds_left),
        "members": lambda: numbers(lambda row: len(row.counted)),
        "deviation": lambda: deviations(question.ranked),
        "estimated": lambda: texts(lambda row: " ".join(estimated_columns(row, axes))),
        "checkpoint": lambda: texts(ranking.checkpoint),
        "state": lambda: texts(ranking.state),
    }
    table = {
        "training": texts(lambda row: row.name),
        "split": texts(lambda row: row.split or question.ranked.split),
        "metric": texts(lambda _: question.ranked.metric),
        "value": numbers(lambda row: row.value),
        **places(AXES),
        **places(axes[len(AXES) :]),
        **{name: column() for name, column in further.items() if name in additions},
        **gains("value", question.ranked),
    }
    for score in question.shown:
        table |= {name: column for name, column in shown(score).items() if name not in table}
    keys = sorted({key for row in rows for one in row.trainings for key in one.hparams})
    return table | {
        f"hparams.{key}": np.array([row.shared(methodcaller("get", key)) for row in rows], object)
        for key in keys
    }


def as_csv(table: Mapping[str, Array]) -> Iterator[str]:
    """Yield the CSV of `arrays_of`, piece by piece."""
    blocks = (
        {name: _cell(name, column[row : row + 1]) for name, column in table.items()}
        for row in range(len(table["training"]))
    )
    return to_csv(list(table), blocks)


def _cell(name: str, one: Array) -> Array | str:
    """Return a row's cell with the digits that `export` gives it. A group's mean may have more."""
    (value,) = one.tolist()
    if one.dtype == object:
        return value or ""
    if name == "value" or "/" in name:
        with np.errstate(over="ignore"):
            logged = one.astype(np.float32)
        return logged if logged.item() == value else one
    if name.endswith(("step", "samples", "tokens")) and value >= 0:
        return f"{value:f}".rstrip("0").rstrip(".")
    return one
