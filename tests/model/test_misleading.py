"""Logs that look as if they had other epochs than they have, or none."""

import random

import pytest
from tensorboard.compat.proto.event_pb2 import Event

from tests.logs import Log, at, only, stream, trainings


def falling(step):
    return 0.3 + 2 / (1 + step / 40)


@pytest.mark.parametrize(("length", "source"), [(73, "assumed"), (50, "unknown")])
@pytest.mark.parametrize("first", [0, 1])
def test_pauses_at_a_length_that_nobody_would_choose_end_epochs(length, source, first, tmp_path):
    log = Log(tmp_path)
    for done in range(250):
        log.add("loss", falling(done), first + done, seconds=0.1 if done % length else 3)
    training = only(tmp_path)
    assert training.timeline.source == source
    if source == "assumed":
        assert at(stream(training, per="batch")) == pytest.approx([n / 73 for n in range(1, 251)])


@pytest.mark.parametrize("seed", range(10))
def test_pauses_by_chance_end_no_epochs(seed, tmp_path):
    log, rng = Log(tmp_path), random.Random(seed)
    for step in range(300):
        log.add("loss", falling(step), step, seconds=3 if rng.random() < 0.03 * seed else 0.1)
    assert only(tmp_path).timeline.source == "unknown"


@pytest.mark.parametrize(
    ("steps", "tags", "seconds"),
    [
        (range(20), ["loss", "grad_norm"], 15),  # slow updates
        (range(32, 3200, 32), ["loss"], 1),  # samples
        ([0] * 300, ["val_loss"], 0.02),  # one evaluation
        (range(37, 3700, 37), ["batch_loss"], 1),
        ([*range(15, 999, 16), 998, 999], ["loss"], 1),  # the last steps are logged too
        ([batch * 1000 // 4038 for batch in range(400)], ["loss"], 0.2),  # thousandths
    ],
)
def test_batches_alone_are_no_epochs(steps, tags, seconds, tmp_path):
    log = Log(tmp_path)
    for index, step in enumerate(steps):
        for tag in tags:
            log.add(tag, falling(index), step, seconds=seconds)
    assert only(tmp_path).timeline.source == "unknown"


def test_an_evaluation_just_after_the_first_batch_follows_a_schedule(tmp_path):
    log = Log(tmp_path)
    for step in range(400):
        log.add("train/loss", falling(step), step)
        if step % 45 == 0:
            log.add("val/loss", falling(step), step)
    assert only(tmp_path).timeline.source == "unknown"


def test_steps_that_equal_a_count_of_updates_are_no_epochs(tmp_path):
    log = Log(tmp_path)
    for step in range(3, 37, 3):
        for tag, value in (("loss", falling(step)), ("iter", step), ("val/loss", falling(step))):
            log.add(tag, value, step, seconds=4)
    assert at(stream(only(tmp_path), "val")) == list(range(1, 13))


def test_a_slow_evaluation_does_not_move_the_first_epoch_to_0(tmp_path):
    log = Log(tmp_path)
    log.write(Event(wall_time=log.time, file_version="brain.Event:2"))
    for epoch in range(4):
        log.add("train_loss", falling(epoch), epoch, seconds=80)
        log.add("val_loss", falling(epoch), epoch, seconds=170)
    assert at(stream(only(tmp_path))) == [1, 2, 3, 4]


def test_one_logged_batch_for_each_count_of_a_slower_counter(tmp_path):
    log = Log(tmp_path)
    for epoch in range(1, 21):
        log.add("train_loss", falling(epoch), 10 * epoch, seconds=50)
        log.add("test_loss", falling(epoch), epoch)
    assert at(stream(only(tmp_path), "test")) == list(range(1, 21))


def test_a_logging_interval_that_starts_again_shows_a_round_length_too(tmp_path):
    log = Log(tmp_path)
    steps = [128 * epoch + batch for epoch in range(4) for batch in range(10, 128, 10)]
    for step in steps:
        log.add("loss", falling(step), step)
    assert at(stream(only(tmp_path), per="batch")) == pytest.approx([step / 128 for step in steps])


@pytest.mark.parametrize(("tag", "batches"), [("loss_per_epoch", 1), ("loss", 50)])
def test_epoch_numbers_that_start_again_in_one_file_begin_a_training(tag, batches, tmp_path):
    log = Log(tmp_path)
    for _ in range(4):
        for index in range(4 * batches):
            log.add(tag, 1, index // batches, seconds=0.1)
    # Batches alone that share their steps may count episodes as well, so that is only offered.
    found = trainings(tmp_path, **{"has_epochs": True} if batches > 1 else {})
    assert [at(stream(one)) for one in found.values()] == [[1, 2, 3, 4]] * 4


def test_the_batches_of_a_first_evaluation_stand_at_its_epoch(tmp_path):
    log = Log(tmp_path)
    for tag, epoch, count in (("loss", 0, 100), ("val_loss", 0, 20), ("loss", 1, 50)):
        for _ in range(count):
            log.add(tag, 1, epoch, seconds=0.1)
    assert at(stream(only(tmp_path), "val", per="batch")) == [1] * 20


def test_thousandths_that_are_computed_before_each_batch(tmp_path):
    log = Log(tmp_path)
    for batch in range(42):
        log.add("loss", falling(batch), batch * 1000 // 15)
    expected = [batch / 15 for batch in range(1, 43)]
    assert at(stream(only(tmp_path), per="batch")) == pytest.approx(expected, abs=0.002)


def test_catalysts_step_also_counts_the_validation_samples(tmp_path):
    log, samples = Log(tmp_path), 0
    for epoch in range(1, 5):
        for run, batches in (("train_log", 10), ("valid_log", 4)):
            for _ in range(batches):
                log.add("loss/batch", falling(samples), samples := samples + 8, run)
        for tag, run in (("momentum", "_base_log"), ("loss", "train_log"), ("loss", "valid_log")):
            log.add(f"{tag}/epoch", falling(samples), epoch, run)
    training = only(tmp_path)
    assert at(stream(training, per="batch")) == pytest.approx([n / 10 for n in range(1, 41)])
    assert at(stream(training, "valid"), "step") == [10, 20, 30, 40]


def test_an_epoch_scalar_shows_the_epochs_where_no_batch_value_is_named_a_loss(tmp_path):
    log = Log(tmp_path)
    for step in range(1, 301):
        for tag, every in (("l_d", 10), ("mse", 127)):
            if step % every == 0:
                log.add(tag, falling(step), step)
                log.add("epoch", (step - 1) // 127, step)
    assert at(stream(only(tmp_path), metric="mse")) == [1, 2]


@pytest.mark.parametrize("tag", ["weights", "loss", "hp_metric", "train/epoch"])
def test_histograms_alone_may_be_run_again(tag, tmp_path):
    log = Log(tmp_path)
    for _ in range(2):
        for step in range(5):
            histogram = {"max": 1, "num": 1, "bucket_limit": [1], "bucket": [1]}
            value = {"tag": tag, "histo": histogram}
            log.write(Event(wall_time=log.time + step, step=step, summary={"value": [value]}))
        log = log.next_process()
    assert [len(one.streams[0]) for one in trainings(tmp_path).values()] == [5, 5]
