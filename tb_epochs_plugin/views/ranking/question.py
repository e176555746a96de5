"""What to rank by: the user's choices, with those left open filled in from the logs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from tb_epochs_plugin.conventions import vocabulary as vocab
from tb_epochs_plugin.conventions.vocabulary import TRAIN
from tb_epochs_plugin.model.timeline import Axis
from tb_epochs_plugin.model.training import Stream, Training
from tb_epochs_plugin.settings.view import View
from tb_epochs_plugin.views.values.epoch_values import (
    MetricKey,
    logged_streams,
    metric_key,
    streams_of,
)
from tb_epochs_plugin.views.values.judging import judged_by
from tb_epochs_plugin.views.values.metrics import Metric
from tb_epochs_plugin.views.values.splits import split_key

_MOST_OTHERS = 6
_MOST_TESTS = 4  # columns that nobody asked for
# Trainers differ in their word for the set that models are chosen by.
_VALIDATION = ("val", "valid", "validation", "dev", "eval", "evaluation")


@dataclass(frozen=True)
class Choices:
    """None leaves a choice to the logs, and so does a name that they do not hold."""

    metric: str | None = None
    split: str | None = None
    lower_is_better: bool | None = None
    directions: Mapping[str, bool] = field(default_factory=dict)  # the same, of other metrics
    select_on: str | None = None  # the split on which each training's epoch is chosen
    show: Sequence[str] | None = None  # each `SPLIT/METRIC`, or a tag
    baseline: str | None = None
    target: float | None = None
    until: tuple[Axis, float] | None = None  # the budget: later values do not count
    axis: Axis = "epoch"  # on which the race to the target is run

    @staticmethod
    def of(view: View, axis: Axis) -> Choices:
        return Choices(
            view.best_metric,
            view.best_split,
            view.lower_is_better,
            dict(view.directions),
            view.select_on,
            view.show,
            view.baseline,
            view.target,
            view.budget,
            axis,
        )


@dataclass(frozen=True)
class Score:
    """One metric on one split."""

    metric: str
    split: str
    lower_is_better: bool
    words: tuple[str, ...]  # what a training may call the split
    name: str = field(compare=False)  # of its column: `test/acc`

    @property
    def title(self) -> str:
        return f"{self.split} {self.metric}"

    def of(self, training: Training) -> Stream | None:
        """Return the training's epoch values, or its batches where it has none."""
        key = metric_key(self.metric), False
        logged = logged_streams(training).get(key, ())
        for word in self.words:
            own = [stream for stream in logged if split_key(stream.split) == word]
            if any(stream.per == "batch" for stream in own):  # their means may be needed
                own = [s for s in streams_of(training, key) if split_key(s.split) == word]
            if own:
                return max(own, key=lambda stream: stream.per == "epoch")
        return None


@dataclass(frozen=True)
class Question:
    choices: Choices = field(compare=False)
    ranked: Score
    chooser: Score  # each training's epoch is that of its best value of this
    is_fit: bool  # else nobody chose the metric, and it tells no winner
    splits: tuple[str, ...]  # those on which the trainings have the ranked metric
    shown: tuple[Score, ...]  # reported beside it; by default the test scores
    others: tuple[Score, ...]  # the ranked split's other losses and scores


class Scores:
    """The scores that some trainings have."""

    def __init__(self, trainings: Sequence[Training], metrics: Sequence[Metric]) -> None:
        self._logged = list(map(logged_streams, trainings))
        held = set[MetricKey]().union(*self._logged)
        self.all = [metric for metric in metrics if not metric.histogram]
        self.metrics = [one for one in self.all if (metric_key(one.name), False) in held]
        self.results = [one for one in self.metrics if not one.group and not one.folded]
        self._held: dict[str, set[frozenset[str]]] = {}

    def splits(self, metric: Metric) -> list[str]:
        held = frozenset[str]().union(*self._splits_by_training(metric))
        return [split for split in metric.splits if split_key(split) in held]

    def score(self, metric: Metric, split: str) -> Score | None:
        """`val` may stand for `dev`, unless a training with both shows that they differ."""
        key, held = split_key(split), self._splits_by_training(metric)
        alike = _VALIDATION if key in _VALIDATION else ()
        words = key, *(word for word in alike if not any({key, word} <= own for own in held))
        if all(own.isdisjoint(words) for own in held):
            return None
        return Score(metric.name, split, metric.lower_is_better, words, f"{split}/{metric.name}")

    def offered(self) -> Iterator[str]:
        """Yield each `SPLIT/METRIC`."""
        return (f"{split}/{one.name}" for one in self.metrics for split in self.splits(one))

    def named(self, name: str) -> Score | None:
        """Return the score that `test/acc` names, or the tag that it was logged under."""
        split, _, rest = name.partition("/")
        for metric in self.metrics:
            is_meant = metric_key(metric.name) == metric_key(rest)
            if is_meant and (
                score := self.score(metric, split) or self.score(metric, split.lower())
            ):
                return replace(score, name=name)
        for metric in self.metrics:
            splits = {s.split for s in self._streams(metric) if s.origins[0].tag == name}
            if len(splits) == 1 and (score := self.score(metric, splits.pop())):
                return replace(score, name=name)
        # `test/acc` is also the accuracy that was logged as `test_acc` or `test/accuracy`.
        alike = [one for one in self.metrics if vocab.meaning(one.name) == vocab.meaning(rest)]
        score = self.score(alike[0], split) if len(alike) == 1 and rest else None
        return score and replace(score, name=name)

    def _streams(self, metric: Metric) -> Iterator[Stream]:
        key = metric_key(metric.name), False
        return (s for own in self._logged for s in own.get(key, ()))

    def _splits_by_training(self, metric: Metric) -> set[frozenset[str]]:
        if metric.name not in self._held:
            key = metric_key(metric.name), False
            spelled = {tuple([s.split for s in own.get(key, ())]) for own in self._logged}
            self._held[metric.name] = {frozenset(map(split_key, splits)) for splits in spelled}
        return self._held[metric.name]


