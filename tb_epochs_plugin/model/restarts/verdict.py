"""Decides whether what a new process wrote belongs to the training before it."""

from __future__ import annotations

from typing import Literal, NamedTuple

Loss = Literal["goes on", "partway", "returns"] | None
# by loss: its counters start over, and it was appended because its loss goes on.
# may resume: it follows another training, and nothing tells that its model is a new one.
# lost: it goes on from a checkpoint, and nothing tells from which.
Doubt = Literal["by loss", "may resume", "lost"]


class Signs(NamedTuple):
    """What the log shows where the two meet. None: it does not tell."""

    starts_over: bool  # the step
    count_goes_on: bool | None  # that of `mark_epoch`, or of a trainer that states its epochs
    goes_back: bool = False  # the step, but not to its start
    epoch_goes_on: bool | None = None  # by a tag that seems to count epochs
    loss: Loss = None


class Verdict(NamedTuple):
    belongs: bool
    doubt: Doubt | None = None


def verdict(signs: Signs, *, by_loss: bool) -> Verdict:
    """Return the verdict. With `by_loss`, a loss that goes on is enough to join the two."""
    if signs.count_goes_on is not None:
        return Verdict(signs.count_goes_on or signs.goes_back)
    if not signs.starts_over or signs.epoch_goes_on:
        return Verdict(True)
    if signs.loss == "goes on" and by_loss:
        return Verdict(True, "by loss")
    if signs.epoch_goes_on is False or signs.loss in ("goes on", "returns"):
        return Verdict(False)
    return Verdict(False, "lost" if signs.loss == "partway" else "may resume")
