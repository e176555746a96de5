"""What the rest of the log says of a guess."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from tb_epochs_plugin.conventions import vocabulary as vocab
from tb_epochs_plugin.model.inference.reading import Finding, Log, Reading, Weight


def agreement(reading: Reading, log: Log) -> Iterator[Finding]:
    """Something else happens just at its ends."""
    main, witness = log.main, reading.witness
    if not reading.guessed or reading.kind == "steps":
        return
    rare = [clock for clock in log.evaluations if not clock.with_main]
    for clock in rare if len(main.turns) and not main.stairs else ():
        before = clock.before[clock.groups]
        once_each = np.isin(main.turns, before).all() and len(before) <= len(main.turns) + 2
        if once_each and witness in (None, clock):
            sentence = f"`{clock.series.tag}` was written whenever the step started again."
            yield Finding(Weight.PROOF, sentence)
            break
    if reading.kind == "counter":
        slow = (clock for clock in log.results if clock.kind == "slow" and len(clock) > 1)
        if len({clock.series.label.held_out for clock in slow}) == 2:
            yield Finding(Weight.SIGN, "Train and held-out values share that counter.")
    elif witness and not witness.series.label.held_out and not witness.with_main:
        for clock in rare:
            trained = clock.before[clock.before > 0]
            if len(clock) < len(witness) and np.isin(trained, witness.before).all():
                yield Finding(Weight.SIGN, f"`{clock.series.tag}` was written only at its ends.")
                break


def epoch_scalar(reading: Reading, log: Log) -> Iterator[Finding]:
    """A scalar that holds the epoch may rule out a guess, even if it tells too little itself."""
    for clock in log.scalars if reading.guessed else ():
        series = clock.series
        rise = series.number.item(-1) - series.number.item(0)
        if rise > reading.epoch[-1] + 1:
            yield Finding(-Weight.STATED, f"`{series.tag}` counts more epochs.")
        spans_an_end = len(clock) > 1 and clock.tick[-1] > reading.high[0]
        if rise == 0 and spans_an_end and not series.label.maybe_setting:
            yield Finding(-Weight.STATED, f"`{series.tag}` stays the same throughout.")


def kind_of_training(reading: Reading, log: Log) -> Iterator[Finding]:
    """Reinforcement learning counts episodes, and some trainers only iterations."""
    episodes = [s for s in log.series if vocab.words(s.label.metric) & vocab.EPISODE_WORDS]
    scored = (clock.series for clock in log.evaluations if clock.series not in episodes)
    if episodes and not any(s.label.held_out and vocab.is_result(s.label.metric) for s in scored):
        sentence = f"`{episodes[0].tag}` suggests reinforcement learning, which has episodes."
        yield Finding(-2 * Weight.STATED * reading.guessed, sentence, doubt=True)
    if reading.guessed and (
        tags := [s.tag for s in log.series if s.tag in vocab.ITERATION_TAGS or s.label.no_epochs]
    ):
        yield Finding(-Weight.PROOF, f"`{tags[0]}` suggests a trainer that goes by iterations.")


def earlier_training(reading: Reading, log: Log) -> Iterator[Finding]:
    """What came before in its directory may leave its first epoch in doubt."""
    if "by loss" in log.doubts:
        yield Finding(Weight.NOTE, "Only the loss tells that its parts are one training.", True)
    if "lost" in log.doubts and reading.guessed and reading.kind != "steps":
        sentence = "It goes on from a checkpoint, and nothing tells from which epoch."
        yield Finding(-2 * Weight.STATED, sentence, doubt=True)
    elif "may resume" in log.doubts and not reading.fact:
        yield Finding(Weight.NOTE, "It may go on from the training before it.", doubt=True)
