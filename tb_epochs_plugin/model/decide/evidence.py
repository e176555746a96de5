"""The table of evidence: what speaks for and against each reading that no trainer states."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from tb_epochs_plugin.conventions.vocabulary import is_result
from tb_epochs_plugin.model.measure.description import Lead, Reading
from tb_epochs_plugin.model.tolerances import ENOUGH, is_round, may_be_chosen

HINT, SIGN, STRONG = 1, 2, 3
PROOF = 5  # it can hardly have come about in another way
STATED = 8  # the log says so in words
IMPOSSIBLE = -1000


class Evidence(NamedTuple):
    """One row. Its sentence may name the fields of the reading `r` and of the `lead`."""

    weight: int
    sentence: str
    holds: Callable[[Reading, Lead], object]
    doubt: bool = False  # whatever else speaks for the reading, it stays an assumption


def is_guess(r: Reading) -> bool:
    """Tell whether nothing in the log gives the numbers of these epochs."""
    return r.kind != "siblings" and (r.stated is None or r.kind == "each")


def _steps(r: Reading) -> bool:
    return r.kind == "steps" and r.stated is None


def _counter(r: Reading) -> bool:
    return r.kind == "counter" and r.stated is None


def _each(r: Reading) -> bool:
    return r.kind == "each" and r.stated is None


def _each_point(r: Reading) -> bool:
    """Tell whether each point of the lead would be an epoch's."""
    return r.ticks_are_epochs or (r.kind == "each" and r.with_lead)


def _is_score(r: Reading) -> bool:
    return r.label.held_out and is_result(r.label.metric)


def _may_be_schedule(r: Reading, lead: Lead) -> bool:
    return is_guess(r) and not (r.ticks_are_epochs or lead.rounds or r.kind == "thousandths")


def _is_round(r: Reading, lead: Lead) -> bool:
    return _may_be_schedule(r, lead) and any(map(is_round, r.steps))


def _is_odd(r: Reading, lead: Lead) -> bool:
    """Tell whether its epochs have a length that nobody would choose."""
    is_known = r.ends > 1 and len(r.steps) > 0
    return _may_be_schedule(r, lead) and is_known and not any(map(may_be_chosen, r.steps))


def _is_confirmed(r: Reading, lead: Lead) -> bool:
    """Tell whether an odd length settles it: something else says that these are epochs."""
    repeats = (r.kind == "counter" and r.label.held_out) or r.kind == "rhythm"
    return r.label.rate == "epoch" or (repeats and r.steps[0] >= 2 * lead.interval)


def _like_siblings(r: Reading, lead: Lead) -> bool:
    return r.kind == "siblings" or (r.ticks_are_epochs and r.shift == lead.siblings_shift)


def _too_few_ends(r: Reading, lead: Lead) -> bool:
    counts_by_one = r.kind == "counter" and not lead.rough
    written = r.kind in ("counter", "each") and is_guess(r) and r.label.rate != "epoch"
    return written and r.ends < ENOUGH and not counts_by_one


def _too_few_batches(r: Reading, lead: Lead) -> bool:
    return lead.rough and not r.ticks_are_epochs and r.batches < ENOUGH and r.kind != "siblings"


