import json
import math
from itertools import pairwise

import pytest

from tb_epochs_plugin import EpochLogger, records
from tb_epochs_plugin.logger import Every, Last, PerSample, Weighted
from tb_epochs_plugin.logger.calls import batch
from tb_epochs_plugin.logger.recording import recorder
from tests.logger.stored import counts, epoch_ends, events, mapping, scalars, shown, tags, values


@pytest.fixture
def clock(monkeypatch):
    """A list whose only item is the time that the logger measures with."""
    now = [0.0]
    monkeypatch.setattr(batch, "perf_counter", lambda: now[0])
    monkeypatch.setattr(recorder, "perf_counter", lambda: now[0])
    return now


def steps_of(run, tag="batch/loss"):
    return [step for step, _ in scalars(run, tag)]


def test_epoch_means_weigh_every_batch_by_its_samples_whatever_the_interval(tmp_path):
    with EpochLogger(tmp_path, every=100) as log:
        for loss, samples in [(1.0, 6), (2.0, 1), (8.0, 1)]:
            log.step({"loss": loss}, samples=samples)
        log.eval({"loss": 1.0}, samples=3)
        log.eval({"loss": 5.0}, samples=1)
        log.end_epoch()
    assert scalars(tmp_path / "train", "epoch/loss") == [(3, 2.0)]
    assert scalars(tmp_path / "dev", "epoch/loss") == [(3, 2.0)]
    assert epoch_ends(tmp_path / "train") == [(1, 3, 8)]


@pytest.mark.parametrize(
    ("every", "expected"),
    [
        (1, list(range(1, 12))),
        (4, [4, 8, 11]),
        (Every(samples=25), [3, 5, 8, 10, 11]),
        (Every(seconds=7), [1, 5, 9, 11]),
        (Every(growth=2), [1, 2, 4, 8, 11]),
    ],
)
def test_batch_values_come_at_the_interval_and_at_the_last_step(tmp_path, clock, every, expected):
    with EpochLogger(tmp_path, every=every) as log:
        for step in range(1, 12):
            clock[0] += 2
            log.step({"loss": step}, samples=10)
    assert scalars(tmp_path / "train", "batch/loss") == [(step, step) for step in expected]
    assert counts(tmp_path / "train") == [(step, 10 * step) for step in expected]


def test_a_metric_of_only_some_steps_is_not_lost_between_intervals(tmp_path):
    with EpochLogger(tmp_path, every=5) as log:
        for step in range(1, 11):
            log.step({"loss": 1.0, **({"rare": step} if step in (2, 7) else {})})
    assert scalars(tmp_path / "train", "batch/rare") == [(2, 2), (7, 7)]
    assert steps_of(tmp_path / "train") == [2, 5, 7, 10]


def test_micro_batches_add_to_one_step(tmp_path):
    with EpochLogger(tmp_path) as log:
        log.accumulate({"loss": 1.0}, samples=3)
        log.step({"loss": 5.0}, samples=1)
        log.accumulate({"loss": 2.0}, samples=2)
        log.accumulate({"loss": 6.0}, samples=2)
        log.step()
        log.end_epoch()
    train = tmp_path / "train"
    assert scalars(train, "batch/loss") == [(1, 2.0), (2, 4.0)]
    assert scalars(train, "batch/batch_size") == [(1, 4), (2, 4)]
    assert scalars(train, "epoch/loss") == [(2, 3.0)]
    assert counts(train) == [(1, 4), (2, 8)]


def test_one_call_can_stand_for_several_updates(tmp_path):
    with EpochLogger(tmp_path, every=4) as log:
        for loss, updates in [(1.0, 3), (5.0, 3), (2.0, 1), (4.0, 1)]:
            log.step({"loss": loss}, updates=updates)
        log.end_epoch()
    assert scalars(tmp_path / "train", "batch/loss") == [(6, 5.0), (8, 4.0)]
    assert scalars(tmp_path / "train", "epoch/loss") == [(8, 3.0)]


def test_a_metric_can_carry_its_own_weight_or_be_a_last_value(tmp_path):
    with EpochLogger(tmp_path) as log:
        log.step({"loss": Weighted(1.0, 30), "rate": Last(0.5)}, samples=1)
        log.step({"loss": Weighted(5.0, 10), "rate": Last(0.25)}, samples=9)
        log.step({"loss": Weighted(math.nan, 0)}, samples=1)
        log.end_epoch()
    assert scalars(tmp_path / "train", "epoch/loss") == [(3, 2.0)]
    assert scalars(tmp_path / "train", "epoch/rate") == [(3, 0.25)]


def test_values_for_a_whole_epoch_are_logged_as_they_are(tmp_path):
    with EpochLogger(tmp_path) as log:
        log.step({"f1": 0.125}, samples=4)
        log.eval({"f1": 0.125, "loss": 2.0}, samples=4)
        log.end_eval({"f1": 0.75})
        log.end_eval({"bleu": 31.5}, split="test")
        log.end_epoch({"f1": 0.5})
    assert scalars(tmp_path / "train", "epoch/f1") == [(1, 0.5)]
    assert scalars(tmp_path / "dev", "epoch/f1") == [(1, 0.75)]
    assert scalars(tmp_path / "dev", "epoch/loss") == [(1, 2.0)]
    assert scalars(tmp_path / "test", "epoch/bleu") == [(1, 31.5)]


