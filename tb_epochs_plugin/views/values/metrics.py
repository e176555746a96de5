"""The charts of a logdir: their order, their groups, and which of them tell nothing new."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tb_epochs_plugin.conventions import vocabulary as vocab
from tb_epochs_plugin.model.catalog import Trainings, natural
from tb_epochs_plugin.model.remembered import remembered
from tb_epochs_plugin.model.training import Stream
from tb_epochs_plugin.views.values.direction import lower_is_better
from tb_epochs_plugin.views.values.epoch_values import MetricKey, logged_streams
from tb_epochs_plugin.views.values.judging import judged_by
from tb_epochs_plugin.views.values.splits import split_order

_Lines = dict[tuple[str, str, str], Stream]  # by training, split and rate
_OTHER = "Other"


@dataclass(frozen=True)
class Folded:
    reason: Literal["repeats", "constant", "placeholder", "counter"]
    repeats: str | None = None


@dataclass(frozen=True)
class Metric:
    name: str
    histogram: bool
    group: str  # "" for losses and scores
    collapsed: bool
    folded: Folded | None
    lower_is_better: bool
    splits: list[str]
    tags: list[str]  # as they were logged


@remembered()
def metrics_of(trainings: Trainings) -> list[Metric]:
    """Return every metric, in the order of display. The one to rank by comes first."""
    charts: dict[MetricKey, _Lines] = defaultdict(dict)
    for name, training in trainings.by_name.items():
        for key, streams in logged_streams(training).items():
            charts[key].update({(name, s.split, s.per): s for s in streams})
    names = {key: trainings.spelling[key[0]] for key in charts}
    ranked = sorted(charts, key=lambda key: _rank(names[key], key[1], charts[key]))
    folded = _fold(ranked, charts, names)
    prefixes = Counter(names[key].partition("/")[0] for key in charts if not folded[key])
    metrics = []
    for key in ranked:
        name, histogram = names[key], key[1]
        prefix, slash, _ = name.partition("/")
        statistic = bool(vocab.words(prefix) & vocab.STATISTIC_WORDS)
        if histogram:
            statistic = bool(vocab.words(name) & vocab.STATISTIC_WORDS)
            group = prefix = "Histograms of parameters" if statistic else "Histograms"
        elif _is_headline(name, charts[key]):
            group = ""
        else:
            group = prefix if slash and prefix and (statistic or prefixes[prefix] > 1) else _OTHER
        splits = split_order(split for _, split, _ in charts[key])
        collapsed = statistic and group == prefix
        lower = lower_is_better(
            name, ((trainings.by_name[line[0]], s) for line, s in charts[key].items())
        )
        tags = sorted({origin.tag for s in charts[key].values() for origin in s.origins})
        metrics.append(Metric(name, histogram, group, collapsed, folded[key], lower, splits, tags))
    metrics.sort(key=lambda m: (bool(m.folded), m.group != "", m.collapsed, m.histogram, m.group))
    scalars = [metric for metric in metrics if not metric.histogram and not metric.folded]
    first = judged_by(scalars, trainings.by_name.values())
    return sorted(metrics, key=lambda metric: metric.group != "" or metric is not first)


def _is_headline(name: str, lines: _Lines) -> bool:
    """A loss or score by its name, or whatever else was measured on both kinds of data."""
    found = vocab.words(name)
    if vocab.is_result(name):
        return not name.startswith(("totals/", "hparam"))
    plain = not found & (vocab.TIME_WORDS | vocab.SIZE_WORDS | vocab.STATISTIC_WORDS | {"memory"})
    return plain and len({stream.held_out for stream in lines.values()}) == 2


def _rank(name: str, histogram: bool, lines: _Lines) -> tuple[object, ...]:
    """What was also held out comes first, losses before scores, and the plainest name."""
    if histogram or not _is_headline(name, lines):
        return True, natural(name)
    held_out = any(stream.held_out for stream in lines.values())
    loss = bool(vocab.words(name) & vocab.LOSS_WORDS)
    whole = vocab.meaning(name) == {"loss"}  # as `total_loss` is, and `loss_cls` is not
    depth = 0 if whole and "(" not in name else name.count("/") + name.count("(")
    trainings = len({training for training, _, _ in lines})
    return (
        False,
        not held_out,
        depth,
        not loss,
        -trainings,
        not whole,
        len(vocab.spans(name)),
        natural(name),
    )


def _fold(
    ranked: list[MetricKey], charts: dict[MetricKey, _Lines], names: dict[MetricKey, str]
) -> dict[MetricKey, Folded | None]:
    folded: dict[MetricKey, Folded | None] = {}
    shown: dict[tuple[object, ...], list[MetricKey]] = defaultdict(list)
    for key in ranked:
        lines = charts[key]
        streams = lines.values()
        alike = shown[_fingerprint(*next(iter(lines.items())))]
        if all(stream.role == "placeholder" for stream in streams):
            folded[key] = Folded("placeholder")
        elif all(stream.role in ("epoch", "progress", "samples") for stream in streams):
            folded[key] = Folded("counter")
        elif all(stream.role == "repeat" for stream in streams) and " (" in names[key]:
            folded[key] = Folded("repeats", names[key].rpartition(" (")[0])
        elif _constant(list(streams)):
            folded[key] = Folded("constant")
        elif original := next((o for o in alike[:8] if _repeats(lines, charts[o])), None):
            folded[key] = Folded("repeats", names[original])
        else:
            folded[key] = None
            for line in lines.items():
                shown[_fingerprint(*line)].append(key)
    return folded


def _fingerprint(line: tuple[str, str, str], stream: Stream) -> tuple[object, ...]:
    return line, len(stream), stream.value[[0, len(stream) // 2, -1]].astype(float).tobytes()


def _constant(streams: list[Stream]) -> bool:
    """No line moves. One point each does not count, nor does a result that differs by line."""
    if any(s.histogram or s.value[0] != s.value[-1] for s in streams):
        return False
    if max(map(len, streams)) < 2 or any((s.value != s.value[0]).any() for s in streams):
        return False
    return len({float(s.value[0]) for s in streams}) == 1 or not vocab.is_result(streams[0].metric)


def _repeats(lines: _Lines, original: _Lines) -> bool:
    return all(
        line in original
        and np.array_equal(stream.value, original[line].value, equal_nan=True)
        and np.array_equal(stream.tick, original[line].tick)
        for line, stream in lines.items()
    )
