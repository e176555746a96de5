"""No secret among the hyperparameters reaches an output, the cache, or a log that we write."""

import argparse
import base64
import collections
import dataclasses
import gzip
import json
import os
import random
import re

import fsspec
import pydantic
import pytest
import yaml

from tb_epochs_plugin import EpochLogger
from tb_epochs_plugin.cli import main
from tb_epochs_plugin.hparams.formats import from_json
from tb_epochs_plugin.hparams.secrets import hide
from tb_epochs_plugin.reading.cache import recall
from tests.browser.logs import write_epochs
from tests.hparams.planting import ORDINARY, Planter
from tests.hparams.test_reading import record
from tests.logs import Log, only, trainings
from tests.plugin.test_routes import Tab
from tests.reading.test_object_store import bucket, client  # noqa: F401 (fixtures)
from tests.reading.writing import event, tensor_value

SEEDS = range(int(os.environ.get("FUZZ_SEEDS", "2")))
COMMIT = "3fa81c07b04e6d9277c2e1aa5d19f0b39c1d40e2"


@dataclasses.dataclass
class Stage:
    fields: dict


class TrainConfig(pydantic.BaseModel, extra="allow"):
    fields: dict


OBJECTS = [
    lambda fields: argparse.Namespace(**fields),
    lambda fields: TrainConfig(fields=fields),
    collections.OrderedDict,
    Stage,
]


def write_every_source(logdir, rng):
    """Write a training for each source of settings, and return what knows their secrets."""
    from lightning.fabric.utilities.logger import _flatten_dict, _sanitize_params

    plain, objects = Planter(rng), Planter(rng, OBJECTS)
    objects.planted = plain.planted
    for run in ("yaml", "json", "record", "args"):
        Log(logdir).train([1, 2], run=run)
    (logdir / "yaml/hparams.yaml").write_text(yaml.dump({"lr": 1, **objects.settings(30)}))
    (logdir / "json/params.json").write_text(json.dumps({"lr": 2, **plain.settings(30)}))
    as_lightning = _sanitize_params(_flatten_dict({"lr": 3, **objects.settings(30)}))
    record(logdir / "record", as_lightning, 1.7e9)
    text = json.dumps({"lr": 4, **plain.settings(30)}).encode()
    args = tensor_value("args/text_summary", "text", dtype="DT_STRING", string_val=[text])
    Log(logdir).write(event(0, args, wall_time=1.7e9), "args")
    return plain


def unpacked(report):
    packed = re.search(r'id="recording"[^>]*>([^<]*)', report)[1]
    return report + gzip.decompress(base64.b64decode(packed)).decode()


def outputs(logdir, folder, capsys):
    """Yield the name and the text of all that a user can get."""
    for command in (
        "best",
        "best --csv",
        "best --group-seeds",
        "export --add hparams",
        "show",
        "show --why",
        "status",
        "status --csv",
        "best --format markdown",
    ):
        assert main([*command.split(), str(logdir)]) == 0
        yield command, "".join(capsys.readouterr())

    assert main(["report", str(logdir), "-o", str(folder / "report.html")]) == 0
    yield "report", unpacked((folder / "report.html").read_text("utf-8"))

    assert main(["plot", str(logdir), "-o", str(folder / "figure.svg")]) == 0
    yield "plot", (folder / "figure.svg").read_text("utf-8")

    tab, names = Tab(logdir), list(trainings(logdir))
    view = {"metric": "loss", "axis": "epoch", "trainings": names}
    for route, body in {
        "overview": {},
        "scene": {"view": {}},
        "report": {"view": {}},
        "why": {"training": names[0]},
        "best": view,
        "chart": {**view, "pixels": 100},
        "csv": {**view, "pixels": 100},
    }.items():
        reply = tab.post(route, json=body)
        assert reply.status_code == 200, reply.text
        yield f"route {route}", unpacked(reply.text) if route == "report" else reply.text


