"""TensorBoard's theme and flags; the keyboard; accessibility."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import CORPUS
from tests.browser.logs import WINNER
from tests.browser.tab import address

AXE = Path(__file__).parents[2] / "frontend/node_modules/axe-core/axe.min.js"


def choose_theme(tab, theme: str) -> None:
    tab.page.locator("app-header-dark-mode-toggle button").click()
    tab.page.get_by_role("menuitem", name=theme).click()
    expect(tab.page.get_by_role("menu")).to_be_hidden()


def test_dark_mode_follows_tensorboard_live(browse, study):
    tab = browse(study)
    body, light = tab.frame.locator("body"), tab.colour("model-0")
    expect(body).to_have_css("background-color", "rgb(255, 255, 255)")
    choose_theme(tab, "Dark")
    expect(body).to_have_css("background-color", "rgb(48, 48, 48)")
    assert tab.colour("model-0") != light


def test_path_prefix_and_logdir_spec_work(browse, serve):
    spec = f"one:{CORPUS / 'returnn-tf'},two:{CORPUS / 'loop-crash'}"
    url = serve(f"--logdir_spec={spec}", "--path_prefix=/some/where", "--load_fast=false")
    tab = browse(url)
    assert "/some/where/" in tab.page.url
    expect(tab.trainings).to_contain_text(["one/large", "one/small", "two/exp"])
    tab.chart("loss").expect_lines(2)


def test_everything_works_by_keyboard(visit, study):
    tab = visit(study)
    keyboard, chart = tab.page.keyboard, tab.chart().drawn()

    def tab_to(target) -> None:
        for _ in range(100):
            keyboard.press("Tab")
            if target.evaluate("element => element === document.activeElement"):
                return
        pytest.fail(f"the Tab key does not reach {target}")

    tab.field("Filter trainings").focus()
    tab_to(tab.button(f"Show only model-{WINNER}"))
    keyboard.press("Enter")
    chart.expect_lines(2)
    keyboard.press("Tab")
    keyboard.press("Enter")
    expect(tab.timeline(f"model-{WINNER}")).to_be_focused()
    keyboard.press("Escape")
    expect(tab.button(f"timeline of model-{WINNER}")).to_be_focused()
    tab_to(tab.option("Epoch"))
    keyboard.press("ArrowRight")
    expect(tab.option("Step")).to_be_checked()
    tab_to(chart.area)
    whole = chart.x_ticks()
    assert chart.press("ArrowRight", "ArrowRight")["Epoch"] == "2"
    assert chart.press("ArrowDown")["Split"] == "train"
    keyboard.press("+")
    assert chart.x_ticks() != whole
    keyboard.press("0")
    assert chart.x_ticks() == whole


@pytest.mark.parametrize("theme", ["Light", "Dark"])
def test_axe_finds_no_serious_violation(browse, oddities, theme):
    tab = browse(address(oddities, axis="epoch", groupBy=r"seed\d"))
    choose_theme(tab, theme)
    tab.button("timeline of unproven").click()
    tab.chart().press("Home")
    frame = tab.frame.locator("body").element_handle().owner_frame()
    frame.evaluate(AXE.read_text())
    found = frame.evaluate("async () => (await axe.run()).violations")
    serious = [v for v in found if v["impact"] in ("serious", "critical")]
    assert [(v["id"], [node["html"] for node in v["nodes"]]) for v in serious] == []


def test_posts_carry_the_headers_that_tensorboards_own_do(browse, study):
    tab = browse(study)
    tab.page.context.add_cookies([{"name": "XSRF-TOKEN", "value": "a%2Fb", "url": study}])
    with tab.page.expect_request("**/epochs/chart") as sent:
        tab.option("Step").check()
    headers = sent.value.headers
    assert (headers["x-xsrf-protected"], headers["x-xsrf-token"]) == ("1", "a/b")
