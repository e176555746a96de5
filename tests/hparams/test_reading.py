"""Hyperparameters come from what trainers write anyway, and nothing in their files is run."""

import json
from collections import OrderedDict
from pathlib import PurePosixPath, PureWindowsPath

import numpy as np
import pytest
import yaml
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.plugins.hparams import summary_v2

from tb_epochs_plugin import EpochLogger
from tests.browser.logs import write_epochs, write_events
from tests.logs import CORPUS, Log, only, trainings


def beside(logdir, name, content, run="exp"):
    Log(logdir).train([1, 2], run=run)
    path = logdir / run / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return trainings(logdir)[run].hparams


def record(run, settings, time):
    """The record of Lightning, Keras and `add_hparams`."""
    event = Event(wall_time=time)
    event.summary.ParseFromString(summary_v2.hparams_pb(settings).SerializeToString())
    write_events(run, [event], int(time))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("hparams.yaml", "optimizer:\n  lr: 1.0e-02\n  nesterov: true\nsteps: 100\n"),
        ("args.yaml", "optimizer: {lr: 1e-2, nesterov: True}\r\nsteps: 100.0\r\n"),
        ("opt.yaml", "\ufeffoptimizer/lr: .01\noptimizer/nesterov: true\nsteps: 100"),
        ("hyp.yaml", "optimizer: {lr: 0.01, nesterov: true}\nsteps: 100".encode("utf-16")),
        (".hydra/config.yaml", "---\noptimizer: {<<: {lr: 0.01}, nesterov: true}\nsteps: 100"),
        ("params.json", '\ufeff{"optimizer": {"lr": 0.01, "nesterov": true}, "steps": 100}'),
    ],
)
def test_every_side_file_gives_the_same_settings(name, content, tmp_path):
    expected = {"optimizer.lr": "0.01", "optimizer.nesterov": "true", "steps": "100"}
    assert dict(beside(tmp_path, name, content)) == expected


def test_a_python_object_is_text_and_is_never_made(tmp_path):
    made = tmp_path / "made"
    content = f"""
        lr: 0.1
        setup: !!python/object/apply:os.mkdir [{made}]
        loss: !!python/name:torch.nn.functional.mse_loss ''
        args: !!python/object:argparse.Namespace {{depth: 3}}
        sizes: !!python/tuple [1, 2]
    """
    assert dict(beside(tmp_path, "hparams.yaml", content)) == {
        "lr": "0.1",
        "setup": f"os.mkdir({made})",
        "loss": "torch.nn.functional.mse_loss",
        "args.depth": "3",
        "sizes": "[1, 2]",
    }
    assert not made.exists()


def _doubling(line):
    return "k0: &k0 {a: 1}\n" + "".join(line.format(n + 1, n) for n in range(30))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("hparams.yaml", "lr: [0.1", "not valid YAML"),
        ("hparams.yaml", b"lr: \xff\x00", "not valid YAML"),
        ("hparams.yaml", "just words", "no names with values"),
        ("hparams.yaml", "a: " + "[" * 10_000, "nest"),
        ("hparams.yaml", _doubling("k{0}: &k{0} {{a: *k{1}, b: *k{1}}}\n"), "2,000 settings"),
        ("params.json", '{"lr": ', "not valid JSON"),
        ("params.json", '{"a":' * 10_000 + "1" + "}" * 10_000, "nest"),
        ("params.json", json.dumps(dict.fromkeys(range(3000), 0)), "2,000 settings"),
    ],
    ids=lambda value: str(value)[:14],
)
def test_a_bad_file_gets_a_notice_and_hides_nothing_else(name, content, cause, tmp_path):
    beside(tmp_path, "args.yaml", "batch: 8")
    (tmp_path / "exp" / name).write_bytes(
        content if isinstance(content, bytes) else content.encode()
    )
    training = only(tmp_path)
    (notice,) = training.hparams.notices
    assert f"exp/{name}" in notice
    assert cause in notice
    assert (dict(training.hparams), training.empty) == ({"batch": "8"}, False)


def test_lists_that_double_or_hold_themselves_are_cut_short(tmp_path):
    content = _doubling("k{0}: &k{0} [*k{1}, *k{1}]\n") + "loop: &loop [*loop]\n"
    found = beside(tmp_path, "hparams.yaml", content)
    assert (len(found["k30"]) <= 300, found["loop"]) == (True, "[…]")


