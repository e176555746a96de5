"""The bounds of the zoom, and the y range."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.logs import EPOCHS
from tests.browser.tab import number


def numbers(ticks: list[str]) -> list[float]:
    return [number(tick) for tick in ticks]


@pytest.mark.parametrize("log", [False, True])
def test_zooming_out_ends_at_the_whole_chart(visit, study, log):
    tab = visit(study, only=["model-0"], logX=log)
    chart = tab.chart()
    whole = chart.x_ticks()
    chart.press("End", "+", "+", "-")
    assert chart.x_ticks() != whole
    assert max(numbers(chart.x_ticks())) <= EPOCHS
    for _ in range(12):
        chart.area.press("-")
    assert chart.x_ticks() == whole
    expect(tab.button("Reset zoom")).to_be_hidden()


def test_zooming_in_ends_at_neighbouring_points_and_comes_back(visit, study):
    chart = visit(study, only=["model-0"], per="epoch").chart()
    whole = chart.x_ticks()
    chart.press("Home", "ArrowRight")
    for _ in range(60):
        chart.area.press("+")
    ticks = numbers(chart.x_ticks())
    assert 0.5 <= ticks[-1] - ticks[0] <= 2
    chart.press(*"------")
    assert chart.x_ticks() == whole


def test_zoom_below_a_log_axis_is_none(visit, study):
    assert "10" in visit(study, zoom=[-9, -1], logX=True).chart().x_ticks()


def test_empty_zoom_says_where_the_lines_are(visit, study):
    chart = visit(study, zoom=[60, 70], per="epoch").chart()
    expect(chart.card).to_contain_text(f"in this zoom. The lines run from 1 to {EPOCHS}.")
    chart.button("Show all").click()
    assert "10" in chart.x_ticks()
    chart = visit(study, yRange=[["loss", [7, None]]]).chart()
    expect(chart.card).to_contain_text("No point lies in this y range.")


def test_upright_drag_zooms_y_in_one_chart_and_a_slanted_one_zooms_both(visit, study):
    tab = visit(study, only=["model-0"])
    loss, accuracy = tab.chart(), tab.chart("accuracy")
    x, y, other = loss.x_ticks(), numbers(loss.y_ticks()), accuracy.y_ticks()
    loss.drag(0.5, 0.51, 0.6, 0.9)
    assert max(numbers(loss.y_ticks())) < max(y) / 2
    assert (loss.x_ticks(), accuracy.y_ticks()) == (x, other)
    loss.area.dblclick()
    assert numbers(loss.y_ticks()) == y
    loss.drag(0.5, 0.9, 0.6, 0.9)
    assert loss.x_ticks() != x
    assert numbers(loss.y_ticks()) != y
    tab.button("Reset zoom").click()
    assert (loss.x_ticks(), numbers(loss.y_ticks())) == (x, y)


def test_y_range_is_typed_checked_and_kept_in_the_url(visit, study):
    tab = visit(study)
    chart = tab.chart().drawn()
    chart.button("y range").click()
    for label, text in (("Lowest y", "0.5"), ("Highest y", "0.4")):
        tab.field(label).fill(text)
        tab.field(label).press("Enter")
    expect(chart.card).to_contain_text("The lower end must come first.")
    tab.field("Highest y").fill("6e-1")
    tab.field("Highest y").press("Enter")
    expect(tab.page).to_have_url(re.compile(r"yRange=.*0\.5%2C0\.6"))
    tab.frame.locator("body").evaluate("() => location.reload()")
    ticks = tab.loaded().chart().y_ticks()
    assert (ticks[0], ticks[-1]) == ("0.5", "0.6")
