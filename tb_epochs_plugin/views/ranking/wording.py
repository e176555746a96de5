"""The phrases that both the sentences and the table use."""

from __future__ import annotations

import math

from tb_epochs_plugin.model.timeline import Axis
from tb_epochs_plugin.views.ranking.question import Score
from tb_epochs_plugin.views.ranking.rows import Row
from tb_epochs_plugin.views.text import digits

_MOST_PERCENT = 10  # times the best value


def amount(axis: Axis, at: float, *, estimated: bool = False) -> str:
    return digits.with_unit(axis, digits.position(axis, at, estimated=estimated))


def span(row: Row, axis: Axis) -> str:
    """Return its best place. A group's members may be best at different ones."""
    rough = axis in row.place.estimated
    places = [digits.position(axis, at, estimated=rough) for at in dict.fromkeys(row.span(axis))]
    return " to ".join(dict.fromkeys(places))


def is_assumed(row: Row) -> bool:
    return any(training.timeline.source == "assumed" for training in row.trainings)


def epoch_remarks(row: Row) -> str:
    """Return what to know before looking for that epoch's checkpoint."""
    found = ["assumed"] * is_assumed(row)
    if not row.is_group and (logged := row.counted[0].logged_epoch) is not None:
        found.append(f"logged as epoch {logged}")
    return ", ".join(found)


def counted(row: Row) -> str:
    """Return how many stand behind a group's mean: `3`, or `3 of 4; 1 diverged`."""
    own, size = len(row.counted), len(row.trainings)
    lost = (len(row.diverged), "diverged"), (len(row.cut_short), "cut short")
    why = "".join(f"; {number} {reason}" for number, reason in lost if number)
    return f"{own} of {size}{why}" if own < size else f"{own:,}"


def members(row: Row) -> str:
    """Return the same for a sentence: `3 trainings`, or `3 of 4 trainings (1 diverged)`."""
    number, _, why = counted(row).partition("; ")
    plural = "s" * (len(row.trainings) > 1)
    return f"{number} training{plural}" + f" ({why})" * bool(why)


def worse_by(row: Row, score: Score) -> float | None:
    """Return by what share of the best value the last is worse."""
    best, last = row.mean_of(lambda one: one.best), row.mean_of(lambda one: one.last)
    if best is None or last is None or not math.isfinite(last):
        return None
    loss = max(last - best if score.lower_is_better else best - last, 0)
    return loss / abs(best) if best else math.inf if loss else 0


def worsening(row: Row, score: Score) -> str:
    """Return how the last value stands to the best: `21% worse`, or `still improving`."""
    if all(len(result.chooser) < 2 for result in row.counted):
        return ""
    if all(result.is_improving for result in row.counted):
        return "still improving"
    last, share = row.mean_of(lambda one: one.last), worse_by(row, score)
    if last is None or share is None or share > _MOST_PERCENT:
        return digits.value(math.nan if last is None else last)
    if not share:
        return "as good"
    return "<0.1% worse" if share < 0.001 else f"{share:.{0 if share > 0.0995 else 1}%} worse"
