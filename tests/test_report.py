"""What a report's file holds. tests/browser/test_report.py opens it."""

import base64
import gzip
import json
import os
import re

import numpy as np
import pytest

from tb_epochs_plugin.cli import main
from tb_epochs_plugin.report import page
from tb_epochs_plugin.report.paths import ShortPaths
from tests.browser.logs import scalars, write_events
from tests.sweeps import write_sweep, write_training
from tests.test_map import link


def report(logdir, *flags):
    """Return the file's markup, and its data as text."""
    output = logdir.parent / "report.html"
    assert main(["report", str(logdir), "-o", str(output), *flags]) == 0
    markup = output.read_text("utf-8")
    packed = re.search(r'id="recording"[^>]*>([^<]*)', markup)[1]
    return markup, gzip.decompress(base64.b64decode(packed)).decode()


def test_no_absolute_path_and_no_secret_leaves(tmp_path):
    logdir = tmp_path / "logs"
    for number in (1, 2):
        write_training(
            logdir / f"run{number}",
            [2, 1],
            backbone=f"/home/ada/weights/net{number}.pt",
            teacher="C:\\Users\\ada\\teacher",
            augment=f"mix{number} from /home/ada/masks",
            api_key=f"hunter{number}",
            hf_token="hunter3",
            seed=number,
        )
    (logdir / "run1" / "epochs.json").write_text("{")
    (logdir / "run2" / "events.out.tfevents.2.host").write_bytes(b"\xff" * 100)
    markup, data = report(logdir)
    assert "epochs.json" in data and "mix2 from …/masks" in data
    for private in (str(tmp_path), "/home", "Users", "hunter"):
        assert private not in data and private not in markup


@pytest.mark.parametrize(
    ("text", "short"),
    [
        ("/data/my sets/train", "…/train"),
        ("s3://bucket/data/", "…/data"),
        ("cannot read '/home/a b/c': denied", "cannot read '…/c': denied"),
        ("[/a/x, /b/x]", "[…/x, …/x (2)]"),
        ("https://example.org/model", "https://example.org/model"),
        ("train/loss", "train/loss"),
        ("1 / 3", "1 / 3"),
        ("/loss", "/loss"),
    ],
)
def test_a_path_keeps_its_last_part(text, short):
    assert ShortPaths({"/loss"}).of(text) == short


def test_what_is_not_chosen_stays_out(tmp_path):
    logdir = write_sweep(tmp_path / "logs")
    _, data = report(logdir, "--where", "learning_rate=0.1", "--metric", "acc")
    assert set(re.findall(r"version_(\d+)", data)) == {"8", "9", "10", "11"}
    assert "val_loss" not in data and '"loss"' not in data


def test_lines_are_thinned_to_the_size_limit_and_keep_their_spikes(tmp_path, monkeypatch):
    noise = np.random.default_rng(0).random((10, 2000))
    noise[:, 777], noise[:, 1500], noise[:, 1200] = 50, -50, np.nan
    for number, values in enumerate(noise):
        events = (scalars(step, {"loss": value}) for step, value in enumerate(values))
        write_events(tmp_path / "logs" / f"run{number}", events)
    monkeypatch.setattr(page, "MOST_BYTES", 20_000)
    markup, data = report(tmp_path / "logs")
    assert len(re.search(r'id="recording"[^>]*>([^<]*)', markup)[1]) <= 20_000
    recording = json.loads(data)
    assert recording["thinned"] == ["batch"]
    lines = recording["charts"][0]["lines"]
    for line, values in zip(lines, noise, strict=True):
        steps = [int(step) for step in line["at"]["step"]]
        assert {0, 777, 1500, 1999} <= set(steps) and len(steps) < 200
        assert line["y"] == pytest.approx(values[steps], 1e-6)
        assert [(mark["at"]["step"], mark["value"]) for mark in line["marks"]] == [(1200, "NaN")]


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--where", "rate=1"], "learning_rate"),
        (["--metric", "lost"], "choose from loss, acc"),
        (["--smoothing", "nan"], "smoothing"),
        (["--axis", "tokens"], "choose from epoch"),
        ([], "at most 10 lines"),
    ],
)
def test_a_refusal_says_why_and_keeps_an_earlier_report(flags, said, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(page, "MOST_LINES", 10)
    (output := tmp_path / "report.html").write_text("earlier")
    assert main(["report", str(write_sweep(tmp_path / "logs")), "-o", str(output), *flags]) == 1
    assert said in capsys.readouterr().err
    assert output.read_text() == "earlier"


def test_a_logdir_may_have_a_name_that_is_not_utf_8(tmp_path):
    logdir = tmp_path / os.fsdecode(b"caf\xe9")
    write_training(logdir / "run", [2, 1])
    assert "<title>caf" in report(logdir)[0]


def test_it_holds_only_the_settings_that_it_shows(tmp_path):
    for number in (1, 2):
        many = {f"option_{letter}": f"{letter}{letter}{number}" for letter in "abcdefghijkl"}
        settings = {"lr": number / 8, "shared": "swordfish", "zone": f"marlin{number}", **many}
        write_training(tmp_path / "logs" / f"run{number}", [2, 1], **settings)
    _, data = report(tmp_path / "logs")
    assert "aa1" in data and "swordfish" not in data and "marlin" not in data


def test_one_member_of_a_sweep_keeps_its_settings(tmp_path):
    _, data = report(write_sweep(tmp_path / "logs"), "--training", "runs/version_5")
    assert "version_5 · lr 0.01 · batch 32 · seed 1" in data


def test_it_holds_nothing_of_a_hidden_training(tmp_path):
    logdir, hidden = tmp_path / "logs", "acme-client"
    for seed, name in enumerate([hidden, "ours", "theirs"]):
        write_training(
            logdir / name, [2, 1], seed=seed, data="acme-set" if name == hidden else None
        )
    write_events(logdir / hidden, [scalars(1, {"acme/score": 1, "acme/rate": 2})], 2 * 10**9)
    (logdir / hidden / "epochs.json").write_text("{")
    (logdir / hidden / "events.out.tfevents.3.host").write_bytes(b"\xff" * 100)
    charts = dict.fromkeys(["pinned", "enlarged", "logY", "outliers"], ("acme/score",))
    url = link(
        hidden=[hidden],
        groupSeeds=True,
        renamed=[[hidden, "acme"]],
        given=[[hidden, {"batch_size": 8}]],
        trainingFilter="acme|s",
        metricFilter="acme|loss",
        yRange=[["acme/score", [0, 1]]],
        flipped=["group:acme"],
        hiddenSplits=["acme"],
        directions=[["acme/score", True]],
        bestMetric="acme/score",
        sortBy="metric:acme/score",
        show=["train/acme/score"],
        baseline=hidden,
        **charts,
    )
    _, data = report(logdir, "--view", url)
    assert "theirs" in data and "acme" not in data
