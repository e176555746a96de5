"""The files of one training to labelled tracks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from tb_epochs_plugin.conventions import (
    allennlp,
    composer,
    fastai,
    keras,
    lightning,
    mmengine,
    piepline,
    returnn,
    transformers,
)
from tb_epochs_plugin.conventions.labels import Track
from tb_epochs_plugin.conventions.layout import Place
from tb_epochs_plugin.conventions.tags import label_of
from tb_epochs_plugin.reading.snapshot import EventFile

# Each recognises its trainer's logs and corrects their labels. Other logs pass through.
_TRAINERS: tuple[Callable[[list[Track]], list[Track]], ...] = (
    allennlp.correct,
    composer.correct,
    fastai.correct,
    keras.correct,
    lightning.correct,
    mmengine.correct,
    piepline.correct,
    returnn.correct,
    transformers.correct,
)


def tracks_of(files: Iterable[tuple[EventFile, Place]]) -> list[Track]:
    """Return a track for each tag of each file."""
    tracks = [track for file, place in files for track in _general(file, place)]
    for correct in _TRAINERS:
        tracks = correct(tracks)
    return tracks


def _general(file: EventFile, place: Place) -> Iterator[Track]:
    for content in (file.scalars, file.histograms):
        for tag, points in content.items():
            name = f"{tag}/{place.line}" if place.line else tag
            label = label_of(name, place.split, place.rate, place.shift)
            if content is file.histograms:
                label = replace(label, role="histogram")
            yield Track(label, tag, place.lane, file, points, place.evaluation)
