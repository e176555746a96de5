"""A tag, as people write it, to its split, metric and rate."""

from __future__ import annotations

import re
from functools import lru_cache

from tb_epochs_plugin.conventions import vocabulary as vocab
from tb_epochs_plugin.conventions.labels import Label, Role
from tb_epochs_plugin.conventions.vocabulary import TRAIN, Per

_SEPARATORS = "_-. :"
_ROLES: dict[Role, re.Pattern[str]] = {
    "epoch": re.compile(
        r"((current|cur|global|num|n)_)?epochs?(_(num|number|no|idx|index|id|count|float|frac))?"
    ),
    "batch_size": re.compile(r"((current|global|total|effective)_)?batch_?size"),
    "samples": re.compile(
        r"((num|n|total|global|consumed|seen)_)?(sample|example|image)s(_(seen|count))?"
    ),
}
# Under one of these, `epoch` is a rate or a setting: Loss/epoch, time/epoch, hparams/epochs.
_NO_COUNTER = vocab.TIME_WORDS | {"lr", "rate", "best", "perf", "config", "hparams", "args"}
_SAYS_WHAT_IT_IS = vocab.SCORE_WORDS | {"loss"}
_DEVIATION = re.compile(r"(?<![a-z])(std?|standard|abs)[-_. ]?dev$", re.IGNORECASE)
_NUMBERED_SET = re.compile(r"(val|valid|dev)\d")  # `test1` is as often an experiment
_CONTAINERS = frozenset(["metrics", "metric", "stats", "summary", "phase", *vocab.RATE_WORDS])


@lru_cache(maxsize=1 << 16)
def label_of(
    tag: str, run_split: str | None = None, run_rate: Per | None = None, shift: int | None = None
) -> Label:
    """Return the label of a scalar `tag`, in a run whose name tells the other arguments."""
    split, name = take_split(tag)
    if run_split not in (None, TRAIN):
        if split not in (None, TRAIN, run_split) and not _is_plain(str(split), str(run_split)):
            name = tag  # it names a third set, which must not pass for this one
        split = run_split
    role = _role(name)
    rate, name = (None, name) if role != "value" else _take_rate(name)
    *path, last = (part.lower() if part.istitle() else part for part in name.split("/"))
    if path and path[-1] in ("loss", "losses") and vocab.words(last) & _SAYS_WHAT_IT_IS:
        path.pop()  # only a folder: `Loss/train_loss`, `Loss/valid_acc`
    metric, named = "/".join([*path, last]), bool(split or run_split)
    return Label(split or TRAIN, metric, rate or run_rate, role, shift=shift, names_split=named)


def _is_plain(split: str, run_split: str) -> bool:
    """Tell whether `split` says no more than "held out", as `val_loss` in `validation/` does."""
    return split.startswith(("val", "eval")) or run_split.startswith(split)


@lru_cache(maxsize=1 << 16)
def take_split(tag: str) -> tuple[str | None, str]:
    """Return the split that `tag` itself names, and the rest of it."""
    if vocab.words(tag).isdisjoint(vocab.SPLIT_WORDS) and not _NUMBERED_SET.search(tag.lower()):
        return None, tag  # as with the thousands of tags about a model's layers
    parts = tag.split("/")
    for index, part in enumerate(parts):
        if len(parts) > 1 and (part.lower() in vocab.SPLIT_WORDS or _names_a_set(part, parts[-1])):
            split, rest = _in_folder(vocab.split_of(part), parts[index + 1 :])
            return split, "/".join(parts[:index] + rest)
    # The path of a layer may hold any word.
    inner = [
        index
        for index, part in enumerate(parts[1:-1], 1)
        if vocab.is_result(part) or vocab.words(part) <= vocab.SPLIT_WORDS | _CONTAINERS
    ]
    for index in (
        [0] if vocab.words(parts[0]) & vocab.STATISTIC_WORDS else [0, len(parts) - 1, *inner]
    ):
        for word, start, end in vocab.spans(parts[index]):
            if _DEVIATION.search(parts[index], 0, end):
                continue
            if word in vocab.SPLIT_WORDS and (name := _without(parts, index, start, end)):
                return vocab.split_of(word), name
    return (vocab.split_of(tag) if tag.lower() in vocab.SPLIT_WORDS else None), tag


def _in_folder(folder: str, parts: list[str]) -> tuple[str, list[str]]:
    """Return the split and the rest of what lies in a split's folder, and may name one again."""
    split, name = take_split("/".join(parts))
    if split is None or not vocab.is_result(name) or take_split(name)[0]:
        return folder, parts
    # `train/val_loss` and `eval/test_acc`: the folder only says when it was measured.
    if folder == TRAIN or (folder.startswith("eval") and split != TRAIN):
        return split, [name]
    return folder, [name] if _is_plain(split, folder) else parts


def _names_a_set(part: str, last: str) -> bool:
    """Tell whether `part` is a held-out set with a name of its own, as in `dev-clean/wer`."""
    first, *rest = re.split("[-_]", part.lower())
    return (
        (first in vocab.HELD_OUT_WORDS or bool(_NUMBERED_SET.fullmatch(first)))
        and vocab.is_result(last)
        and not vocab.is_result(part)
        and not _CONTAINERS.intersection(rest)
    )


def _take_rate(name: str) -> tuple[Per | None, str]:
    found = vocab.words(name)
    unsure = found & (vocab.TIME_WORDS | vocab.SIZE_WORDS | vocab.STATISTIC_WORDS)
    if found.isdisjoint(vocab.RATE_WORDS) or (unsure and not vocab.is_result(name)):
        return None, name
    parts = name.split("/")
    for index, part in enumerate(parts):
        spans = vocab.spans(part)
        for word, start, end in spans[:1] + spans[-1:]:
            if len(spans) > 1 and spans[-2][0] == "per" and end == spans[-1][2]:
                start = spans[-2][1]
            if word in vocab.RATE_WORDS and (rest := _without(parts, index, start, end)):
                return vocab.RATE_WORDS[word], rest
    return None, name


def _without(parts: list[str], index: int, start: int, end: int) -> str:
    """Return the path `parts` without one word of one part."""
    head, tail = parts[index][:start], parts[index][end:].lstrip(_SEPARATORS)
    if head.endswith("(") and tail.startswith(")"):
        head, tail = head[:-1], tail[1:]
    part = (head + tail).strip(_SEPARATORS)
    return "/".join(filter(None, [*parts[:index], part, *parts[index + 1 :]]))


def _role(name: str) -> Role:
    path, _, last = name.rpartition("/")
    if vocab.is_result(path) or vocab.words(path) & _NO_COUNTER:
        return "value"
    last = re.sub("[-. ]", "_", last.lower())
    return next((role for role, pattern in _ROLES.items() if pattern.fullmatch(last)), "value")