def is_test(split: str) -> bool:
    """Tell whether `split` is held out, and is not there to choose models by."""
    return "train" not in split and not split.lower().startswith(("val", "vail", "dev", "eval"))


def question_of(
    trainings: Sequence[Training], metrics: Sequence[Metric], choices: Choices
) -> Question | None:
    """Return None if the trainings have no scalar."""
    scores = Scores(trainings, metrics)
    # A target belongs to its metric, so that stays even if none of the trainings has it.
    among = scores.metrics if choices.target is None else scores.all
    wanted = metric_key(choices.metric or "")
    metric = next((one for one in among if metric_key(one.name) == wanted), None)
    metric = metric or judged_by([one for one in scores.metrics if not one.folded], trainings)
    is_fit = metric is not None
    if (metric := metric or next(iter(scores.metrics), None)) is None:
        return None

    def directed(score: Score) -> Score:
        lower = choices.lower_is_better if score.metric == metric.name else None
        if lower is None:
            lower = choices.directions.get(score.metric, score.lower_is_better)
        return replace(score, lower_is_better=lower)

    splits = scores.splits(metric)
    usual = next((split for split in splits or metric.splits if split != TRAIN), TRAIN)
    found = scores.score(metric, choices.split or usual) or scores.score(metric, usual)
    ranked = directed(found or Score(metric.name, usual, metric.lower_is_better, (), metric.name))
    chooser = directed(_chooser(scores, metric, ranked, choices.select_on, trainings))
    asked = _tests(scores, metric) if choices.show is None else map(scores.named, choices.show)
    shown = dict.fromkeys(directed(score) for score in asked if score)
    if choices.show is None:
        shown.pop(ranked, None)
    beside = (scores.score(one, ranked.split) for one in scores.results if one is not metric)
    others = islice(
        (s for s in map(directed, filter(None, beside)) if s not in shown), _MOST_OTHERS
    )
    return Question(choices, ranked, chooser, is_fit, tuple(splits), tuple(shown), tuple(others))


def _chooser(
    scores: Scores, metric: Metric, ranked: Score, split: str | None, trainings: Sequence[Training]
) -> Score:
    """A test's best epoch flatters it, so that is chosen on validation wherever there is one."""
    if split is None and not is_test(ranked.split):
        return ranked

    def on_split(one: Metric) -> Score | None:
        usable = (own for own in scores.splits(one) if "train" not in own and not is_test(own))
        chosen = split or next(usable, None)
        return scores.score(one, chosen) if chosen else None

    if same := on_split(metric):
        return ranked if same.words[0] in ranked.words else same
    other = judged_by([one for one in scores.results if on_split(one)], trainings)
    return (other and on_split(other)) or ranked


def _tests(scores: Scores, ranked: Metric) -> list[Score]:
    """Return the ranked metric and the first score of each test split."""
    found: list[Score | None] = []
    tests = (split for one in scores.results for split in one.splits if is_test(split))
    for split in dict.fromkeys(tests):
        own = [score for one in scores.results if (score := scores.score(one, split))]
        first = next((score for score in own if not vocab.is_loss(score.metric)), None)
        same = scores.score(ranked, split)
        found += [same] if same and not vocab.is_loss(same.metric) else [same, first]
        found += own[:1] if same is None and first is None else []
    return list(filter(None, found))[:_MOST_TESTS]
