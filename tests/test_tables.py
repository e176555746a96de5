"""The columns and warnings of `export` and `load`, and a chart's CSV."""

import csv
import io
import json
import math
import threading
import warnings

import numpy as np
import pandas as pd
import pytest

from tb_epochs_plugin import EpochLogger, load
from tb_epochs_plugin.cli import main
from tb_epochs_plugin.plugin.turns import Turns
from tb_epochs_plugin.views.charts.chart import ChartView
from tb_epochs_plugin.views.charts.chart_table import chart_csv
from tb_epochs_plugin.views.charts.decimation import Window
from tests.logs import CORPUS, Log, trainings

THIRTEEN = "training,split,metric,epoch,step,samples,wall_time,value,kind,source,estimated,run,tag"


def export(capsys, *arguments):
    assert main(["export", *map(str, arguments)]) == 0
    out, err = capsys.readouterr()
    return list(csv.DictReader(io.StringIO(out))), err


@pytest.fixture
def sweep(tmp_path):
    """Two trainings whose every epoch takes 12 seconds. Only `a` counts its tokens."""
    for name, settings in {"a": {"lr": 0.01, "shift": -1, "=key": "=1+1"}, "b": {"lr": 1}}.items():
        log = Log(tmp_path)
        for step in range(1, 25):
            log.add("train/loss", step, step, name, seconds=1)
            if name == "a":
                log.add("tokens_seen", 100 * step, step, name, seconds=0)
        (tmp_path / name / "params.json").write_text(json.dumps(settings))
    return tmp_path


def test_added_columns_follow_the_thirteen(sweep, capsys):
    rows, _ = export(capsys, sweep, "--steps-per-epoch=12", "--add", "elapsed,tokens,hparams")
    added = ["elapsed", "tokens", "hparams.=key", "hparams.lr", "hparams.shift"]
    assert list(rows[0]) == [*THIRTEEN.split(","), *added]
    assert [[row[name] for name in added] for row in rows if row["metric"] == "loss"] == [
        ["12.0", "1200", "'=1+1", "0.01", "-1"],
        ["24.0", "2400", "'=1+1", "0.01", "-1"],
        ["12.0", "", "", "1", ""],
        ["24.0", "", "", "1", ""],
    ]


def test_load_adds_the_same_columns(sweep):
    table = pd.DataFrame(load(sweep, add=["hparams", "tokens", "elapsed"], steps_per_epoch=12))
    loss = table[table.metric == "loss"]
    assert list(loss.elapsed) == [12, 24, 12, 24]
    np.testing.assert_array_equal(loss.tokens, [1200, 2400, np.nan, np.nan])
    assert list(loss["hparams.=key"].fillna("unknown")) == ["=1+1"] * 2 + ["unknown"] * 2


def test_an_estimated_time_is_named_only_beside_its_column(sweep):
    """These files lack the record that tells when they were opened."""
    assert set(load(sweep, "batch")["estimated"]) == {""}
    assert set(load(sweep, "batch", add="elapsed")["estimated"]) == {"elapsed"}


def test_an_unknown_addition_lists_the_known(sweep, capsys):
    with pytest.raises(ValueError, match="elapsed, tokens, hparams"):
        load(sweep, add="elapsed,flops")
    with pytest.raises(SystemExit, match="2"):
        main(["export", str(sweep), "--add=flops"])
    assert "'flops' cannot be added" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("case", "add", "said"),
    [
        ("gpflow", "", "its epochs are unknown"),
        ("empty", "", "holds any values"),
        ("assumed", "", "its epochs are assumed"),
        ("loop-epoch-tag", "tokens", "no training has counted its tokens"),
        ("loop-epoch-tag", "hparams", "no hyperparameters"),
    ],
)
def test_load_warns_wherever_export_warns(case, add, said, tmp_path, capsys):
    logdir = CORPUS / case if (CORPUS / case).exists() else tmp_path
    if case == "assumed":
        log = Log(tmp_path)
        for epoch in range(10):
            log.add("loss", 1 / (1 + epoch), epoch)
            log.add("val_loss", 2 / (1 + epoch), epoch)
    _, err = export(capsys, logdir, f"--add={add}")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        load(logdir, add=add)
    as_keywords = err.replace("--steps-per-epoch", "steps_per_epoch")
    as_keywords = as_keywords.replace("--per batch", 'per="batch"')
    assert [f"tb-epochs: {one.message}" for one in caught] == as_keywords.splitlines()
    assert said in err


