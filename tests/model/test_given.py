import json

import pytest

from tb_epochs_plugin.api.load import read
from tb_epochs_plugin.settings.given import Given
from tb_epochs_plugin.settings.saved import entries_of
from tests.logs import CORPUS, Log, at, only, stream, trainings


def plain(directory, run="exp", steps=range(1, 25)):
    log = Log(directory)
    for step in steps:
        log.add("loss", step, step, run)


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("given", [{"steps_per_epoch": 8}, {"dataset_size": 75, "batch_size": 10}])
def test_a_given_length_makes_epochs_whether_steps_count_from_0_or_1(first, given, tmp_path):
    plain(tmp_path, steps=range(first, first + 20))
    training = only(tmp_path, **given)
    assert training.timeline.source == "given"
    assert stream(training).value.tolist() == [first + 3.5, first + 11.5]
    assert at(stream(training, per="batch"))[0] == 1 / 8


def test_both_sizes_give_exact_samples_with_a_short_last_batch(tmp_path):
    plain(tmp_path)
    batches = stream(only(tmp_path, dataset_size=75, batch_size=10), per="batch")
    assert at(batches, "samples")[6:9] == [70, 75, 85]
    assert not batches.estimated("samples").any()


def test_a_batch_size_alone_gives_estimated_samples(tmp_path):
    plain(tmp_path)
    batches = stream(only(tmp_path, batch_size=10), per="batch")
    assert (at(batches), at(batches, "samples")[-1]) == (None, 240)
    assert batches.estimated("samples").all()


def test_sizes_do_not_move_the_epochs_of_a_loop_that_drops_its_short_batch(tmp_path):
    Log(tmp_path).train([1, 2, 3])
    dev = stream(only(tmp_path, dataset_size=125, batch_size=10), "dev")
    assert (at(dev), at(dev, "samples")) == ([1, 2, 3], [120, 240, 360])


def test_steps_that_count_samples(tmp_path):
    plain(tmp_path, steps=range(32, 257, 32))
    training = only(tmp_path, step_counts="samples", dataset_size=128, batch_size=32)
    values = stream(training)
    assert (at(values), at(values, "samples"), at(values, "step")) == ([1, 2], [128, 256], [4, 8])


def test_steps_that_count_epochs(tmp_path):
    plain(tmp_path, steps=range(3))
    values = stream(only(tmp_path, step_counts="epochs", steps_per_epoch=7, dataset_size=50))
    assert at(values) == [1, 2, 3]
    assert (at(values, "step"), at(values, "samples")) == ([7, 14, 21], [50, 100, 150])


def test_a_log_of_epochs_gets_its_steps_from_the_user():
    values = stream(only(CORPUS / "piepline-layout", steps_per_epoch=16))
    assert (at(values)[-1], at(values, "step")[-1]) == (6, 96)


def test_sub_epochs_divide_the_logs_epochs(tmp_path):
    Log(tmp_path).train([1, 2, 3, 4])
    training = only(tmp_path, sub_epochs=4, dataset_size=1000)
    assert at(stream(training)) == at(stream(training, "dev")) == [0.25, 0.5, 0.75, 1]
    assert at(stream(training, "dev"), "samples") == [250, 500, 750, 1000]


def test_given_for_one_training_overrides_the_log_and_says_so(tmp_path):
    Log(tmp_path).train([1, 2])
    training = only(tmp_path, steps_per_epoch=6)
    assert at(stream(training, "dev")) == [2, 4]
    assert "its log says 2" in training.notices[0]


def test_given_for_many_only_fills_gaps(tmp_path):
    Log(tmp_path).train([1, 2], run="known")
    plain(tmp_path, "unknown")
    found = trainings(tmp_path, steps_per_epoch=6)
    assert [at(stream(t))[-1] for t in found.values()] == [2, 4]


def test_an_assumption_can_be_corrected(tmp_path):
    Log(tmp_path).train(range(1, 9), length=1, epoch_tag=False)
    assert only(tmp_path, step_counts="updates").timeline.source == "unknown"
    assert at(stream(only(tmp_path, steps_per_epoch=4), "dev"))[-1] == 2


