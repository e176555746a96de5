"""Real fits: a trainer's own table shows what its event files do, and never beside them."""

import os
import shutil
import time

import pandas as pd
import pytest
import torch

from tb_epochs_plugin import load
from tb_epochs_plugin.views.trainings.states import activity
from tests.logs import only, trainings

COLUMNS = ["split", "metric", "epoch", "step", "value"]


def epoch_values(logdir, metrics=("loss",)):
    table = pd.DataFrame(load(logdir))
    table = table[table.metric.isin(metrics)].replace({"split": {"validation": "val"}})
    return table[COLUMNS].sort_values(COLUMNS[:3]).reset_index(drop=True)


def assert_same_without_events(logdir, metrics=("loss",), steps=True):
    """Return the training that is left once the event files are gone."""
    assert only(logdir).table is None
    expected = epoch_values(logdir, metrics)
    for file in logdir.rglob("*tfevents*"):
        file.unlink()
    shown = epoch_values(logdir, metrics)
    compared = [column for column in COLUMNS if steps or column != "step"]
    assert len(expected) >= 6
    pd.testing.assert_frame_equal(shown[compared], expected[compared], rtol=1e-6)
    assert only(logdir).timeline.source == "inferred"
    return only(logdir)


def test_lightning(tmp_path):
    import lightning
    from lightning.pytorch.loggers import CSVLogger, TensorBoardLogger

    class Model(lightning.LightningModule):
        def __init__(self, lr=0.05):
            super().__init__()
            self.save_hyperparameters()
            self.layer = torch.nn.Linear(3, 1)

        def loss(self, batch):
            return (self.layer(batch) - batch.sum(1, keepdim=True)).square().mean()

        def training_step(self, batch, _):
            self.log("train_loss", loss := self.loss(batch), on_step=True, on_epoch=True)
            return loss

        def validation_step(self, batch, _):
            self.log("val_loss", self.loss(batch))

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), self.hparams.lr)

    torch.manual_seed(0)
    batches = torch.utils.data.DataLoader(torch.randn(28, 3), batch_size=4)
    loggers = [TensorBoardLogger(tmp_path, "tensorboard"), CSVLogger(tmp_path, "csv")]
    quiet = {"enable_checkpointing": False, "enable_progress_bar": False, "accelerator": "cpu"}
    trainer = lightning.Trainer(logger=loggers, max_epochs=3, log_every_n_steps=3, **quiet)
    trainer.fit(Model(), batches, batches)
    training = assert_same_without_events(tmp_path)
    assert (training.name, training.hparams["lr"]) == ("csv/version_0", "0.05")


def test_keras_and_its_resume(tmp_path):
    os.environ.setdefault("KERAS_BACKEND", "torch")
    import keras

    model = keras.Sequential([keras.Input((3,)), keras.layers.Dense(1)])
    model.compile("sgd", "mse", metrics=["mae"])
    x = torch.randn(16, 3).numpy()

    def fit(**settings):
        log = keras.callbacks.CSVLogger(tmp_path / "history.csv", append=True)
        data = {"x": x, "y": x.sum(1), "validation_split": 0.25, "verbose": 0}
        return model.fit(**data, callbacks=[log], **settings).history

    first, second = fit(epochs=4), fit(initial_epoch=2, epochs=5, validation_freq=2)
    shown = epoch_values(tmp_path)
    train, val = (shown[shown.split == split] for split in ("train", "val"))
    assert train.epoch.tolist() == [1, 2, 3, 4, 5]
    assert train.value.tolist() == pytest.approx(first["loss"][:2] + second["loss"])
    assert val.epoch.tolist() == [1, 2, 4]
    assert val.value.tolist() == pytest.approx(first["val_loss"][:2] + second["val_loss"])
    assert len(only(tmp_path).restarts) == 1


def test_transformers(tmp_path):
    from tests.integrations.test_transformers import train

    each_epoch = {"eval_strategy": "epoch", "save_strategy": "epoch", "logging_steps": 1}
    train(tmp_path / "out", [], report_to="tensorboard", lr_scheduler_type="cosine", **each_epoch)
    training = assert_same_without_events(tmp_path, ("loss", "hits"))
    assert training.name == "out"
    settings = {key: training.hparams[key] for key in ("learning_rate", "lr_scheduler_type")}
    assert settings == {"learning_rate": "0.05", "lr_scheduler_type": "cosine"}
    assert activity(training, time.time()).state == "finished"

    shutil.rmtree(tmp_path / "out/checkpoint-9")
    (training,) = trainings(tmp_path).values()
    assert training.position(training.span[1], "epoch") == 2
    assert activity(training, time.time()).state is None
