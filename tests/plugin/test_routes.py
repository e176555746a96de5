import argparse
import csv
import io
import ntpath
import os
import random
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from werkzeug.test import Client

from tb_epochs_plugin.plugin.loader import EpochsLoader
from tb_epochs_plugin.plugin.queries import MOST_BYTES
from tb_epochs_plugin.reading.roots import roots_of
from tests.logs import CORPUS, Log


class Tab:
    """Calls the plugin's routes as TensorBoard does."""

    def __init__(self, logdir, *arguments, interval=0):
        parser, loader = argparse.ArgumentParser(), EpochsLoader()
        loader.define_flags(parser)
        flags = argparse.Namespace(logdir_spec="", reload_interval=interval)
        context = SimpleNamespace(logdir=str(logdir), flags=parser.parse_args(arguments, flags))
        self.apps = loader.load(context).get_plugin_apps()
        self.wait(lambda: not self.get("status")["loading"])

    def get(self, route, **query):
        return Client(self.apps[f"/{route}"]).get(query_string=query).json

    def post(self, route, **options):
        return Client(self.apps[f"/{route}"]).post(**options)

    def ask(self, route, **body):
        return self.post(route, json=body).json

    @staticmethod
    def wait(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.01)


CHART = {"metric": "loss", "axis": "step", "trainings": ["exp"], "pixels": 4000}


def test_only_the_headers_of_tables_are_read_until_the_tab_is_opened(tmp_path):
    before, flags = set(threading.enumerate()), SimpleNamespace(logdir_spec="")
    plugin = EpochsLoader().load(SimpleNamespace(logdir=str(tmp_path), flags=flags))
    assert not plugin.is_active()
    assert plugin.get_plugin_apps()
    (tmp_path / "data.csv").write_text("x,y\n1,2\n")
    assert not plugin.is_active()
    (tmp_path / "log.csv").write_text("epoch,loss\n1,2\n")
    Tab.wait(plugin.is_active)
    Tab.wait(lambda: set(threading.enumerate()) <= before)


def test_tensorboards_flags_give_settings():
    tab = Tab(CORPUS / "gpflow", "--epochs_steps_per_epoch", "20")
    (training,) = tab.ask("overview")["trainings"]
    assert (training["source"], training["end"]["epoch"]) == ("given", 99 / 20)


def test_what_one_client_enters_does_not_reach_another():
    tab = Tab(CORPUS / "gpflow")
    (entered,) = tab.ask("overview", given={"svgp": {"steps_per_epoch": 20}})["trainings"]
    (plain,) = tab.ask("overview")["trainings"]
    assert (entered["source"], plain["source"]) == ("given", "unknown")
    assert plain["missing"]["epoch"]["fields"] == ["steps_per_epoch"]


def test_a_bad_entry_is_named_beside_its_training():
    overview = Tab(CORPUS / "gpflow").ask("overview", given={"svgp": {"batch_size": 0}})
    assert "batch_size" in overview["trainings"][0]["given_error"]


def test_a_logdir_that_appears_late_is_read_on_reload(tmp_path):
    tab = Tab(tmp_path / "logs")
    assert tab.ask("overview")["logdir_missing"]
    Log(tmp_path / "logs").train([1])
    tab.get("status", reload=1)
    tab.wait(lambda: tab.ask("overview")["trainings"])


def test_what_was_skipped_is_named_in_the_tab_and_on_standard_error(tmp_path, capsys):
    Log(tmp_path).train([1])
    (tmp_path / "notes.tfevents.txt").write_text("no records in here at all")
    (notice,) = Tab(tmp_path).ask("overview")["notices"]
    assert "notes.tfevents.txt" in notice
    assert notice in capsys.readouterr().err


@pytest.mark.parametrize(
    ("spec", "roots"),
    [
        ("a:/x,b:/y", {"a": "/x", "b": "/y"}),
        ("net/a:/x,net/a:/y", {"net/a": "/x", "net/a'": "/y"}),
        ("a:s3://bucket/x", {"a": "s3://bucket/x"}),
        ("s3://bucket/x", {"": "s3://bucket/x"}),
        (r"C:\logs", {"": r"C:\logs"}),
    ],
)
def test_a_logdir_spec_names_its_roots(spec, roots):
    assert roots_of("", spec) == roots


@pytest.mark.parametrize(
    ("spec", "roots"),
    [
        ("C:/logs", {"": "C:/logs"}),
        ("C:/logs,old:D:/logs", {"C:/logs": "C:/logs", "old": "D:/logs"}),
    ],
)
def test_on_windows_a_drive_is_no_name(spec, roots, monkeypatch):
    monkeypatch.setattr(os.path, "splitdrive", ntpath.splitdrive)
    assert roots_of("", spec) == roots


