import math
import shutil
import time

import pytest

from tb_epochs_plugin import EpochLogger
from tb_epochs_plugin.views.trainings.states import activity, planned_epochs
from tests.logs import CORPUS, Log, only
from tests.sweeps import write_training
from tests.views.simulated_jobs import Job

NAN, INF = math.nan, math.inf


def after(seconds, logdir):
    training = only(logdir)
    return activity(training, training.written[1] + seconds)


@pytest.mark.parametrize(
    ("losses", "state"),
    [
        ([3, 2, NAN, NAN], "diverged"),
        ([3, 2, INF, NAN], "diverged"),
        ([NAN, NAN, NAN], "diverged"),
        ([3, 2, 1, NAN], "running"),
        ([3, NAN, NAN, NAN, 1], "running"),
        ([3, NAN, NAN, 2, NAN, NAN], "running"),
    ],
)
def test_one_bad_batch_or_as_many_as_it_has_survived_are_no_divergence(tmp_path, losses, state):
    with EpochLogger(tmp_path) as log:
        for loss in losses:
            log.step({"loss": loss, "unused_loss": NAN})
        log.end_epoch()
        log.state_dict()
        assert after(1, tmp_path).state == state


def test_a_nan_that_transformers_logs_as_zero_is_a_divergence(tmp_path):
    log = Log(tmp_path)
    for step, (loss, norm) in enumerate([(3, 1), (2, 9), (0, NAN), (0, NAN)], 1):
        log.add("train/loss", loss, 10 * step)
        log.add("train/grad_norm", norm, 10 * step)
    assert after(1, tmp_path).state == "diverged"


def test_only_a_running_training_has_time_left(tmp_path):
    write_training(tmp_path, [3, 2, 1], max_epochs=7)
    assert vars(after(10, tmp_path)) == {
        "state": "running",
        "seconds_silent": 10,
        "seconds_left": 90,
    }
    assert after(125, tmp_path).state == "running"  # its writer may flush every two minutes
    assert vars(after(600, tmp_path)) == {
        "state": "silent",
        "seconds_silent": 600,
        "seconds_left": None,
    }


@pytest.mark.parametrize(
    ("plan", "states", "epochs"),
    [
        ({"max_epochs": 3}, ("finished", "finished"), 3),
        ({"max_steps": 60}, ("finished", "finished"), None),
        ({"max_steps": 80, "max_epochs": 4}, ("running", "silent"), 4),
        ({"n_epochs": 2}, ("running", "finished"), 2),
        ({}, ("running", "silent"), None),
    ],
)
def test_the_plan_tells_whether_it_has_finished(tmp_path, plan, states, epochs):
    write_training(tmp_path, [3, 2, 1], **plan)
    assert (after(1, tmp_path).state, after(9000, tmp_path).state) == states
    assert planned_epochs(only(tmp_path)) == epochs


def test_a_logger_that_stops_early_has_finished_and_one_that_crashes_goes_silent(tmp_path):
    with EpochLogger(tmp_path / "early", epochs=9) as log:
        log.step({"loss": 1})
    with pytest.raises(KeyError), EpochLogger(tmp_path / "crash", epochs=9) as log:
        log.step({"loss": 1})
        raise KeyError
    assert after(9000, tmp_path / "early").state == "finished"
    assert after(9000, tmp_path / "crash").state == "silent"


def test_a_long_evaluation_is_no_silence_and_a_wait_in_the_queue_no_rhythm(tmp_path):
    log = Log(tmp_path / "evaluates")
    for epoch in (1, 2, 3):
        log.train([epoch], dev=False).add("dev/loss", 1, 12 * epoch, seconds=1800)
    log.train([4], dev=False)
    assert after(2500, tmp_path / "evaluates").state == "running"
    Log(tmp_path / "resumed").train([1, 2]).next_process(wait=50_000).train([3, 4])
    assert after(600, tmp_path / "resumed").state == "silent"


def test_a_copy_is_as_old_as_its_original(tmp_path):
    shutil.copytree(CORPUS / "loop-epoch-tag", tmp_path / "copy", copy_function=shutil.copy)
    training = only(tmp_path)
    assert activity(training, max(time.time(), training.written[1] + 9000)).state == "silent"


def test_a_clock_that_is_far_off_tells_no_state(tmp_path):
    write_training(tmp_path, [3, 2])
    assert [after(-ahead, tmp_path).state for ahead in (300, 1e6)] == ["running", None]


def test_simulated_healthy_jobs_are_not_called_silent():
    assert [seed for seed in range(40) if Job(seed).is_ever_silent()] == []