# What each kind of reading rests on.
_GROUNDS = (
    Evidence(STATED, "The log has `{r.tag}`.", lambda r, _: r.kind == "scalar"),
    Evidence(3 * STATED, "`{r.tag}` is logged at the epoch.", lambda r, _: r.stated == "user"),
    Evidence(
        STATED,
        "`{r.tag}` is named for the epoch, and counts by 1.",
        lambda r, _: r.stated == "name" and r.kind in ("steps", "counter"),
    ),
    Evidence(
        PROOF,
        "`{r.tag}` is named for the epoch.",
        lambda r, _: r.stated == "name" and r.kind == "each" and r.rare,
    ),
    Evidence(  # it may be the epoch's mean so far
        STRONG,
        "`{r.tag}` is named for the epoch, but logged as often as the batches.",
        lambda r, _: r.stated == "name" and r.kind == "each" and not r.rare,
    ),
    Evidence(
        SIGN,
        "`{r.tag}` counts up slowly between the batches.",
        lambda r, _: _counter(r) and r.single is None,
    ),
    Evidence(
        HINT,
        "`{r.tag}` is a held-out result.",
        lambda r, _: (_each(r) or (_counter(r) and r.single is None)) and _is_score(r),
    ),
    Evidence(
        HINT,
        "`{r.tag}` has one value, at step 0.",
        lambda r, _: _counter(r) and r.single == 0,
    ),
    Evidence(
        -PROOF,
        "`{r.tag}` was written once, after the training.",
        lambda r, _: (
            _counter(r)
            and r.single is not None
            and r.closing
            and r.label.split in ("test", "train")
        ),
    ),
    Evidence(
        HINT,
        "Most trainings evaluate, or sum up, once in each epoch.",
        lambda r, _: _each(r) and (r.label.held_out or r.rare),
    ),
    Evidence(
        STRONG,
        "The step of `{lead.tag}` starts again and again.",
        lambda r, _: r.kind == "batch-index",
    ),
    Evidence(
        PROOF,
        "`{r.at_each_round}` was written whenever the step started again.",
        lambda r, _: is_guess(r) and r.at_each_round,
    ),
    Evidence(STRONG, "The steps of `{lead.tag}` skip evenly.", lambda r, _: r.kind == "rhythm"),
    Evidence(SIGN, "`{lead.tag}` pauses at even steps.", lambda r, _: r.kind == "pauses"),
    Evidence(
        STRONG,
        "The steps of `{lead.tag}` repeat every 1,000.",
        lambda r, _: r.kind == "thousandths",
    ),
    Evidence(
        STRONG,
        "It logs `{lead.tag}` as the longer trainings of its directory do.",
        _like_siblings,
    ),
)

# From 0 or from 1? These rows alone decide it.
_NUMBERING = (
    Evidence(IMPOSSIBLE, "It ends before the training.", lambda r, _: r.start == "untrained"),
    Evidence(IMPOSSIBLE, "Too many steps come first.", lambda r, _: r.start == "too many"),
    Evidence(
        -STRONG,
        "One end does not show how many came before.",
        lambda r, _: r.start == "untold",
        doubt=True,
    ),
    Evidence(  # one of the counters went on from an earlier training
        -STRONG,
        "The steps before its epoch {r.first:g} do not make so many epochs.",
        lambda r, _: r.start == "other",
        doubt=True,
    ),
    Evidence(
        -HINT,
        "The steps before its epoch {r.first:g} hardly make so many epochs.",
        lambda r, _: r.start == "near",
    ),
    Evidence(-HINT, "The log would begin with epoch {r.first:g}.", lambda r, _: r.odd_start),
    Evidence(
        -STRONG,
        "The steps begin at {lead.first}.",
        lambda r, lead: r.ticks_are_epochs and lead.first <= 1 and r.first != 1,
    ),
    Evidence(
        -HINT,
        "The steps begin at {lead.first}, and rise by {lead.interval:,.0f}.",
        lambda r, lead: (
            (r.ticks_are_epochs and 1 < lead.first in (lead.interval - 1, lead.interval))
            and r.first != lead.interval
        ),
    ),
)

# Epochs are about equally long, and of a length that nobody chose.
_LENGTHS = (
    Evidence(
        -PROOF,
        "Its epochs differ much in length.",
        lambda r, _: is_guess(r) and r.uneven,
        doubt=True,
    ),
    Evidence(
        -SIGN,
        "An epoch would have only {steps} steps.",
        lambda r, lead: (
            r.kind == "each" and 0 < max(r.steps, default=0) <= ENOUGH and not lead.rough
        ),
    ),
    Evidence(
        -STATED,
        "`{r.tag}` was written once, at a round step.",
        lambda r, _: r.kind == "scalar" and r.single is not None and any(map(is_round, r.steps)),
    ),
    Evidence(-SIGN, "It comes at round steps, as on a schedule.", _is_round, doubt=True),
    Evidence(
        -HINT,
        "Evaluations often follow a schedule.",
        lambda r, lead: r.kind == "each" and _is_round(r, lead),
    ),
    Evidence(
        -PROOF,
        "It comes at even times, and not at even steps.",
        lambda r, lead: _may_be_schedule(r, lead) and r.by_the_clock,
    ),
    Evidence(
        -STRONG,
        "Training stops at a round step between two of its ends.",
        lambda r, _: r.kind == "each" and r.stops_between and may_be_chosen(r.steps[0]),
    ),
    Evidence(
        -STRONG,
        "It also came just after the first batch.",
        lambda r, _: r.kind == "each" and r.after_first_batch,
        doubt=True,
    ),
    Evidence(
        HINT,
        "An epoch would have {steps} steps, which nobody would choose as a schedule.",
        lambda r, lead: _is_odd(r, lead) and not _is_confirmed(r, lead),
    ),
    Evidence(
        PROOF,
        "Each epoch has {steps} steps, which nobody would choose as a schedule.",
        lambda r, lead: _is_odd(r, lead) and _is_confirmed(r, lead),
    ),
)

