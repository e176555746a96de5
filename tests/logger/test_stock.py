"""What someone without the plugin sees, through both of TensorBoard's own loaders."""

import time

import numpy as np
import pytest
from tensorboard.backend.event_processing import data_provider, plugin_event_multiplexer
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


def test_stock_shows_histograms_images_and_text(provider):
    histograms = provider.list_tensors(**ASK, plugin_name="histograms")
    images = provider.list_blob_sequences(**ASK, plugin_name="images")
    texts = provider.read_tensors(**ASK, plugin_name="text", downsample=10)
    assert list(histograms["train"]) == ["epoch/w/histogram"]
    assert list(images["train"]) == ["epoch/x/image"]
    assert list(texts["train"]) == ["epoch/y/text"]
    assert texts["train"]["epoch/y/text"][0].numpy.item() == b"**hello**"
