"""Appending an attempt to its training: what it abandons, and how its counters go on."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from tb_epochs_plugin.conventions.labels import Key, Track
from tb_epochs_plugin.model.lead import in_step
from tb_epochs_plugin.model.restarts.chains import Chain, logged_numbers
from tb_epochs_plugin.model.restarts.seams import Seam
from tb_epochs_plugin.model.series import Series, gaps, usual_gap
from tb_epochs_plugin.model.tolerances import EARLY_POINTS


def points_left(seam: Seam) -> dict[Key, int]:
    """Return how many points of each key came after the checkpoint, for those that have any."""
    if seam.old is None or seam.only_evaluates:
        return {}
    left = {
        key: _redone(seam, own[0])
        for key, own in seam.attempt.tracks.items()
        if key in seam.chains and key != seam.new.key
    }
    if not (count := _lead_left(seam, seam.old)) and not any(left.values()):
        return {}
    lead = seam.old.tail(count + 1)
    for key, chain in seam.chains.items():
        later = count if chain is seam.old else _written_after(chain, lead, len(lead) - count)
        left[key] = max(later, left.get(key, 0))
    return {key: points for key, points in left.items() if points}


def _lead_left(seam: Seam, old: Chain) -> int:
    """Return how many of the lead's points came after the checkpoint."""
    if not seam.starts_over:
        return old.count_from(seam.new.first)
    if seam.epoch_counter is None or seam.resumed_epoch is None or not seam.epoch_goes_on:
        return 0
    chain = seam.chains[seam.epoch_counter]
    again = chain.count_from(seam.resumed_epoch, numbers=True)
    epochs, lead = chain.tail(again + 1), old.tail(len(old.track))
    while len(lead) < old.length and lead.wall_time[0] > epochs.wall_time[0]:
        lead = old.tail(2 * len(lead))
    after = len(lead) - lead.written_before(epochs)
    early = int(Series([old.first]).written_before(Series([chain.first]))[0])
    if early > 1 or epochs.label.held_out or epochs.label.role != "epoch":  # written as they end
        return int(after[-again - 1]) if again < len(after) else old.length
    return int(after[-again]) + early if again else 0


def _written_after(chain: Chain, lead: Series, kept: int) -> int:
    """Return how many points of `chain` came after the first point of `lead` that is not kept."""
    is_epoch = chain.track.label.role == "epoch" and len(lead) > 1
    if is_epoch and np.array_equal(chain.tail(len(lead)).step, lead.step):
        return len(lead) - kept  # it may come just before each of the lead's points
    later = 0
    for track in chain.backwards():
        count = int((lead.written_before(Series([track])) > kept).sum())
        later += count
        if count < len(track):
            break
    return later


def _redone(seam: Seam, new: Track) -> int:
    """Return how many earlier points of its key `new` does again, other than by counting anew."""
    old, over = seam.chains[new.key], seam.starts_over
    role = new.label.role
    is_numbered = new.evaluation is not None or role == "mark" or (role == "epoch" and over)
    if is_numbered and (resumed := logged_numbers(new)[0]) > logged_numbers(old.first)[0]:
        return old.count_from(resumed, numbers=True)
    first = new.points.step[0]
    if is_numbered or over or first <= old.first.points.step[0]:
        return 0
    if first == old.track.points.step[-1] < seam.new.first:
        return int(new.label.held_out)  # the checkpoint was evaluated again
    return old.count_from(first)


def renumbered(seam: Seam) -> dict[Key, list[Track]]:
    """Return the tracks of the attempt, with counters that go on where they started over."""
    added = _lead_steps(seam)
    found = {}
    for key, new in seam.attempt.series.items():
        old = seam.chains.get(key)
        steps = added if key == seam.new.key else _steps_before(seam, old, new, added)
        epochs = _epochs_before(old, new) if old and new.label.tells_epoch else 0
        changed = (replace(track, steps_before=steps, epochs_before=epochs) for track in new.tracks)
        found[key] = list(changed if steps or epochs else new.tracks)
    return found


def _lead_steps(seam: Seam) -> int:
    if seam.old is None or not seam.starts_over:
        return seam.old.track.steps_before if seam.old else 0
    lead, new = Series([seam.old.track]), seam.new
    is_stuck = any(len(one) > 1 and one.first == one.last for one in (lead, new))
    if len(lead.drops) or len(new.drops) or is_stuck or seam.only_evaluates:
        return 0
    # An evaluation may show how far it got after its last logged batch.
    lasts = (one.track.points.step[-1] + one.track.steps_before for one in seam.chains.values())
    last = max(int(step) for step in lasts if step < lead.last + seam.gap)
    return last + (new.first in (0, seam.gap - 1))


def _steps_before(seam: Seam, old: Chain | None, new: Series, lead_steps: int) -> int:
    counts_epochs = new.key == seam.epoch_counter or new.label.counts == "epochs"
    is_leads = not counts_epochs or seam.new.label.counts == "epochs"
    if lead_steps and is_leads and in_step(new, seam.new):
        return lead_steps
    # A script may evaluate at step 0 whenever it starts, and then go on where it was.
    goes_on = old and len(new) > 1 and new.step[1] > old.track.points.step[-1] > new.first
    if old is None or goes_on or new.first > old.first.points.step[0]:
        return old.track.steps_before if old else 0
    # It starts over too. Unless it was stuck, or the batches of one test, it goes on by itself.
    recent = old.tail(EARLY_POINTS)
    is_rising = len(recent) > 1 and gaps(recent.step).min() > 0 and not len(new.drops)
    if not is_rising or seam.only_evaluates:
        return 0
    return int(recent.last + usual_gap(recent.step) - new.first)


def _epochs_before(old: Chain, new: Series) -> float:
    began, ended, resumed = old.first.points.value[0], old.track.points.value[-1], new.value[0]
    starts_over = resumed <= began < ended
    return old.track.epochs_before + (float(ended + 1 - resumed) if starts_over else 0)
