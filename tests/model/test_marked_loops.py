"""Loops with `mark_epoch` and ordinary habits. Each value holds its true epoch.

`SIMULATED_SEEDS=3000 pytest -s tests/model/test_marked_loops.py` runs more, and prints the score.
"""

import os
import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from tb_epochs_plugin.model.catalog import Catalog
from tb_epochs_plugin.reading.logdir import Reader
from tests.logs import Log, at, only, stream, trainings
from tests.model.marked_simulator import loop, simulate

FIRST = int(os.environ.get("SIMULATED_FROM", "0"))
SEEDS = range(FIRST, FIRST + int(os.environ.get("SIMULATED_SEEDS", "400")))
# Rare habits that meet: schedules close to the epoch's length, and logs that are cut off.
RARE = [1169, 3168, 3264, 3547, 4279, 4786, 5027, 5291, 6294, 6317, 7561, 8310, 8410, 8757, 8927]
RARE += [9538, 10046, 10925, 11026, 12003, 12402, 16326, 18238, 21250, 22501, 22737, 23182, 24782]
RARE += [26100, 26685]


def points(found, shortest):
    """Yield each stream with which of its points are right, and which are called exact."""
    for training in found.values():
        assert not any("fault in tb-epochs" in notice for notice in training.notices)
        for one in training.streams:
            if (epochs := one.positions("epoch")) is not None:
                # Steps that are counted up early or late may move a batch by one update.
                inside = (one.value % 1 != 0) | (one.origins[0].tag == "train/loss")
                right = abs(epochs - one.value) <= 1e-4 + inside / shortest
                yield one, right, ~one.estimated("epoch")


def test_no_point_that_is_marked_exact_is_wrong(tmp_path):
    score, wrong = Counter(), []
    for seed in SEEDS:
        habits = loop(random.Random(seed))
        simulate(habits, tmp_path / str(seed))
        for one, right, exact in points(trainings(tmp_path / str(seed)), min(habits.lengths)):
            if one.timeline.source == "logger":
                wrong += [seed] * bool((exact & ~right).any())
                at_ends = (one.value % 1 == 0) & (one.origins[0].tag not in ("train/loss", "lr"))
                score.update(points=len(one), exact=exact.sum(), results=at_ends.sum())
                score.update(right_results=right[at_ends].sum(), exact_results=exact[at_ends].sum())
    print({name: int(count) for name, count in score.items()}, "wrong:", wrong)
    assert wrong == []
    # To call everything an estimate is no achievement.
    assert score["exact_results"] > 0.89 * score["results"]
    assert score["right_results"] > 0.98 * score["results"]


@pytest.mark.parametrize("seed", RARE)
def test_nor_is_any_where_rare_habits_meet(seed, tmp_path):
    habits = loop(random.Random(seed))
    simulate(habits, tmp_path)
    found = points(trainings(tmp_path), min(habits.lengths))
    marked = [(right, exact) for one, right, exact in found if one.timeline.source == "logger"]
    assert marked
    assert all(right[exact].all() for right, exact in marked)


def keys(one, chosen):
    pairs = zip(one.wall_time[chosen], one.value[chosen], strict=True)
    return [(one.origins[0].tag, *pair) for pair in pairs]


