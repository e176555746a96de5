"""The URL and the downloads."""

import csv
import re
import shlex

import pytest
from playwright.sync_api import expect

from tb_epochs_plugin.cli import main
from tests.browser.logs import BATCHES, EPOCHS, dev_loss


def test_url_holds_the_whole_view(visit, browse, study):
    tab = visit(study)
    chart = tab.chart()
    tab.option("Step").check()
    tab.option("Per epoch").check()
    tab.field("Filter trainings").fill("model-[0-4]&?")
    tab.checkbox("model-1").uncheck()
    tab.checkbox("train").uncheck()
    tab.frame.get_by_role("slider").press("End")
    chart.button("log y").click()
    chart.button("Enlarge").click()
    chart.drag(0.2, 0.6)
    tab.field("Metric to rank by").select_option("accuracy")
    expect(tab.page).to_have_url(re.compile("bestMetric=accuracy"))

    other = browse(tab.page.url)
    assert other.table() == tab.table()
    assert other.chart().words() == chart.words()
    assert (other.chart().coloured() == chart.coloured()).all()
    expect(other.field("Filter trainings")).to_have_value("model-[0-4]&?")


def test_view_survives_a_visit_to_another_tab(browse, study):
    tab = browse(study)
    tab.option("Samples").check()
    expect(tab.page).to_have_url(re.compile("axis=samples"))
    for name in ("Scalars", "Epochs"):
        tab.page.get_by_role("tab", name=name).click()
    expect(tab.option("Samples")).to_be_checked()
    expect(tab.page).to_have_url(re.compile("#epochs.*axis=samples"))


def test_malformed_url_gives_the_default_view(visit, study):
    tab = visit(study, axis="sideways", zoom=[3, "x"], hidden=7, given=[None], smoothing=-1)
    expect(tab.option("Epoch")).to_be_checked()
    tab.chart().expect_lines(20)


def test_csv_has_every_point_whatever_the_zoom(visit, study):
    chart = visit(study, only=["model-1"], zoom=[3, 4]).chart()
    rows = list(csv.DictReader(chart.download("CSV").path().read_text().splitlines()))
    assert {row["training"] for row in rows} == {"model-1"}
    assert len(rows) == EPOCHS * (BATCHES + 2)


def test_csv_as_drawn_has_the_group_and_its_band(visit, study):
    chart = visit(study, only=["model-0", "model-1"], groupBy=r"\d", band="range").chart()
    rows = csv.DictReader(chart.download("CSV as drawn").path().read_text().splitlines())
    first = next(row for row in rows if (row["kind"], row["split"]) == ("group", "dev"))
    low, high = sorted(dev_loss(training, 1) for training in (0, 1))
    drawn = [float(first[column]) for column in ("epoch", "value", "low", "high")]
    assert drawn == pytest.approx([1, (low + high) / 2, low, high])


def test_shown_command_draws_the_chart_on_screen(visit, study, tmp_path, monkeypatch):
    chart = visit(
        study,
        only=["model-0", "model-1", "model-5"],
        groupBy="[01]",
        renamed=[["model-5", "Ada's $model"]],
        hiddenSplits=["train"],
        axis="step",
        smoothing=20,
        zoom=[40, 120],
        logY=["loss"],
        target=0.6,
    ).chart()
    chart.drawn().button("Downloads").click()
    chart.card.get_by_text("Command for a paper's figure").click()
    _, *arguments = shlex.split(chart.card.locator("pre").inner_text())
    monkeypatch.chdir(tmp_path)
    assert main([*arguments, "-o", "loss.svg"]) == 0
    texts = re.findall(r">([^<]+)</text>", (tmp_path / "loss.svg").read_text())
    assert {"model-*", "Ada's $model", "dev", "Step", "40", "120"} <= set(texts)
    assert not {"train", "model-0", "model-2", "20"} & set(texts)
    assert "over 20 steps" in " ".join(texts) and "the target, 0.6" in " ".join(texts)
