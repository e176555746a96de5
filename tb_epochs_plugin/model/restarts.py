"""Legs to histories: a step that goes back is a restart, another training, or just a counter."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from tb_epochs_plugin.conventions.labels import Track
from tb_epochs_plugin.model.legs import Leg, Legs, cut_into_legs, epoch_numbers
from tb_epochs_plugin.model.series import Key, Series, falls, usual_gap
from tb_epochs_plugin.model.writers import merge_side_by_side, part_counters
from tb_epochs_plugin.reading.snapshot import EventFile


@dataclass(frozen=True, eq=False)
class Restart:
    """The training as it stood before it went back, and how much of each series it kept."""

    series: tuple[Series, ...]
    kept: dict[Key, int]
    lead: Key

    @property
    def abandoned(self) -> int:
        return sum(len(series) - self.kept[series.key] for series in self.series)


@dataclass(eq=False)
class History:
    """The points of one training that stand, and its restarts."""

    tracks: Leg
    restarts: list[Restart] = field(default_factory=list)
    may_resume: bool = False  # its counter began anew, and nothing tells whether the epoch did

    def series(self) -> tuple[Series, ...]:
        return tuple(Series(tuple(tracks)) for tracks in self.tracks.values() if tracks)

    def files(self) -> set[EventFile]:
        return {track.file for tracks in self.tracks.values() for track in tracks}


def histories(tracks: list[Track]) -> list[History]:
    """Return the trainings of one directory, in the order in which they began."""
    if not tracks:
        return [History({})]
    legs = cut_into_legs([part for t in merge_side_by_side(tracks) for part in part_counters(t)])
    found: list[History] = []
    for leg in legs.legs:
        history = _resumed(found, leg[legs.lead][0], legs.lead)
        if history is None or not _resume(history, leg, legs):
            found.append(history := History({}, may_resume=bool(found) and legs.witness is None))
        for key, own in leg.items():
            history.tracks.setdefault(key, []).extend(own)
    return found


def _resumed(found: list[History], new: Track, lead: Key) -> History | None:
    """Return the latest training that got as far as `new` begins, or else the latest of all."""
    reach = 2 * usual_gap(new.points.step)
    for history in reversed(found):
        if new.points.step[0] <= history.tracks[lead][-1].points.step[-1] + reach:
            return history
    return found[-1] if found else None


def _resume(history: History, leg: Leg, legs: Legs) -> bool:
    """Abandon what `leg` does again. Return False if it is another training instead."""
    old, new = history.tracks[legs.lead], leg[legs.lead][0]
    first = _first_step(new)
    goes_back = first <= old[-1].points.step[-1]
    cycles = old[-1].goes_back or new.goes_back
    if not goes_back and not cycles:
        # With rarely logged batches, only the evaluations may show that work is done again.
        evaluations = {key: own for key, own in leg.items() if own[0].label.held_out}
        if any(_redone(history.tracks.get(key), own, False) for key, own in evaluations.items()):
            _abandon(history, leg, legs.lead, sum(map(len, old)), same_counter=True)
        return True
    lead = Series(tuple(old))
    counts_anew = cycles or _at_start(old[0], new)
    cut = 0
    if counts_anew:
        epoch_start = _start_of_resumed_epoch(history, leg, legs.witness, lead)
        if epoch_start is None:
            return False
        cut = epoch_start
    elif len(drops := falls(lead.step)):  # the counter began anew at an earlier resume
        cut = int(drops[-1])
    again = np.flatnonzero(lead.step[cut:] >= first)
    cut = cut + int(again[0]) if len(again) else len(lead)
    if cut == 0 and counts_anew:
        return False
    _abandon(history, leg, legs.lead, cut, same_counter=not counts_anew)
    return True


def _first_step(track: Track) -> int:
    first, purge = int(track.points.step[0]), track.file.purge_step
    near = purge is not None and purge > 0 and 0 < first - purge < usual_gap(track.points.step)
    return purge if purge is not None and near else first


def _at_start(old: Track, new: Track) -> bool:
    first, gap = new.points.step[0], usual_gap(new.points.step)
    return bool(first <= old.points.step[0] or first <= gap > usual_gap(old.points.step))


def _start_of_resumed_epoch(
    history: History, leg: Leg, witness: Key | None, lead: Series
) -> int | None:
    """Return the lead's index at which the epoch began that `leg` goes on with, if it does."""
    if witness is None or not history.tracks.get(witness) or not leg.get(witness):
        return None
    old = Series(tuple(history.tracks[witness]))
    number, resumed = epoch_numbers(old), epoch_numbers(Series(tuple(leg[witness])))[0]
    fraction = resumed % 1 != 0 or number[0] % 1 != 0
    if resumed <= number[0] or (fraction and resumed < 1):
        return None
    before = lead.written_before(old)
    done = int(np.searchsorted(number, resumed))
    if before[0] > 1 or old.label.held_out:  # written as epochs end
        return int(before[done - 1])
    return len(lead) if done == len(number) else int(before[done] - before[0])


def _redone(old: list[Track] | None, new: list[Track], same_counter: bool) -> bool:
    """Tell whether `new` logs steps again that `old` has, other than by counting anew."""
    if not old:
        return False
    if new[0].evaluation is not None and old[-1].evaluation is not None:
        return new[0].evaluation <= old[-1].evaluation
    first, start = new[0].points.step[0], old[0].points.step[0]
    last = old[-1].points.step
    # Its only point may be done again too, unless counters began anew.
    own_start = min(start, 1) if same_counter and start == last[-1] else start
    return bool(own_start < first <= last[-1]) and not old[-1].goes_back


def _abandon(history: History, leg: Leg, lead_key: Key, cut: int, *, same_counter: bool) -> None:
    """Drop the lead from index `cut` on, all that was written after it, and all that is redone."""
    everything = history.series()
    lead = Series(tuple(history.tracks[lead_key]))
    kept = {}
    for series in everything:
        shared = min(len(series), len(lead))
        if abs(len(series) - len(lead)) < 2 and (series.step[:shared] == lead.step[:shared]).all():
            keep = cut if cut < len(lead) else len(series)
        else:
            keep = int((lead.written_before(series) <= cut).sum())
        new = leg.get(series.key)
        if new and series.key != lead_key and _redone(list(series.tracks), new, same_counter):
            if series.evaluation is not None:
                keep = min(keep, int((series.evaluation < new[0].evaluation).sum()))
            elif not len(falls(series.step)):
                keep = min(keep, int((series.step < new[0].points.step[0]).sum()))
        if new and series.label.role == "epoch" and not same_counter:  # whole epochs are redone
            keep = min(keep, int((series.value < new[0].points.value[0]).sum()))
        kept[series.key] = min(keep, len(series))
    restart = Restart(everything, kept, lead_key)
    if restart.abandoned:
        history.restarts.append(restart)
        history.tracks = {series.key: _head(series, kept[series.key]) for series in everything}


def _head(series: Series, count: int) -> list[Track]:
    pairs = zip(series.starts, series.tracks, strict=True)
    return [track.take(slice(count - start)) for start, track in pairs if start < count]