def test_a_long_stream_loses_no_row_between_its_pieces(tmp_path, capsys):
    with EpochLogger(tmp_path / "exp") as log:
        for step in range(8200):
            log.step({"loss": float(step)})
    rows, _ = export(capsys, tmp_path, "--per=batch")
    assert [float(row["value"]) for row in rows] == list(range(8200))


def drawn(view):
    return pd.read_csv(io.StringIO("".join(chart_csv(view, "loss", []))))


def test_a_charts_csv_holds_smoothed_values_and_tells_batches_from_epochs(tmp_path):
    log = Log(tmp_path)
    values = [1, 5, 3, math.nan, 9, 2, 4, 6]
    for step, value in enumerate(values, 1):
        log.add("train/loss", value, step, seconds=1)
    found = list(trainings(tmp_path, steps_per_epoch=4).values())
    table = drawn(ChartView(("loss", False), "step", Window(1), found, smoothing=2))
    assert (
        ",".join(table) == f"{THIRTEEN},elapsed,tokens,per,smoothed,low,high,members,title,colour"
    )
    batches = table[table.per == "batch"]
    assert list(batches.elapsed) == list(range(1, 9))
    np.testing.assert_allclose(batches.smoothed, [1, 3, 4, math.nan, 5.5, 5, 4, 6])
    assert list(table[table.per == "epoch"].step) == [4, 8]


def test_a_charts_csv_holds_a_groups_mean_and_band(tmp_path):
    for name, level in {"a": 1, "b": 2, "c": 6}.items():
        log = Log(tmp_path)
        for step in (1, 2) if name == "c" else (1, 2, 3):
            log.add("train/loss", level * step, step, name)
    group = {"=all": list(trainings(tmp_path).values())}
    view = ChartView(("loss", False), "step", Window(100), [], group, "range")
    table = drawn(view)
    rows = table[table.kind == "group"][["training", "step", "value", "low", "high", "members"]]
    assert rows.to_numpy().tolist() == [
        ["'=all", 1, 3, 1, 6, 3],
        ["'=all", 2, 6, 2, 12, 3],
        ["'=all", 3, 4.5, 3, 6, 2],
    ]
    plain = "".join(chart_csv(view, "loss")).splitlines()
    assert (plain[0], len(plain)) == (THIRTEEN, 1 + 8)


def test_a_download_waits_for_a_chart(monkeypatch):
    monkeypatch.setattr("tb_epochs_plugin.plugin.turns._LONGEST_WAIT", 60)
    turns, events = Turns(), []
    download = threading.Thread(target=lambda: events.extend(turns.in_between("abc")))
    with turns.first():
        download.start()
        download.join(0.1)
        events.append("chart")
    download.join()
    assert events[-2:] == ["b", "c"]


def test_a_download_ends_though_a_chart_does_not():
    turns = Turns()
    with turns.first():
        assert list(turns.in_between("ab")) == ["a", "b"]


def test_a_groups_rows_are_no_averages_over_pixels(tmp_path):
    for name, level in (("a", 1), ("b", 3)):
        log = Log(tmp_path)
        for step in range(500):
            log.add("train/loss", level * (step % 7), step, name)
    group = {"both": list(trainings(tmp_path).values())}
    table = drawn(ChartView(("loss", False), "step", Window(10), [], group))
    assert list(table[table.kind == "group"].value) == [2 * (step % 7) for step in range(500)]


def test_a_charts_plain_csv_has_the_charts_axis(tmp_path):
    log = Log(tmp_path)
    for step in (1, 2, 3):
        log.add("train/loss", 1, step, seconds=2)
    view = ChartView(("loss", False), "time", Window(1), list(trainings(tmp_path).values()))
    assert list(pd.read_csv(io.StringIO("".join(chart_csv(view, "loss")))).elapsed) == [2, 4, 6]