def test_an_evaluation_inside_an_epoch_ends_at_the_next_step_and_has_its_samples(tmp_path):
    with EpochLogger(tmp_path, every=100) as log:
        for step in range(1, 5):
            log.step({"loss": 0.0}, samples=5)
            if step in (1, 3):
                log.eval({"loss": step}, samples=2)
                log.eval({"loss": -step}, samples=2, split="devtrain")
    assert scalars(tmp_path / "dev", "epoch/loss") == [(1, 1), (3, 3)]
    assert scalars(tmp_path / "devtrain", "epoch/loss") == [(1, -1), (3, -3)]
    assert counts(tmp_path / "train") == [(1, 5), (3, 15), (4, 20)]


def test_two_evaluations_in_a_row_stay_apart(tmp_path):
    with EpochLogger(tmp_path) as log:
        log.step()
        log.eval({"loss": 1.0}, split="test")
        log.eval({"loss": 8.0})
        log.end_eval(split="test")
        log.eval({"loss": 3.0}, split="test")
        log.eval({"loss": 4.0})
    assert scalars(tmp_path / "test", "epoch/loss") == [(1, 1.0), (1, 3.0)]
    assert scalars(tmp_path / "dev", "epoch/loss") == [(1, 6.0)]


def test_held_out_batches_have_their_own_count_and_the_train_step(tmp_path):
    with EpochLogger(tmp_path, eval_batches=True) as log:
        for epoch in range(2):
            log.step(updates=5)
            log.eval({"loss": epoch})
            log.eval({"loss": epoch + 0.5})
            log.end_epoch()
    assert scalars(tmp_path / "dev", "batch/loss") == [(1, 0), (2, 0.5), (3, 1), (4, 1.5)]
    assert counts(tmp_path / "dev", records.STEP_TAG) == [(1, 5), (2, 5), (3, 10), (4, 10)]


def test_sub_epochs_end_at_fractions_of_an_epoch(tmp_path):
    with EpochLogger(tmp_path, sub_epochs=4, dataset_size=8) as log:
        for steps in (5, 1, 1):
            for _ in range(steps):
                log.step(samples=1)
            log.end_epoch()
        assert log.epoch == 3
    assert epoch_ends(tmp_path / "train") == [(0.25, 5, 5), (0.5, 6, 6), (0.75, 7, 7)]


def test_a_loop_without_epochs_gets_them_from_the_dataset_size_without_drift(tmp_path):
    with EpochLogger(tmp_path, dataset_size=10) as log:
        for step in range(1, 11):
            log.step({"loss": step}, samples=4)
    assert epoch_ends(tmp_path / "train") == [(1, 3, 12), (2, 5, 20), (3, 8, 32), (4, 10, 40)]
    assert scalars(tmp_path / "train", "epoch/loss") == [(3, 2), (5, 4.5), (8, 7), (10, 9.5)]


def test_a_loop_that_ends_its_epochs_gets_no_more_from_the_dataset_size(tmp_path):
    with EpochLogger(tmp_path, dataset_size=10, epochs=2) as log:
        for steps in (3, 7):
            for _ in range(steps):
                log.step(samples=4)
            log.end_epoch()
    assert epoch_ends(tmp_path / "train") == [(1, 3, 12), (2, 10, 40)]
    (start,) = mapping(tmp_path / "train", records.Start)
    assert (start.dataset_size, start.epochs) == (10, 2)


@pytest.mark.parametrize("size", [{"dataset_size": 15}, {"steps_per_epoch": 2}])
@pytest.mark.parametrize("cut", range(1, 11))
def test_the_first_end_epoch_takes_back_the_counted_epochs(tmp_path, size, cut):
    def run(log, steps):
        for step in steps:
            assert log.epoch == (step - 1) // 5
            log.step({"loss": step, "iou": PerSample([step])}, samples=10)
            if step % 5 == 0:
                log.eval({"loss": step})
                log.end_epoch()

    with EpochLogger(tmp_path, **size) as log:
        run(log, range(1, cut + 1))
        state = json.loads(json.dumps(log.state_dict()))
    with EpochLogger(tmp_path, resume=state, **size) as log:
        run(log, range(cut + 1, 11))
        assert log.epoch == 2
    table = shown(tmp_path, "train", "loss")
    assert (table["epoch"], table["step"], table["value"]) == ([1, 2], [5, 10], [3, 8])
    assert shown(tmp_path, "dev", "loss")["epoch"] == [1, 2]
    batches = shown(tmp_path, "train", "loss", "batch")
    assert batches["epoch"] == pytest.approx([step / 5 for step in range(1, 11)])
    assert values(tmp_path / "train", "epoch/iou/histogram")[-2][1].histo.sum == 15


