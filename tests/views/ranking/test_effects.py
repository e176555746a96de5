"""Which settings of a search matter."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from tb_epochs_plugin.api.load import read
from tb_epochs_plugin.settings.given import Given
from tb_epochs_plugin.views.ranking.effects import effects_of
from tb_epochs_plugin.views.ranking.plots import plots_of
from tb_epochs_plugin.views.ranking.question import Choices
from tb_epochs_plugin.views.ranking.ranking import rank
from tests.studies import said, write


def draw(rng):
    return {
        "decay": 10 ** rng.uniform(-6, -2),
        "dropout": rng.uniform(0.01, 0.5),
        "optimizer": str(rng.choice(["adam", "sgd"])),
    }


@pytest.fixture(scope="module")
def search(tmp_path_factory):
    """The decay is best in mid-range, and nothing else matters. One trial diverges."""
    logdir, rng = tmp_path_factory.mktemp("search"), np.random.default_rng(0)
    for trial in range(40):
        settings = draw(rng)
        loss = 1 + (math.log10(settings["decay"]) + 4) ** 2 + rng.normal(0, 0.2)
        train = [1, 1 if trial else math.nan]
        write(logdir / f"trial{trial}", settings=settings, train=train, val_loss=[700, loss])
    return logdir


def ranking_of(logdir):
    found = read(str(logdir), Given())
    return rank(found, list(found.by_name.values()), {}, Choices(), 2e9)


def test_the_setting_that_matters_is_named_and_no_other(search, capsys):
    text = said(capsys, search)
    assert "decay matters most" in text
    assert "% of the ranking. The others explain no more than shuffled values." in text


def test_a_setting_is_plotted_on_the_scale_that_it_was_drawn_on(search):
    ranking = ranking_of(search)
    drawn = plots_of(ranking, effects_of(ranking))
    plots = {plot.name: plot for plot in drawn.plots}
    assert (drawn.plots[0].name, plots["decay"].is_log, plots["dropout"].is_log) == ("decay", 1, 0)
    logs = np.log([float(training.hparams["decay"]) for training in ranking.trainings])
    assert plots["decay"].x == pytest.approx((logs - logs.min()) / np.ptp(logs), abs=1e-3)
    assert [label for _, label in plots["optimizer"].ticks] == ["adam", "sgd"]
    assert [(dot.training, dot.y) for dot in drawn.dots if dot.is_off] == [("trial0", 1)]


def test_shuffled_values_seldom_give_a_claim(search):
    ranking, rng, claims = ranking_of(search), np.random.default_rng(0), 0
    results = list(ranking.results.values())
    for _ in range(100):
        shuffled = {
            own.training: results[other]
            for own, other in zip(results, rng.permutation(len(results)), strict=True)
        }
        claims += any(one.is_clear for one in effects_of(replace(ranking, results=shuffled)))
    assert stats.binomtest(claims, 100, 0.05, "greater").pvalue > 0.05


def test_seeds_are_no_further_trials(tmp_path):
    rng = np.random.default_rng(0)
    for trial in range(4):
        settings = draw(rng)
        for seed in range(5):
            own = settings | {"seed": seed}
            write(tmp_path / f"trial{trial}" / str(seed), settings=own, val_loss=[9, trial])
    assert effects_of(ranking_of(tmp_path)) == []
