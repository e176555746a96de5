"""The files of one training to labelled tracks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

import numpy as np

from tb_epochs_plugin.conventions import (
    abbreviations,
    allennlp,
    catalyst,
    composer,
    fastai,
    keras,
    lightning,
    megatron,
    mmengine,
    piepline,
    returnn,
    tables,
    transformers,
    ultralytics,
)
from tb_epochs_plugin.conventions.labels import Label, Track
from tb_epochs_plugin.conventions.layout import Place
from tb_epochs_plugin.conventions.logger import marks_of
from tb_epochs_plugin.conventions.tags import label_of
from tb_epochs_plugin.conventions.vocabulary import TRAIN
from tb_epochs_plugin.reading.snapshot import EventFile, Points

# Each knows a trainer's logs. Where a tag fits its TELLTALE, its `correct` is given the tracks.
_TRAINERS = (
    abbreviations,
    allennlp,
    catalyst,
    composer,
    fastai,
    keras,
    lightning,
    megatron,
    mmengine,
    piepline,
    returnn,
    transformers,
    ultralytics,
)
_MARKS = Label(TRAIN, "mark_epoch", role="mark", shift=0)


class Labeller:
    """Makes the tracks of one directory. An unchanged file gives the same objects again."""

    def __init__(self) -> None:
        self._general: dict[EventFile, tuple[Place, list[Track]]] = {}
        self._corrected: dict[object, Track] = {}

    def tracks(self, files: Iterable[tuple[EventFile, Place]]) -> list[Track]:
        """Return a track for each tag of each file."""
        known, self._general = self._general, {}
        for file, place in files:
            old = known.get(file)
            is_same = old and (old[0] is place or old[0] == place)
            self._general[file] = old if old and is_same else (place, list(_general(file, place)))
        tracks = general = [track for _, own in self._general.values() for track in own]
        for correct in _corrections(frozenset([track.tag for track in tracks])):
            tracks = correct(tracks)
        tracks = tables.correct(tracks)  # last, since what a table states holds over any custom
        if len(self._general) == 1 or tracks == general:
            return tracks
        keys = [(t.file, t.tag, t.lane, t.evaluation, t.label, len(t)) for t in tracks]
        tracks = [self._corrected.get(key, track) for key, track in zip(keys, tracks, strict=True)]
        self._corrected = dict(zip(keys, tracks, strict=True))
        return tracks


@lru_cache(maxsize=256)  # the trainings of a sweep have the same tags
def _corrections(tags: frozenset[str]) -> list[Callable[[list[Track]], list[Track]]]:
    return [one.correct for one in _TRAINERS if any(map(one.TELLTALE.fullmatch, tags))]


def _general(file: EventFile, place: Place) -> Iterator[Track]:
    for content in (file.scalars, file.histograms):
        for tag, points in content.items():
            name = (
                f"{tag}/{place.line}" if place.line and not tag.endswith(f"/{place.line}") else tag
            )
            label = label_of(name, place.split, place.rate, place.shift)
            if content is file.histograms:
                label = label._replace(role="histogram")
            elif label.role == "epoch" and label.metric.count("/") and not _counts(points):
                metric = label.metric.rpartition("/")[0]
                label = label._replace(role="value", metric=metric, rate="epoch")
            yield Track(label, tag, place.lane, file, points, place.evaluation)
    if file.payloads and (marks := marks_of(file)):
        completed = np.array([mark.completed for mark in marks], float)
        times, order = np.array([(mark.wall_time, mark.order) for mark in marks]).T
        points = Points(completed.astype(np.int64), times, order.astype(np.uint32), completed)
        seen = np.array([(mark.samples, mark.tokens) for mark in marks], float)
        yield Track(_MARKS, "mark_epoch", place.lane, file, points, weight=seen)


def _counts(points: Points) -> bool:
    """Tell a counter such as `trainer/epoch` from a metric of each epoch, `sparsity/epoch`."""
    value = points.value[:1000].astype(float)
    if not np.isfinite(value).all():
        return False
    rises = np.diff(value)
    # A fractional epoch is logged several times in each, and passes 1 unless it is the first.
    fraction = (rises >= 0).all() and rises.max(initial=0) < 0.5 and value[-1] > 1
    return bool(fraction or not (value % 1).any())
