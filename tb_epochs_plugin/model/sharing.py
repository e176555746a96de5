"""The trials of a sweep have the same tags at the same steps, so they are built only once.

A later one takes over that training's places, with its own values and times. This is right since
the first noted all that it asked of its own (`Series.ask`), and the later one answers the same.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from tb_epochs_plugin.conventions.labels import Track
from tb_epochs_plugin.model.build import Request, accounts_of, build
from tb_epochs_plugin.model.restarts.attempts import Attempt, is_plain
from tb_epochs_plugin.model.restarts.histories import History
from tb_epochs_plugin.model.series import Question
from tb_epochs_plugin.model.training import Training

_MOST_POINTS = 10_000  # of a tag: a longer training costs more to compare than to build
_MOST_KINDS = 8  # of answers that are kept for one pattern


class _Model(NamedTuple):
    training: Training
    tracks: list[int]  # the index of each of its streams' tracks
    asked: list[tuple[int, Question, object]]  # a track's index, a question, and the answer


class _Pattern(NamedTuple):
    """All attempts that differ only in their values and times."""

    is_plain: bool
    models: dict[object, list[_Model]]  # by all else that they were built from


class Shared:
    """Builds the trainings of one logdir."""

    def __init__(self) -> None:
        self._by_shape: dict[object, _Pattern] = {}
        self._by_attempt: dict[Attempt, _Pattern | None] = {}

    def history(self, tracks: list[Track]) -> History | None:
        """Return that of a directory's `tracks`, if their pattern leaves nothing to decide."""
        pattern = self._pattern(attempt := Attempt(tracks))
        return History((attempt,)) if pattern and pattern.is_plain else None

    def build(self, request: Request) -> Training:
        history, settings, family, siblings = request
        pattern = self._pattern(history.attempts[0]) if len(history.attempts) == 1 else None
        if pattern is None or settings.all.tags:  # a rule may name the run
            return build(request)
        tracks = history.attempts[0].written
        models = pattern.models.setdefault((settings, family, siblings, history.doubts), [])
        for model in models:
            if all(ask(tracks[index].points) == answer for index, ask, answer in model.asked):
                return _like(model, tracks, request)
        training = build(request)
        if len(models) < _MOST_KINDS and (new := _model(training, request)):
            models.append(new)
        return training

    def _pattern(self, attempt: Attempt) -> _Pattern | None:
        if attempt not in self._by_attempt:
            shape = _shape(attempt.written)
            if shape and not (pattern := self._by_shape.get(shape)):
                pattern = self._by_shape[shape] = _Pattern(is_plain(attempt.written), {})
            self._by_attempt[attempt] = pattern if shape else None
        return self._by_attempt[attempt]


def _shape(tracks: Sequence[Track]) -> tuple[object, ...]:
    """Return all that a training of one file depends on, but for its values and times."""
    shape: list[object] = []
    for track in tracks:
        label, points, file = track.label, track.points, track.file
        is_simple = track.writers == 1 and track.weight is None and track.evaluation is None
        if file is not tracks[0].file or not is_simple or len(points.step) > _MOST_POINTS:
            return ()
        places = points.step.tobytes(), points.order.tobytes()
        numbers = points.value.tobytes() if label.tells_epoch else None
        shape += label, track.tag, track.lane, file.table is None, *places, numbers
    return tuple(shape)


def _model(training: Training, request: Request) -> _Model | None:
    """Return it as a model for others, unless it depends on its columns in any other way."""
    everything = request.history.series
    is_own = any(series.notes.read_outright or len(series.tracks) > 1 for series in everything)
    if training.abandoned_points or is_own:
        return None
    places = {id(series.tracks[0].points.value): index for index, series in enumerate(everything)}
    tracks = [places[key] for stream in training.streams if (key := id(stream.value)) in places]
    asked = [(index, *note) for index, one in enumerate(everything) for note in one.notes.asked]
    return _Model(training, tracks, asked) if len(tracks) == len(training.streams) else None


def _like(model: _Model, tracks: Sequence[Track], request: Request) -> Training:
    pairs = zip(model.training.streams, model.tracks, strict=True)
    streams = tuple([stream.of(tracks[index]) for stream, index in pairs])
    return model.training.changed(streams=streams, read_accounts=partial(accounts_of, request))
