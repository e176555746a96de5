"""Ordinary shapes of log on which a careless model takes quadratic time. See make_logs.py."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from writing import START_TIME, scalar_event, write_run

from tb_epochs_plugin import EpochLogger

STEPS_PER_EPOCH = 37

Rng = np.random.Generator


def _loss(rng: Rng, step: int) -> float:
    return float(rng.lognormal(0, 0.1) / (1 + step / 1000))


def _loop(rng: Rng, steps: range, start: float) -> Iterator[bytes]:
    """Yield a loss and the epoch at each step, and an evaluation at each epoch's end."""
    for now, step in enumerate(steps, 1):
        yield scalar_event("train/loss", _loss(rng, step), step, start + now)
        yield scalar_event("epoch", step // STEPS_PER_EPOCH, step, start + now)
        if (step + 1) % STEPS_PER_EPOCH == 0:
            yield scalar_event("val/loss", _loss(rng, step), step, start + now + 0.5)


def make_resumes(out: Path, scale: float, rng: Rng) -> None:
    """Write the `resumes` shape."""
    length = 2 * STEPS_PER_EPOCH
    for version in range(round(200 * scale)):
        start, steps = START_TIME + version * 100, range(version * length, (version + 1) * length)
        write_run(out / f"version_{version}", start, _loop(rng, steps, start))


def make_epoch_files(out: Path, scale: float, rng: Rng) -> None:
    """Write the `epoch-files` shape."""
    for epoch in range(round(200 * scale)):
        start, done = START_TIME + epoch * 100, epoch * STEPS_PER_EPOCH
        events = [
            scalar_event("train/loss", _loss(rng, done + step), step, start + step + 1)
            for step in range(STEPS_PER_EPOCH)
        ]
        events.append(scalar_event("val/loss", _loss(rng, done), epoch, start + 40))
        write_run(out / "run", start, events)


def make_short_epochs(out: Path, scale: float, rng: Rng) -> None:
    """Write the `short-epochs` shape."""
    with EpochLogger(out / "run") as log:
        for epoch in range(round(10_000 * scale)):
            for _ in range(2):
                log.step({"loss": _loss(rng, epoch)}, samples=32)
            log.eval({"loss": _loss(rng, epoch)}, samples=32)
            log.end_epoch()


def make_restarts(out: Path, scale: float, rng: Rng) -> None:
    """Write the `restarts` shape."""
    length = 2 * STEPS_PER_EPOCH
    for attempt in range(round(200 * scale) + 1):
        start, checkpoint = START_TIME + attempt * 200, attempt * length
        steps = range(checkpoint, checkpoint + length + 20)
        write_run(out / "run", start, _loop(rng, steps, start))


def make_reruns(out: Path, scale: float, rng: Rng) -> None:
    """Write the `reruns` shape."""
    for rerun in range(round(30 * scale)):
        start = START_TIME + rerun * 1000
        write_run(out / "run", start, _loop(rng, range(5 * STEPS_PER_EPOCH), start))
