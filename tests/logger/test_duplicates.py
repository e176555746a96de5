"""What another writer beside our logger repeats is shown once, and nothing else is left out."""

import pytest
from torch.utils.tensorboard import SummaryWriter

from tb_epochs_plugin import EpochLogger
from tests.logs import only, trainings

OURS = [0.5, 0.7, 0.79]


def held_out_lines(directory, tag, theirs):
    """Each has three epochs of two steps. The writer logs `theirs` at the last ones' ends."""
    with EpochLogger(directory) as log, SummaryWriter(directory) as writer:
        for epoch, accuracy in enumerate(OURS):
            for step in (2 * epoch + 1, 2 * epoch + 2):
                log.step({"loss": 1 / step})
                writer.add_scalar("train/loss", 1 / step, step)
            log.eval({"acc": accuracy}, split="val")
            if epoch >= len(OURS) - len(theirs):
                writer.add_scalar(tag, theirs[epoch - len(OURS)], step)
            log.end_epoch()
    streams = [one for one in only(directory).streams if one.held_out]
    return {(one.split, one.metric): one.value.astype(float).round(6).tolist() for one in streams}


@pytest.mark.parametrize("score", [0.7904, 0.79])
def test_a_test_score_stays_however_close_to_validation(score, tmp_path):
    lines = held_out_lines(tmp_path, "test_acc", [score])
    assert lines == {("val", "acc"): OURS, ("test", "acc"): [score]}


@pytest.mark.parametrize("tag", ["val_acc", "validation/acc", "dev/acc"])
def test_the_same_validation_under_another_word_is_shown_once(tag, tmp_path):
    assert held_out_lines(tmp_path, tag, OURS) == {("val", "acc"): OURS}


def test_a_value_that_differs_a_little_is_kept(tmp_path):
    lines = held_out_lines(tmp_path, "val_acc", [0.5, 0.7, 0.7904])
    assert lines == {("val", "acc"): OURS, ("val", "acc (val_acc)"): [0.7904]}


def test_what_a_trainer_logged_before_our_logger_came_stays_apart(tmp_path):
    with SummaryWriter(tmp_path / "exp/version_0") as writer:
        writer.add_scalar("loss", 2, 1)
    with EpochLogger(tmp_path / "exp") as log:
        log.step({"loss": 1})
    assert list(trainings(tmp_path)) == ["exp", "exp/version_0"]
