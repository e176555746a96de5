"""Which results stand at a mark: those with no training between them and it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.model.marks import proof
from tb_epochs_plugin.model.marks.results import Results
from tb_epochs_plugin.model.series import gaps, median

_JUST_BEFORE = 0.125  # of an epoch's time: what comes so late does not follow the mark before


@dataclass(eq=False)
class Standing:
    """The `epoch` of each of the `results`, or NaN if it stands at no mark."""

    results: Results
    epoch: Array
    unsure: Array

    @property
    def at_marks(self) -> Array:
        return np.asarray(~np.isnan(self.epoch))

    @property
    def sure(self) -> Array:
        """Which are known to end an epoch."""
        return np.asarray((self.epoch > 0) & ~self.unsure)


def standing_of(r: Results) -> Standing:
    trained = np.append(not _begins_untrained(r), np.ones(len(r) - 1, bool))
    follows = _follows_marks(r, trained)
    is_first, is_last = np.diff(r.part, prepend=-1) > 0, np.diff(r.part, append=np.inf) > 0
    before = r.ends & is_last & trained & (not follows)
    after = r.starts & (r.part > 0) & ~before
    usual = before | (after & is_first & follows)  # where the loop writes it in each epoch
    if not r.sees_each_batch:  # training may have gone unseen
        after &= usual | _is_closing(r, trained)
    epoch = np.where(before | after, np.append(0, r.marks.epoch)[r.part + before], np.nan)
    unsure = usual & ~proof.at_ends(r, epoch, usual, trained, follows=follows)
    if r.counter.kind == "same" and r.marks.batches and proof.is_on_schedule(r, trained):
        epoch[unsure] = np.nan  # its steps tell better
    unsure |= after & r.is_open & ~proof.after_the_training(r, usual, trained)
    epoch[~trained] = 0
    return Standing(r, epoch, unsure & ~np.isnan(epoch))


def _begins_untrained(r: Results) -> bool:
    """Tell whether its first result came before any training."""
    if r.part[0] or not r.starts[0] or r.marks.begins_late or (r.is_measured and not r.held_out):
        return False
    if not r.ends[0]:  # batches follow, and its step says whether any went unlogged
        return bool(r.sees_each_batch or r.step[0] <= 1)
    # No batch was logged in the first epoch, so the next result must tell.
    is_followed = len(r) > 1 and (r.part[1] == 0 or r.step[1] > r.part[1])
    return bool(r.held_out and r.step[0] <= 0 and is_followed)


def _follows_marks(r: Results, trained: Array) -> bool:
    """Tell whether the loop writes this series just after each mark, and not just before."""
    has_first, is_late = bool((r.part[trained] == 0).any()), r.marks.begins_late
    if has_first and r.is_measured and not r.held_out and not is_late:
        return False
    inner = ~r.is_open & (r.part > 0)
    after = np.count_nonzero(r.starts & ~r.ends & inner)
    before = np.count_nonzero(r.ends & ~r.starts & (r.part >= int(is_late)))
    if after or before:
        return bool(after > before)
    # No batch tells. What follows marks has none before the first, and one after the last.
    left = median(r.share_left[inner]) if inner.any() else 0
    if 0 < left < _JUST_BEFORE:
        return False
    if has_first != r.is_open[-1] and not (is_late and has_first):
        return not has_first
    return left > 0.5


def _is_closing(r: Results, trained: Array) -> Array:
    """Tell which results follow the last mark, and are not those of an epoch under way."""
    if r.is_open[0]:
        return np.asarray(r.is_open)
    last_step = r.step[~r.is_open][-1]
    if r.marks.has_batches_in_each:
        comes_inside = (gaps(r.part[trained & ~r.is_open]) == 0).any()
        may_go_on = comes_inside or proof.is_on_schedule(r, trained)
        return np.asarray(r.is_open & ~((r.step > last_step) & may_go_on))
    return np.asarray(r.is_open & (r.step <= last_step) & (r.step[0] < last_step))
