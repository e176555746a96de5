"""The list of trainings, and the table of their best epochs."""

import pytest
from playwright.sync_api import expect

from tests.browser import logs
from tests.browser.logs import WINNER, best_epoch, dev_loss, train_loss
from tests.browser.tab import number


def test_trainings_are_filtered_by_text_or_pattern(visit, study):
    tab = visit(study)
    tab.field("Filter trainings").fill("model-[1-3]")
    expect(tab.trainings).to_contain_text(["model-1", "model-2", "model-3"])
    tab.chart().expect_lines(6)
    tab.field("Filter trainings").fill("model-(")
    expect(tab.text("This is not a valid pattern")).to_be_visible()
    expect(tab.trainings).to_have_count(0)


def test_trainings_and_splits_toggle_and_one_shows_alone(visit, study):
    tab = visit(study)
    chart = tab.chart()
    tab.checkbox(f"model-{WINNER}").uncheck()
    chart.expect_lines(18)
    assert f"model-{WINNER}" not in [row["Training"] for row in tab.table()]
    tab.checkbox("train").uncheck()
    chart.expect_lines(9)
    tab.button("Show only model-7").click()
    chart.expect_lines(1)
    assert chart.press("Home")["Training"] == "model-7"
    tab.button("Show all").click()
    chart.expect_lines(10)


def test_row_shows_progress_and_source(visit, study, corpus):
    row = visit(study).trainings.first
    expect(row).to_contain_text("epoch 50 of 60")
    expect(row.get_by_role("button", name="timeline of")).to_have_text("logger")
    row = visit(corpus("returnn-tf")).trainings.first
    expect(row).to_contain_text("inferred")
    expect(row).not_to_contain_text("running")


def test_ten_trainings_have_ten_colours(visit, study):
    tab = visit(study)
    assert len({tab.colour(f"model-{training}") for training in range(10)}) == 10


def test_table_gives_each_best_value_with_its_place_and_company(visit, study):
    rows = visit(study).table()
    assert rows[0]["Training"] == f"model-{WINNER}"
    assert len(rows) == 10
    for row in rows:
        training = int(row["Training"][-1])
        epoch = best_epoch(training)
        best = dev_loss(training, epoch)
        expected = {
            "Best": best,
            "Epoch": epoch,
            "Step": epoch * logs.BATCHES,
            "Samples": epoch * logs.BATCHES * logs.BATCH_SIZE,
            "Gap to train": best - train_loss(training, epoch),
            "accuracy": 1 - best / 2,
        }
        assert {key: number(row[key]) for key in expected} == pytest.approx(expected, 1e-4)
        rise = 100 * (dev_loss(training, logs.EPOCHS) / best - 1)
        assert number(row["At the end"].removesuffix("% worse")) == pytest.approx(rise, abs=0.5)


def test_table_sorts_by_any_column(visit, study):
    tab = visit(study)
    epochs = [best_epoch(training) for training in range(10)]
    for order in (epochs, epochs[::-1]):
        tab.best.get_by_role("button", name="Epoch", exact=True).click()
        assert [number(row["Epoch"]) for row in tab.table()] == order


def test_direction_is_guessed_from_the_name_and_can_be_flipped(visit, study):
    tab = visit(study)
    tab.field("Metric to rank by").select_option("accuracy")
    expect(tab.best).to_contain_text(f"model-{WINNER} has the highest dev accuracy, 0.75000")
    tab.button("higher is better").click()
    worst = 1 - dev_loss(0, logs.EPOCHS) / 2
    expect(tab.best).to_contain_text(f"model-0 has the lowest dev accuracy, {worst:.5f}")


def test_table_ranks_by_the_chosen_split(visit, study):
    tab = visit(study)
    tab.field("Split to rank by").select_option("train")
    expect(tab.best).to_contain_text("model-0 has the lowest train loss")
    assert number(tab.table()[0]["Best"]) == pytest.approx(train_loss(0, logs.EPOCHS), 1e-4)


def test_grouped_seeds_are_ranked_by_the_mean_of_their_best_values(visit, oddities):
    tab = visit(oddities, trainingFilter="wide", bestMetric="loss")
    tab.button("Group seeds").click()
    # The best values are 1 + 1/6 and 2 + 1/6. The third seed stops at epoch 3, still improving.
    expect(tab.best).to_contain_text(
        "wide has its lowest dev loss, 1.67 ± 0.71 over 2 of 3 trainings (1 cut short), at epoch 6."
    )
    assert [(row["Training"], row["Best"]) for row in tab.table()] == [("wide", "1.67 ± 0.71")]
    expect(tab.field("Group by pattern")).to_have_value("")
    tab.button("Ungroup").click()
    expect(tab.best.get_by_role("rowheader")).to_have_count(3)
