"""A report, opened from its file with no network."""

import pytest
from playwright.sync_api import expect

from tb_epochs_plugin.cli import main
from tests import sweeps
from tests.browser.logs import SPIKE_AT, scalars, write_events
from tests.browser.tab import Tab, number
from tests.logs import CORPUS


@pytest.fixture
def saved(offline, tmp_path):
    """Opens the report that a tab's button gives."""

    def saved(tab: Tab) -> Tab:
        with tab.page.expect_download() as started:
            tab.button("Report").click()
        assert started.value.suggested_filename.endswith("-report.html")
        started.value.save_as(tmp_path / "report.html")
        return offline(tmp_path / "report.html")

    return saved


@pytest.fixture
def made(offline, tmp_path):
    """Opens the report that the command gives."""

    def made(logdir, *flags, **device) -> Tab:
        assert main(["report", str(logdir), "-o", str(tmp_path / "report.html"), *flags]) == 0
        return offline(tmp_path / "report.html", **device)

    return made


def told(tab: Tab, metric: str | None = None) -> list:
    """What a chart draws, and its tooltips at both ends of a line."""
    chart = tab.chart(metric)
    seen = [chart.drawn().area.get_attribute("aria-label")]
    for key in ("Home", "End"):
        chart.press(key)
        seen.append(chart.tooltip.text_content())
    chart.area.press("Escape")
    return seen


def test_button_keeps_the_view_and_its_numbers(visit, study, saved):
    tab = visit(
        study,
        hidden=["model-1"],
        renamed=[["model-3", "ours"], ["model-1", "secret project"]],
        axis="step",
        smoothing=20,
        zoom=[10, 62],
        budget=["step", 62],
        target=0.56,
        metricFilter="accuracy",
    )
    report = saved(tab)
    expect(report.trainings).to_have_count(9)
    expect(report.option("Step")).to_be_checked()
    assert report.table() == tab.table()
    expect(report.best).to_contain_text("ours has the lowest dev loss up to step 62")
    assert report.colour("ours") == tab.colour("ours")
    assert told(report, "accuracy") == told(tab, "accuracy")
    expect(report.chart("lr").card).to_have_count(0)

    report.button("Reset zoom").click()
    expect(report.best).to_contain_text("up to step 62")


def test_reader_changes_the_view_as_in_the_tab(visit, study, saved):
    tab = visit(study, target=0.56)
    report = saved(tab)
    for change in (
        lambda one: one.option("Samples").check(),
        lambda one: one.option("Per batch").check(),
        lambda one: one.checkbox("model-3").uncheck(),
        lambda one: one.option("Time").check(),
        lambda one: one.button("log x").click(),
        lambda one: one.checkbox("dev").uncheck(),
        lambda one: one.button("lower is better").click(),
        lambda one: one.field("Split to rank by").select_option("train"),
    ):
        change(tab), change(report)
        assert (report.table(), told(report)) == (tab.table(), told(tab))
    report.field("Metric to rank by").select_option("accuracy")
    assert "Target" not in report.table()[0]
    report.field("Metric to rank by").select_option("loss")
    assert "Target" in report.table()[0]
    for needs_a_server in ("Report", "Set a target"):
        expect(report.button(needs_a_server)).to_be_hidden()
    assert "model-0" in report.chart().pictured()


@pytest.mark.parametrize(
    ("metric", "view"),
    [
        ("seed_loss", {"groupSeeds": True, "band": "range", "logX": True}),
        ("text_loss", {"axis": "flops", "smoothing": 2.0**65}),
        ("big_loss", {"axis": "step", "logX": True}),
    ],
)
def test_odd_charts_agree_with_the_tab(visit, quirks, saved, metric, view):
    tab = visit(quirks, metricFilter=metric, **view)
    report = saved(tab)
    assert told(report, metric) == told(tab, metric)
    footers = (one.chart(metric).card.locator("footer").text_content() for one in (report, tab))
    assert next(footers) == next(footers)


def test_command_gives_settings_ranking_and_seeds(made, tmp_path):
    logdir = sweeps.write_sweep(tmp_path / "sweep")
    report = made(logdir, "--where", "batch_size=32", color_scheme="dark")
    expect(report.text("A report of 6 trainings")).to_contain_text("It holds every point.")
    best = report.table()[0]
    assert (best["Training"], best["lr"]) == ("version_8", "0.1")
    assert number(best["Best"]) == pytest.approx(sweeps.val_loss(0.1, 32, 0, 12), 1e-4)
    expect(report.page.locator("body")).to_have_css("background-color", "rgb(48, 48, 48)")

    report.button("Group seeds").click()
    report.chart().expect_lines(6)
    mean = sum(sweeps.val_loss(0.1, 32, seed, 12) for seed in (0, 1)) / 2
    assert number(report.table()[0]["Best"].split()[0]) == pytest.approx(mean, 1e-4)


def test_thinning_is_said_and_keeps_a_spike(visit, oddities, saved):
    report = saved(visit(oddities, only=["long"], axis="step"))
    expect(report.text("Its batches are thinned")).to_be_visible()
    chart = report.chart("long_loss")
    chart.point_at(0.02 + 0.96 * SPIKE_AT / 1e6, 0.01)
    assert (chart.picked()["Value"], number(chart.picked()["Step"])) == ("50", SPIKE_AT)


def test_histograms_and_abandoned_points_come_along(made):
    report = made(CORPUS / "keras3-default")
    report.field("Filter metrics").fill("kernel")
    report.chart().drawn()
    expect(report.chart().card).to_contain_text("The line is the median")

    report = made(CORPUS / "loop-crash")
    report.frame.get_by_role("checkbox", name="abandoned point").check()
    assert "abandoned" in report.chart().pictured()


def test_users_text_stays_text(made, tmp_path):
    name, tag = "<!--<script><img src=x onerror=alert(1)>", "</script><b>{title}_loss"
    logdir = tmp_path / "<i>&amp;{script}"
    for run, note in ((name, "</template><svg onload=alert(1)>"), ("other", "plain")):
        write_events(logdir / run, (scalars(step, {tag: 1 / step}) for step in range(1, 9)))
        (logdir / run / "hparams.yaml").write_text(f"activation: '{note}'")
    report = made(logdir)
    expect(report.page).to_have_title("<i>&amp;{script}: Epochs report")
    expect(report.checkbox(name)).to_be_checked()
    expect(report.best).to_contain_text("<svg onload=alert(1)>")
    expect(report.page.locator("img, b:text-is('{title}_loss'), svg[onload]")).to_have_count(0)
    assert "<b>{title}" in report.chart().area.get_attribute("aria-label")


def test_refused_report_says_why(visit, study, errors):
    tab = visit(study, only=[])
    tab.button("Report").click()
    expect(tab.frame.get_by_role("alert")).to_contain_text("needs at least one training")
    errors.clear()
