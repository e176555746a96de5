"""What a tag means beside the others: its split if it names none, and whose counterpart it is."""

from __future__ import annotations

from collections.abc import Sequence

from tb_epochs_plugin.conventions import vocabulary as vocab
from tb_epochs_plugin.model.series import Series
from tb_epochs_plugin.model.tolerances import MANY_MORE, MOST

_UNNAMED = "eval"  # the held-out split of a log that names none
_OBJECTIVES = frozenset(["elbo", "lml", "likelihood"])  # like a loss, what training itself raises


def with_splits(everything: Sequence[Series]) -> Sequence[Series]:
    """Return the series, with each score that was measured on held-out data in such a split."""
    values = [series for series in everything if series.label.role == "value"]
    unnamed = [series for series in values if _is_unnamed_score(series)]
    if not unnamed:
        return everything
    held_out = [series for series in values if series.label.held_out]
    losses = [s for s in values if not s.label.held_out and vocab.is_loss(s.label.metric)]
    named = {(s.label.metric.casefold(), s.label.held_out) for s in values if s.label.names_split}
    moved = {}
    for series in unnamed:
        metric = series.label.metric.casefold()
        if (metric, True) not in named and (
            split := _split(series, held_out, losses, (metric, False) in named)
        ):
            moved[series] = series.labelled(split=split)
    return [moved.get(series, series) for series in everything]


def with_shared_names(everything: Sequence[Series]) -> Sequence[Series]:
    """Give a train and a held-out result one name if theirs agree: `avg_acc` and `accuracy`."""
    names: dict[bool, set[str]] = {False: set(), True: set()}
    for label in (series.label for series in everything):
        if label.role == "value" and vocab.is_result(label.metric):
            names[label.held_out].add(label.metric)
    alike: dict[frozenset[str], list[tuple[bool, str]]] = {}
    for held_out, own in names.items():
        for name in own:
            alike.setdefault(vocab.meaning(name), []).append((held_out, name))
    pairs = [sorted(pair) for pair in alike.values() if len(pair) == 2 and pair[0][0] != pair[1][0]]
    renamed = {side: min((name for _, name in pair), key=len) for pair in pairs for side in pair}
    renamed = {side: name for side, name in renamed.items() if name != side[1]}
    found = [renamed.get((series.label.held_out, series.label.metric)) for series in everything]
    return [s.labelled(metric=new) if new else s for s, new in zip(everything, found, strict=True)]


def _is_unnamed_score(series: Series) -> bool:
    label = series.label
    if label.names_split or label.rate == "batch" or not vocab.is_result(label.metric):
        return False
    return not vocab.words(label.metric) & (vocab.LOSS_WORDS | vocab.EPISODE_WORDS | _OBJECTIVES)


def _split(
    series: Series, held_out: Sequence[Series], losses: Sequence[Series], has_train: bool
) -> str | None:
    """Return the held-out split that a score belongs to, or None if it belongs to training."""
    partners = [other for other in held_out[:50] if _same_steps(series, other)]
    beside = [loss for loss in losses[:50] if _same_steps(series, loss)]
    # Where train values say that they are, one that does not is something else.
    contrast = bool(beside) and all(loss.label.names_split for loss in beside)
    if partners:
        return partners[0].label.split if has_train or contrast or not beside else None
    rare = bool(losses) and not beside and max(map(len, losses)) >= MANY_MORE * len(series)
    if (
        has_train
        or rare
        or (contrast and vocab.words(series.label.metric) & vocab.EVALUATION_WORDS)
    ):
        return _UNNAMED
    return None


def _same_steps(one: Series, other: Series) -> bool:
    shared = min(len(one), len(other), 1000)
    if abs(len(one) - len(other)) > 1:
        return False
    return bool((one.step[:shared] == other.step[:shared]).mean() >= MOST)
