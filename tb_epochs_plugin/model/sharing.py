"""The trials of a sweep have the same tags at the same steps, so they are built only once.

A later one takes over that training's places, with its own values and times. This is right since
the first noted all that it asked of its own (`Series.ask`), and the later one answers the same.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from tb_epochs_plugin.conventions.labels import Track
from tb_epochs_plugin.model.build import Request, accounts_of, build
from tb_epochs_plugin.model.series import Question
from tb_epochs_plugin.model.training import Origin, Training

_MOST_POINTS = 10_000  # of a tag: a longer training costs more to compare than to build
_MOST_KINDS = 8  # of answers that are kept for one shape


class _Model(NamedTuple):
    training: Training
    tracks: list[int]  # the index of each of its streams' tracks
    asked: list[tuple[int, Question, object]]  # a track's index, a question, and the answer


class Shared:
    """Builds the trainings of one logdir."""

    def __init__(self) -> None:
        self._models: dict[object, list[_Model]] = defaultdict(list)

    def build(self, request: Request) -> Training:
        tracks = [chain.track for chain in request.history.chains.values()]
        if (shape := _shape(request, tracks)) is None:
            return build(request)
        models = self._models[shape]
        for model in models:
            if all(ask(tracks[index].points) == answer for index, ask, answer in model.asked):
                return _like(model, tracks, request)
        training = build(request)
        if len(models) < _MOST_KINDS and (new := _model(training, request)):
            models.append(new)
        return training


def _shape(request: Request, tracks: Sequence[Track]) -> object:
    """Return all that a training of one file depends on, but for its values and times."""
    history, settings, family, siblings = request
    if len(history.attempts) != 1 or settings.all.tags:  # a rule may name the run
        return None
    file = tracks[0].file
    shape: list[object] = [settings, family, siblings, history.doubts, file.table is None]
    for track, chain in zip(tracks, history.chains.values(), strict=True):
        label, points = track.label, track.points
        is_plain = track.writers == 1 and track.weight is None and track.evaluation is None
        if chain.before or track.file is not file or not is_plain or chain.length > _MOST_POINTS:
            return None
        numbers = points.value.tobytes() if label.tells_epoch else None
        shape += (
            label,
            track.tag,
            track.lane,
            points.step.tobytes(),
            points.order.tobytes(),
            numbers,
        )
    return tuple(shape)


def _model(training: Training, request: Request) -> _Model | None:
    """Return it as a model for others, unless it depends on its columns in any other way."""
    everything = request.history.series
    if training.abandoned_points or any(series.notes.read_outright for series in everything):
        return None
    places = {id(series.tracks[0].points.value): index for index, series in enumerate(everything)}
    tracks = [places[key] for stream in training.streams if (key := id(stream.value)) in places]
    asked = [(index, *note) for index, one in enumerate(everything) for note in one.notes.asked]
    return _Model(training, tracks, asked) if len(tracks) == len(training.streams) else None


def _like(model: _Model, tracks: Sequence[Track], request: Request) -> Training:
    streams = []
    for stream, index in zip(model.training.streams, model.tracks, strict=True):
        track = tracks[index]
        origins = (Origin(0, track.file.run, track.tag),)
        value, time = track.points.value, track.points.wall_time
        streams.append(stream.changed(value=value, wall_time=time, origins=origins))
    return model.training.changed(
        streams=tuple(streams), read_accounts=partial(accounts_of, request)
    )
