"""The table for a paper and the plots of a search, in the tab, in a report and in the terminal."""

import io

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.tab import Tab
from tests.studies import write
from tests.test_cli import run

LEVELS = {"baseline": 0.5, "dropout": 0.505, "wide": 0.75}


@pytest.fixture(scope="module")
def logdir(tmp_path_factory):
    """An ablation whose best test epoch is not its best validation epoch, and a search."""
    logdir, rng = tmp_path_factory.mktemp("results"), np.random.default_rng(0)
    for variant, level in LEVELS.items():
        for seed in range(3):
            own = level + seed / 100
            directory = logdir / "ablation" / variant / f"seed{seed}"
            write(directory, val_acc=[0.25, own], test_acc=[1.5 - own, own - 0.125])
    for trial in range(20):
        settings = {"lr": 10 ** rng.uniform(-5, -1), "dropout": rng.uniform(0, 0.5)}
        loss = -np.log10(settings["lr"])
        write(logdir / "search" / f"trial{trial}", settings=settings, val_loss=[9, loss])
    return logdir


def copied(tab, kind):
    tab.button(f"Copy as {kind}").click()
    expect(tab.text("Copied to the clipboard.")).to_be_visible()
    text = tab.field("The copied table").input_value()
    tab.page.keyboard.press("Escape")
    expect(tab.field("The copied table")).to_have_count(0)
    return text


def test_three_clicks_give_the_table_that_the_command_gives(visit, shared, logdir, capsys):
    tab = visit(shared(logdir / "ablation"))
    expect(tab.best).to_contain_text("wide has the highest val acc, 0.760 ± 0.010 over 3 trainings")
    tab.field("Baseline").select_option("baseline")
    expect(tab.best.get_by_role("rowheader")).to_have_text(["wide", "dropout", "baseline"])
    assert tab.table()[0]["test acc"] == "0.635 ± 0.010"
    command = "best", logdir / "ablation", "--baseline", "baseline"
    for kind in ("LaTeX", "Markdown"):
        assert copied(tab, kind) == run(capsys, *command, "--format", kind.lower())[1].rstrip()
    written = run(capsys, *command, "--csv", "--add", "members,deviation")[1]
    tables = (pd.read_csv(io.StringIO(text)) for text in (copied(tab, "CSV"), written))
    pd.testing.assert_frame_equal(*tables)


def test_columns_come_and_go_and_a_test_is_chosen_on_validation(visit, shared, logdir):
    tab = visit(shared(logdir / "ablation"))
    tab.button("Show the means").click()
    tab.field("Add a column").select_option("train/loss")
    expect(tab.best).to_contain_text("train loss")
    tab.button("Remove test/acc").click()
    expect(tab.best.get_by_role("table")).not_to_contain_text("test acc")
    tab.field("Split to rank by").select_option("test")
    expect(tab.best).to_contain_text("wide has the highest test acc, 0.635 ± 0.010")
    tab.field("Split to choose the epoch on").select_option("test")
    expect(tab.best).to_contain_text("No clear winner: baseline has the highest test acc, 0.990")


def test_a_report_holds_the_same_table(visit, shared, logdir, open_page, errors, tmp_path):
    tab = visit(shared(logdir / "ablation"), groupSeeds=True, baseline="baseline")
    table, latex = tab.table(), copied(tab, "LaTeX")
    with tab.page.expect_download() as download:
        tab.button("Report").click()
    download.value.save_as(tmp_path / "report.html")
    with open_page((tmp_path / "report.html").as_uri()) as page:
        report = Tab(page).loaded()
        assert (report.table(), copied(report, "LaTeX")) == (table, latex)
        report.checkbox("wide/seed0").uncheck()
        expect(report.best).to_contain_text("take in all trainings of this report")
        expect(report.best.get_by_role("rowheader", name="wide/seed1")).to_be_visible()


def test_a_search_shows_which_setting_matters(visit, shared, logdir):
    tab = visit(shared(logdir / "search"), height=1100)
    matters = tab.frame.get_by_role("region", name="Which settings matter")
    expect(matters.get_by_text("matters most")).to_be_in_viewport(ratio=1)
    captions = matters.locator("figcaption")
    expect(captions).to_have_text(["lr explains 100% · log", "dropout no clear effect"])
    plain = tab.chart().drawn().area.screenshot()
    matters.get_by_role("img").last.locator("circle").last.hover(force=True)
    expect(matters.locator(".ring")).to_have_count(2)
    assert tab.chart().drawn().area.screenshot() != plain


def test_one_training_is_asked_nothing_new(visit, shared, logdir):
    tab = visit(shared(logdir / "search"), trainingFilter="trial19")
    expect(tab.best.locator(".questions")).to_have_text("Set a target")
    expect(tab.frame.get_by_role("region", name="Which settings matter")).to_have_count(0)
