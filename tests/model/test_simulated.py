"""Simulated trainings: a timeline is right, or says that it is assumed or unknown.

`SIMULATED_SEEDS=3000 pytest -s tests/model/test_simulated.py` runs more, and prints the score.
"""

import os
import random
from collections import Counter

import pytest

from tests.logs import stream, trainings
from tests.model.simulator import EPOCH_SCALARS, plan, simulate

FIRST = int(os.environ.get("SIMULATED_FROM", "0"))
SEEDS = range(FIRST, FIRST + int(os.environ.get("SIMULATED_SEEDS", "600")))
# Batches that are logged more rarely than epochs, uneven epochs, and cuts just after an end.
RARE = [4609, 4682, 4718, 4884, 5102, 5206, 5740, 6066, 7293, 8050, 10310, 10568, 12445]
RARE += [7499, 25084, 26801, 27659, 29045, 29206, 29876]


def errors(training):
    """Yield each loss with how far its points are from their true epochs."""
    for one in training.streams:
        if one.metric.startswith("loss") and (epochs := one.positions("epoch")) is not None:
            yield one, abs(epochs - one.value)


def is_right(plan, training):
    shortest = min(plan.lengths)
    # A boundary is known to within the logging interval, and epochs may differ in length.
    slack = (plan.interval + plan.counted_up + 2 * (max(plan.lengths) - shortest)) / shortest + 1e-4
    for one, error in errors(training):
        estimated = one.estimated("epoch")
        # Steps that are counted up early or late may move a batch by one update.
        exact = 1e-4 + (not one.held_out or plan.scalar == "fraction") / shortest
        if (error[estimated] > slack).any() or (error[~estimated] > exact).any():
            return False
    return True


def test_inferred_is_right_and_assumed_is_rarely_an_epoch_off(tmp_path):
    score, wrong = Counter(), []
    for seed in SEEDS:
        simulated = plan(random.Random(seed))
        if not (count := simulate(simulated, tmp_path / str(seed))):
            continue
        found = trainings(tmp_path / str(seed)).values()
        score["logs"] += 1
        score["miscounted"] += len(found) != count
        for training in found:
            source = training.timeline.source
            score[source] += 1
            if source == "inferred" and not is_right(simulated, training):
                wrong.append(seed)
            if source == "assumed":
                score["an epoch off"] += any(error.max() > 0.999 for _, error in errors(training))
    print(dict(score), "wrong:", wrong)
    assert wrong == []
    assert score["an epoch off"] < 0.03 * score["assumed"]
    assert score["miscounted"] < 0.021 * score["logs"]
    assert score["inferred"] > 0.6 * score["logs"]  # to call everything unknown is no achievement


@pytest.mark.parametrize("seed", RARE)
def test_inferred_is_right_where_rare_habits_meet(seed, tmp_path):
    simulated = plan(random.Random(seed))
    assert simulate(simulated, tmp_path)
    inferred = (one for one in trainings(tmp_path).values() if one.timeline.source == "inferred")
    assert all(is_right(simulated, training) for training in inferred)


@pytest.mark.parametrize("seed", range(40))
def test_a_whole_log_with_an_epoch_scalar_is_one_clean_line(seed, tmp_path):
    rng = random.Random(seed)
    simulated = plan(rng)
    simulated.lengths = [simulated.lengths[0]] * 5
    simulated.interval, simulated.cut, simulated.train_epochs = 1, 1, False
    simulated.scalar, simulated.counter = rng.choice(EPOCH_SCALARS[2:]), "globally"
    simulated.again = False
    simulate(simulated, tmp_path)
    (training,) = trainings(tmp_path).values()
    batches, means = stream(training, per="batch"), stream(training)
    assert training.timeline.source == "inferred"
    assert is_right(simulated, training)
    assert batches.positions("epoch") == pytest.approx(batches.value, abs=1e-4)
    assert len(batches) == sum(simulated.lengths)
    length = simulated.lengths[0]
    assert means.value == pytest.approx([e + (length + 1) / 2 / length for e in range(5)])
