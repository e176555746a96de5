"""The tab while the logdir changes."""

import shutil
import time

from playwright.sync_api import expect

from tb_epochs_plugin import EpochLogger
from tests.browser.logs import scalars, write_epochs, write_events
from tests.browser.server import tensorboard


def test_missing_then_empty_logdir_says_what_to_do_until_a_training_writes(browse, serve, tmp_path):
    logdir = tmp_path / "later"
    tab = browse(serve(f"--logdir={logdir}"))
    expect(tab.text("The log directory does not exist")).to_be_visible()
    expect(tab.text(str(logdir))).to_be_visible()
    logdir.mkdir()
    expect(tab.text("No metrics have been logged")).to_be_visible()
    expect(tab.text("tb-epochs demo")).to_be_visible()
    with EpochLogger(logdir / "first") as log:
        write_epochs(log, [3, 2])
    tab.chart().expect_lines(2)


def test_without_data_tensorboard_does_not_open_on_our_tab_and_lists_it_with_data(
    open_page, serve, tmp_path
):
    url = serve(f"--logdir={tmp_path}")
    with open_page(url) as page:
        expect(page.get_by_text("No dashboards are active")).to_be_visible(timeout=60_000)
        ours = page.get_by_role("tab", name="Epochs")
        assert ("#epochs" in page.url, ours.count()) == (False, 0)

        write_events(tmp_path / "exp", [scalars(step, {"loss": 1 / step}) for step in (1, 2)])

        deadline = time.monotonic() + 60  # for the stock loader to see it
        while not page.request.get(f"{url}data/plugins_listing").json()["scalars"]["enabled"]:
            assert time.monotonic() < deadline
            page.wait_for_timeout(200)
        page.reload()
        expect(ours).to_be_visible(timeout=60_000)
        assert "#epochs" not in page.url


def test_running_training_grows_without_moving_zoom_scroll_or_focus(browse, serve, tmp_path):
    with EpochLogger(tmp_path / "live") as log:
        write_epochs(log, [9, 8, 7])
        tab = browse(serve(f"--logdir={tmp_path}"))
        tab.page.set_viewport_size({"width": 1440, "height": 480})
        chart = tab.chart()
        expect(tab.trainings).to_contain_text("running")
        assert chart.press("End")["Epoch"] == "3"
        write_epochs(log, [6])
        chart.wait_for_end("4")
        assert chart.picked()["Value"] == "6"

        chart.press("Home", "+")
        content = tab.frame.locator(".content")
        ticks, scroll = chart.x_ticks(), content.evaluate("e => e.scrollTop")
        write_epochs(log, [5, 4])
        expect(tab.best).to_contain_text("at epoch 6")
        assert content.evaluate("e => e.scrollTop") == scroll > 0
        assert chart.x_ticks() == ticks
        expect(chart.area).to_be_focused()


def test_colour_stays_when_others_come_and_go_and_across_reloads(browse, serve, tmp_path):
    events = [scalars(step, {"loss": 1 / step}) for step in (1, 2)]
    for name in "bc":
        write_events(tmp_path / name, events)
    tab = browse(serve(f"--logdir={tmp_path}"))
    colour = tab.colour("c")
    shutil.rmtree(tmp_path / "b")
    for name in ("a1", "a2"):
        write_events(tmp_path / name, events)
    expect(tab.trainings).to_contain_text(["a1", "a2", "c"])
    assert tab.colour("c") == colour
    tab.page.reload()
    assert tab.loaded().colour("c") == colour


def test_reload_button_reads_new_data_when_nothing_else_does(browse, serve, tmp_path):
    events = [scalars(step, {"loss": 1 / step}) for step in (1, 2)]
    write_events(tmp_path / "early", events)
    tab = browse(serve(f"--logdir={tmp_path}", "--reload_interval=0"))
    expect(tab.trainings).to_have_count(1)
    write_events(tmp_path / "late", events)
    tab.page.locator("button.reload-button").click()
    expect(tab.trainings).to_have_count(2)


def test_stopped_server_is_reported_and_the_charts_stay(browse, errors, tmp_path):
    write_events(tmp_path / "exp", [scalars(step, {"loss": 1 / step}) for step in (1, 2)])
    with tensorboard(f"--logdir={tmp_path}") as url:
        tab = browse(url)
        tab.chart().drawn()
    expect(tab.frame.get_by_role("alert")).to_contain_text("Check that it is still running")
    assert tab.chart().coloured().any()
    tab.page.close()
    errors[:] = [error for error in errors if "net::ERR_" not in error]


def test_loading_shows_progress_beside_the_partial_results(browse, study):
    tab = browse(study)

    def half_read(route) -> None:
        route.fulfill(json=route.fetch().json() | {"loading": {"done": 1, "total": 2}})

    # A real load is over too soon to be caught for certain, so the status is held at half.
    tab.page.route("**/epochs/status", half_read)
    expect(tab.text("Reading event files: 50%")).to_be_visible()
    tab.chart().expect_lines(20)
    tab.page.unroute_all(behavior="wait")
    expect(tab.frame.get_by_role("progressbar")).to_be_hidden()


def test_failed_request_is_tried_again_though_the_logs_are_finished(visit, study, errors):
    tab = visit(study, metricFilter="^loss")
    chart = tab.chart().drawn()
    tab.page.route("**/epochs/chart", lambda route: route.abort())
    tab.option("Samples").check()
    expect(chart.card).to_contain_text("TensorBoard does not answer")
    tab.page.unroute_all(behavior="wait")
    chart.wait_for_word("1M")
    expect(chart.card).not_to_contain_text("does not answer")
    errors[:] = [error for error in errors if "net::ERR_" not in error]


def test_a_closed_logger_is_not_writing_and_says_if_its_train_run_is_gone(browse, serve, tmp_path):
    with EpochLogger(tmp_path / "live") as log:
        write_epochs(log, [9, 8, 7])
        tab = browse(serve(f"--logdir={tmp_path}"))
        expect(tab.trainings).to_contain_text("running")
        write_epochs(log, [6])
    # Sooner than a training that only fell silent, which takes half a minute.
    expect(tab.trainings).not_to_contain_text("running", timeout=20_000)
    shutil.rmtree(tmp_path / "live" / "train")
    expect(tab.text("whose files are missing").first).to_be_visible()
