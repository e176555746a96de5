"""The metric that a project is judged by, and so is ranked by unless the user chooses another."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Protocol, TypeVar

from tb_epochs_plugin.conventions import vocabulary as vocab
from tb_epochs_plugin.model.training import Training

# The settings in which transformers, fairseq and Lightning's callbacks name their criterion.
_CRITERIA = ("metric_for_best_model", "best_checkpoint_metric", "monitor")
_AVERAGE_PRECISION = frozenset(["map", "map50", "ap", "ap50", "ap75"])
_REWARDS = frozenset(["reward", "rewards", "rew", "return", "returns"])
_NOT_THE_REWARD = frozenset(["chosen", "rejected", "margins", "std", "min", "max", "loss"])
# Losses that chase a moving goal, and so do not fall as the model improves.
_COSTS = vocab.LOSS_WORDS | {"error", "err"}
_GENERATOR = frozenset(["g", "gen", "generator"])
_DISCRIMINATOR = frozenset(["d", "dis", "disc", "discr", "discriminator", "critic"])
_IN_A_GAME = frozenset(["adv", "adversarial", "gan", "discriminator", "policy", "actor", "critic"])


class Candidate(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def splits(self) -> Sequence[str]: ...

    @property
    def tags(self) -> Sequence[str]: ...


_Metric = TypeVar("_Metric", bound=Candidate)


def judged_by(metrics: Sequence[_Metric], trainings: Iterable[Training]) -> _Metric | None:
    """Return the first of `metrics` that is fit to rank by, if any is."""
    if stated := _stated(metrics, trainings):
        return stated
    results = [one for one in metrics if vocab.is_result(one.name) or _is_own_score(one)]
    held_out = list(filter(_is_held_out, results))
    if precisions := [one for one in held_out if vocab.words(one.name) & _AVERAGE_PRECISION]:
        return next((one for one in precisions if "95" in one.name), precisions[0])
    if not any(_is_whole_loss(one) for one in held_out):
        rewards = (one for one in results if vocab.words(one.name) & _REWARDS)
        if reward := next((r for r in rewards if not vocab.words(r.name) & _NOT_THE_REWARD), None):
            return reward
    if _is_a_game(results):
        results = list(filter(_stands_outside_the_game, results))
    for some in (list(filter(_is_held_out, results)), results):
        losses = Counter(_folder(one) for one in some if vocab.is_loss(one.name))
        fit = [one for one in some if losses[_folder(one)] < 2 or not _is_partial_loss(one)]
        if fit:
            return next((one for one in fit if vocab.is_result(one.name)), fit[0])
    return None


def _stated(metrics: Sequence[_Metric], trainings: Iterable[Training]) -> _Metric | None:
    """Return the metric by which most trainings chose their own best checkpoint."""
    names = Counter(
        value
        for training in trainings
        for key, value in training.hparams.settings.items()
        if key.endswith(_CRITERIA) and key.rpartition(".")[2] in _CRITERIA
    )
    named = (one for name, _ in names.most_common() for one in metrics if _is_named(one, name))
    return next(named, None)


def _is_named(metric: Candidate, name: str) -> bool:
    """transformers calls it `eval_f1` or `f1`, and logs it as `eval/f1`."""
    return name in metric.tags or name.removeprefix("eval_").casefold() == metric.name.casefold()


def _is_held_out(metric: Candidate) -> bool:
    return any(split != vocab.TRAIN for split in metric.splits)


def _is_own_score(metric: Candidate) -> bool:
    """Whatever else is measured on held-out data, under a name that we do not know."""
    is_plain = vocab.may_be_result(metric.name) and "memory" not in vocab.words(metric.name)
    return is_plain and _is_held_out(metric)


def _is_whole_loss(metric: Candidate) -> bool:
    """As `total_loss` and `info/loss` are, and `box_loss` and `loss/g/total` are not."""
    names = metric.name, metric.name.rpartition("/")[2]
    return any(vocab.meaning(name) in ({"loss"}, {"cost"}) for name in names)


def _is_partial_loss(metric: Candidate) -> bool:
    return vocab.is_loss(metric.name) and not _is_whole_loss(metric)


def _folder(metric: Candidate) -> str:
    return metric.name.rpartition("/")[0]


def _is_a_game(results: Sequence[Candidate]) -> bool:
    """Tell whether two networks play against each other, or an agent against its environment."""
    named = (vocab.words(one.name) for one in results)
    words = {word for own in named if own & _COSTS for word in own}
    return bool(words & _IN_A_GAME or (words & _GENERATOR and words & _DISCRIMINATOR))


def _stands_outside_the_game(metric: Candidate) -> bool:
    if vocab.words(metric.name) & (_GENERATOR | _DISCRIMINATOR | _IN_A_GAME):
        return False
    return _is_held_out(metric) or not vocab.is_loss(metric.name)