def test_marks_move_no_point_that_was_right_without_them(tmp_path):
    moved = []
    for seed in SEEDS[: len(SEEDS) // 2]:
        habits = loop(random.Random(seed))
        simulate(habits, tmp_path / str(seed))
        marked = Reader({"": str(tmp_path / str(seed))}).refresh()
        plain = replace(marked, files=tuple(replace(file, payloads=()) for file in marked.files))
        shortest = min(habits.lengths)
        without = {
            key
            for one, right, _ in points(Catalog().trainings(plain).by_name, shortest)
            for key in keys(one, right & (one.value % 1 == 0))
            if one.held_out and one.per == "epoch"
        }
        found = Catalog().trainings(marked).by_name
        with_marks = {key for one, right, _ in points(found, shortest) for key in keys(one, right)}
        # Marks may show that a point was done again.
        redone = {key for t in found.values() for one in t.abandoned for key in keys(one, ...)}
        moved += [seed] * bool(without - with_marks - redone)
    assert moved == []


def train(log, epochs, length=37, *, first=1, done=0, marked=True, mark_first=False):
    for epoch in epochs:
        for step in range((epoch - 1) * length, epoch * length):
            log.add("train/loss", 2 / (1 + step / 40), done + step)
        if marked and mark_first:
            log.mark(epoch - 1 + first, 100)
        log.add("val/loss", epoch, epoch - 1)
        if marked and not mark_first:
            log.mark(epoch - 1 + first, 100)
    return log


def exact(values):
    assert not values.estimated("epoch").any()
    return at(values)


@pytest.mark.parametrize(("mark_first", "first"), [(True, 1), (False, 0), (True, 0)])
def test_a_mark_may_precede_its_evaluation_and_count_from_0(mark_first, first, tmp_path):
    train(Log(tmp_path), range(1, 5), first=first, mark_first=mark_first)
    training = only(tmp_path)
    assert exact(stream(training, "val")) == [1, 2, 3, 4]
    assert at(stream(training, "val"), "samples") == [100, 200, 300, 400]
    assert ["says 0" in notice for notice in training.notices] == [True] * (first == 0)


def test_a_mark_0_before_any_training_only_marks_the_start(tmp_path):
    log = Log(tmp_path)
    log.mark(0)
    train(log, [1, 2])
    assert (exact(stream(only(tmp_path), "val")), only(tmp_path).notices) == ([1, 2], ())


@pytest.mark.parametrize(("tag", "run"), [("test/loss", "exp"), ("val/loss", "exp/1700000099.1")])
def test_a_final_test_or_add_hparams_adds_no_epoch(tag, run, tmp_path):
    train(Log(tmp_path), range(1, 5)).add(tag, 9, 0, run)
    training = only(tmp_path)
    (final,) = (one for one in training.streams if one.value[0] == 9)
    assert (exact(final), training.position(training.span[1], "epoch")) == ([4], 4)


def test_a_test_after_a_stop_stands_inside_its_epoch(tmp_path):
    log = train(Log(tmp_path), [1, 2])
    for step in range(74, 92):
        log.add("train/loss", 1, step)
    log.add("test/loss", 1, 0)
    test = stream(only(tmp_path), "test")
    assert (at(test), test.estimated("epoch").all()) == ([pytest.approx(92 / 37)], True)


@pytest.mark.parametrize("steps", [(37, 74, 111), (36, 73, 110), (1, 2, 3), (0, 1, 2)])
def test_checkpoints_that_are_scored_later_stand_at_their_epochs(steps, tmp_path):
    log = train(Log(tmp_path), [1, 2, 3]).next_process()
    for step in steps:
        log.add("test/loss", 1, step)
    assert exact(stream(only(tmp_path), "test")) == [1, 2, 3]


def test_marks_that_are_added_at_a_resume_help_the_epochs_before(tmp_path):
    log = train(Log(tmp_path), range(1, 5), marked=False).next_process()
    train(log, range(5, 9))
    training = only(tmp_path)
    batches, values = stream(training, per="batch"), stream(training, "val")
    assert exact(values) == list(range(1, 9))
    assert at(batches) == pytest.approx([step / 37 for step in range(1, 297)])
    assert batches.estimated("epoch").tolist() == [True] * 36 + [False] * 260
    assert (at(values, "samples")[-1], values.estimated("samples").all()) == (800, True)


@pytest.mark.parametrize("done", [0, 185], ids=["the step starts again", "it goes on"])
def test_a_count_that_starts_again_begins_another_training(done, tmp_path):
    train(train(Log(tmp_path), range(1, 6)), range(1, 4), done=done)
    first, second = trainings(tmp_path).values()
    assert (exact(stream(first, "val")), exact(stream(second, "val"))) == (
        [1, 2, 3, 4, 5],
        [1, 2, 3],
    )
    assert at(stream(second, per="batch")) == pytest.approx([n / 37 for n in range(1, 112)])


def test_epochs_after_the_last_mark_are_read_as_without_marks(tmp_path):
    train(train(Log(tmp_path), [1, 2]).next_process(), [3, 4, 5], marked=False)
    training = only(tmp_path)
    assert at(stream(training, "val")) == at(stream(training)) == [1, 2, 3, 4, 5]


def test_a_lone_mark_counts_the_samples_of_all_its_epochs(tmp_path):
    train(Log(tmp_path), range(1, 6), marked=False).mark(5, 5000)
    values = stream(only(tmp_path), "val")
    assert (at(values), at(values, "samples")[-1]) == ([1, 2, 3, 4, 5], 5000)


def test_each_of_two_writers_may_be_marked(tmp_path):
    log = Log(tmp_path)
    for epoch in (1, 2, 3):
        for run in ("exp/train", "exp/val"):
            log.add("loss", epoch, epoch, run)
        for run in ("exp/train", "exp/val"):
            log.mark(epoch, 10, run)
    values = stream(only(tmp_path), "val")
    assert (exact(values), at(values, "samples")) == ([1, 2, 3], [10, 20, 30])


def test_evaluations_on_a_schedule_stand_at_their_steps(tmp_path):
    log = Log(tmp_path)
    for step in range(1, 6 * 47 + 1):
        log.time += 0.05
        for tag in ("train/loss", "val/loss") * (step % 50 == 0):
            log.add(tag, step / 47, step)
        if step % 47 == 0:
            log.mark(step // 47)
    values = stream(only(tmp_path), "val")
    assert np.allclose(at(values), values.value, atol=0.3)
    assert values.estimated("epoch").all()


def sparse(log, epoch, *, done=None):
    """The batches of one epoch of 137, of which every tenth is logged."""
    for step in range(137 * (epoch - 1), 137 * epoch):
        if step % 10 == 0:
            log.add("train/loss", 2 / (1 + step / 500), step - (done or 0))


@pytest.mark.parametrize(
    "epochs", [(5, 10, 12), (1, 2, 3, 5, 8)], ids=["and the last", "when best"]
)
@pytest.mark.parametrize("size", [1, 137])
def test_results_that_come_unevenly_are_exact_if_their_steps_tell(epochs, size, tmp_path):
    log = Log(tmp_path)
    for epoch in range(1, 13):
        sparse(log, epoch)
        if epoch in epochs:
            log.add("val/loss", 1, size * epoch)
        log.mark(epoch)
    assert exact(stream(only(tmp_path), "val")) == list(epochs)


def test_a_test_follows_the_epoch_that_was_stopped_before_its_mark(tmp_path):
    log = Log(tmp_path)
    for epoch in (1, 2, 3):
        for tag in ("train/loss", "val/loss"):
            log.add(tag, 1, epoch)
        if epoch < 3:
            log.mark(epoch)
    log.add("test/loss", 1, 0)
    test = stream(only(tmp_path), "test")
    assert (at(test), test.estimated("epoch").all()) == ([3], True)


@pytest.mark.parametrize("marked", [True, False])
def test_a_resume_may_count_steps_anew_and_evaluate_first(marked, tmp_path):
    log = Log(tmp_path)
    for epochs in ((1, 2, 3), (4, 5, 6)):
        log.add("val/loss", epochs[0] - 1, 0) if marked else None
        for epoch in epochs:
            sparse(log, epoch, done=137 * (epochs[0] - 1))  # the second begins at its step 9
            log.add("val/loss", epoch, epoch)
            log.mark(epoch) if marked else None
        log = log.next_process()
    training = only(tmp_path)
    values = stream(training, "val")
    assert (at(values), training.abandoned_points) == (values.value.tolist(), 0)
    assert values.estimated("epoch").sum() <= 1
    assert values.estimated("step")[values.value > 0].all()


def test_a_pause_parts_two_folds_of_other_lengths_whose_step_goes_on(tmp_path):
    log = train(Log(tmp_path), [1, 2], length=20)
    log.time += 60
    train(log, [1, 2], length=30, done=40)
    first, second = (stream(one, per="batch") for one in trainings(tmp_path).values())
    assert (len(first), len(second)) == (40, 60)
    assert at(second) == pytest.approx([step / 30 for step in range(1, 61)])
