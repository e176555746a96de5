"""Simulated trainings: each timeline is right, or says that it is assumed or unknown."""

import random
from dataclasses import dataclass

import pytest

from tests.logs import Log, stream, trainings

# The train batch, train epoch and held-out tags, each with its run, and the held-out split.
STYLES = [
    (("train/loss", ""), ("train/epoch_loss", ""), ("val/loss", ""), "val"),
    (("Loss/batch", ""), ("Loss/train", ""), ("Loss/test", ""), "test"),
    (("batch_loss", ""), ("train_loss_epoch", ""), ("val_loss", ""), "val"),
    (("Training loss", ""), ("Epoch loss", ""), ("Validation loss", ""), "validation"),
    (("loss_step", "/train"), ("loss_epoch", "/train"), ("loss", "/dev"), "dev"),
]
EPOCH_SCALARS = [None, None, "each batch", "at the end", "at the start", "fraction"]


@dataclass
class Plan:
    lengths: list
    interval: int
    first_step: int
    first_epoch: int
    style: tuple
    scalar: str | None
    evaluation: str | None  # what held-out values are logged at
    counted_up: bool  # the step was counted up before the evaluation
    train_epochs: bool
    every: int  # epochs between evaluations
    crash: tuple | None  # the checkpoint's epoch, and the updates done after it
    cut: float
    counter: str  # how batches are counted
    initial: bool  # it evaluates once before training


def plan(rng):
    length, epochs = rng.choice([4, 7, 12, 16, 20, 33, 50]), rng.randint(1, 7)
    uneven = rng.random() < 0.2 and length > 10
    interval = rng.choice([1, 1, 1, 2, 5, 10])
    # Without a true counter, it takes a few logged batches per epoch to tell them from epochs.
    counters = ["per process", "per epoch", "not at all"] if length > 3 * interval else []
    return Plan(
        lengths=[length + uneven * rng.randint(-2, 2) for _ in range(epochs)],
        interval=interval,
        first_step=rng.randint(0, 1),
        first_epoch=rng.randint(0, 1),
        style=rng.choice(STYLES),
        scalar=rng.choice(EPOCH_SCALARS),
        evaluation=rng.choice(["step", "step", "epoch", "epoch", None]),
        counted_up=rng.random() < 0.5,
        train_epochs=rng.random() < 0.3,
        every=rng.choice([1, 1, 1, 2]),
        crash=(rng.randint(1, epochs - 1), rng.randint(0, 2 * length))
        if epochs > 2 and rng.random() < 0.3
        else None,
        cut=rng.choice([1, 1, rng.random()]),
        counter=rng.choice(["globally"] * 3 + counters),
        initial=rng.random() < 0.15,
    )


def writes(plan, start):
    """Yield (updates done, tag, run, value, step). A loss holds its true epoch."""
    batch, train, dev, _ = plan.style
    done = resumed = sum(plan.lengths[:start])
    if plan.initial and plan.evaluation and not start and plan.first_epoch:
        yield 0, *dev, 0, 0
    for epoch, length in list(enumerate(plan.lengths))[start:]:
        number = epoch + plan.first_epoch
        zero = {"per process": resumed, "per epoch": done}.get(plan.counter, 0) - plan.first_step
        moves = plan.counter != "not at all"
        if plan.scalar == "at the start":
            yield done, "epoch", batch[1], number, (done - zero) * moves
        for index in range(length):
            step, done, now = (done - zero) * moves, done + 1, epoch + (index + 1) / length
            if (done - 1 - zero) % plan.interval == 0:
                yield done, *batch, now, step
                if plan.scalar in ("each batch", "fraction"):
                    yield (
                        done,
                        "epoch",
                        batch[1],
                        now if plan.scalar == "fraction" else number,
                        step,
                    )
        step += plan.counted_up * moves
        place = number if plan.evaluation == "epoch" else step
        if plan.train_epochs:
            yield done, *train, epoch + 1, place
        if plan.evaluation and (epoch + 1) % plan.every == 0:
            yield done, *dev, epoch + 1, place
        if plan.scalar == "at the end":
            yield done, "epoch", batch[1], number, step


def simulate(plan, directory):
    processes = [list(writes(plan, 0))]
    if plan.crash:
        checkpoint, more = plan.crash
        last = sum(plan.lengths[:checkpoint]) + more
        processes = [[w for w in processes[0] if w[0] <= last], list(writes(plan, checkpoint))]
    budget, log = max(round(plan.cut * sum(map(len, processes))), 1), Log(directory)
    for process in processes:
        for _, tag, run, value, step in process[:budget]:
            log.add(tag, value, step, f"exp{run}")
        budget, log = max(budget - len(process), 0), log.next_process()


def check(plan, training):
    """Return whether the training claims its epochs; if it does, they are right."""
    if training.timeline.source != "inferred":
        return False
    shortest = min(plan.lengths)
    # A boundary is known to within the logging interval, and epochs may differ in length.
    slack = (plan.interval + plan.counted_up + 2 * (max(plan.lengths) - shortest)) / shortest + 1e-4
    for one in training.streams:
        if one.metric.startswith("loss") and (epochs := one.positions("epoch")) is not None:
            error, estimated = abs(epochs - one.value), one.estimated("epoch")
            assert (error[estimated] <= slack).all(), (one.origins, epochs, one.value)
            # Steps that are counted up early or late may move a batch by one update.
            exact = 1e-4 + (not one.held_out or plan.scalar == "fraction") / shortest
            assert (error[~estimated] <= exact).all(), (one.origins, epochs, one.value)
    return True


@pytest.mark.parametrize("batch", range(6))
def test_a_timeline_is_right_or_makes_no_claim(batch, tmp_path):
    claims = 0
    for seed in range(100 * batch, 100 * (batch + 1)):
        simulated = plan(random.Random(seed))
        simulate(simulated, tmp_path / str(seed))
        if (tmp_path / str(seed)).exists():
            for training in trainings(tmp_path / str(seed)).values():
                try:
                    claims += check(simulated, training)
                except AssertionError as error:
                    raise AssertionError(f"seed {seed}: {simulated}") from error
    assert claims > 40  # calling everything unknown would be no achievement


@pytest.mark.parametrize("seed", range(40))
def test_a_whole_log_with_an_epoch_scalar_is_one_clean_line(seed, tmp_path):
    rng = random.Random(seed)
    simulated = plan(rng)
    simulated.lengths = [simulated.lengths[0]] * 5
    simulated.interval, simulated.cut, simulated.train_epochs = 1, 1, False
    simulated.scalar, simulated.counter = rng.choice(EPOCH_SCALARS[2:]), "globally"
    simulate(simulated, tmp_path)
    (training,) = trainings(tmp_path).values()
    batches, means = stream(training, per="batch"), stream(training)
    assert check(simulated, training)
    assert batches.positions("epoch") == pytest.approx(batches.value, abs=1e-4)
    assert len(batches) == sum(simulated.lengths)
    length = simulated.lengths[0]
    assert means.value == pytest.approx([e + (length + 1) / 2 / length for e in range(5)])