def test_the_nearest_file_wins(tmp_path):
    for run in ("a", "b"):
        plain(tmp_path, run)
    (tmp_path / "epochs.json").write_text('{"steps_per_epoch": 6, "batch_size": 2}')
    (tmp_path / "b" / "epochs.json").write_text('{"steps_per_epoch": 12}')
    ends = [stream(t) for t in trainings(tmp_path).values()]
    assert [(at(s)[-1], at(s, "samples")[-1]) for s in ends] == [(4, 48), (2, 48)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_may_be_saved_by_any_editor(encoding):
    content = json.dumps({"batch_size": 32.0}, indent=1).replace("\n", "\r\n").encode(encoding)
    assert entries_of(content) == {"": Given(batch_size=32)}


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ('{"steps_per_epoch": 0}', "steps_per_epoch"),
        ('{"batch_size": -3}', "batch_size"),
        ('{"batch_size": 2.5}', "batch_size"),
        ('{"batch_size": "32,000"}', "batch_size"),
        ('{"batch_size": NaN}', "whole number"),
        ('{"batch_size": true}', "batch_size"),
        ('{"batch_size": 1, "batch_size": 2}', "twice"),
        ('{"step_counts": "frames"}', "step_counts"),
        ('{"stepsPerEpoch": 3}', "stepsPerEpoch"),
        ("[1]", "object"),
        ('{"steps_per_epoch": 6', "JSON"),
        ("[" * 50_000, "JSON"),
    ],
    ids=lambda text: text[:30],
)
def test_a_broken_file_is_named_and_hides_nothing(content, named, tmp_path):
    plain(tmp_path)
    (tmp_path / "exp" / "epochs.json").write_text(content)
    found = read(str(tmp_path), Given())
    (notice,) = found.notices
    assert "exp/epochs.json" in notice
    assert named in notice
    assert len(found.by_name["exp"].streams[0]) == 24


def test_a_file_in_a_splits_directory_says_where_it_belongs(tmp_path):
    plain(tmp_path, "exp/train")
    (tmp_path / "exp" / "train" / "epochs.json").write_text('{"steps_per_epoch": 6}')
    (notice,) = read(str(tmp_path), Given()).notices
    assert notice.endswith("move it to its training, exp.")


def marked(directory):
    """Three marked epochs of 12 steps and 120 samples, and half of a fourth."""
    log = Log(directory)
    for step in range(1, 43):
        log.add("loss", 1 / step, step)
        if step % 12 == 0:
            log.mark(step // 12, 120)
    return directory


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ({"steps_per_epoch": 10}, "an epoch has 12 steps"),
        ({"dataset_size": 100}, "an epoch has 120 samples"),
        ({"batch_size": 32}, "a step has 10 samples"),
        ({"sub_epochs": 2}, "`mark_epoch` recorded 1"),
        ({"has_epochs": False}, "`mark_epoch` recorded them"),
        ({"step_counts": "epochs"}, "steps count updates"),
        ({"reading": "rhythm"}, "leave only one"),
    ],
)
def test_a_number_that_contradicts_the_marks_is_refused(given, reason, tmp_path):
    training = only(marked(tmp_path), **given)
    assert [reason in notice for notice in training.notices] == [True]
    assert (at(stream(training)), at(stream(training), "samples")) == ([1, 2, 3], [120, 240, 360])


def test_numbers_that_agree_with_the_marks_make_the_epoch_under_way_exact(tmp_path):
    assert stream(only(marked(tmp_path)), per="batch").estimated("epoch")[-1]
    training = only(tmp_path, steps_per_epoch=12, dataset_size=120, batch_size=10)
    batches = stream(training, per="batch")
    assert (training.notices, at(batches)[-1], batches.estimated("epoch").any()) == ((), 3.5, False)


@pytest.mark.parametrize(
    ("given", "lacking"),
    [
        ({"dataset_size": 75}, "the batch size or the steps per epoch"),
        ({"step_counts": "samples", "steps_per_epoch": 8}, "the batch size or the dataset size"),
        ({"step_counts": "epochs", "batch_size": 8}, "the steps per epoch or the dataset size"),
    ],
)
def test_a_size_that_is_not_enough_says_what_else_is_needed(given, lacking, tmp_path):
    plain(tmp_path)
    assert [lacking in notice for notice in only(tmp_path, **given).notices] == [True]
