"""Random views and corrections give the same lines, numbers, names and colours everywhere.

`VIEW_SEEDS` lengthens the test.
"""

import csv
import math
import os
import random
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.colors import to_hex
from playwright.sync_api import expect

from tb_epochs_plugin.cli import main
from tb_epochs_plugin.plotting.figure import Sheet
from tests.browser.logs import scalars, write_events
from tests.browser.tab import number
from tests.sweeps import write_training

SVG = "{http://www.w3.org/2000/svg}"
FIRST, SECOND = "2024-05-01/10-00-00", "2024-05-02/09-00-00"
CORRECTIONS = [
    ["plain", {"steps_per_epoch": 15}],
    ["plain/probe", {"steps_per_epoch": 10, "batch_size": 4}],
    [SECOND, {"join": FIRST}],
    ["saved", {"steps_per_epoch": None}],
    ["runs/version_0", {"tags": {"val_loss": {"split": "it's ood"}}}],
    ["runs/version_3", {"sub_epochs": 2}],
]
CHOICES = {
    "axis": ["epoch", "step", "time"],
    "per": ["epoch", "batch"],
    "trainingFilter": ["lr<=0.05", "optimizer=adam ", "state!=diverged", "plain|2024|saved|_[03]"],
    "hidden": [["runs/version_1"], ["runs/version_4", "plain"]],
    "renamed": [[["runs/version_0", "-Ada's $model!"]], [["plain", '"%PATH%" & co']]],
    "groupSeeds": [True],
    "groupKeys": [["optimizer"]],
    "groupBy": ["[0-2]$"],
    "band": ["range"],
    "smoothing": [2, 7],
    "logX": [True],
    "logY": [["loss"]],
    "outliers": [["loss"]],
    "yRange": [[["loss", [0.2, None]]]],
    "hiddenSplits": [["val"]],
    "target": [0.7],
    "lowerIsBetter": [False],
}