def all_bytes(directory):
    contents = [path.read_bytes() for path in directory.rglob("*") if path.is_file()]
    assert contents
    return b"".join(contents)


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_no_output_and_no_cache_holds_a_planted_secret(seed, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(recall, "MIN_LOCAL_BYTES", 0)
    planter = write_every_source(logdir := tmp_path / "logs", random.Random(seed))
    assert planter.found_in(all_bytes(logdir)) == planter.planted

    for training in trainings(logdir).values():
        assert ORDINARY.items() <= training.hparams.items()
    for name, text in outputs(logdir, tmp_path, capsys):
        assert planter.found_in(text) == [], name
    assert planter.found_in(all_bytes(tmp_path / "cache" / "tb-epochs")) == []


@pytest.mark.slow
def test_the_cache_of_a_bucket_holds_no_secret_and_gives_the_same_settings(
    bucket,  # noqa: F811
    tmp_path,
    monkeypatch,
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    planter = write_every_source(tmp_path / "logs", random.Random(0))
    (tmp_path / "logs/yaml/args.yaml").write_text(f"broken: [\npassword: {planter.planted[0]}")
    fsspec.filesystem("s3").put(str(tmp_path / "logs"), f"{bucket}/logs", recursive=True)
    first, second = (
        {
            name: (list(one.hparams.items()), one.hparams.notices)
            for name, one in trainings(f"s3://{bucket}/logs").items()
        }
        for _ in range(2)
    )
    assert (len(first), first) == (4, second)
    kept = all_bytes(tmp_path / "cache" / "tb-epochs")
    assert (planter.found_in(kept), kept.count(b"bert-base-uncased")) == ([], 4)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_logger_writes_no_planted_secret(seed, tmp_path):
    planter = Planter(random.Random(seed), OBJECTS)
    with EpochLogger(tmp_path, hparams={"password": 8675309, **planter.settings(200)}) as log:
        write_epochs(log, [1])
    assert planter.found_in(all_bytes(tmp_path)) == []
    assert {"password": "***", **ORDINARY}.items() <= only(tmp_path).hparams.items()


@pytest.mark.parametrize(
    "settings",
    [
        {"max_tokens": "512", "openai.max_tokens": "100000000", "api.tokens": "2048"},
        {"tokenizer": "gpt2", "tokenizer.name": "gpt2", "token_pooling": "mean"},
        {"pad_token": "PAD0", "eos_token": "</s>", "mask_token_id": "103", "gist_token": "<gist>"},
        {"sort_key": "length", "cond_key": "caption", "monitor_key": "val/top5", "key_dim": "64"},
        {"ignore_keys": "[loss]", "rng_key": "123456789", "monkey": "x1", "keypoints": "17"},
        {"low_pass": "butter4", "num_pass": "2", "bypass": "a1", "author": "ada99"},
        {"use_auth_token": "true", "hub_token": "null", "secret_size": "100", "password": ""},
        {"model": "Wav2Vec2ForSequenceClassification", "weights": "ResNet50_Weights.IMAGENET1K_V2"},
        {"model": "TheBloke/Mixtral-8x7B-Instruct-v0.1-GPTQ", "run": "sk-learn-baseline-long-run"},
        {"data": "/data/ILSVRC2012/ImageNet1K/ResNet50v2", "net": "SeamlessM4Tv2ForTextToText"},
        {"recipe": "DeiT3Small16_AdamW_RandAugM9N2_CutMix", "env": "PongNoFrameskip-v4"},
        {"commit": COMMIT, "revision": COMMIT, "code": f"git+https://example.org/a@{COMMIT}"},
        {"data": "https://example.org:8080/a@b", "metric": "val:recall@10", "to": "a@example.org"},
        {"command": "train.py --use_auth_token --lr 0.1 --pad_token x1 --max_tokens 512"},
        {"columns": "['token', 'label1']", "prompt": "Say the secret word, then pass the key."},
    ],
    ids=lambda settings: next(iter(settings)),
)
def test_ordinary_settings_stay(settings):
    assert from_json(json.dumps(settings)) == settings


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("train.py --hf_token abc --lr 0.1", "train.py --hf_token *** --lr 0.1"),
        ("[HF_TOKEN=abc, DEBUG=1]", "[HF_TOKEN=***, DEBUG=1]"),
        ("lr=0.1 api_key='a b' depth=2", "lr=0.1 api_key='***' depth=2"),
        ("Namespace(db_pass=1234, lr=0.1)", "Namespace(db_pass=***, lr=0.1)"),
        ("{'secrets': {'a': 'x}', 'b': 'y'}, 'lr': 1}", "{'secrets': ***, 'lr': 1}"),
        ("https://ada:pw@example.org/model?sig=1", "https://***@example.org/model?***"),
        ("ada:pw@db.example.org:5432/runs", "ada:***@db.example.org:5432/runs"),
        ("curl -H 'Authorization: Basic YTpi==' -s", "curl -H 'Authorization: ***' -s"),
        (f"wandb login {COMMIT}", "wandb login ***"),
    ],
)
def test_a_text_keeps_all_but_its_secret(text, left):
    assert hide("setup", text) == hide("setup", left) == left


def test_a_secret_that_the_limit_of_length_would_cut_is_hidden_first():
    value = f"{'word ' * 55}postgres://ada:{'hunter2' * 9}@host/runs"
    assert "hunter" not in from_json(json.dumps({"setup": value}))["setup"]
