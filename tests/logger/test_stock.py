"""What someone without the plugin sees, through both of TensorBoard's own loaders."""

import time

import numpy as np
import pytest
from tensorboard.backend.event_processing import (
    data_provider,
    plugin_event_accumulator,
    plugin_event_multiplexer,
)
from tensorboard.context import RequestContext
from tensorboard.data import server_ingester
from tensorboard.util import grpc_util

from tb_epochs_plugin import EpochLogger
from tb_epochs_plugin.logger import Histogram, Image, Text

ASK = {"ctx": RequestContext(), "experiment_id": ""}


@pytest.fixture(scope="module")
def logdir(tmp_path_factory):
    """Three epochs of two steps, a resume from the first, and then a second training."""
    logdir = tmp_path_factory.mktemp("stock")
    state = None
    for attempt, epochs in [(1, 3), (2, 2)]:
        with EpochLogger(logdir, resume=state) as log:
            for _ in range(log.epoch, epochs):
                log.step({"loss": attempt}, samples=4)
                log.step({"loss": attempt}, samples=4)
                log.eval({"loss": attempt}, samples=4)
                media = {"w": Histogram([1, 2]), "x": Image(np.eye(2)), "y": Text("**hello**")}
                log.end_epoch(media)
                state = state or log.state_dict()
    with EpochLogger(logdir) as log:
        log.step({"loss": 3})
    return logdir


@pytest.fixture(scope="module", params=["python", "rust"])
def provider(request, logdir):
    if request.param == "python":
        multiplexer = plugin_event_multiplexer.EventMultiplexer({}, {"tensors": 0}, {"scalars": 0})
        multiplexer.AddRunsFromDirectory(str(logdir)).Reload()
        yield data_provider.MultiplexerDataProvider(multiplexer, str(logdir))
        return
    ingester = server_ingester.SubprocessServerDataIngester(
        server_ingester.get_server_binary(),
        str(logdir),
        reload_interval=0,
        channel_creds_type=grpc_util.ChannelCredsType.LOCAL,
    )
    ingester.start()
    for _ in range(600):
        if len(ingester.data_provider.list_scalars(**ASK, plugin_name="scalars")) == 3:
            break
        time.sleep(0.1)
    yield ingester.data_provider
    ingester._stdin_handle.close()  # the server's sign to end


def test_stock_shows_one_run_per_split_without_a_zig_zag(provider):
    runs = provider.read_scalars(**ASK, plugin_name="scalars", downsample=1000)

    def line(run, tag):
        return [(point.step, point.value) for point in runs[run][tag]]

    assert sorted(runs) == ["dev", "train", "train#2"]
    assert line("train", "batch/loss") == [(1, 1), (2, 1), (3, 2), (4, 2)]
    assert line("train", "epoch/loss") == line("dev", "epoch/loss") == [(2, 1), (4, 2)]
    assert line("train#2", "batch/loss") == [(1, 3)]
    assert all(tag.startswith(("batch/", "epoch/")) for tags in runs.values() for tag in tags)


def python_loader(run, tag):
    """Return the steps that the loader keeps which obeys `SessionLog.START`."""
    accumulator = plugin_event_accumulator.EventAccumulator(str(run), {"tensors": 0})
    return [event.step for event in accumulator.Reload().Tensors(tag)]


def test_a_loop_without_steps_stands_at_its_epochs_numbers(tmp_path):
    state = None
    for epochs in (3, 4):
        with EpochLogger(tmp_path, resume=state) as log:
            for epoch in range(log.epoch, epochs):
                log.eval({"loss": 1.0})
                log.end_epoch({"loss": 1.0})
                log.end_eval({"loss": 1.0}, split="test")
                state = log.state_dict() if epoch == 1 else state
    for run in ("train", "dev", "test"):
        assert python_loader(tmp_path / run, "epoch/loss") == [1, 2, 3, 4]


def test_a_resume_costs_no_held_out_batch_and_one_that_only_evaluates_nothing(tmp_path):
    state = None
    for _ in range(2):
        with EpochLogger(tmp_path, resume=state, eval_batches=True) as log:
            for _ in range(log.epoch, 2):
                log.step({"loss": 1.0})
                for _ in range(5):
                    log.eval({"loss": 1.0})
                log.end_epoch()
                state = state or log.state_dict()
    with EpochLogger(tmp_path, resume=state) as log:
        log.eval({"loss": 1.0}, split="test")
    assert python_loader(tmp_path / "dev", "batch/loss") == list(range(1, 11))
    assert python_loader(tmp_path / "train", "batch/loss") == [1, 2]


def test_stock_shows_histograms_images_and_text(provider):
    histograms = provider.list_tensors(**ASK, plugin_name="histograms")
    images = provider.list_blob_sequences(**ASK, plugin_name="images")
    texts = provider.read_tensors(**ASK, plugin_name="text", downsample=10)
    assert list(histograms["train"]) == ["epoch/w/histogram"]
    assert list(images["train"]) == ["epoch/x/image"]
    assert list(texts["train"]) == ["epoch/y/text"]
    assert texts["train"]["epoch/y/text"][0].numpy.item() == b"**hello**"
