"""Logs whose values follow from arithmetic."""

import math
from collections.abc import Iterable
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event

from tb_epochs_plugin import EpochLogger
from tb_epochs_plugin.logger.events.framing import frame

EPOCHS, BATCHES, BATCH_SIZE = 50, 4, 10_000
WINNER = 3
LONG, SPIKE_AT = 1_000_000, 700_001


def best_epoch(training: int) -> int:
    return 15 + training


def dev_loss(training: int, epoch: int) -> float:
    return 0.5 + 0.02 * abs(training - WINNER) + 0.0005 * (epoch - best_epoch(training)) ** 2


def train_loss(training: int, epoch: int) -> float:
    return (0.8 + 0.01 * training) * 0.95**epoch


def write_study(logdir: Path) -> None:
    """Ten trainings of 50 epochs, which all overfit."""
    for training in range(10):
        with EpochLogger(logdir / f"model-{training}", epochs=60) as log:
            for epoch in range(1, EPOCHS + 1):
                for batch in range(BATCHES):
                    metrics = {
                        "loss": train_loss(training, epoch) + 0.02 * (-1) ** batch,
                        "lr": 0.1 / epoch,
                        "gradients/norm": 1 + batch / epoch,
                        "dropout": 0.25,
                    }
                    log.step(metrics, samples=BATCH_SIZE)
                loss = dev_loss(training, epoch)
                log.eval({"loss": loss, "accuracy": 1 - loss / 2}, samples=100)
                log.end_epoch()


def write_epochs(log: EpochLogger, losses: Iterable[float]) -> None:
    """One epoch for each dev loss."""
    for loss in losses:
        for _ in range(BATCHES):
            log.step({"loss": loss / 2}, samples=8)
        log.eval({"loss": loss}, samples=8)
        log.end_epoch()


def scalars(step: int, values: dict[str, float], wall_time: float | None = None) -> Event:
    event = Event(step=step, wall_time=1e9 + step if wall_time is None else wall_time)
    for tag, value in values.items():
        event.summary.value.add(tag=tag, simple_value=value)
    return event


def write_events(run: Path, events: Iterable[Event], started: int = 10**9) -> Path:
    """Write an event file, as a loop with a plain summary writer would."""
    run.mkdir(parents=True, exist_ok=True)
    path = run / f"events.out.tfevents.{started}.host"
    with path.open("wb") as file:
        file.writelines(frame(event.SerializeToString()) for event in events)
    return path


def write_oddities(logdir: Path) -> None:
    """One training for each special case; each has a metric of its own."""
    for seed, (epochs, loss) in enumerate([(6, 1.0), (6, 2.0), (3, 6.0)]):
        with EpochLogger(logdir / f"wide-seed{seed}") as log:
            write_epochs(log, (loss + 1 / epoch for epoch in range(1, epochs + 1)))
    write_events(logdir / "single", [scalars(7, {"single_loss": 0.5})])
    write_events(logdir / "no-data", [Event(wall_time=1e9, file_version="brain.Event:2")])
    write_events(
        logdir / "long",
        (
            scalars(step, {"long_loss": 50 if step == SPIKE_AT else 1 + step % 7 / 100})
            for step in range(LONG)
        ),
    )
    for every in (1, 10):
        steps = range(0, 2001, every)
        values = ({"wave_loss": math.sin(step / 100), "flat_loss": 0.75} for step in steps)
        write_events(logdir / f"every-{every}", map(scalars, steps, values))
    write_events(
        logdir / "decades",
        (scalars(step, {"decay_loss": 1 / step}) for step in (1, 10, 100, 1000, 10_000)),
    )
    # Killed at step 119, and resumed a day later from step 100.
    for started, steps in ((10**9, range(120)), (10**9 + 86_400, range(100, 200))):
        events = (scalars(s, {"paused_loss": 1 / (s + 1)}, started + s - steps[0]) for s in steps)
        write_events(logdir / "paused", events, started)
    # An evaluation every 37 steps, and nothing that proves it ends an epoch.
    write_events(
        logdir / "unproven",
        (
            scalars(step, {"train/guess_loss": 1 / step} | evaluation)
            for step in range(1, 186)
            for evaluation in [{} if step % 37 else {"val/guess_loss": 2 / step}]
        ),
    )


def write_loops(logdir: Path) -> None:
    """Plain loops of six epochs, which differ in their batch size and in what they log."""
    for name, length in (("bs8-a", 37), ("bs8-b", 37), ("bs16", 19)):
        events = []
        for epoch, accuracy in enumerate([0.4, 0.8, 0.81, 0.8, 0.81, 0.82]):
            for step in range(epoch * length, (epoch + 1) * length):
                events.append(scalars(step, {"Loss/train": 1 / (step + 1), "epoch": epoch}))
            results = {"Loss/val": 1 + abs(epoch - 2), "Accuracy/val": accuracy}
            events.append(scalars(step, results | {"Burst/val": 1e6 if epoch == 4 else accuracy}))
        write_events(logdir / name, events)
    for length in (37, 41):
        write_events(
            logdir / f"unproven-{length}",
            (
                scalars(step, {"Loss/train": 1 / step} | ({} if step % length else {"Loss/val": 9}))
                for step in range(1, 5 * length + 1)
            ),
        )


LONG_NAME = "resnet50_imagenet_adamw_cosine_warmup5_mixup0.2_lr0.001_wd0.05_bs{}_augment_strong_ema"
SPIKE_EPOCH = 5.5


def write_quirks(logdir: Path) -> None:
    """Trainings that are hard to draw or to point at; each kind has a metric of its own."""
    with EpochLogger(logdir / "spiky") as log:
        for step in range(1, 1001):
            odd = {100 * SPIKE_EPOCH: 40, 250: 1.2, 750: -40}
            log.step({"spiky_loss": odd.get(step, 1 + step % 2 / 10)})
            if step % 100 == 0:
                log.eval({"spiky_loss": 1.1})
                log.end_epoch()
    for size in (32, 64):
        events = (scalars(step, {"big_loss": 12345.678 + size * step}) for step in range(5))
        write_events(logdir / LONG_NAME.format(size), events)
    for seed in range(3):
        with EpochLogger(logdir / f"diverging-seed{seed}") as log:
            for epoch in range(1, 41):
                log.step({"seed_loss": math.nan if seed == 2 and epoch > 10 else seed + 1 / epoch})
                log.end_epoch()
    events = (scalars(100 * s, {"slow_loss": 1 / (s + 1)}, 1e9 + 100 * s) for s in range(2000))
    write_events(logdir / "slow", events)
    with EpochLogger(logdir / "unfinished") as log:
        for step in range(1, 11):
            log.step({"open_loss": 1 / step})
            if step % 4 == 0:
                log.end_epoch()
    with EpochLogger(logdir / "begun", steps_per_epoch=1000) as log:
        for step in range(1, 33):
            log.step({"begun_loss": 1 / step})
    with EpochLogger(logdir / "three-splits") as log:
        log.step({"split_loss": 1})
        for split in ("dev", "test"):
            log.eval({"split_loss": 2}, split=split)
        log.end_epoch()
    events = (
        scalars(s, {"text_loss": 1 / s, "tokens_seen": 4096 * s, "flops": 2.0**60 * s})
        for s in range(1, 501)
    )
    write_events(logdir / "text", events)