@pytest.fixture(scope="module")
def logdir(tmp_path_factory):
    logdir = tmp_path_factory.mktemp("view") / "it's a $logdir"
    for at, (lr, optimizer) in enumerate([(0.01, "Adam"), (0.05, "SGD"), (0.3, "Adam")] * 2):
        losses = [0.3 + lr + at / 50 + 1 / epoch for epoch in range(1, 7 - at // 4)]
        losses = [2, 60, 700, math.nan] if at == 2 else losses
        settings = {"lr": lr, "optimizer": optimizer, "seed": at // 3, "batch_size": 64}
        write_training(logdir / "runs" / f"version_{at}", losses, **settings)
    for name, level in (("plain", 1), ("plain/probe", 2), ("saved", 3)):
        events = (scalars(step, {"train_loss": level / step**0.5}) for step in range(1, 61))
        write_events(logdir / name, events)
    for name, steps in ((FIRST, range(1, 41)), (SECOND, range(41, 61))):
        values = ({"train_loss": 2 / step**0.3, "epoch": (step - 1) // 10} for step in steps)
        write_events(logdir / name, map(scalars, steps, values))
    return logdir


def random_view(seed):
    chance = random.Random(seed)
    view = {key: chance.choice(values) for key, values in CHOICES.items() if chance.random() < 0.3}
    if "axis" in view and chance.random() < 0.6:
        view["zoom"] = [1.5, 3.5] if view["axis"] == "epoch" else [12, 45]
    return view | {"given": chance.sample(CORRECTIONS, chance.randint(2, 5))}


def picture(tab):
    """The chart's SVG: its texts, the legend's colours, and the points in sight by their look."""
    root = ElementTree.parse(tab.chart("loss").download("SVG").path()).getroot()
    keys = (
        one
        for one in root.findall(f"{SVG}g")
        if [part.tag for part in one] == [f"{SVG}path", f"{SVG}text"]
    )
    lines, width = defaultdict(list), float(root.find(f".//{SVG}clipPath/{SVG}rect").get("width"))
    for path in root.find(f".//{SVG}g[@clip-path]"):
        look = tuple(sorted(pair for pair in path.items() if pair[0] != "d"))
        points = re.findall(r"[ML]([0-9.]+) (-?[0-9.]+)", path.get("d"))
        lines[look] += [float(end) for one in points if float(one[0]) <= width for end in one]
    return {
        "texts": [text.text for text in root.iter(f"{SVG}text")],
        "legend": {key[1].text: key[0].get("stroke") for key in keys},
        "lines": {look: sorted(places) for look, places in lines.items()},
    }


def assert_same(one, other):
    assert (one["texts"], one["legend"]) == (other["texts"], other["legend"])
    assert one["lines"].keys() == other["lines"].keys()
    for look, places in one["lines"].items():
        assert places == pytest.approx(other["lines"][look], abs=0.02, rel=1e-5)


def drawn_points(chart, axis):
    """The CSV's points that the eye follows, by the line's label, its colour and its rate."""
    column, lines = "elapsed" if axis == "time" else axis, defaultdict(list)
    for row in csv.DictReader(chart.download("CSV as drawn").path().read_text().splitlines()):
        if row["colour"] and row[column] and math.isfinite(float(row["value"])):
            label = f"{row['title'].removeprefix(chr(39))}, {row['split']}"
            point = float(row[column]), float(row["smoothed"] or row["value"])
            lines[label, row["colour"], row["per"]].append(point)
    return lines


def figure_of(command, monkeypatch):
    figures = []
    monkeypatch.setattr(Sheet, "savefig", lambda figure, _: figures.append(figure))
    assert main(shlex.split(command)[1:]) == 0
    return figures[0]


def assert_figure_is_the_tabs(figure, seen, points, y_range, zoom):
    (axes,), (legend,) = figure.axes, figure.legends
    keys = zip(legend.get_texts(), legend.legend_handles, strict=True)
    colours = {text.get_text().replace("\n", " "): to_hex(key.get_color()) for text, key in keys}
    assert {name: colour for name, colour in colours.items() if name.strip()} == seen["legend"]
    assert axes.get_ylim() == pytest.approx(y_range, rel=0.006)
    assert zoom is None or list(axes.get_xlim()) == zoom
    unit = 60 if "minutes" in axes.get_xlabel() else 1
    lines = [line for line in axes.lines if not line.get_label().startswith("_")]
    assert {(line.get_label(), line.get_color()) for line in lines} == {key[:2] for key in points}
    for line in lines:
        own = line.get_xydata()[np.isfinite(line.get_ydata())] * [unit, 1]
        rates = [
            points.get((line.get_label(), line.get_color(), per)) for per in ("epoch", "batch")
        ]
        assert any(is_part(own, np.array(rate)) for rate in rates if rate), line.get_label()
    for sentence in re.findall(
        r"(?:Smoothed|Lines|Epochs|Not on|Left out).*?\.(?= |$)", figure.get_supxlabel()
    ):
        assert sentence.split(":")[0].split(" for ")[0] in " ".join(seen["texts"])


def ranks(text):
    rows = csv.DictReader(text.splitlines())
    return [[row[key] for key in ("training", "split", "value", "epoch")] for row in rows]


def is_part(some, points):
    return np.isclose(some[:, None], points[None], rtol=1e-5).all(axis=2).any(axis=1).all()


@pytest.mark.parametrize("seed", range(int(os.environ.get("VIEW_SEEDS", 3))))
def test_what_leaves_the_tab_is_what_it_shows(
    seed, logdir, shared, visit, offline, tmp_path, monkeypatch, capsys
):
    for file in logdir.rglob("epochs.json"):
        file.unlink()
    (logdir / "saved" / "epochs.json").write_text('{"steps_per_epoch": 30}')
    url, view = shared(logdir), random_view(seed)
    tab = visit(url, trainingFilter="^(saved|plain)$")
    expect(tab.trainings.locator(".source")).to_have_text(["unknown", "given"])

    tab = visit(url, **view)
    chart, table = tab.chart("loss"), tab.table()
    seen, axis = picture(tab), chart.card.locator(".axis").inner_text()
    points = drawn_points(chart, axis)
    shown = chart.press("Home")
    value = number(shown.get("Smoothed", shown["Value"]))
    assert any(y == pytest.approx(value, 1e-3) for line in points.values() for _, y in line)

    chart.button("Downloads").click()
    y_range = [
        float(tab.field(f"{end} y").get_attribute("placeholder")) for end in ("Lowest", "Highest")
    ]
    chart.card.get_by_text("Command for a paper's figure").click()
    command = chart.card.locator("pre").inner_text()
    tab.page.keyboard.press("Escape")
    zoom = view.get("zoom") if axis != "time" else None
    assert_figure_is_the_tabs(figure_of(command, monkeypatch), seen, points, y_range, zoom)

    link = shlex.split(command)[-1]
    capsys.readouterr()
    assert main(["best", str(logdir), "--view", link, "--csv"]) == 0
    tab.best.get_by_role("button", name="CSV").click()
    copied = tab.field("The copied table").input_value()
    tab.page.keyboard.press("Escape")
    assert ranks(capsys.readouterr().out) == ranks(copied)

    assert main(["report", str(logdir), "--view", link, "-o", str(tmp_path / "r.html")]) == 0
    report = offline(tmp_path / "r.html")
    assert report.table() == table
    assert_same(picture(report), seen)

    tab.trainings.first.get_by_role("button", name="timeline of").click()
    panel = tab.frame.get_by_role("region", name="Timeline of")
    scripts = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    keep = panel.locator("pre").inner_text()
    subprocess.run(keep, shell=True, check=True, env=os.environ | {"PATH": scripts})
    expect(panel.locator("pre")).to_have_count(0)
    fresh = visit(url, **{key: choice for key, choice in view.items() if key != "given"})
    assert fresh.table() == table
    assert_same(picture(fresh), seen)
