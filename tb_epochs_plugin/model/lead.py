"""Which series leads: the one that marks a training's progress best. All others go by it."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from tb_epochs_plugin.conventions.labels import Array, Label
from tb_epochs_plugin.conventions.layout import FINAL_RESULTS
from tb_epochs_plugin.conventions.vocabulary import is_loss, is_result
from tb_epochs_plugin.model.series import Series, falls, gaps, usual_gap
from tb_epochs_plugin.model.tolerances import EPOCH_STRIDES, MANY_MORE, MOST


def leading(everything: Sequence[Series]) -> Series:
    """Return a train loss on the fastest counter, or the nearest thing to it."""
    if len(everything) == 1:
        return everything[0]
    trained = _best_by(everything, _is_trained)
    results = _best_by(trained, lambda series: is_result(series.label.metric))
    named = [series for series in results if named_for_epochs(series)]
    best = _longest([series for series in results if series not in named] or named)
    return _longest(named) if named and len(best) == 1 else best  # that may be a final result


def trains(label: Label) -> bool:
    """Tell whether it is a loss or a score of the training itself."""
    return not label.held_out and is_result(label.metric)


def named_for_epochs(series: Series) -> bool:
    """Tell whether the trainer, the user, or its name and its steps say that it counts epochs."""
    label = series.label
    if label.counts:
        return label.counts == "epochs"
    if label.role == "epoch":
        apart = {series.number.item(0) - series.first, series.number.item(-1) - series.last}
        return apart in ({0}, {1}) and series.stride in EPOCH_STRIDES
    if label.rate != "epoch" or not is_result(label.metric):
        return False
    return series.stride == 1 or (len(series) == 1 and series.first <= 1)


def shares_steps(series: Series) -> bool:
    """Tell whether its step stands still for many points, and then moves by 1 if at all."""
    rises = gaps(series.step)
    return bool(len(rises) and rises.max() <= 1 and 3 * (rises > 0).sum() <= len(series))


def in_step(series: Series, lead: Series) -> bool:
    """Tell whether `series` has the step that `lead` had when it was written."""
    before = lead.written_before(series)
    apart = abs(series.step - lead.step[(before - 1).clip(0)])[before > 0]
    return bool(len(apart) and (apart <= usual_gap(lead.step) + 1).mean() >= MOST)


def out_of_order(step: Array) -> bool:
    """Tell whether steps that fall were only written in another order, and none is done again."""
    drops = falls(step)
    if len(np.unique(step)) < len(step) or is_stray(step, drops).all():
        return False
    # After a return to a checkpoint, rarely logged batches may all have new steps too.
    depth = (step[drops - 1] - step[drops]).max()
    return bool(len(drops) * 10 > len(step) or depth <= 2 * usual_gap(step))


def is_stray(step: Array, drops: Array, most: Array | int = 1) -> Array:
    """Tell for each of the `drops` whether it is a single point, at step `most` or less."""
    last = drops == len(step) - 1
    following = step[np.minimum(drops + 1, len(step) - 1)]
    ends_low = (step[drops] < step[0]) | (step[drops] <= 0)
    alone = following > step[drops - 1]
    alone = np.where(last, ends_low & alone[:-1].all(), alone)  # or it starts again once more
    return np.asarray(alone & (step[drops] <= most) & (last | (step[drops - 1] > 1)))


def _is_trained(series: Series) -> tuple[bool, ...]:
    label = series.label
    return (
        label.role not in ("mark", "placeholder"),
        not (series.numbered or label.rescored),
        series.key[0] != FINAL_RESULTS,
        label.role != "histogram",
        not label.held_out,
        label.role == "value",
    )


def _best_by(
    pool: Sequence[Series], merit: Callable[[Series], bool | tuple[bool, ...]]
) -> list[Series]:
    merits = [merit(series) for series in pool]
    best = max(merits)
    return [series for series, own in zip(pool, merits, strict=True) if own == best]


def _longest(pool: Sequence[Series]) -> Series:
    if len(pool) == 1:
        return pool[0]
    pool = _best_by(pool, lambda s: len(s) > 1 or s.first > 1)
    most = max(map(len, pool))
    # A value that is rare and far ahead has a counter of its own, such as samples or seconds.
    pool = [series for series in pool if len(series) * 2 > most or is_loss(series.label.metric)]
    farthest = max(map(_reach, pool))
    return max((series for series in pool if _reach(series) * 2 > farthest), key=_worth)


def _worth(series: Series) -> tuple[int, bool]:
    factor = MANY_MORE if is_loss(series.label.metric) else 1
    return len(series) * factor, series.last > series.first


def _reach(series: Series) -> int:
    return max(series.last, len(series))