def test_an_epoch_that_takes_back_others_has_their_time(tmp_path, clock):
    with EpochLogger(tmp_path, steps_per_epoch=2) as log:
        for _ in range(7):
            clock[0] += 1
            log.step()
        log.end_epoch()
    assert shown(tmp_path, "train", "speed/train_seconds")["value"] == [7]


@pytest.mark.parametrize("dataset_size", [None, 40])
def test_a_loop_without_epochs_or_samples_gets_epochs_from_its_steps(tmp_path, dataset_size):
    with EpochLogger(tmp_path, steps_per_epoch=2, dataset_size=dataset_size) as log:
        for step in range(1, 7):
            log.step({"loss": step})
    assert shown(tmp_path, "train", "loss")["value"] == [1.5, 3.5, 5.5]
    assert shown(tmp_path, "train", "loss", "batch")["epoch"] == [0.5, 1, 1.5, 2, 2.5, 3]


def test_a_dataset_size_without_samples_warns_once(tmp_path, caplog):
    with EpochLogger(tmp_path, dataset_size=4) as log:
        log.step()
        log.step()
    assert caplog.text.count("dataset_size has no effect") == 1


def test_an_evaluation_has_samples_with_every_batch_or_with_none(tmp_path):
    with EpochLogger(tmp_path) as log:
        log.eval({"loss": 2.0}, samples=100)
        log.eval({"loss": 3.0}, split="test")
        with pytest.raises(ValueError, match="every batch of an evaluation of 'dev'"):
            log.eval({"loss": 4.0})
        log.step()
        log.eval({"loss": 5.0})
    assert scalars(tmp_path / "dev", "epoch/loss") == [(0, 2), (1, 5)]


def test_whole_values_go_to_the_only_open_evaluation(tmp_path):
    with EpochLogger(tmp_path) as log:
        log.eval({"loss": 2.0}, split="val")
        log.end_eval({"f1": 0.75})
        log.eval({"loss": 2.0}, split="val")
        log.eval({"loss": 2.0}, split="test")
        with pytest.raises(ValueError, match="split must tell"):
            log.end_eval({"f1": 0.5})
    assert scalars(tmp_path / "val", "epoch/f1") == [(0, 0.75)]
    assert not (tmp_path / "dev").exists()


def test_without_sample_counts_none_are_written(tmp_path):
    with EpochLogger(tmp_path) as log:
        log.step({"loss": 1.0})
        log.step({"loss": 2.0})
        log.end_epoch()
    assert records.SAMPLES_TAG not in tags(tmp_path / "train")
    assert epoch_ends(tmp_path / "train") == [(1, 2, 0)]
    assert scalars(tmp_path / "train", "epoch/loss") == [(2, 1.5)]


def test_training_time_is_measured_apart_from_total_time(tmp_path, clock):
    with EpochLogger(tmp_path) as log:
        for samples in (8, 8, 8, 4):
            clock[0] += 0.5
            log.step(samples=samples)
        clock[0] += 3
        log.eval({"loss": 1.0})
        log.end_epoch()
    expected = {
        "batch_size": 7,
        "speed/train_seconds": 2,
        "speed/epoch_seconds": 5,
        "speed/steps_per_second": 2,
        "speed/samples_per_second": 14,
    }
    train = tmp_path / "train"
    assert {name: scalars(train, f"epoch/{name}")[0][1] for name in expected} == expected
    assert scalars(train, "batch/speed/samples_per_second") == [(2, 16), (4, 12)]


def test_the_console_shows_the_splits_side_by_side(tmp_path, capsys):
    with EpochLogger(tmp_path, console=True) as log:
        log.step({"loss": 0.5}, samples=1200)
        log.eval({"loss": 0.75, "f1": 0.25})
        log.end_epoch()
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines[0] == "epoch 1, step 1, 1,200 samples train dev"
    assert {"loss 0.5 0.75", "f1 0.25"} <= set(lines)


def test_wall_times_rise_across_splits_when_the_clock_jumps_back(tmp_path, monkeypatch):
    times = iter(range(2_000_000_000, 0, -1000))
    monkeypatch.setattr(batch, "time", lambda: float(next(times)))
    with EpochLogger(tmp_path) as log:
        for _ in range(3):
            log.step({"loss": 1.0}, samples=1)
            log.eval({"loss": 1.0})
            log.end_epoch()
    train, dev = ([e.wall_time for e in events(tmp_path / run)] for run in ("train", "dev"))
    assert all(a < b for run in (train, dev, sorted(train + dev)) for a, b in pairwise(run))
    assert dev[-1] < train[-1]


@pytest.mark.parametrize(
    ("split", "run"),
    [
        ("../up", "%2E.%2Fup"),
        ("dev#2", "dev%232"),
        ("..", "%2E%2E"),
        ("a:b", "a%3Ab"),
        ("試" * 99, "試" * 66),
    ],
)
def test_any_split_is_one_directory_and_keeps_its_name_in_the_record(tmp_path, split, run):
    with EpochLogger(tmp_path) as log:
        log.eval({"loss": 1.0}, split=split)
    assert [start.split for start in mapping(tmp_path / run, records.Start)] == [split]