# Is a step an update or an epoch?
_STEPS = (
    Evidence(
        -HINT,
        "In most logs a step is an update.",
        lambda r, lead: _steps(r),
    ),
    Evidence(
        STRONG,
        "Many batches share each step, and evaluations come between them.",
        lambda r, lead: _steps(r) and lead.shares_steps and lead.evaluated,
    ),
    Evidence(
        STRONG,
        "`{lead.evaluated_each_step}` was measured at every step.",
        lambda r, lead: _steps(r) and lead.evaluated_each_step,
    ),
    Evidence(
        -STRONG,
        "`{lead.slower}` is written once in many steps.",
        lambda r, lead: _steps(r) and lead.slower,
    ),
    Evidence(
        -HINT,
        "`{lead.summed_up}` sums up many steps of training.",
        lambda r, lead: _steps(r) and lead.summed_up,
    ),
    Evidence(
        -PROOF,
        "`{lead.of_updates}` belongs to an update.",
        lambda r, lead: _steps(r) and lead.of_updates,
    ),
    Evidence(
        -STRONG,
        "`{lead.tag}` is named for the batch.",
        lambda r, lead: is_guess(r) and _each_point(r) and lead.label.rate == "batch",
    ),
    Evidence(
        -SIGN,
        "{lead.interval:.0f} may be the size of a batch.",
        lambda r, lead: (
            _each(r) and r.with_lead and not r.label.held_out and lead.interval in range(8, 257, 8)
        ),
    ),
    Evidence(
        HINT,
        "`{lead.tag}` moves steadily, as a mean does.",
        lambda r, lead: _each_point(r) and lead.steady,
    ),
    Evidence(
        -SIGN,
        "`{lead.tag}` jumps about, as a batch's value does.",
        lambda r, lead: _each_point(r) and lead.steady is False,
    ),
    Evidence(
        -PROOF,
        "Its values come as quickly as an evaluation's batches.",
        lambda r, lead: is_guess(r) and r.with_lead and lead.stuck and not lead.seconds,
    ),
    *(
        Evidence(
            weight,
            f"A step takes over {seconds} s.",
            lambda r, lead, seconds=seconds: r.ticks_are_epochs and lead.seconds == seconds,  # type: ignore[misc]
        )
        for seconds, weight in ((2, HINT), (10, SIGN), (30, STRONG))
    ),
)

# The log may be too short to tell, or of a kind that has no epochs.
_REST = (
    Evidence(
        -STRONG,
        "The log is too short to be sure.",
        lambda r, lead: lead.short == "on one counter" and not _like_siblings(r, lead),
        doubt=True,
    ),
    Evidence(
        -STATED - HINT,
        "The log is too short to show what its steps count.",
        lambda r, lead: lead.short == "on several" and not _like_siblings(r, lead),
        doubt=True,
    ),
    Evidence(
        -STATED - HINT,
        "Too few batches are logged to tell them from epochs.",
        lambda r, lead: _too_few_batches(r, lead) and not (r.with_lead and is_guess(r)),
        doubt=True,
    ),
    Evidence(
        0,
        "`{r.tag}` may be logged with batches that are rarer than epochs.",
        lambda r, _: r.kind == "scalar" and not r.with_lead and max(r.ends, r.batches) < ENOUGH,
        doubt=True,
    ),
    Evidence(-STRONG, "So few ends do not show that they come evenly.", _too_few_ends, doubt=True),
    Evidence(
        -STATED,
        "`{r.contradicted}` counts other epochs.",
        lambda r, _: is_guess(r) and r.contradicted,
    ),
    Evidence(
        -2 * STATED,
        "`{lead.episodes}` suggests reinforcement learning, which has episodes.",
        lambda r, lead: is_guess(r) and lead.episodes,
    ),
    Evidence(
        -PROOF,
        "`{lead.iterations}` suggests a trainer that goes by iterations.",
        lambda r, lead: is_guess(r) and lead.iterations,
    ),
)

TABLE = (*_GROUNDS, *_NUMBERING, *_LENGTHS, *_STEPS, *_REST)
