"""One training's `acc` is another's `accuracy`, so that both share a chart and a ranking."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache, partial

from tb_epochs_plugin.model.remembered import remembered
from tb_epochs_plugin.model.training import Stream, Training

_SHORT = re.compile(r"(?<![a-z])acc(?![a-z])", re.IGNORECASE)


@lru_cache(maxsize=1 << 14)
def spelled_out(metric: str) -> str:
    return _SHORT.sub("accuracy", metric)


def in_one_spelling(trainings: Mapping[str, Training]) -> dict[str, Training]:
    """Spell out the short names whose long form another training has. One with both keeps both."""
    everywhere = _metrics(trainings.values())
    doubled = {name for name in everywhere if name != spelled_out(name) in everywhere}
    return {name: _renamed(one, doubled) if doubled else one for name, one in trainings.items()}


def _metrics(trainings: Iterable[Training]) -> set[str]:
    return {stream.metric.casefold() for training in trainings for stream in training.streams}


def _renamed(training: Training, doubled: set[str]) -> Training:
    own = _metrics([training])
    short = frozenset(name for name in own & doubled if spelled_out(name) not in own)
    return _spelled_out(training, short) if short else training


@remembered()
def _spelled_out(training: Training, short: frozenset[str]) -> Training:
    streams = tuple(_spell_out(partial(iter, training.streams), short))
    abandoned = partial(_spell_out, training.read_abandoned, short)
    return replace(training, streams=streams, read_abandoned=abandoned)


def _spell_out(read: Callable[[], Iterable[Stream]], short: frozenset[str]) -> Iterator[Stream]:
    for stream in read():
        is_short = stream.metric.casefold() in short
        yield stream.changed(metric=spelled_out(stream.metric)) if is_short else stream
