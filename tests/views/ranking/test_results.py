"""Which epoch is chosen for a training, and what is reported of it."""

import math

import pytest

from tb_epochs_plugin import best
from tests.studies import said, table, write

NAN = math.nan


@pytest.fixture
def tested(tmp_path):
    """`lucky` has the best test epoch, but not where its validation is best."""
    write(tmp_path / "lucky", val_acc=[0.5, 0.75, 0.625], test_acc=[0.5, 0.625, 1])
    write(tmp_path / "sound", val_acc=[0.5, 0.625, 0.875], test_acc=[0.875, 0.5, 0.75])
    return tmp_path


def test_a_test_score_is_taken_at_the_best_validation_epoch(tested):
    found = table(tested, metric="acc", split="test")
    assert (found.value.to_dict(), found.epoch.tolist()) == (
        {"sound": 0.75, "lucky": 0.625},
        [3, 2],
    )
    flattered = table(tested, metric="acc", split="test", select_on="test")
    assert list(flattered.value.items()) == [("lucky", 1), ("sound", 0.875)]


@pytest.mark.parametrize("show", [None, "test/acc", ["TEST/Acc"], "test/accuracy"])
def test_the_test_score_is_a_column_under_the_name_that_was_asked_for(tested, show):
    name = show[0] if isinstance(show, list) else show or "test/acc"
    assert table(tested, show=show)[name].to_dict() == {"sound": 0.75, "lucky": 0.625}


def test_a_test_score_that_validation_lacks_is_chosen_by_the_validation_loss(tmp_path, capsys):
    write(tmp_path / "exp", val_loss=[3, 1, 2], test_bleu=[10, 20, 30])
    assert table(tmp_path, metric="bleu").value.tolist() == [20]
    assert "at epoch 2, chosen by val loss" in said(capsys, tmp_path, "--metric", "bleu")


def test_without_validation_a_test_chooses_itself_and_that_is_said(tested):
    write(tested / "blind", test_acc=[0.5, 0.9375, 0.5])
    with pytest.warns(UserWarning, match="chosen on test, with no val acc: blind"):
        assert table(tested, metric="test/acc").value["blind"] == 0.9375


def test_an_epoch_that_was_not_tested_has_no_test_score(tmp_path):
    write(tmp_path / "exp", val_loss=[4, 3, 1, 2], test_loss=[None, 5, None, 7])
    with pytest.warns(UserWarning, match="no test loss, with none at the chosen epoch: exp"):
        assert math.isnan(table(tmp_path, show="test/loss")["test/loss"]["exp"])
    assert table(tmp_path, split="test").loc["exp", ["value", "epoch"]].tolist() == [7, 4]


def test_a_closing_test_is_the_trainings_result_but_not_within_a_budget(tmp_path, capsys):
    write(tmp_path / "exp", {"test/acc": 0.75}, val_acc=[0.5, 0.875, 0.625])
    assert table(tmp_path).loc["exp", ["epoch", "test/acc"]].tolist() == [2, 0.75]
    assert table(tmp_path, split="test").loc["exp", ["epoch", "value"]].tolist() == [2, 0.75]
    assert "A single closing test counts as the training's result" in said(capsys, tmp_path)
    assert math.isnan(table(tmp_path, until="epoch=2")["test/acc"]["exp"])


def test_a_single_test_before_the_end_is_no_result(tmp_path):
    write(tmp_path / "exp", val_acc=[0.5, 0.875, 0.625], test_acc=[0.25, None, None])
    assert math.isnan(table(tmp_path)["test/acc"]["exp"])


@pytest.mark.parametrize(
    ("line", "fact"),
    [
        ({"val_loss": [3, 1, 1.1, 1.21]}, "It ends 21% worse."),
        ({"val_acc": [0.1, 0.8, 0.76]}, "It ends 5.0% worse."),
        ({"val_loss": [3, 2, 1]}, "It is still improving."),
        ({"val_loss": [3, 1, 1]}, " as good"),
    ],
)
def test_the_last_value_is_told_against_the_best(line, fact, tmp_path, capsys):
    write(tmp_path / "exp", **line)
    assert fact in said(capsys, tmp_path)


@pytest.mark.parametrize(("first", "remark"), [(0, " (logged as epoch 1)."), (1, ". It")])
def test_a_log_that_counts_from_zero_gives_its_own_number(first, remark, tmp_path, capsys):
    write(tmp_path / "exp", first=first, val_loss=[3, 1, 2])
    assert f"at epoch 2{remark}" in said(capsys, tmp_path)


def test_a_mean_of_batches_is_told_from_a_logged_value(tmp_path, capsys):
    write(tmp_path / "exp", val_loss=[3, 1, 2])
    assert "epoch means" in said(capsys, tmp_path, "--split", "train")
    assert "epoch means" not in said(capsys, tmp_path)


def test_a_diverged_training_comes_last_whatever_it_reached(tmp_path, capsys):
    write(tmp_path / "blown", train=[1, 1, NAN, NAN], val_loss=[2, 1, NAN, NAN])
    write(tmp_path / "sound", val_loss=[5, 4, 3, 3])
    with pytest.warns(UserWarning, match="ranked last, having diverged: blown"):
        found = table(tmp_path, add="state")
    assert (found.index.tolist(), found.state["blown"]) == (["sound", "blown"], "diverged")
    assert said(capsys, tmp_path).startswith("sound has the lowest")
    assert table(tmp_path, until="epoch=2").index.tolist() == ["blown", "sound"]


def test_under_a_budget_never_is_not_within_it(tmp_path, capsys):
    write(tmp_path / "quick", val_loss=[3, 1, 1])
    write(tmp_path / "slow", val_loss=[3, 2, 1])
    text = said(capsys, tmp_path, "--target", 1, "--until", "epoch=2")
    assert "1 does not within the budget" in text
    assert "never" not in text


@pytest.mark.filterwarnings("error")
def test_no_warning_is_about_an_axis_that_nobody_asked_for(tmp_path):
    write(tmp_path / "exp", settings={"batch_size": 8}, val_loss=[3, 1])
    assert best(tmp_path, add="estimated")["estimated"].tolist() == ["samples"]
    assert best(tmp_path)["samples"].tolist() == [64]


@pytest.mark.parametrize(
    ("paths", "found"),
    [
        (
            ["exp/log/checkpoints/epoch=1-step=8.ckpt", "exp/log/checkpoints/epoch=2-step=12.ckpt"],
            0,
        ),
        (["exp/log/epoch=01-val_loss=1.00.ckpt"], 0),
        (["exp/checkpoint-4/model.bin", "exp/checkpoint-8/model.bin"], 1),
        (["exp/log/epoch=2-step=8.ckpt"], None),
        (["exp/log/epoch=1-step=16.ckpt"], None),
        (["exp/log/epoch=1-step=8.ckpt", "exp/log/epoch=1-step=8-v1.ckpt"], None),
        (["exp/log/epoch_2.pt"], None),
        (["checkpoints/epoch=1-step=8.ckpt"], None),
        (["other/epoch=1-step=8.ckpt"], None),
    ],
)
def test_a_checkpoint_is_named_where_its_name_and_place_prove_the_match(paths, found, tmp_path):
    write(tmp_path / "exp/log", val_loss=[3, 1, 2])
    write(tmp_path / "other", val_loss=[2, 3, 4])
    for path in paths:
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).touch()
    expected = None if found is None else paths[found].removesuffix("/model.bin")
    assert best(tmp_path, add="checkpoint")["checkpoint"].tolist() == [expected, None]
