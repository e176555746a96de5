"""What a project is ranked by, unless the user chooses."""

import json

import pytest

from tb_epochs_plugin import best
from tests.logs import Log
from tests.studies import said


def write(logdir, tags):
    for run in (1, 2):
        log = Log(logdir)
        for step in (100, 200, 300):
            for number, tag in enumerate(tags.split()):
                log.add(tag, run + number + 100 / step, step, f"run{run}")


@pytest.mark.parametrize(
    ("tags", "metric"),
    [
        ("train/loss val/loss val/acc", "loss"),
        ("train/loss val/acc", "acc"),
        ("val/box_loss val/cls_loss val/mAP50 val/mAP50-95", "mAP50-95"),
        ("val/loss val/mAP_0.5 val/mAP_0.5:0.95", "mAP_0.5:0.95"),
        ("val/ctc_loss val/attention_loss val/wer", "wer"),
        ("train/loss train/value_loss rollout/ep_rew_mean", "rollout/ep_rew_mean"),
        ("eval/loss eval/rewards/chosen eval/rewards/accuracies", "loss"),
        ("loss_d loss_g fid", "fid"),
        ("train/d_loss train/g_loss val/mel_loss", "mel_loss"),
        ("info/loss_ce info/total_loss", "info/total_loss"),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_a_project_is_ranked_by_what_it_is_judged_by(tags, metric, tmp_path):
    write(tmp_path, tags)
    assert best(tmp_path)["metric"][0] == metric


@pytest.mark.parametrize(
    "tags",
    [
        "d_loss g_loss",
        "D_error G_error",
        "loss/g/total loss/d/total loss/g/mel loss/g/kl",
        "train/loss train/policy_gradient_loss train/policy_loss",
        "prior_loss diffusion_loss",
        "learning_rate",
    ],
)
def test_where_nothing_is_fit_to_rank_by_no_winner_is_named(tags, tmp_path, capsys):
    write(tmp_path, tags)
    assert said(capsys, tmp_path).startswith("No metric here is known to tell")
    assert "**" not in said(capsys, tmp_path, "--format", "markdown")
    assert " has the " in said(capsys, tmp_path, "--metric", tags.split()[0])


@pytest.mark.parametrize(
    "setting",
    [
        {"metric_for_best_model": "f1"},
        {"metric_for_best_model": "eval_f1"},
        {"a.monitor": "eval/f1"},
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_the_trainers_own_choice_goes_first(setting, tmp_path):
    write(tmp_path, "train/loss eval/loss eval/f1")
    (tmp_path / "run1" / "params.json").write_text(json.dumps(setting))
    assert best(tmp_path)["metric"][0] == "f1"
