"""`tb-epochs demo`: trains a sweep of small networks in numpy, and opens it in TensorBoard."""

from __future__ import annotations

import argparse
import copy
import itertools
import signal
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.logger import EpochLogger

HELP = "train small real models, and open them in TensorBoard"
EPOCHS, TRAIN_SIZE, HELD_OUT_SIZE = 30, 960, 2000
LEARNING_RATES, BATCH_SIZES, SEEDS = (0.01, 0.03), (32, 96), (1, 2, 3)
_BASELINE = "lr 0.01 · batch 96"
_FEATURES, _HIDDEN, _CLASSES = 16, 64, 4
_CHECKPOINT, _CRASH = 10, 13  # the epochs of the one restart
_CRASHING = 7  # and its trial
_SWEEP = list(itertools.product(LEARNING_RATES, BATCH_SIZES, SEEDS))


@dataclass
class _Network:
    """One hidden layer, trained by gradient descent with momentum."""

    weights: list[Array]
    velocities: list[Array]

    @staticmethod
    def new(rng: np.random.Generator) -> _Network:
        shapes = (_FEATURES, _HIDDEN), (_HIDDEN, _CLASSES)
        weights = [rng.normal(0, 0.5 / shape[0] ** 0.5, shape) for shape in shapes]
        return _Network(weights, [np.zeros(shape) for shape in shapes])

    def run(self, x: Array, label: Array, rate: float = 0) -> dict[str, float]:
        """Return the scores of a batch. With a learning `rate`, also learn from it."""
        hidden = np.maximum(x @ self.weights[0], 0)
        logits = hidden @ self.weights[1]
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        chance = odds / odds.sum(axis=1, keepdims=True)
        if rate:
            error = (chance - np.eye(_CLASSES)[label]) / len(x)
            gradients = x.T @ (error @ self.weights[1].T * (hidden > 0)), hidden.T @ error
            for weight, velocity, gradient in zip(
                self.weights, self.velocities, gradients, strict=True
            ):
                velocity[:] = 0.9 * velocity + gradient
                weight -= rate * velocity
        loss = -np.log(chance[np.arange(len(x)), label]).mean()
        return {"loss": loss, "accuracy": (chance.argmax(axis=1) == label).mean()}


def _dataset() -> tuple[Array, Array]:
    """Points that a random teacher labelled, with enough noise to overfit on."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(TRAIN_SIZE + 2 * HELD_OUT_SIZE, _FEATURES))
    logits = np.tanh(x @ rng.normal(0, 0.4, (_FEATURES, 8))) @ rng.normal(size=(8, _CLASSES))
    return x, (logits + rng.normal(0, 0.6, logits.shape)).argmax(axis=1)


def _train(directory: Path, lr: float, batch_size: int, seed: int, *, crash: bool) -> None:
    x, label = _dataset()
    dev, test = zip(np.split(x[TRAIN_SIZE:], 2), np.split(label[TRAIN_SIZE:], 2), strict=True)
    rng = np.random.default_rng(seed)
    checkpoint: dict[str, Any] = {"network": _Network.new(rng), "log": None, "best": (np.inf, None)}
    hparams = {"lr": lr, "batch_size": batch_size, "seed": seed, "hidden": _HIDDEN}
    for last in (_CRASH, EPOCHS) if crash else (EPOCHS,):
        network, best = checkpoint["network"], checkpoint["best"]
        with EpochLogger(
            directory, resume=checkpoint["log"], epochs=EPOCHS, hparams=hparams
        ) as log:
            for epoch in range(log.epoch, last):
                rate = lr * (1 - 0.8 * epoch / EPOCHS)
                for batch in rng.permutation(TRAIN_SIZE).reshape(-1, batch_size):
                    scores = network.run(x[batch], label[batch], rate)
                    log.step({**scores, "learning_rate": rate}, samples=len(batch))
                scores = network.run(*dev)
                log.eval(scores, samples=HELD_OUT_SIZE, split="dev")
                log.end_epoch()
                if scores["loss"] < best[0]:
                    best = scores["loss"], copy.deepcopy(network)
                if log.epoch == _CHECKPOINT:
                    saved = {"network": network, "log": log.state_dict(), "best": best}
                    checkpoint = copy.deepcopy(saved)
            if last == EPOCHS:
                accuracy = best[1].run(*test)["accuracy"]
                log.eval({"accuracy": accuracy}, samples=HELD_OUT_SIZE, split="test")


def train_all(directory: Path) -> None:
    """Train a network for each learning rate, batch size and seed. One crashes, and resumes.

    Each tests its best checkpoint once, at the end.
    """
    for number, settings in enumerate(_SWEEP):
        _train(directory / f"trial-{number}", *settings, crash=number == _CRASHING)


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, help="default: the first free one from 6006")


def run(flags: argparse.Namespace) -> None:
    """Train in a temporary directory, and serve it until interrupted."""
    from tensorboard import program

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the logs are removed
    with tempfile.TemporaryDirectory(
        prefix="tb-epochs-demo-", ignore_cleanup_errors=True
    ) as directory:
        print(f"Training {len(_SWEEP)} small networks in {directory}", flush=True)
        train_all(Path(directory))
        board = program.TensorBoard()
        board.configure(logdir=directory, port=flags.port)
        try:
            url = board.launch()
        except program.TensorBoardServerException as error:
            raise OSError(error.msg) from error
        table = f"p.epochs.groupSeeds=true&p.epochs.baseline={quote(_BASELINE)}"
        print(f"Open {url}#epochs&{table} (Ctrl+C quits)", flush=True)
        while True:
            time.sleep(0.5)  # on Windows, Ctrl+C does not end a wait for a lock
