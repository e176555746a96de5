"""A step that falls within one file: did the training go back, or only its counter?"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.model.lead import in_step, is_stray, out_of_order, shares_steps
from tb_epochs_plugin.model.restarts.loss import goes_on
from tb_epochs_plugin.model.series import Series, gaps, usual_gap

_MOST_ASKED = 8  # series that are asked for the epoch, and falls at which the loss is compared


class Fall(NamedTuple):
    """What the log shows where the lead's step falls."""

    epoch: int  # by the other tags, it went back (-1) or on (1); 0 if they do not tell
    partway: bool  # the step falls to a later one than its first
    routine: bool  # it falls as a batch's index does: evenly, and the loss stays where it was
    step_is_epoch: bool


def went_back(fall: Fall) -> bool:
    """Tell whether the training itself went back, to a checkpoint or to its start."""
    if fall.epoch < 0:
        return True
    if fall.partway:
        return not fall.routine  # the step may be `epoch + batch`
    return fall.epoch == 0 and (fall.step_is_epoch or not fall.routine)


def new_starts(lead: Series, everything: Sequence[Series]) -> Array:
    """Return the index of each point of `lead` before which the training went back."""
    step, drops = lead.step, lead.drops
    if lead.numbered or (len(drops) and out_of_order(step)):
        return drops[:0]
    has_just_begun = (drops == len(step) - 1) & (step[drops] <= 0)  # one point cannot tell what
    drops = drops[~(is_stray(step, drops) | has_just_begun)]
    return np.asarray(drops[[went_back(fall) for fall in _measured(lead, drops, everything)]])


def _measured(lead: Series, drops: Array, everything: Sequence[Series]) -> list[Fall]:
    if not len(drops):
        return []
    step, gap = lead.step, usual_gap(lead.step)
    edges = np.concatenate([[0], drops, [len(step)]])
    lengths = gaps(edges)
    is_even = np.ptp(lengths[:-1]) == 0 and lengths[-1] <= lengths[0]
    step_is_epoch = shares_steps(lead) or (lead.label.rate == "epoch" and gap == 1)
    moves = _epoch_moves(lead, everything, drops)
    losses = [goes_on(lead.value[:drop], lead.value[drop:]) for drop in drops[:_MOST_ASKED]]
    keeps_returning = losses.count(False) * 2 > len(losses)
    found = []
    for index, drop in enumerate(drops):
        if partway := step[drop] >= lead.first + gap:
            routine = is_even and len(drops) > 1
        else:
            routine = moves[index] or (is_even and not keeps_returning)
            routine = routine or goes_on(lead.value[:drop], lead.value[drop : edges[index + 2]])
        found.append(Fall(moves[index], partway, bool(routine), step_is_epoch))
    return found


def _epoch_moves(lead: Series, everything: Sequence[Series], drops: Array) -> Array:
    """Return for each drop of `lead` whether the epoch went back (-1), on (1) or is untold (0)."""
    moves = np.zeros(len(drops), int)
    others = sorted(
        (series for series in everything if series is not lead),
        key=lambda s: (s.label.role != "mark", not s.label.tells_epoch, not s.label.held_out),
    )
    for other in others[:_MOST_ASKED]:
        label, before = other.label, lead.written_before(other)
        if not _may_count_epochs(other, lead, before, drops):
            continue
        number = np.nan_to_num(other.number, posinf=0, neginf=0)
        after = before.searchsorted(drops, "right")  # its first point after each drop
        known = (after > 0) & (after < len(other))
        rise = number[after.clip(0, len(other) - 1)] - number[after - 1]
        if label.role == "epoch":  # one that is written as an epoch begins comes before the drop
            early = (after > 1) & (before[after - 1] == drops) & (before[0] == 0)
            rise = np.where(early, number[after - 1] - number[(after - 2).clip(0)], rise)
            known |= early
        back = rise < 0 if label.role in ("epoch", "progress") else rise <= 0
        once_each = (gaps(after) == 1).all() and number[0] <= 1
        on = (rise > 0) & (once_each | (lead.step[drops] <= lead.first))
        moves = np.where(known & (moves == 0), np.where(back, -1, on), moves)
    return moves


def _may_count_epochs(other: Series, lead: Series, before: Array, drops: Array) -> bool:
    label = other.label
    if label.tells_epoch:
        return not label.maybe_setting
    if label.role == "histogram" or not (label.held_out or len(other) * 2 <= len(lead)):
        return False
    if np.ptp(other.number) == 0 or other.comes_in_bursts(before):
        return False
    # It may merely have the batches' steps, or the step at which they start again.
    at_last_batch = np.isin(before, [*drops, len(lead)]) & (other.number >= lead.step[before - 1])
    return not at_last_batch.all() and (label.held_out or not in_step(other, lead))
