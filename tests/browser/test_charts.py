"""What a chart draws."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.logs import LONG, SPIKE_AT, dev_loss
from tests.browser.tab import number


def alone(visit, url, training, metric, **view):
    tab = visit(url, only=[training], metricFilter=f"^{metric}$", **view)
    return tab, tab.chart(metric)


def test_values_are_per_epoch_per_batch_or_both(visit, study):
    tab, chart = alone(visit, study, "model-0", "loss", hiddenSplits=["dev"])
    both = chart.coloured().sum()
    tab.option("Per batch").check()
    assert [chart.press("Home")["Epoch"], chart.press("ArrowRight")["Epoch"]] == ["0.25", "0.5"]
    tab.option("Per epoch").check()
    assert [chart.press("Home")["Epoch"], chart.press("ArrowRight")["Epoch"]] == ["1", "2"]
    assert chart.coloured().sum() < both


def test_one_step_spike_in_a_million_points_is_visible(visit, oddities):
    _, chart = alone(visit, oddities, "long", "long_loss", axis="step")
    top = np.flatnonzero(chart.coloured()[2])
    across = top.mean() / chart.area.bounding_box()["width"]
    assert across == pytest.approx(SPIKE_AT / LONG, abs=0.02)
    assert max(map(number, chart.y_ticks())) < 2
    chart.point_at(across, 0.01)
    assert (number(chart.picked()["Step"]), chart.picked()["Value"]) == (SPIKE_AT, "50")
    chart.button("Fit outliers").click()
    assert max(map(number, chart.y_ticks())) == 50


def test_nan_and_inf_are_marks_and_leave_the_y_range_alone(visit, corpus):
    tab = visit(corpus("loop-nan"))
    chart = tab.chart()
    assert {"NaN", "Inf"} & set(chart.words())
    assert all(0 < number(tick) < 2 for tick in chart.y_ticks())
    assert [point["Value"] for point in chart.walk() if point["Epoch"] == "2"] == ["NaN"]
    tab.checkbox("dev").uncheck()
    tab.option("Per batch").check()
    chart.press("Home", "+")
    assert {"NaN", "Inf"} <= {point["Value"] for point in chart.walk()}


def test_single_point_is_visible(visit, oddities):
    _, chart = alone(visit, oddities, "single", "single_loss", axis="step")
    assert chart.coloured().sum() > 12
    assert number(chart.press("Home")["Value"]) == 0.5


def test_time_axis_leaves_out_the_pause_at_a_restart(visit, oddities):
    _, chart = alone(visit, oddities, "paused", "paused_loss", axis="time")
    assert re.fullmatch(r"≈?3m \d+s", chart.press("End")["Time"])
    assert "1m" in chart.x_ticks()


def test_restart_is_marked_and_abandoned_points_show_on_request(visit, corpus):
    tab = visit(corpus("loop-crash"))
    chart = tab.chart()
    assert chart.place_of("restart") == pytest.approx(chart.place_of("3"), abs=0.01)
    clean = chart.coloured()
    tab.frame.get_by_role("checkbox", name=re.compile(r"^\d+ abandoned points")).check()
    assert (chart.coloured() != clean).any()
    chart.press("Home", "ArrowUp")
    remarks = []
    for _ in range(6):
        remarks.append(chart.tooltip.inner_text())
        chart.press("ArrowUp")
    assert any("abandoned by a restart" in remark for remark in remarks)


def test_epoch_boundaries_show_on_steps_for_one_training(visit, corpus, truth):
    tab = visit(corpus("returnn-tf"), axis="step")
    assert "epoch 1" not in tab.chart().words()
    tab.checkbox("large").uncheck()
    chart = tab.chart()
    zero, hundred = chart.place_of("100") * 2 - chart.place_of("200"), chart.place_of("100")
    step = 100 * (chart.place_of("epoch 1") - zero) / (hundred - zero)
    assert step == pytest.approx(truth("returnn-tf")["small"]["epochs"][0]["updates"], abs=3)


def test_log_scales_make_a_power_law_straight(visit, oddities):
    tab, chart = alone(visit, oddities, "decades", "decay_loss", axis="step")
    tab.button("log x").click()
    chart.button("log y").click()
    assert {"1", "100", "10K"} <= set(chart.x_ticks())
    assert {"1", "0.01"} <= set(chart.y_ticks())
    assert np.corrcoef(*np.nonzero(chart.coloured()))[0, 1] > 0.98


def test_smoothing_is_alike_for_different_logging_rates(visit, oddities):
    tab = visit(oddities, trainingFilter="every", metricFilter="wave|flat", axis="step")
    tab.frame.get_by_role("slider").press("End")
    expect(tab.frame.get_by_role("slider")).to_have_attribute("aria-valuetext", "500 steps")
    wave = tab.chart("wave_loss")
    wave.point_at(0.4)
    dense, sparse = wave.rows()
    assert number(dense["Smoothed"]) == pytest.approx(number(sparse["Smoothed"]), abs=0.03)
    assert abs(number(dense["Smoothed"])) < abs(number(dense["Value"])) - 0.1
    flat = tab.chart("flat_loss")
    assert {flat.press(key)["Smoothed"] for key in ("Home", "End")} == {"0.75000"}


def test_histograms_are_percentile_bands_by_epoch(visit, corpus):
    tab = visit(corpus("keras3-default"), metricFilter="kernel")
    chart = tab.chart()
    assert chart.press("Home")["Epoch"] == "1"
    expect(chart.tooltip).to_contain_text(re.compile(r"all values -[\d.]+ to [\d.]+"))
    assert chart.coloured().mean() > 0.3


def test_seeds_group_with_one_click_and_say_where_fewer_remain(visit, oddities):
    tab = visit(oddities, trainingFilter="wide", hiddenSplits=["train"])
    chart = tab.chart()
    chart.expect_lines(3)
    tab.button("Group seeds").click()
    chart.expect_lines(1)
    first = chart.press("Home")
    assert (first["Training"], number(first["Value"])) == ("wide", (2 + 3 + 7) / 3)
    assert chart.place_of("2 of 3") == pytest.approx(chart.place_of("4"), abs=0.01)
    tab.option("Range").check()
    chart.press("Home")
    expect(chart.tooltip).to_contain_text("3 of 3 members, band 2 to 7")


def test_pattern_groups_by_what_it_captures(visit, study):
    tab = visit(study, hiddenSplits=["train"])
    tab.field("Group by pattern").fill("(model)-[01]")
    tab.chart().expect_lines(9)
    tab.chart().press("Home")
    means = {row["Training"]: number(row["Value"]) for row in tab.chart().rows()}
    assert means["model *"] == pytest.approx((dev_loss(0, 1) + dev_loss(1, 1)) / 2, 1e-4)


def test_tokens_and_a_logged_counter_are_axes(visit, quirks):
    tab, chart = alone(visit, quirks, "text", "text_loss")
    tab.option("Tokens").check()
    assert {"1M", "2M"} <= set(chart.x_ticks())
    end = chart.press("End")
    assert (number(end["Tokens"]), end["Step"]) == (500 * 4096, "500")
    tab.field("Logged counter as the axis").select_option("flops")
    assert {"2e+20", "4e+20"} <= set(chart.x_ticks())
    assert number(chart.press("End")["flops"]) == pytest.approx(500 * 2**60, 1e-3)
    expect(tab.option("Tokens")).not_to_be_checked()


def test_target_is_a_line_on_its_own_chart(visit, study):
    tab = visit(study, only=["model-0"], hiddenSplits=["train"], target=0.3)
    tab.chart().wait_for_word("target 0.3")
    assert min(map(number, tab.chart().y_ticks())) <= 0.4
    assert "target 0.3" not in tab.chart("accuracy").words()
    visit(study, target=-50).chart().wait_for_word("target -50 ↓")
