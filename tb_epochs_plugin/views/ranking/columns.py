"""The columns of the ranking's table, as text. The tab, the terminal and a paper show these."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import islice
from typing import NamedTuple

from tb_epochs_plugin.model.timeline import AXES, Axis
from tb_epochs_plugin.views.ranking import wording
from tb_epochs_plugin.views.ranking.precision import Precision
from tb_epochs_plugin.views.ranking.question import Score
from tb_epochs_plugin.views.ranking.race import arrivals, last_of, sooner
from tb_epochs_plugin.views.ranking.ranking import Ranking
from tb_epochs_plugin.views.ranking.rows import Row
from tb_epochs_plugin.views.text import digits
from tb_epochs_plugin.views.trainings.differences import MOST_IN_LABEL, Difference, short_value
from tb_epochs_plugin.views.trainings.states import STATES
from tb_epochs_plugin.views.values.splits import split_key

_MOST_SETTINGS = 8


class Need(IntEnum):
    """Where room is short, the later ones go first."""

    ESSENTIAL = 0
    RESULT = 1
    USUAL = 2
    FURTHER = 3
    SPARE = 4
    REPEAT = 5  # the names spell it; it is there to sort and filter by


class Cell(NamedTuple):
    text: str
    order: float | str | None = None  # what it sorts by; None comes last
    hint: str = ""
    is_best: bool = False
    in_doubt: bool = False
    is_problem: bool = False
    setting: str | None = None  # unrounded


@dataclass(frozen=True)
class Column:
    id: str
    title: str
    of: Callable[[Row], Cell | None]
    need: Need = Need.USUAL
    hint: str = ""
    in_paper: bool = False


def in_order(ranking: Ranking) -> list[Row]:
    """Return the rows, the best first; or with a target, the first to reach it first."""
    if ranking.question.choices.target is None:
        return ranking.rows
    axis = ranking.question.choices.axis
    return arrivals(ranking.rows, axis) + [r for r in ranking.rows if r.reached_at(axis) is None]


def table_of(ranking: Ranking, rows: Sequence[Row]) -> list[tuple[Column, list[Cell | None]]]:
    """Return each column with the cells of `rows`. Those with no value stay out."""
    settings = list(_filled(_settings(ranking), rows))[:_MOST_SETTINGS]
    told = [column for column, _ in settings if column.need < Need.REPEAT][MOST_IN_LABEL:]
    settings = [(replace(c, need=Need.FURTHER) if c in told else c, own) for c, own in settings]
    columns = (one for one in _columns(ranking) if one.need < Need.SPARE or not ranking.baseline)
    return [*settings, *_filled(columns, rows)]


def _filled(
    columns: Iterator[Column], rows: Sequence[Row]
) -> Iterator[tuple[Column, list[Cell | None]]]:
    for column in columns:
        cells = [column.of(row) for row in rows]
        if any(cells):
            yield column, cells


def _columns(ranking: Ranking) -> Iterator[Column]:
    """Scores come before the places of the best value, and a target takes the room of those."""
    question, choices = ranking.question, ranking.question.choices
    racing, axis, ranked = choices.target is not None, choices.axis, question.ranked
    own_words = (split_key(row.split) for row in ranking.rows if row.counted)
    if any(word != split_key(ranked.split) for word in own_words):
        yield Column("split", "Split", lambda row: Cell(row.split, row.split), Need.ESSENTIAL)
    if racing:
        yield _lead(ranking)
        yield _to_target(axis, Need.ESSENTIAL)
    if ranking.groups:
        hint = "The trainings behind each mean"
        yield Column("members", "n", _members, Need.ESSENTIAL, hint, in_paper=True)
    is_plain = not (question.shown or ranking.baseline) and question.chooser == ranked
    best = _score(ranking, ranked, Need.RESULT if racing else Need.ESSENTIAL)
    yield replace(best, id="best", title="Best" if is_plain else ranked.title)
    if not choices.show or ranked in question.shown:
        yield _gain(ranking, ranked, Need.ESSENTIAL)
    for score in (score for score in question.shown if score != ranked):
        if choices.show or score is question.shown[-1]:
            need = Need.ESSENTIAL if choices.show else Need.RESULT
            yield from (_score(ranking, score, need), _gain(ranking, score, need))
        else:
            yield _score(ranking, score, Need.FURTHER)
    where = "epoch" if any(row.span("epoch") for row in ranking.rows[:1]) else "step"
    yield _place(where, Need.FURTHER if racing else Need.RESULT)
    yield from _state(ranking)
    for score in question.others:
        other = replace(_score(ranking, score, Need.USUAL), in_paper=False)
        need = Need.USUAL if score is question.others[0] and not racing else Need.FURTHER
        yield replace(other, title=score.metric if is_plain else score.title, need=need)
    yield _last(ranking, Need.SPARE if racing else Need.USUAL)
    yield Column("checkpoint", "Checkpoint", lambda row: _checkpoint(ranking, row), Need.FURTHER)
    budget = choices.until[0] if choices.until else axis
    is_timed = bool(ranking.differing) or "time" in (axis, budget)
    axes = dict.fromkeys([*AXES[:3], "tokens", axis, budget, *["time"] * is_timed])
    if racing:
        yield from (_to_target(on, Need.USUAL) for on in axes if on not in (axis, "step"))
    else:
        hint = "The value minus the train value at the same place"
        yield Column("gap", "Gap to train", _gap, Need.SPARE, hint)
        for on in (on for on in axes if on != where):
            yield _place(on, Need.USUAL if on in (axis, budget) else Need.SPARE)
    if is_timed:
        yield Column("speed", "Per epoch", _speed, Need.SPARE, "The mean time of an epoch")


def _settings(ranking: Ranking) -> Iterator[Column]:
    def column(setting: Difference) -> Column:
        def cell(row: Row) -> Cell | None:
            value = row.shared(setting.of)
            return None if value is None else Cell(short_value(value), _order(value), setting=value)

        def is_spelled(row: Row) -> bool:
            value = row.shared(setting.of)
            spellings = (
                f"{name} {text}"
                for name in (setting.name, setting.key)
                for text in (value, short_value(value or ""))
            )
            return value is None or not {*row.name.split(" · ")}.isdisjoint(spellings)

        repeats = setting.in_names or all(map(is_spelled, ranking.rows))
        need = Need.REPEAT if repeats else Need.USUAL
        return Column(f"hparam:{setting.key}", setting.name, cell, need, setting.key, not repeats)

    return map(column, ranking.differing[: 5 * _MOST_SETTINGS])


def _order(value: str) -> float | str:
    try:
        return float(value) if math.isfinite(float(value)) else value
    except ValueError:
        return value


def _members(row: Row) -> Cell:
    return Cell(wording.counted(row), len(row.counted))


def _score(ranking: Ranking, score: Score, need: Need) -> Column:
    precision = Precision(ranking.rows, score)
    healthy = (row for row in ranking.rows if row.is_healthy)
    # The rows stand in the order of the ranked score, so a large sweep need not be looked through.
    rivals = islice(healthy, 1 if score == ranking.question.ranked else None)
    means = [sample.mean for row in rivals if (sample := row.sample(score))]
    is_contest = len(ranking.rows) > 1 and (
        ranking.question.is_fit or score != ranking.question.ranked
    )
    best = (min if score.lower_is_better else max)(means) if means and is_contest else None

    def cell(row: Row) -> Cell | None:
        if (sample := row.sample(score)) is None:
            return None
        is_best = row.is_healthy and sample.mean == best
        return Cell(precision.sample(sample), sample.mean, is_best=is_best)

    spread = "; mean ± deviation" * bool(ranking.groups)
    hint = f"{score.title} at the best {ranking.question.chooser.title}{spread}"
    return Column(f"score:{score.name}", score.title, cell, need, hint, in_paper=True)


def _gain(ranking: Ranking, score: Score, need: Need) -> Column:
    precision = Precision(ranking.rows, score)

    def cell(row: Row) -> Cell | None:
        if row is ranking.baseline and row.sample(score):
            return Cell("baseline", 0)
        gain = ranking.gain(row, score)
        return Cell(precision.gain(gain), gain.difference) if gain else None

    title = "Δ [95% interval]" if ranking.groups else "Δ"
    hint = f"{score.title} minus the baseline's" + ", with Welch's interval" * bool(ranking.groups)
    return Column(f"gain:{score.name}", title, cell, need, hint, in_paper=True)


def _place(axis: Axis, need: Need) -> Column:
    def cell(row: Row) -> Cell | None:
        if (at := row.place.at.get(axis)) is None:
            return None
        if axis != "epoch":
            return Cell(wording.span(row, axis), at)
        hint, in_doubt = wording.epoch_remarks(row), wording.is_assumed(row)
        return Cell(wording.span(row, axis), at, hint, in_doubt=in_doubt)

    hint = "The time up to the best value" if axis == "time" else ""
    return Column(axis, _axis_title(axis), cell, need, hint)


def _axis_title(axis: Axis) -> str:
    """A logged counter is named by its tag."""
    return axis.capitalize() if axis in (*AXES, "tokens") else axis


def _state(ranking: Ranking) -> Iterator[Column]:
    """Where all have finished, or all are old logs with no plan, the state is no news."""
    states = {row: ranking.state(row) for row in ranking.rows}

    def state(row: Row) -> Cell | None:
        if (own := states[row]) is None:
            return None
        some = f"{len(row.diverged)} " * (own == "diverged" and row.is_group and row.is_healthy)
        return Cell(f"{some}{own}", STATES.index(own), is_problem=own == "diverged")

    def end(row: Row) -> Cell | None:
        left = ranking.seconds_left(row)
        return Cell(digits.position("time", left, estimated=True), left) if left else None

    seen = set(states.values()) - {None}
    if len(states) > 1 and (len(seen) > 1 or seen & {"diverged", "running"}):
        need = Need.RESULT if "diverged" in seen and not ranking.groups else Need.FURTHER
        yield Column("state", "State", state, need)
    if len(states) > 1 or ranking.differing:
        yield Column("ends", "Ends in", end, hint="At its speed so far")


def _last(ranking: Ranking, need: Need) -> Column:
    chooser = ranking.question.chooser

    def cell(row: Row) -> Cell | None:
        text, last = wording.worsening(row, chooser), row.mean_of(lambda one: one.last)
        if not text or last is None:
            return None
        return Cell(text, wording.worse_by(row, chooser), f"The last value is {digits.value(last)}")

    return Column("last", "At the end", cell, need, f"The last {chooser.title} against the best")


def _checkpoint(ranking: Ranking, row: Row) -> Cell | None:
    path = ranking.checkpoint(row)
    return Cell(path.rpartition("/")[2], path, path) if path else None


def _gap(row: Row) -> Cell | None:
    gap = row.mean_of(lambda result: result.gap)
    return None if gap is None else Cell(digits.value(gap), gap)


def _speed(row: Row) -> Cell | None:
    seconds = row.mean_of(lambda result: result.seconds_per_epoch)
    return None if seconds is None else Cell(digits.duration(seconds), seconds)


def _lead(ranking: Ranking) -> Column:
    axis = ranking.question.choices.axis
    order = arrivals(ranking.rows, axis)
    places, last = {row: at for at, row in enumerate(order)}, order and last_of(order, axis)
    has_leads = any(sooner(row, last, axis) for row in order) if last else False
    never = "not within budget" if ranking.question.choices.until else "never"

    def cell(row: Row) -> Cell:
        if row.reached is None:
            return Cell(f"{len(row.arrived)} of {row.runners}" if row.arrived else never)
        if not last or row not in places:
            return Cell("reached")
        return Cell(sooner(row, last, axis) or ("last" if has_leads else "reached"), places[row])

    hint = f"Compared by {axis} with the last to reach the target"
    return Column("target", "Target", cell, Need.ESSENTIAL, hint, in_paper=True)


def _to_target(axis: Axis, need: Need) -> Column:
    def cell(row: Row) -> Cell | None:
        if row.reached is None or (at := row.reached_at(axis)) is None:
            return None
        text = digits.position(axis, at, estimated=axis in row.reached.estimated)
        return Cell(text, at, in_doubt=axis == "epoch" and wording.is_assumed(row))

    title = f"{_axis_title(axis)}{'s' * (axis in ('epoch', 'step'))} to target"
    return Column(f"target:{axis}", title, cell, need, in_paper=need == Need.ESSENTIAL)
