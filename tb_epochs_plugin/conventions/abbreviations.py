"""Two letters for a split: `te_loss` is held out beside `tr_loss`, and alone may be anything."""

from __future__ import annotations

import re
from functools import lru_cache

from tb_epochs_plugin.conventions import vocabulary as vocab
from tb_epochs_plugin.conventions.labels import Label, Track
from tb_epochs_plugin.conventions.tags import label_of
from tb_epochs_plugin.conventions.vocabulary import TRAIN

TELLTALE = re.compile("(?i).*(tr|va|vl|cv|te|ts).*")
_SPLITS = {"tr": TRAIN, "va": "val", "vl": "val", "cv": "val", "te": "test", "ts": "test"}


def correct(tracks: list[Track]) -> list[Track]:
    short = {t: label for t in tracks if not t.label.names_split and (label := _in_full(t.label))}
    if not short:
        return tracks
    labels = [short.get(track, track.label) for track in tracks]
    named = {(label.metric, label.held_out) for label in labels if label.names_split}
    return [
        track.relabel(split=label.split, metric=label.metric, rate=label.rate, names_split=True)
        if track in short and (label.metric, not label.held_out) in named
        else track
        for track, label in zip(tracks, labels, strict=True)
    ]


@lru_cache(maxsize=1 << 14)
def _in_full(label: Label) -> Label | None:
    """Return the label of a result with its two letters spelt out, if it has them."""
    name = label.metric
    for word, start, end in vocab.spans(name) if vocab.is_result(name) else ():
        if word in _SPLITS:
            split = _SPLITS[word].title() if name[start].isupper() else _SPLITS[word]
            return label_of(name[:start] + split + name[end:], run_rate=label.rate)
    return None