def test_a_charts_csv_has_every_point():
    reply = Tab(CORPUS / "loop-epoch-tag").post("csv", json=CHART | {"pixels": 2, "per": "batch"})
    rows = [row for row in csv.DictReader(io.StringIO(reply.text)) if row["split"] == "train"]
    assert [int(row["step"]) for row in rows] == list(range(1, 97))


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"json": CHART | {"pixels": 10**9}}, "pixels"),
        ({"json": CHART | {"range": [2, 1]}}, "range"),
        ({"json": CHART | {"groups": {str(n): [] for n in range(101)}}}, "at most 100"),
        ({"data": b" " * (MOST_BYTES + 1)}, "MiB"),
        ({"data": b"[" * 10**5}, "JSON"),
    ],
)
def test_a_request_past_a_limit_is_refused_by_name(options, named):
    reply = Tab(CORPUS / "loop-nan").post("chart", **options)
    assert reply.status_code == 400
    assert named in reply.json["error"]


def fuzzed(rng, names, metrics):
    odd = [
        None,
        True,
        0,
        -1,
        1,
        1e-300,
        1e29,
        1e308,
        2**63,
        "",
        "../../x",
        [],
        {},
        [[]],
        [1e9, 2e9],
    ]
    sizes = [1, 1, 2, 7, 16, 10**6, 10**15, 0, "x"]
    given = {
        name: rng.choice(sizes)
        for name in rng.sample(["steps_per_epoch", "batch_size", "dataset_size", "sub_epochs"], 2)
    }
    given |= rng.choice([{}, {"join": True}, *({"step_counts": c} for c in ("epochs", "samples"))])
    some = rng.sample(names, rng.randint(1, 3))
    body = {
        "metric": rng.choice(["loss", rng.choice(metrics)]),
        "histogram": rng.random() < 0.2,
        "axis": rng.choice(["epoch", "step", "samples", "time"]),
        "trainings": some,
        "groups": rng.choice([{}, {"g": rng.sample(names, 3)}]),
        "band": rng.choice(["deviation", "range"]),
        "per": rng.choice(["epoch", "batch", "both"]),
        "range": rng.choice(
            [None, sorted(rng.uniform(-2, 9) ** 3 for _ in "ab"), [2, 2], [-9, -8]]
        ),
        "pixels": rng.choice([1, 5, 400]),
        "log_x": rng.random() < 0.3,
        "smoothing": rng.choice([0, 0.5, 1e9, 1e-12]),
        "abandoned": rng.random() < 0.5,
        "split": rng.choice([None, "dev", "train"]),
        "given": rng.choice([{}, {some[0]: given}]),
    }
    return body | {name: rng.choice(odd) for name in rng.sample(list(body), rng.choice([0, 0, 1]))}


def test_no_request_crashes_a_route_or_writes_a_file(tmp_path):
    shutil.copytree(CORPUS, tmp_path / "logs")

    def listing():
        return {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}

    before, tab, rng = listing(), Tab(tmp_path / "logs"), random.Random(0)
    overview = tab.ask("overview")
    names, metrics = ([one["name"] for one in overview[key]] for key in ("trainings", "metrics"))
    answered = 0
    count = int(os.environ.get("FUZZ_REQUESTS", "500"))
    for _ in range(count):
        route = rng.choice(["chart", "chart", "chart", "best", "csv", "overview", "report"])
        reply = tab.post(route, json=fuzzed(rng, names, metrics))
        assert reply.status_code in (200, 400)
        assert reply.data
        answered += reply.status_code == 200
    assert answered > count / 2
    assert listing() == before


def test_twenty_clients_get_consistent_replies_during_a_live_training(tmp_path):
    log = Log(tmp_path).train([1])
    tab = Tab(tmp_path, interval=0.01)

    def batches_seen(client):
        reply = tab.ask("chart", **CHART, given={"exp": {"batch_size": client + 1}})
        lines = {(line["split"], line["per"]): line for line in reply["lines"]}
        batches, means = lines["train", "batch"], lines["train", "epoch"]
        assert batches["y"] == list(range(1, len(batches["y"]) + 1))
        assert batches["at"]["samples"][-1] == (client + 1) * len(batches["y"])
        assert means["y"] == [12 * epoch + 6.5 for epoch in range(len(means["y"]))]
        assert len(means["y"]) <= len(batches["y"]) // 12
        return len(batches["y"])

    # Each asks once per epoch: clients that never rest would starve the writer of this process.
    rounds = []
    with ThreadPoolExecutor(20) as pool:
        for epoch in range(2, 31):
            replies = pool.map(batches_seen, range(20))
            log.train([epoch])
            rounds.append(list(replies))
    for seen in zip(*rounds, strict=True):
        assert list(seen) == sorted(seen)
        assert seen[0] < seen[-1]
    tab.wait(lambda: batches_seen(0) == 12 * 30)
    assert [batches_seen(client) for client in range(20)] == [12 * 30] * 20
