"""`best`: a logdir's trainings, ranked."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from tb_epochs_plugin.api.choices import (
    Names,
    chosen_axis,
    chosen_metrics,
    each,
    one_of,
)
from tb_epochs_plugin.api.load import hparams_notices, notices
from tb_epochs_plugin.api.view import opened, with_flags
from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.model.catalog import Trainings
from tb_epochs_plugin.model.timeline import Axis
from tb_epochs_plugin.model.training import Training
from tb_epochs_plugin.settings.given import Given
from tb_epochs_plugin.views.ranking.arrays import ADDITIONS, arrays_of, estimated_columns
from tb_epochs_plugin.views.ranking.headline import as_text, verdict
from tb_epochs_plugin.views.ranking.notes import exclusions
from tb_epochs_plugin.views.ranking.question import Choices, Scores
from tb_epochs_plugin.views.ranking.ranking import Ranking, rank
from tb_epochs_plugin.views.scene.selection import Selection, Where
from tb_epochs_plugin.views.scene.stage import Scene, only
from tb_epochs_plugin.views.text.printable import printable
from tb_epochs_plugin.views.trainings.seeds import group_named, seed_groups
from tb_epochs_plugin.views.values.epoch_values import metric_key
from tb_epochs_plugin.views.values.metrics import metrics_of
from tb_epochs_plugin.views.values.splits import split_key

# `{"epoch": 5}` or `("epoch", 5)`, or as on the command line: `"epoch=5"`.
Until = Mapping[str, float] | tuple[str, float] | str
_MOST_NAMED = 10


def best(
    logdir: str | os.PathLike[str],
    *,
    view: str | None = None,
    metric: str | None = None,
    split: str | None = None,
    best: Literal["lower", "higher"] | None = None,
    select_on: str | None = None,
    show: Names | None = None,
    baseline: str | None = None,
    target: float | None = None,
    until: Until | None = None,
    axis: str | None = None,
    where: Where | None = None,
    group_by: Names | None = None,
    group_seeds: bool = False,
    add: str | Iterable[str] = (),
    **given: Any,
) -> dict[str, Array]:
    """Return a row for each training or group, the best first, as columns for `pandas.DataFrame`.

    The keywords are the flags of `tb-epochs best`, and the columns are those of its CSV; a place
    that is unknown, or a target that was never reached, is NaN. `until` and `where` take a dict,
    such as `{"epoch": 5}` and `{"lr": [0.1, 0.01]}`. `given` is as in `load`. Whoever is left
    out is a warning, and so is an estimate on an axis that was asked for.
    """
    additions = additions_of(add)
    scene = opened(os.fspath(logdir), view, Given.parse(given))
    ranking = ranked(
        with_flags(scene, where=where, group_by=group_by, group_seeds=group_seeds),
        metric=metric,
        split=split,
        best=best,
        select_on=select_on,
        show=show,
        baseline=baseline,
        target=target,
        until=until,
        axis=axis,
    )
    choices = ranking.question.choices
    asked = [choices.axis, *(choices.until or ())[:1], *["tokens"] * ("tokens" in additions)]
    axes = [] if "estimated" in additions else list(map(str, asked))
    for warning in (
        *notices(scene.found),
        *unfit(ranking),
        *caveats(ranking),
        *estimates(ranking, axes),
    ):
        warnings.warn(warning, stacklevel=2)
    return arrays_of(ranking, additions)


def additions_of(names: str | Iterable[str]) -> list[str]:
    """Return the `ADDITIONS` in a list, or in a text with commas."""
    text = names if isinstance(names, str) else ",".join(names)
    return [one_of("an added column", name, ADDITIONS) for name in text.replace(",", " ").split()]


def ranked(
    scene: Scene,
    *,
    metric: str | None = None,
    split: str | None = None,
    best: str | None = None,
    select_on: str | None = None,
    show: Names | None = None,
    baseline: str | None = None,
    target: float | None = None,
    until: Until | None = None,
    axis: str | None = None,
) -> Ranking:
    """Return the scene's ranking as the flags change it. A ValueError lists what they may be."""
    found, chosen, trainings, now = scene.found, scene.selection, scene.shown, scene.now
    view = scene.view if target is None else replace(scene.view, target=target)
    scores = Scores(trainings, metrics_of(found))
    if metric is not None:
        metric, split = _metric(only(found, trainings), metric, split, scores)
        view = view.ranking_by(metric, target)
    groups = chosen.groups
    if baseline is not None:
        baseline, groups = _baseline(baseline, chosen)
    for name in each(show or ()):
        if scores.named(name) is None:
            one_of("what is shown", name, list(scores.offered()))
    flags: dict[str, Any] = {
        "split": split and split_key(split),
        "lower_is_better": one_of("best", best, ("lower", "higher")) == "lower" if best else None,
        "select_on": select_on and split_key(select_on),
        "show": None if show is None else each(show),
        "baseline": baseline,
        "until": None if until is None else _budget(until, trainings),
    }
    flags = {name: value for name, value in flags.items() if value is not None}
    choices = Choices.of(view, scene.axis if axis is None else chosen_axis(trainings, axis))
    choices = replace(choices, **flags)
    if (ranking := rank(found, trainings, groups, choices, now)) is None:
        raise ValueError("trainings cannot be ranked by a histogram")
    spelled = replace(choices, **_splits(ranking, scores, flags))
    return (
        ranking if spelled == choices else rank(found, trainings, groups, spelled, now) or ranking
    )


