"""Whether a metric is better when it is lower: by a rule, by its name, or by how it moves."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np

from tb_epochs_plugin.conventions import vocabulary as vocab
from tb_epochs_plugin.model.training import Stream, Training
from tb_epochs_plugin.settings.rules import rule_for

_MOST_LINES = 20
_MOST_POINTS = 1000
# These hold beside the name of a score: `dice_loss`, `top1_error`.
_PLAINLY_LOWER = frozenset(["loss", "losses", "cost", "error", "errors", "err"])
# People minimise and maximise these under the same name.
_EITHER_WAY = frozenset(["score", "objective", "elbo", "lml", "likelihood"])
_LOWER = vocab.LOSS_WORDS | vocab.ERROR_WORDS
_COSTS = vocab.TIME_WORDS - {"speed"} | {"norm", "memory", "latency"}


class _Hint(NamedTuple):
    """What a name tells. Unless it is sure, it holds only where the values show no trend."""

    lower: bool
    sure: bool


def lower_is_better(metric: str, lines: Iterable[tuple[Training, Stream]]) -> bool:
    """Return the direction of `metric`, which has these `lines`."""
    streams = []
    for training, stream in lines:
        streams.append(stream)
        if rules := training.given.tags:
            _, run, tag = stream.origins[0]
            if best := rule_for(rules, run, tag).best or rule_for(rules, run, metric).best:
                return best == "lower"
    hint = _by_name(metric)
    if hint.sure:
        return hint.lower
    # Training improves what it is run for. Held-out values may turn worse again, so train decides.
    moving = [stream for stream in streams if len(stream) > 1 and not stream.histogram]
    judged = [stream for stream in moving if not stream.held_out] or moving
    trend = sum(map(_trend, islice(judged, _MOST_LINES)))
    return trend < 0 if trend else hint.lower


def _by_name(metric: str) -> _Hint:
    """The last part of its path that names a loss or a score decides."""
    for part in reversed(metric.split("/")):
        found = vocab.words(part)
        if found & {"neg", "negative"} and found & {"likelihood", "elbo"}:
            return _Hint(lower=True, sure=True)
        if hint := _by_words(found):
            # `neg_mean_squared_error` is negated, and `neg_loss` may be that of negative pairs.
            return _Hint(not hint.lower, sure=False) if "neg" in found else hint
    found = vocab.words(metric)
    return _Hint("true" not in found, sure=bool(found & _COSTS) and "per" not in found)


def _by_words(found: frozenset[str]) -> _Hint | None:
    lower, higher = found & _LOWER - _EITHER_WAY, found & vocab.SCORE_WORDS - _EITHER_WAY
    if found & _PLAINLY_LOWER:
        return _Hint(lower=True, sure=True)
    if found & {"acc", "accuracy"}:  # `ctc_acc`
        return _Hint(lower=False, sure=True)
    if lower or higher:  # with both, it may be either: `bce_dice`
        return _Hint(lower=not higher, sure=not (lower and higher))
    return _Hint("objective" in found, sure=False) if found & _EITHER_WAY else None


def _trend(stream: Stream) -> int:
    """Return 1 if its later values lie above its first ones, and -1 if below."""
    value = stream.value[:: len(stream) // _MOST_POINTS + 1]
    value = value[np.isfinite(value)].astype(float)
    if len(value) < 2:
        return 0
    first = len(value) // 10 + 1
    return int(np.sign(value[first:].mean() - value[:first].mean()))
