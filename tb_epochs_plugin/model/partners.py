"""Which training a resumed one continues, when it was resumed into a new directory."""

from __future__ import annotations

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tb_epochs_plugin.conventions.layout import parent_of
from tb_epochs_plugin.conventions.vocabulary import is_loss, is_result, words
from tb_epochs_plugin.hparams.keys import is_noise, is_noisy
from tb_epochs_plugin.model.remembered import remembered
from tb_epochs_plugin.model.restarts.loss import jump
from tb_epochs_plugin.model.timeline import Axis
from tb_epochs_plugin.model.training import Stream, Training

_MOST_PARTNERS = 50
_CLEAR_LEAD = 2  # of the likeliest partner's score; with less it is a tie
_FACT = 100
_PLANS = frozenset(["epochs", "steps", "iters"])


class Partners(NamedTuple):
    """The trainings that one may continue, the likeliest first."""

    names: tuple[str, ...]
    clear: bool  # nothing speaks as much for the second


class _Span(NamedTuple):
    """Where a training begins and ends, by axis, and how far off its beginning may be."""

    began: dict[Axis, float]
    ended: dict[Axis, float]
    slack: dict[Axis, float]
    resumed: bool


def partners_of(trainings: Sequence[Training]) -> dict[str, Partners]:
    """Return, by name, the partners of each training that begins past the start."""
    if len(trainings) < 2 or not any(map(_is_resumed, trainings)):
        return {}
    spans = {training: _span(training) for training in trainings if not training.empty}
    candidates = (one for family in _families(list(spans)) for one in _candidates(family, spans))
    return {later.name: own for later, earlier in candidates if (own := _ranked(later, *earlier))}


def _is_resumed(training: Training) -> bool:
    first = training.span[0] - training.interval
    epoch = training.timeline.ramps.get("epoch")
    return epoch.at(first) > 0.5 if epoch else first > training.interval + 1


@remembered()
def _span(training: Training) -> _Span:
    first, last = training.span
    began, ended, slack = {}, {}, {}
    for axis in ("epoch", "step"):
        if ramp := training.timeline.ramps.get(axis):
            began[axis], ended[axis] = ramp.at(first - training.interval), ramp.at(last)
            slack[axis] = ramp.at(first) - began[axis] + 0.05
    return _Span(began, ended, slack, _is_resumed(training))


def _families(trainings: Sequence[Training]) -> list[list[Training]]:
    """Group siblings. A directory that holds a single one, as `<time>/vis_data`, is skipped."""
    directories = {training.directory for training in trainings}
    below: Counter[str] = Counter()
    for directory in directories:
        while directory != ".":
            below[directory := parent_of(directory)] += 1
    families = defaultdict(list)
    for training in trainings:
        home = parent_of(training.directory)
        while below[home] == 1 and home != ".":
            home = parent_of(home)
        families[home].append(training)
    return list(families.values())


def _candidates(
    family: Sequence[Training], spans: Mapping[Training, _Span]
) -> Iterator[tuple[Training, list[Training]]]:
    """Yield each resumed training with those that passed the place at which it begins."""
    for axis in ("epoch", "step"):
        placed = sorted(
            (t for t in family if axis in spans[t].began), key=lambda t: spans[t].began[axis]
        )
        passing: list[tuple[float, int]] = []  # a heap of ends
        for index, later in enumerate(placed):
            span = spans[later]
            # The main series may be logged rarely, on either side.
            while passing and passing[0][0] < span.began[axis] - span.slack[axis]:
                heapq.heappop(passing)
            if span.resumed and axis == next(iter(span.began)):
                earlier = (placed[at] for _, at in passing)
                before = [
                    one
                    for one in earlier
                    if one.written[1] <= later.written[0]
                    and spans[one].began[axis] < span.began[axis]
                ]
                if before:
                    yield later, before
            heapq.heappush(passing, (span.ended[axis] + span.slack[axis], index))


@remembered()
def _ranked(later: Training, *passed: Training) -> Partners | None:
    earlier = list(passed)
    if len(earlier) > _MOST_PARTNERS:
        earlier = heapq.nlargest(
            _MOST_PARTNERS, earlier, key=lambda one: (_named_alike(later, one), one.written[1])
        )
    metrics = {stream.metric for stream in later.streams if stream.role == "value"}
    earlier = [one for one in earlier if any(s.metric in metrics for s in one.streams)]
    jumps = {one: _jump(later, one) for one in earlier}
    least = min((size for size in jumps.values() if size is not None), default=0)
    scores = {}
    for one, size in jumps.items():
        same = later.identity and later.identity == one.identity
        score = _FACT * bool(same) + _CLEAR_LEAD * (
            _named_alike(later, one) + _ends_there(later, one)
        )
        score += 2 * _CLEAR_LEAD * (size is not None and size <= 2 * least + 1)
        score -= min(_differences(later, one), 2) * _CLEAR_LEAD
        scores[one.name] = score
    names = sorted(scores, key=lambda name: -scores[name])
    if not names:
        return None
    best, *others = (scores[name] for name in names)
    return Partners(
        tuple(names), best >= 0 and all(best - score >= _CLEAR_LEAD for score in others)
    )


def _named_alike(later: Training, earlier: Training) -> bool:
    """Tell whether one name is the other with an ending, as `big-resumed` is."""
    ending = later.name.removeprefix(earlier.name)
    return ending != later.name and not ending[:1].isalnum()


def _ends_there(later: Training, earlier: Training) -> bool:
    """Tell whether `earlier` stopped in the epoch with which `later` begins."""
    span = _span(later)
    axis = next(iter(span.began))
    return _span(earlier).ended[axis] < span.began[axis] + span.slack[axis] + (axis == "epoch")


def _differences(later: Training, earlier: Training) -> int:
    """Return in how many of the hyperparameters that both have they differ."""
    ours, theirs = later.hparams.settings, earlier.hparams.settings
    differing = (key for key in ours.keys() & theirs.keys() if ours[key] != theirs[key])
    # A resume often comes with more epochs.
    telling = (key for key in differing if not is_noise(key) and not words(key) & _PLANS)
    return sum(not is_noisy(ours[key]) and not is_noisy(theirs[key]) for key in telling)


def _jump(later: Training, earlier: Training) -> float | None:
    """Return how far the loss would jump from `earlier` to `later`, in its usual moves."""
    axis = next(iter(_span(later).began))
    theirs = {(s.split, s.metric, s.per): s for s in earlier.streams}
    pairs = [
        (s, theirs[s.split, s.metric, s.per])
        for s in later.streams
        if (s.split, s.metric, s.per) in theirs and is_result(s.metric) and not s.histogram
    ]
    jumps = [
        _jump_of(new, old, axis)
        for new, old in sorted(pairs, key=lambda p: not is_loss(p[0].metric))[:4]
    ]
    return max((size for size in jumps if size is not None), default=None)


def _jump_of(new: Stream, old: Stream, axis: Axis) -> float | None:
    ramp, own = old.timeline.ramps.get(axis), new.positions(axis, slice(1))
    if own is None or ramp is None:
        return None
    return jump(old.value[: old.tick.searchsorted(ramp.tick_at(own[0]) - 1e-6)], new.value)