def _metric(
    found: Trainings, name: str, split: str | None, scores: Scores
) -> tuple[str, str | None]:
    """A metric that is named by its tag, or as `test/acc`, also names its split."""
    is_plain = any(metric_key(one.name) == metric_key(name) for one in scores.metrics)
    if not is_plain and (score := scores.named(name)):
        return score.metric, split or score.split
    (metric,) = chosen_metrics(found, name).values()
    if metric.histogram:
        raise ValueError("trainings cannot be ranked by a histogram")
    return metric.name, split


def _splits(ranking: Ranking, scores: Scores, flags: Mapping[str, Any]) -> dict[str, Any]:
    """Return the chosen splits as the logs spell them. A ranking would pass over unknown ones."""
    question = ranking.question
    anywhere = [split for metric in scores.results for split in scores.splits(metric)]
    checks = {
        "split": (f"the split of {question.ranked.metric}", question.splits),
        "select_on": ("the split to select on", [*question.splits, *anywhere]),
    }
    spelled = {}
    for choice, (what, splits) in checks.items():
        if name := flags.get(choice):
            known = {split_key(split): split for split in splits}
            spelled[choice] = known[one_of(what, name, known)]
    return spelled


def _baseline(name: str, chosen: Selection) -> tuple[str, dict[str, list[Training]]]:
    """Return the baseline's row, and the groups. To name a group of seeds is to group them."""
    name, alone = name.rstrip("/"), [training.name for training in chosen.alone]
    groups = chosen.groups or ({} if name in alone else seed_groups(chosen.trainings))
    name = group_named(name, groups, chosen.trainings)
    name = one_of("the baseline", name, [*groups, *alone])
    return name, groups if name in groups else chosen.groups


def _budget(until: Until, trainings: Sequence[Training]) -> tuple[Axis, float]:
    try:
        if isinstance(until, Mapping):
            ((axis, amount),) = until.items()
            most = float(amount)
        else:
            axis, text = until.rsplit("=", 1) if isinstance(until, str) else until
            most = float(text)
    except (ValueError, TypeError):
        most = math.nan
    if not 0 <= most < math.inf:
        example = "epoch=5, tokens=1e9 or, in seconds, time=3600"
        raise ValueError(f"a budget reads AXIS=N, such as {example}, and not {until!r}")
    return chosen_axis(trainings, axis.strip()), most


def unfit(ranking: Ranking) -> Iterator[str]:
    """Yield the headline, if it warns that the first row is no winner."""
    if not ranking.question.is_fit:
        yield printable(as_text(verdict(ranking), {}, {}))


def caveats(ranking: Ranking) -> Iterator[str]:
    """Yield who is left out and why, whose epochs are assumed, and which settings are ignored."""
    yield from hparams_notices(ranking.trainings)
    for note in exclusions(ranking):
        yield printable(f"{note.lead}, {note.reason}: {_named(note.trainings)}")
    if assumed := [one.name for one in ranking.trainings if one.timeline.source == "assumed"]:
        yield printable(f"epochs are assumed (`tb-epochs show` says why): {_named(assumed)}")


def estimates(ranking: Ranking, axes: Sequence[Axis]) -> Iterator[str]:
    """Yield the columns of these axes that hold estimates."""
    if names := dict.fromkeys(n for row in ranking.rows for n in estimated_columns(row, axes)):
        yield f"there are estimates in {', '.join(names)}; add the column `estimated` to see where"


def _named(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + f" and {more:,} more" * (more > 0)
