"""Epochs for a loop that ends none: counted from a size, and taken back if it does end one."""

from __future__ import annotations

from copy import deepcopy
from dataclasses import replace

from tb_epochs_plugin.logger.progress import Plan
from tb_epochs_plugin.logger.recording.state import State, Uncounted


def count_epochs(state: State, plan: Plan) -> int:
    """Return how many epochs the latest step completed, which the caller must then end."""
    # Sub-epochs differ in length, so only the loop can tell where they end.
    if state.ends_epochs or plan.sub_epochs > 1:
        return 0
    progress = state.progress
    if plan.dataset_size and state.counts_samples:
        size, done = plan.dataset_size, progress.samples - progress.epoch_samples
    elif plan.steps_per_epoch:
        size, done = plan.steps_per_epoch, progress.step - progress.epoch_step
    else:
        return 0
    epochs, overshoot = divmod(state.overshoot + round(progress.epoch % 1 * size) + done, size)
    if epochs:
        state.overshoot = overshoot
        if state.uncounted:
            state.uncounted.progress.epoch_seconds += progress.epoch_seconds
            state.uncounted.progress.train_seconds += progress.train_seconds
        else:
            state.uncounted = Uncounted(replace(progress), deepcopy(state.train))
    return epochs


def take_back(state: State) -> None:
    """Make all counted epochs part of the one under way."""
    if state.uncounted:
        progress, first = state.progress, state.uncounted.progress
        progress.epoch = first.epoch
        progress.epoch_step, progress.epoch_samples = first.epoch_step, first.epoch_samples
        progress.epoch_seconds += first.epoch_seconds
        progress.train_seconds += first.train_seconds
        state.train, state.uncounted, state.overshoot = state.uncounted.train, None, 0
