"""What the tab tells without a setting being touched."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.logs import EPOCHS, WINNER, best_epoch, dev_loss
from tests.browser.tab import number


@pytest.mark.parametrize(("width", "height"), [(1440, 900), (1280, 720), (800, 800)])
def test_best_training_its_epoch_and_its_end_are_in_sight(visit, study, width, height):
    tab = visit(study, width=width, height=height)
    verdict = tab.text(
        f"model-{WINNER} has the lowest dev loss, 0.50000, at epoch {best_epoch(WINNER)}. "
        f"It ends {dev_loss(WINNER, EPOCHS) / 0.5 - 1:.0%} worse."
    )
    expect(verdict).to_be_in_viewport(ratio=1)
    expect(tab.chart().area).to_be_in_viewport(ratio=1)
    assert tab.frame.locator(".content").evaluate("e => e.scrollWidth <= e.clientWidth")


def test_losses_come_first_and_gradient_statistics_are_collapsed(visit, study):
    tab = visit(study)
    titles = tab.frame.get_by_role("heading", level=3)
    assert titles.all_inner_texts()[:3] == ["loss", "accuracy", "lr"]
    expect(tab.chart("gradients/norm").card).to_be_hidden()
    tab.frame.get_by_role("button", expanded=False, name="gradients").click()
    tab.chart("gradients/norm").expect_lines(10)
    tab.button("Losses and scores").click()
    expect(titles.first).to_have_text("lr")


def test_folded_charts_say_why_and_open_with_a_click(visit, study):
    tab = visit(study)
    tab.button("folded:").filter(has_text=re.compile(r"\d never changes?")).click()
    expect(tab.chart("dropout").drawn().card).to_contain_text("never changes")


def test_returnn_shows_only_the_losses_that_differ(visit, corpus):
    tab = visit(corpus("returnn-tf"))
    expect(tab.button("charts folded")).to_contain_text(re.compile("repeats? another"))
    losses = tab.frame.get_by_role("region", name="Losses and scores").get_by_role("article")
    assert 1 <= losses.count() <= 3


def test_trainings_without_data_are_folded(visit, oddities):
    tab = visit(oddities)
    expect(tab.text("no-data")).to_be_hidden()
    tab.text("1 training without data").click()
    expect(tab.text("no-data")).to_be_visible()


@pytest.mark.parametrize("training", ["small", "large"])
def test_returnn_has_one_train_and_one_dev_line_with_its_own_scores(visit, corpus, truth, training):
    tab = visit(corpus("returnn-tf"))
    expect(tab.trainings).to_have_count(2)
    tab.chart().expect_lines(4)
    tab.field("Filter trainings").fill(training)
    tab.option("Per epoch").check()
    chart, known = tab.chart(), truth("returnn-tf")[training]
    chart.expect_lines(2)
    for split in ("dev", "train"):
        points = chart.walk()
        assert [(p["Split"], p["Epoch"]) for p in points] == [(split, e) for e in "12345"]
        scores = [epoch[f"{split}_loss"] for epoch in known["epochs"]]
        assert [number(p["Value"]) for p in points] == pytest.approx(scores, known["tolerance"])
        chart.press("ArrowDown")


def test_batch_sizes_end_together_on_epochs_and_samples_and_apart_on_steps(visit, demo):
    tab = visit(demo, per="epoch", hiddenSplits=["train", "test"])
    chart, ending_last = tab.chart(), {}
    for axis in ("Epoch", "Samples", "Step"):
        tab.option(axis).check()
        ends = []
        chart.press("End")
        while (end := chart.picked()) not in ends:
            ends.append(end)
            chart.press("ArrowDown", "End")
        assert len(ends) == tab.trainings.count()
        ending_last[axis] = {end[axis] for end in ends}
    assert len(ending_last["Epoch"]) == len(ending_last["Samples"]) == 1
    assert len(ending_last["Step"]) > 1