def test_a_record_counts_before_a_side_file(tmp_path):
    record(tmp_path / "exp", {"lr": 0.5, "optimizer/name": "sgd"}, 1.7e9)
    found = beside(tmp_path, "hparams.yaml", "lr: 0.1\ndepth: 2")
    assert dict(found) == {"lr": "0.5", "depth": "2", "optimizer.name": "sgd"}


def test_the_subdirectory_of_add_hparams_is_no_training(tmp_path):
    from torch.utils.tensorboard import SummaryWriter

    with SummaryWriter(tmp_path / "exp") as writer:
        for step in range(5):
            writer.add_scalar("loss", 1 / (step + 1), step)
        writer.add_hparams({"lr": 0.01, "bias": True}, {"hparam/loss": 0.2})
    training = only(tmp_path)
    assert (training.name, training.hparams["lr"]) == ("exp", "0.01")


def test_transformers_arguments_are_read():
    assert only(CORPUS / "transformers").hparams["num_train_epochs"] == "5"


def test_the_loggers_settings_come_back_and_a_resume_shows_what_it_changed(tmp_path):
    state = None
    for lr in (0.1, 0.01):
        with EpochLogger(tmp_path, resume=state, hparams={"lr": lr, "net": {"depth": 2}}) as log:
            write_epochs(log, [1])
            state = log.state_dict()
    assert dict(only(tmp_path).hparams) == {"lr": "0.1 → 0.01", "net.depth": "2"}


def test_only_hydras_file_speaks_for_several_trainings_below_it(tmp_path):
    for run in ("job/logs/version_0", "job/logs/version_1"):
        Log(tmp_path).train([1], run=run)
    (tmp_path / "job/.hydra").mkdir()
    (tmp_path / "job/.hydra/config.yaml").write_text("lr: 0.1")
    (tmp_path / "job/args.yaml").write_text("depth: 2")
    assert [dict(one.hparams) for one in trainings(tmp_path).values()] == [{"lr": "0.1"}] * 2


def test_a_rerun_does_not_lend_its_side_file_to_the_training_before(tmp_path):
    Log(tmp_path).train([1, 2]).next_process().train([1, 2])
    (tmp_path / "exp/hparams.yaml").write_text("lr: 0.1")
    found = {name: dict(one.hparams) for name, one in trainings(tmp_path).items()}
    assert found == {"exp": {}, "exp#2": {"lr": "0.1"}}


def test_numbers_and_paths_that_lightning_dumps_as_objects_are_plain(tmp_path):
    settings = {
        **dict(zip("abc", np.logspace(-3, -1, 3), strict=True)),
        "single": np.float32(0.1),
        "depth": np.int64(3),
        "bias": np.True_,
        "optimizer": np.str_("adam"),
        "steps": np.array([10, 20], ">i4"),
        "data": PurePosixPath("/home/ada/data"),
        "teacher": PureWindowsPath("C:/Users/ada"),
        "sizes": OrderedDict(wide=8),
    }
    assert dict(beside(tmp_path, "hparams.yaml", yaml.dump(settings))) == {
        "a": "0.001",
        "b": "0.01",
        "c": "0.1",
        "single": "0.1",
        "depth": "3",
        "bias": "true",
        "optimizer": "adam",
        "steps": "[10, 20]",
        "data": "/home/ada/data",
        "teacher": "C:\\Users\\ada",
        "sizes.wide": "8",
    }


@pytest.mark.parametrize("value", [np.array([{}], object), np.datetime64("2020"), np.complex64(1)])
def test_what_numpy_holds_besides_numbers_is_text(value, tmp_path):
    assert beside(tmp_path, "hparams.yaml", yaml.dump({"odd": value}))["odd"].startswith("numpy.")


def test_several_mappings_are_merged_as_yaml_has_it(tmp_path):
    content = "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2, w: 2}\nnet: {w: 3, <<: [*a, *b]}"
    found = beside(tmp_path, "hparams.yaml", content)
    assert {key: int(found[f"net.{key}"]) for key in "xyzw"} == yaml.safe_load(content)["net"]


@pytest.mark.parametrize(
    ("written", "read"),
    [
        *[(rate, "0.001") for rate in ('"1e-3"', "'1.0E-03'", '"0.001"', '".001"')],
        *[('"0.00001"', "1e-05"), ("1e5", "100000"), ('"1.0"', "1"), ('["1e-3"]', "[0.001]")],
        *[('"3.10"', "3.10"), ('"007"', "007"), ("12e4567", "12e4567"), ("12345e6", "12345e6")],
    ],
)
def test_a_number_in_quotes_is_that_number_and_a_version_is_not(written, read, tmp_path):
    assert beside(tmp_path, "hparams.yaml", f"x: {written}")["x"] == read
