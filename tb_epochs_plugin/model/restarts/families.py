"""Families of tags, such as `fold0/…` and `fold1/…`, that one writer logs one after another."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from itertools import pairwise

from tb_epochs_plugin.conventions import vocabulary as vocab
from tb_epochs_plugin.conventions.labels import Track
from tb_epochs_plugin.model.lead import trains

_SEPARATORS = "/_-. "
_NUMBERED = re.compile(r"(?<![A-Za-z0-9])[A-Za-z]+[-_ ]?\d+(?![A-Za-z0-9])")
_FIRST_WORD = re.compile(r"[A-Za-z]+(?=[-_ ])")


def families_of(metrics: Sequence[str]) -> list[str]:
    """Return for each metric the part of its name that sets it apart, or "" if none does.

    `fold0/loss` has `fold0` and `teacher_loss` has `teacher`. `kl_loss` beside `ce_error` has
    none, since the rest of their names differs too.
    """
    options = [_options(metric) for metric in metrics]
    shared = set(options[0]).intersection(*options)
    found = [next((name for name in own if name not in shared), "") for own in options]
    rests: dict[str, set[str]] = {}
    for metric, family in zip(metrics, found, strict=True):
        rests.setdefault(without(metric, family), set()).add(family)
    twins = {family for own in rests.values() if len(own) > 1 for family in own}
    return [
        family if family in twins or family in metric.split("/") else ""
        for metric, family in zip(metrics, found, strict=True)
    ]


def without(name: str, family: str) -> str:
    """Return a metric's or a tag's `name` without its family: `loss` for `fold0/loss`."""
    pattern = rf"(?<![^\W_]){re.escape(family)}(?![^\W_])[{re.escape(_SEPARATORS)}]?"
    rest = re.sub(pattern, "", name, count=1, flags=re.IGNORECASE) if family else name
    return rest.strip(_SEPARATORS) or name


def in_turn(tracks: Iterable[Track]) -> list[tuple[str, Track]]:
    """Return each family with the first of its train results, unless any two overlap in time."""
    results = [track for track in tracks if trains(track.label) and len(track) > 1]
    when = partial(_when, len({track.file for track in results}) == 1)
    began, ended = partial(when, 0), partial(when, -1)
    if len(results) < 2 or max(map(began, results)) < min(map(ended, results)):
        return []
    members: dict[str, list[Track]] = {}
    results.sort(key=began)
    for track, family in zip(results, families_of([t.label.metric for t in results]), strict=True):
        members.setdefault(family, []).append(track)
    for earlier, later in pairwise(members.values()):
        if began(later[0]) < max(map(ended, earlier)):
            return []
    return [(family, own[0]) for family, own in members.items()] if len(members) > 1 else []


@lru_cache(maxsize=1 << 14)
def _options(metric: str) -> tuple[str, ...]:
    """Return what may name its family: a folder, a numbered word, or the first word."""
    parts = metric.split("/")
    names = [*parts[:-1], *_NUMBERED.findall(metric), parts[-1]]
    if first := _FIRST_WORD.match(parts[-1]):
        names.append(first[0])
    return tuple(name for name in names if name and not vocab.is_result(name))


def _when(in_one_file: bool, index: int, track: Track) -> tuple[float, int]:
    return 0 if in_one_file else track.points.wall_time.item(index), track.points.order.item(index)
