"""`hparams=`, in the Epochs tab and in stock TensorBoard's HParams."""

from collections import UserDict
from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing import data_provider, plugin_event_multiplexer
from tensorboard.context import RequestContext
from tensorboard.plugins import base_plugin
from tensorboard.plugins.hparams import api_pb2, backend_context, list_session_groups

from tb_epochs_plugin import EpochLogger
from tests.logs import only, trainings


def train(logdir, hparams, loss=1.0, resume=None):
    with EpochLogger(logdir, hparams=hparams, resume=resume) as log:
        log.step({"loss": loss})
        log.eval({"loss": 2 * loss})
        log.end_epoch()
        return log.state_dict()


def stock_table(logdir):
    """Return the rows of the HParams tab: the settings, and the values by run and tag."""
    runs = plugin_event_multiplexer.EventMultiplexer().AddRunsFromDirectory(str(logdir)).Reload()
    provider = data_provider.MultiplexerDataProvider(runs, str(logdir))
    context = backend_context.Context(base_plugin.TBContext(data_provider=provider))
    request = api_pb2.ListSessionGroupsRequest(
        allowed_statuses=api_pb2.Status.values(), slice_size=10, include_metrics=True
    )
    groups = list_session_groups.Handler(RequestContext(), context, "", request).run()
    return [
        (
            {name: value.number_value for name, value in group.hparams.items()},
            {(one.name.group, one.name.tag): one.value for one in group.metric_values},
        )
        for group in groups.session_groups
    ]


def test_stock_hparams_has_a_row_per_training_with_the_metrics_of_all_splits(tmp_path):
    train(tmp_path / "a", {"lr": 0.5}, 1.0, train(tmp_path / "a", {"lr": 0.5}, 9.0))
    train(tmp_path / "b", {"lr": 0.25}, 3.0)
    rows = [(row["lr"], values["dev", "epoch/loss"]) for row, values in stock_table(tmp_path)]
    assert sorted(rows) == [(0.25, 6.0), (0.5, 2.0)]


def test_settings_of_any_type_are_shown_as_text(tmp_path):
    hparams = {
        "lr": np.float32(0.1),
        "model": {"layers": 3, "bias": True},
        "seed": 2**60 + 1,
        "data": Path("corpus"),
        "sizes": [1, 2],
    }
    train(tmp_path, hparams)
    assert dict(only(tmp_path).hparams) == {
        "lr": "0.1",
        "model.layers": "3",
        "model.bias": "true",
        "seed": str(2**60 + 1),
        "data": "corpus",
        "sizes": "[1, 2]",
    }


def test_each_training_of_a_directory_has_its_own_settings(tmp_path):
    train(tmp_path / "exp", {"lr": 0.5, "first": 1})
    train(tmp_path / "exp", {"lr": 0.25})
    train(tmp_path / "exp", None)
    assert {name: dict(one.hparams) for name, one in trainings(tmp_path).items()} == {
        "exp": {"lr": "0.5", "first": "1"},
        "exp#2": {"lr": "0.25"},
        "exp#3": {},
    }


def test_a_setting_that_a_resume_changed_shows_both_values(tmp_path):
    train(tmp_path, {"lr": 0.25}, resume=train(tmp_path, {"lr": 0.5}))
    assert only(tmp_path).hparams["lr"] == "0.5 → 0.25"


def test_a_value_that_a_config_cannot_resolve_stops_nothing(tmp_path):
    class Config(UserDict):
        def __getitem__(self, key):
            return 1 / self.data[key]

    train(tmp_path, Config(lr=10, missing=0))
    assert dict(only(tmp_path).hparams) == {"lr": "0.1", "missing": "???"}


def test_settings_that_are_no_dict_are_refused(tmp_path):
    with pytest.raises(TypeError, match=r"vars\(args\)"):
        EpochLogger(tmp_path, hparams=[("lr", 1)])
