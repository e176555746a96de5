import math

import numpy as np
import pytest

from tb_epochs_plugin.views.charts.chart import ChartView, chart
from tb_epochs_plugin.views.charts.decimation import Window, extremes
from tb_epochs_plugin.views.charts.smoothing import smoothed
from tests.logs import CORPUS, Log, only, trainings

LOSS = ("loss", False)


@pytest.mark.parametrize("log", [False, True])
def test_a_one_step_spike_survives_a_million_points(log):
    x, y = np.arange(1, 10**6 + 1), np.random.default_rng(0).random(10**6)
    y[[123_456, 654_321]] = 9, -9
    drawn = extremes(x, y, Window(300, log=log))
    assert {0, 123_456, 654_321, 10**6 - 1} <= set(drawn.tolist())
    assert len(drawn) <= 2 * 301 + 2


def test_a_zoom_gives_single_batches_and_one_more_at_each_end(tmp_path):
    Log(tmp_path).train(range(1, 41))
    view = ChartView(LOSS, "step", Window(50, (100, 103)), [only(tmp_path)], per="batch")
    (line,) = (line for line in chart(view)["lines"] if line["per"] == "batch")
    assert line["y"].tolist() == line["x"].tolist() == list(range(99, 105))
    assert line["at"]["epoch"] == pytest.approx(line["x"] / 12)


def test_nan_and_inf_are_marks_and_never_numbers():
    view = ChartView(LOSS, "epoch", Window(500), [only(CORPUS / "loop-nan")])
    lines = {(line["split"], line["per"]): line for line in chart(view)["lines"]}
    assert all(np.isfinite(line["y"]).all() for line in lines.values())
    assert [(m["x"], m["value"]) for m in lines["dev", "epoch"]["marks"]] == [(2, "NaN")]
    assert {m["value"] for m in lines["train", "batch"]["marks"]} == {"NaN", "Inf"}


def test_a_training_without_the_axis_is_named():
    view = ChartView(LOSS, "samples", Window(500), [only(CORPUS / "loop-nan")])
    assert chart(view) == {"lines": [], "unplaced": ["exp"], "extent": None, "boundaries": []}


def test_one_training_shows_its_epoch_boundaries_on_the_step_axis(tmp_path):
    Log(tmp_path).train([1, 2, 3])
    found = chart(ChartView(LOSS, "step", Window(500), [only(tmp_path)]))["boundaries"]
    assert found == [{"x": 12 * epoch, "epoch": epoch} for epoch in (1, 2, 3)]


def test_smoothing_keeps_a_constant_constant():
    x = np.sort(np.random.default_rng(0).random(500))
    assert set(smoothed(x, np.full(500, 0.1), x, 0.2)) == {0.1}


def test_smoothing_is_alike_at_any_rate_of_logging():
    at = np.array([3.0, 5.0])
    # The mean of a sine over a window of 2 is the sine times sin(1).
    for count in (501, 50_001):
        x = np.linspace(0, 10, count)
        assert smoothed(x, np.sin(x), at, 2) == pytest.approx(np.sin(at) * math.sin(1), rel=0.01)


def test_smoothing_forgets_a_spike_outside_its_window():
    x, y = np.arange(100.0), np.arange(100.0)
    y[3] = 1e30
    assert smoothed(x, y, np.array([3.0, 60.0]), 10)[1] == 60


@pytest.mark.parametrize(("band", "spread"), [("range", 1), ("deviation", math.sqrt(2))])
def test_a_group_is_a_mean_with_a_band_and_counts_its_members(band, spread, tmp_path):
    for run, offset, epochs in (("a", 0, 3), ("b", 2, 2)):
        log = Log(tmp_path)
        for epoch in range(1, epochs + 1):
            log.add("epoch_loss", epoch + offset, epoch, run)
    members = list(trainings(tmp_path).values())
    (line,) = chart(ChartView(LOSS, "epoch", Window(500), [], {"all": members}, band))["lines"]
    assert (line["x"].tolist(), line["y"].tolist()) == ([1, 2, 3], [2, 3, 3])
    assert line["group"]["members"].tolist() == [2, 2, 1]
    assert line["group"]["high"] == pytest.approx([2 + spread, 3 + spread, 3])


def seeds(tmp_path, *losses):
    for run, values in zip("abc", losses, strict=False):
        log = Log(tmp_path)
        for epoch, value in enumerate(values, 1):
            log.add("epoch_loss", value, epoch, run)
    view = ChartView(LOSS, "epoch", Window(500), [], {"all": list(trainings(tmp_path).values())})
    (line,) = chart(view)["lines"]
    return line


def test_a_member_is_left_out_of_the_mean_just_where_it_is_not_finite(tmp_path):
    line = seeds(tmp_path, [1] * 5, [3] * 5, [8, math.nan, 8, math.inf, math.nan])
    assert line["y"].tolist() == [4, 2, 4, 2, 2]
    assert line["group"]["members"].tolist() == [3, 2, 3, 2, 2]
    marks = [(mark["member"], mark["x"], mark["value"]) for mark in line["marks"]]
    assert marks == [("c", 2, "NaN"), ("c", 4, "Inf")]
    assert len(line["breaks"]) == 0


def test_a_group_breaks_where_no_member_is_finite(tmp_path):
    line = seeds(tmp_path, [1, math.nan, math.nan, 1], [3, math.nan, math.nan, 3])
    assert (line["x"].tolist(), line["breaks"].tolist()) == ([1, 4], [2])


def test_each_point_has_its_own_origin():
    small = trainings(CORPUS / "returnn-tf")["small"]
    metric = next(s.metric for s in small.streams if s.held_out and s.metric.startswith("loss"))
    view = ChartView((metric, False), "epoch", Window(500), [small], per="epoch")
    (line,) = (line for line in chart(view)["lines"] if line["split"] == "dev")
    runs = [(one["start"], one["run"][:11]) for one in line["stretches"]]
    assert runs == [(at, f"small/dev-{at + 1}") for at in range(5)]


def test_a_group_is_smoothed_from_every_point_whatever_the_zoom(tmp_path):
    for run in "ab":
        log = Log(tmp_path)
        for epoch in range(1, 12):
            log.add("epoch_loss", epoch**2, epoch, run)
    groups = {"all": list(trainings(tmp_path).values())}
    (line,) = chart(ChartView(LOSS, "epoch", Window(50, (6, 6)), [], groups, smoothing=4))["lines"]
    # The mean of the five squares around n is its square plus 2.
    assert line["smooth"].tolist() == pytest.approx([27, 38, 51])
