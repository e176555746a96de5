"""Means over seeds, their differences, and what the headline may claim of them."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tb_epochs_plugin.views.ranking.noise import Sample, level_with
from tests.studies import said, table, write

NAN = math.nan
FALLING = [0.9, 0.5, 0.3, 0.2, 0.15, 0.13, 0.12, 0.11, 0.105, 0.1]


def test_an_ablation_equals_pandas_and_scipy(tmp_path):
    rng, logged = np.random.default_rng(0), []
    for level, variant in enumerate(["baseline", "dropout", "smoothed", "wide"]):
        for seed in range(3 + level % 2):
            val, test = rng.normal(0.8 + level / 50, 0.01 + level / 100, (2, 6)).astype(np.float32)
            write(tmp_path / variant / f"seed{seed}", val_acc=val, test_acc=test)
            logged.append((variant, float(val.max()), float(test[val.argmax()])))
    truth = pd.DataFrame(logged, columns=["variant", "value", "test/acc"]).groupby("variant")
    found = table(tmp_path, show="test/acc", baseline="baseline", add="members,deviation")
    assert found.index.tolist() == truth["value"].mean().sort_values()[::-1].index.tolist()
    assert found.members.to_dict() == truth.size().to_dict()
    for name, spread in (("value", "deviation"), ("test/acc", "test/acc.deviation")):
        assert found[name].to_dict() == pytest.approx(truth[name].mean().to_dict())
        assert found[spread].to_dict() == pytest.approx(truth[name].std().to_dict())
        base = truth[name].get_group("baseline")
        for variant in ("dropout", "smoothed", "wide"):
            own = truth[name].get_group(variant)
            interval = stats.ttest_ind(own, base, equal_var=False).confidence_interval()
            told = found.loc[variant, [f"{name}.{part}" for part in ("difference", "low", "high")]]
            assert told.tolist() == pytest.approx([own.mean() - base.mean(), *interval])


def test_single_trainings_have_a_difference_but_no_interval(tmp_path):
    write(tmp_path / "a", val_loss=[3, 2])
    write(tmp_path / "b", val_loss=[3, 0.5])
    told = table(tmp_path, baseline="a").loc["b", ["value.difference", "value.low"]]
    assert told.tolist() == pytest.approx([-1.5, NAN], nan_ok=True)


def test_a_baseline_that_cannot_be_ranked_is_named(tmp_path, capsys):
    write(tmp_path / "a", val_loss=[NAN, NAN])
    write(tmp_path / "b", val_loss=[3, 0.5])
    assert "no baseline, with no row in this table: a" in said(capsys, tmp_path, "--baseline", "a")


@pytest.mark.parametrize("groups", [2, 3, 5, 20])
@pytest.mark.parametrize("seeds", [(2,), (3,), (5,), (2, 10), (1, 3)])
def test_equal_groups_seldom_get_a_clear_winner(groups, seeds):
    rng, sweeps, clear = np.random.default_rng(0), 2000 // groups, 0
    for _ in range(sweeps):
        sizes = (seeds[index % len(seeds)] for index in range(groups))
        best, *others = sorted((Sample(rng.normal(size=n).tolist()) for n in sizes), key=_mean)
        clear += not level_with(best, others)
    assert stats.binomtest(clear, sweeps, 0.05, "greater").pvalue > 0.05


def _mean(sample):
    return sample.mean


def write_seeds(logdir, **variants):
    for variant, values in variants.items():
        for seed, value in enumerate(values):
            write(logdir / variant / f"seed{seed}", val_loss=[9, value])


@pytest.mark.parametrize("flags", [[], ["--group-seeds"]])
def test_the_headline_speaks_of_settings_and_says_who_is_level(flags, tmp_path, capsys):
    write_seeds(tmp_path, a=[0.50, 0.51, 0.52], b=[0.49, 0.52, 0.53], c=[0.70, 0.71, 0.72])
    text = said(capsys, tmp_path, *flags)
    assert text.startswith("No clear winner: a has the lowest val loss, 0.510 ± 0.010 over 3 ")
    assert " b is level with it, within the noise." in text


def test_only_seeds_can_tell_that_a_lead_is_no_noise(tmp_path, capsys):
    write_seeds(tmp_path / "many", a=[0.50, 0.51, 0.52], c=[0.70, 0.71, 0.72])
    assert "Its lead is beyond the noise." in said(capsys, tmp_path / "many")
    write_seeds(tmp_path / "one", a=[0.5], c=[0.7])
    assert "Without repeated seeds, its lead of 0.2 may be noise." in said(capsys, tmp_path / "one")


@pytest.mark.parametrize(
    ("odd", "mean", "counted", "warning"),
    [
        ({"val_loss": FALLING[:2]}, 0.1, "2 of 3; 1 cut short", "cut short while still improving"),
        ({"val_loss": [0.9, 0.4, 0.5, 0.6]}, 0.2, "exp 3 ", None),
        ({"val_loss": [0.9] * 8 + [0.4]}, 0.2, "exp 3 ", None),
        (
            {"val_loss": [0.9, 0.4, NAN], "train": [1, 1, NAN]},
            *(0.1, "2 of 3; 1 diverged", "having diverged"),
        ),
        ({"val_loss": [NAN] * 3, "train": [NAN] * 3}, 0.1, "2 of 3; 1 diverged", "only NaN or Inf"),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_a_member_that_died_is_left_out_and_one_that_stopped_early_counts(
    odd, mean, counted, warning, tmp_path, capsys
):
    for seed, lines in enumerate([{"val_loss": FALLING}, {"val_loss": FALLING}, odd]):
        write(tmp_path / "exp" / f"seed{seed}", **lines)
    assert table(tmp_path, group_seeds=True).value.to_dict() == pytest.approx({"exp": mean})
    text = said(capsys, tmp_path, "--group-seeds")
    assert counted in text
    assert f"{warning}: exp/seed2" in text if warning else "seed2" not in text


@pytest.mark.filterwarnings("ignore")
def test_a_group_whose_members_all_diverged_keeps_its_row(tmp_path, capsys):
    write_seeds(tmp_path, sound=[5, 6])
    for seed in range(2):
        write(tmp_path / "blown" / f"seed{seed}", train=[1, NAN], val_loss=[1, NAN])
    found = table(tmp_path, baseline="sound", target=5, add="members,state")
    assert found.loc["blown", ["members", "state"]].tolist() == [0, "diverged"]
    assert found.value.tolist() == pytest.approx([5.5, NAN], nan_ok=True)
    assert "blown 0 of 2; 2 diverged" in said(capsys, tmp_path, "--group-seeds")


def test_a_shorter_plan_is_no_mishap(tmp_path):
    for epochs in (2, 10):
        write(
            tmp_path / str(epochs), settings={"epochs": epochs, "lr": 1}, val_loss=FALLING[:epochs]
        )
    assert table(tmp_path, group_by="lr").value.tolist() == pytest.approx([0.3])
