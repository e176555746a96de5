"""The ranking stays true on an untidy logdir."""

import math

import pytest
from playwright.sync_api import expect

from tb_epochs_plugin import EpochLogger
from tests.browser.logs import LONG_NAME
from tests.logs import Log
from tests.sweeps import write_training

STAMPED = [f"cnn_seed{seed}_20240501-1{seed}1500" for seed in range(3)]


@pytest.fixture(scope="module")
def untidy(shared, tmp_path_factory):
    logdir = tmp_path_factory.mktemp("untidy")
    for loss in (1, 2, 3):
        write_training(logdir / f"words-val{loss}", [9, loss])
    write_training(logdir / "words-dev", [9, 4], split="dev")
    write_training(logdir / "words-nan", [math.nan] * 2)
    Log(logdir).train([1, 2], run="words-untested", dev=False)
    write_training(logdir / "budget-long", [3, 2.5, 2, 1], lr=0.0037182736451827)
    write_training(logdir / "budget-short", [3, 2], lr=0.1)
    for size in (32, 64):
        write_training(logdir / LONG_NAME.format(size), [size])
    for seed, name in enumerate(STAMPED):
        write_training(logdir / name, [9, 5 + seed] + [math.nan if seed == 2 else 3 + seed] * 30)
    with EpochLogger(logdir / "translator") as log:
        log.step({"entropy": 1})
        log.eval({"bleu": 30, "chrf": 50}, split="test")
        log.end_epoch()
    for size in (1000, 2000):
        with EpochLogger(logdir / f"lm-{size}") as log:
            for step in range(1, 31):
                log.step({"loss": 1}, tokens=size)
                if step % 10 == 0:
                    log.eval({"loss": 60_000 / (size * step)}, split="val")
    return shared(logdir)


def names(tab):
    return tab.best.get_by_role("rowheader")


def test_another_split_and_back_ranks_the_same_trainings(visit, untidy):
    tab = visit(untidy, trainingFilter="words")
    ranked = ["words-val1", "words-val2", "words-val3", "words-dev"]
    expect(names(tab)).to_have_text(ranked)
    for split in ("val", "dev"):
        tab.field("Split to rank by").select_option("train")
        expect(names(tab)).to_have_count(6)
        tab.field("Split to rank by").select_option(split)
        expect(names(tab)).to_have_text(ranked)
        assert [row["Split"] for row in tab.table()] == ["val", "val", "val", "dev"]


def test_whoever_is_left_out_is_named_with_the_reason(visit, untidy):
    tab = visit(untidy, trainingFilter="words", bestSplit="val")
    expect(tab.best).to_contain_text("Not ranked: words-nan, with only NaN or Inf.")
    expect(tab.best).to_contain_text("Not ranked: words-untested, with no val value of loss.")


def test_the_metric_and_the_columns_come_from_the_shown_trainings(visit, untidy):
    tab = visit(untidy, trainingFilter="translator", bestMetric="loss")
    expect(tab.best).to_contain_text("translator has its highest test bleu, 30")
    assert "chrf" in tab.table()[0]
    tab.field("Filter trainings").fill("budget")
    expect(tab.best).to_contain_text("budget-long · lr 0.003718 has the lowest val loss")
    assert not {"bleu", "chrf"} & set(tab.table()[0])


def test_a_flipped_direction_outlasts_another_metric(visit, untidy):
    tab = visit(untidy, trainingFilter="budget")
    tab.button("lower is better").click()
    tab.field("Metric to rank by").select_option("acc")
    expect(tab.best).to_contain_text("highest val acc")
    tab.field("Metric to rank by").select_option("loss")
    expect(tab.best).to_contain_text("highest val loss")


def test_a_budget_can_be_typed(visit, untidy):
    tab = visit(untidy, trainingFilter="budget")
    expect(names(tab)).to_have_text(["budget-long", "budget-short"])
    tab.button("Set a budget").click()
    tab.page.keyboard.type("2\n")
    expect(tab.best).to_contain_text("lr 0.1 has the lowest val loss up to epoch 2, 2,")
    assert [row["Best"] for row in tab.table()] == ["2", "2.5000"]


def test_long_names_keep_where_they_differ(visit, untidy):
    tab = visit(untidy, trainingFilter="resnet")
    for shortened in (names(tab), tab.trainings.locator(".name")):
        expect(shortened).to_contain_text(["bs32", "bs64"])
        assert shortened.evaluate_all("all => all.every(e => e.scrollWidth <= e.clientWidth)")


def test_seeds_with_times_in_their_names_keep_a_mean_when_one_diverges(visit, untidy):
    tab = visit(untidy, trainingFilter="cnn", per="epoch", hiddenSplits=["train"])
    tab.button("Group seeds").click()
    expect(names(tab)).to_have_text(["cnn"])
    chart = tab.chart("loss")
    chart.expect_lines(1)
    last = chart.press("End")
    assert (last["Epoch"], last["Value"][:3]) == ("32", "3.5")
    assert sum(" of 3" in word or "NaN" in word for word in chart.words()) <= 2


def test_models_that_end_no_epoch_race_by_tokens(visit, untidy):
    tab = visit(untidy, trainingFilter="lm-", axis="tokens", bestMetric="loss", target=3)
    expect(tab.best).to_contain_text("lm-2000 has the lowest val loss, 1, at 60,000 tokens")
    assert [row["Tokens to target"] for row in tab.table()] == ["20,000"] * 2
