"""Write seeded, synthetic TensorBoard logs for benchmarks.

Usage: make_logs.py SHAPE OUTDIR [--scale X] [--seed N]

Shapes (sizes at scale 1; the scale multiplies the number of steps):

  long    1 run, 10 tags x 200,000 steps, one `simple_value` per record, as
          torch's SummaryWriter writes. One of the tags is `epoch`.
  tensor  The same points as rank-0 tensors with plugin metadata on every
          record, as `tf.summary.scalar` writes.
  many    10 trainings x (1 train dir + 50 per-epoch dev dirs), several values
          per record, as RETURNN writes: 510 files, 2.1M scalars.
  heavy   1 run, 10 tags x 28,000 steps, with a 100 KB image and two histograms
          every 10 steps: about 300 MB. The images are not decodable PNGs.
  wide    1 run, 5,000 tags x 200 steps, one `simple_value` per record.
  tiny    2,000 trainings with one file of 3 tags x 10 steps each.
  logger  1 run of 200,000 records, each with 9 scalars and a count of samples
          in an int64 tensor, laid out like EpochLogger's batches.
  sweep   1,000 trainings with their own values. Half are laid out like
          Lightning's with one step per epoch (90 epochs, validating every
          tenth), and half like YOLOv5's (13 tags x 50 epochs).
  search  1,000 trials of a random search as Lightning logs them, each with its
          `hparams.yaml`: three batch sizes, and 4 to 40 epochs.
  crowd   2,000 trainings of 99 steps, each with a loss and an `epoch`.
  huge    `long` with 10 million steps, and 20 spikes in `train/loss`: 5.3 GB.

In these, the scale multiplies the first number:

  resumes       200 directories `version_N` of 74 steps with an `epoch`
                scalar, each resuming the last.
  epoch-files   200 files in one directory, each with `train/loss` at steps 0
                to 36, and `val/loss` at the epoch's number.
  short-epochs  10,000 epochs of two steps and an evaluation, by EpochLogger.
  restarts      200 restarts in one directory, each abandoning 20 of 94 steps.
  reruns        30 runs of one script from scratch into one directory, of
                five epochs each.

The same arguments give the same values.
"""

from __future__ import annotations

import argparse
import math
import struct
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timezone
from pathlib import Path

import awkward_logs
import numpy as np
from tensorboard.compat.proto import event_pb2, summary_pb2, types_pb2
from writing import (
    SECONDS_PER_STEP,
    SECONDS_PER_TAG,
    START_TIME,
    scalar_event,
    scalar_records,
    write_run,
)

EPOCHS = 50
SPIKES, SPIKE_VALUE = 20, 100.0
BLOCK_STEPS = 20_000  # written at a time
TAGS = (
    "epoch",
    "train/loss",
    "train/loss_ce",
    "train/loss_ctc",
    "train/accuracy",
    "train/frame_error",
    "optim/learning_rate",
    "optim/grad_norm",
    "system/step_time",
    "system/gpu_memory_gb",
)
DEV_TAGS = TAGS[1:6]
YOLO_TAGS = (
    *(f"train/{part}_loss" for part in ("box", "obj", "cls")),
    *(f"metrics/{score}" for score in ("precision", "recall", "mAP_0.5", "mAP_0.5:0.95")),
    *(f"val/{part}_loss" for part in ("box", "obj", "cls")),
    *(f"x/lr{group}" for group in range(3)),
)

Value = summary_pb2.Summary.Value
Rng = np.random.Generator


def curves(rng: Rng, steps: int, tags: Sequence[str]) -> list[list[float]]:
    """Return one row per step: a staircase for `epoch`, else a noisy decay."""
    progress = np.arange(steps)[:, None] / steps
    decay = np.exp(-progress * rng.uniform(1, 5, len(tags))) + 0.1
    table = decay * rng.lognormal(0, 0.1, (steps, len(tags)))
    if "epoch" in tags:
        table[:, tags.index("epoch")] = np.arange(steps) * EPOCHS // steps + 1
    rows: list[list[float]] = table.tolist()
    return rows


def single_value_steps(
    rng: Rng, steps: int, tags: Sequence[str], *, tensor: bool
) -> Iterator[list[bytes]]:
    """Yield each step's serialized events, one event per tag."""
    events = [event_pb2.Event() for _ in tags]
    values = [event.summary.value.add(tag=tag) for event, tag in zip(events, tags, strict=True)]
    if tensor:
        for value in values:
            value.metadata.plugin_data.plugin_name = "scalars"
            value.tensor.dtype = types_pb2.DT_FLOAT
            value.tensor.tensor_shape.SetInParent()
    for step, row in enumerate(curves(rng, steps, tags)):
        for index, (event, value, number) in enumerate(zip(events, values, row, strict=True)):
            event.wall_time = START_TIME + step * SECONDS_PER_STEP + index * SECONDS_PER_TAG
            event.step = step
            if tensor:
                value.tensor.tensor_content = struct.pack("<f", number)
            else:
                value.simple_value = number
        yield [event.SerializeToString() for event in events]


def multi_value_events(rng: Rng, steps: int, tags: Sequence[str], start: float) -> Iterator[bytes]:
    """Yield one serialized event per step, holding a value for every tag."""
    event = event_pb2.Event()
    values = [event.summary.value.add(tag=tag) for tag in tags]
    for step, row in enumerate(curves(rng, steps, tags)):
        event.wall_time = start + step * SECONDS_PER_STEP + row[-1] * 1e-2
        event.step = step
        for value, number in zip(values, row, strict=True):
            value.simple_value = number
        yield event.SerializeToString()


def media_events(rng: Rng, step: int) -> Iterator[bytes]:
    """Yield an image of about 100 KB and two histograms, as serialized events."""
    image = Value(tag="samples/image")
    image.image.height = image.image.width = 256
    image.image.colorspace = 3
    image.image.encoded_image_string = rng.bytes(int(rng.integers(95_000, 105_000)))
    values = [image]
    for tag in ("weights/encoder", "weights/decoder"):
        counts, edges = np.histogram(rng.normal(size=500), int(rng.integers(40, 80)))
        value = Value(tag=tag)
        value.histo.min, value.histo.max, value.histo.num = edges[0], edges[-1], 500
        value.histo.bucket_limit.extend(edges[1:].tolist())
        value.histo.bucket.extend(counts.tolist())
        values.append(value)
    for value in values:
        event = event_pb2.Event(wall_time=START_TIME + step * SECONDS_PER_STEP + 0.01, step=step)
        event.summary.value.append(value)
        yield event.SerializeToString()


def scaled(steps: int, scale: float) -> int:
    """Return `steps * scale`, and at least one."""
    return max(1, round(steps * scale))


def write_long(out: Path, count: int, rng: Rng, spikes: Sequence[int] = ()) -> None:
    """Write `count` steps of TAGS, with the curves of `curves`, a block at a time."""
    rates = rng.uniform(1, 5, len(TAGS))
    with write_run(out / "run", START_TIME, ()).open("ab") as file:
        for start in range(0, count, BLOCK_STEPS):
            steps = np.arange(start, min(start + BLOCK_STEPS, count))
            decay = np.exp(-steps[:, None] / count * rates) + 0.1
            table = decay * rng.lognormal(0, 0.1, decay.shape)
            table[:, TAGS.index("epoch")] = steps * EPOCHS // count + 1
            table[np.isin(steps, spikes), TAGS.index("train/loss")] = SPIKE_VALUE
            file.write(scalar_records(TAGS, steps, table))


def make_long(out: Path, scale: float, rng: Rng) -> None:
    """Write the `long` shape."""
    write_long(out, scaled(200_000, scale), rng)


def make_huge(out: Path, scale: float, rng: Rng) -> None:
    """Write the `huge` shape."""
    count = scaled(10_000_000, scale)
    write_long(out, count, rng, [count * n // (SPIKES + 1) for n in range(1, SPIKES + 1)])


def make_tensor(out: Path, scale: float, rng: Rng) -> None:
    """Write the `tensor` shape."""
    steps = single_value_steps(rng, scaled(200_000, scale), TAGS, tensor=True)
    write_run(out / "run", START_TIME, (event for step in steps for event in step))


def make_many(out: Path, scale: float, rng: Rng) -> None:
    """Write the `many` shape."""
    train_steps, dev_steps = scaled(20_000, scale), scaled(40, scale)
    for training in range(10):
        root = out / f"training-{training}"
        start = START_TIME + training * 86_400
        events = multi_value_events(rng, train_steps, TAGS, start)
        write_run(root / "train", start, events)
        for epoch in range(1, EPOCHS + 1):
            now = start + epoch * train_steps * SECONDS_PER_STEP / EPOCHS
            stamp = datetime.fromtimestamp(now, timezone.utc)
            events = multi_value_events(rng, dev_steps, DEV_TAGS, now)
            write_run(root / f"dev-{epoch}-{stamp:%Y-%m-%d-%H-%M-%S}", now, events)


def make_heavy(out: Path, scale: float, rng: Rng) -> None:
    """Write the `heavy` shape."""

    def payloads() -> Iterator[bytes]:
        steps = single_value_steps(rng, scaled(28_000, scale), TAGS, tensor=False)
        for step, scalars in enumerate(steps):
            yield from scalars
            if step % 10 == 0:
                yield from media_events(rng, step)

    write_run(out / "run", START_TIME, payloads())


def make_wide(out: Path, scale: float, rng: Rng) -> None:
    """Write the `wide` shape."""
    tags = [f"layer_{number // 5}/statistic_{number % 5}" for number in range(5000)]
    steps = single_value_steps(rng, scaled(200, scale), tags, tensor=False)
    write_run(out / "run", START_TIME, (event for step in steps for event in step))


def make_tiny(out: Path, scale: float, rng: Rng) -> None:
    """Write the `tiny` shape."""
    for training in range(2000):
        steps = single_value_steps(rng, scaled(10, scale), TAGS[:3], tensor=False)
        write_run(out / f"trial-{training}", START_TIME, (e for step in steps for e in step))


def make_logger(out: Path, scale: float, rng: Rng) -> None:
    """Write the `logger` shape."""

    def payloads() -> Iterator[bytes]:
        tags = [f"batch/{tag}" for tag in TAGS[1:]]
        for payload in multi_value_events(rng, scaled(200_000, scale), tags, START_TIME):
            event = event_pb2.Event.FromString(payload)
            count = event.summary.value.add(tag="_epochs/samples")
            count.metadata.plugin_data.plugin_name = "epochs"
            count.tensor.dtype = types_pb2.DT_INT64
            count.tensor.int64_val.append(32 * event.step)
            yield event.SerializeToString()

    write_run(out / "train", START_TIME, payloads())


def lightning_events(rng: Rng, epochs: int, start: float) -> Iterator[bytes]:
    """Yield what Lightning writes when each epoch is one step."""
    yield scalar_event("hp_metric", -1, 0, start)
    for epoch, (train, valid) in enumerate(curves(rng, epochs, ("train", "valid"))):
        values = [("train_loss_step", train), ("epoch", epoch)] if epoch % 50 == 49 else []
        if epoch % 10 == 9:
            values += [("valid_loss", valid), ("ptl/val_loss", valid), ("epoch", epoch)]
        values += [("train_loss_epoch", train), ("epoch", epoch)]
        now = start + epoch + 1 + rng.uniform(0, 0.1)
        for index, (tag, number) in enumerate(values):
            yield scalar_event(tag, number, epoch, now + index * SECONDS_PER_TAG)


def yolo_events(rng: Rng, epochs: int, start: float) -> Iterator[bytes]:
    """Yield what YOLOv5 writes: every tag once per epoch, at the epoch's number from 0."""
    for epoch, row in enumerate(curves(rng, epochs, YOLO_TAGS)):
        now = start + (epoch + 1) * 600 + rng.uniform(0, 20)
        for index, (tag, number) in enumerate(zip(YOLO_TAGS, row, strict=True)):
            score = 1 / (1 + number) if tag.startswith("metrics/") else number
            yield scalar_event(tag, score, epoch, now + index * SECONDS_PER_TAG)


def make_sweep(out: Path, scale: float, rng: Rng) -> None:
    """Write the `sweep` shape."""
    for training in range(500):
        start = START_TIME + training * 86_400
        events = lightning_events(rng, scaled(90, scale), start)
        write_run(out / "lightning_logs" / f"version_{training}", start, events)
        write_run(
            out / "yolo" / f"exp{training}", start, yolo_events(rng, scaled(50, scale), start)
        )


def trial_events(rng: Rng, epochs: int, length: int, start: float) -> Iterator[bytes]:
    """Yield what Lightning writes by default: every 50th batch, and each epoch's validation."""
    yield scalar_event("hp_metric", -1, 0, start)
    floor, now = rng.uniform(0.3, 0.55), start
    for epoch in range(epochs):
        loss, end = floor + math.exp(-epoch / 5), (epoch + 1) * length
        steps = range(epoch * length // 50 * 50 + 49, end, 50)
        writes = [(step, 1.0, {"train_loss": rng.normal(loss, 0.05)}) for step in steps]
        held_out = rng.normal(loss + 0.1, 0.01)
        writes.append((end - 1, 0.5, {"val_loss": held_out, "val_acc": 1 / (1 + held_out)}))
        for step, seconds, values in writes:
            now += seconds * rng.uniform(0.8, 1.25)
            for tag, number in (values | {"epoch": epoch}).items():
                now += SECONDS_PER_TAG
                yield scalar_event(tag, number, step, now)


def make_search(out: Path, scale: float, rng: Rng) -> None:
    """Write the `search` shape."""
    for trial in range(1000):
        start, batch = START_TIME + trial * 400 * scale, int(rng.choice([32, 64, 128]))
        epochs, directory = scaled(int(rng.integers(4, 41)), scale), out / f"version_{trial}"
        write_run(directory, start, trial_events(rng, epochs, math.ceil(9000 / batch), start))
        rate, dropout = 10 ** rng.uniform(-4, -1), rng.uniform(0, 0.5)
        settings = f"lr: {rate:.6f}\nbatch_size: {batch}\ndropout: {dropout:.3f}\n"
        (directory / "hparams.yaml").write_text(settings)


def make_crowd(out: Path, scale: float, rng: Rng) -> None:
    """Write the `crowd` shape."""
    for training in range(2000):
        level = rng.uniform(1, 2)
        events = (
            scalar_event(tag, number, step, START_TIME + step)
            for step in range(1, scaled(100, scale))
            for tag, number in (("loss", level / step), ("epoch", step // 10))
        )
        write_run(out / f"t{training}", START_TIME, events)


SHAPES: dict[str, Callable[[Path, float, Rng], None]] = {
    "long": make_long,
    "tensor": make_tensor,
    "many": make_many,
    "heavy": make_heavy,
    "wide": make_wide,
    "tiny": make_tiny,
    "logger": make_logger,
    "sweep": make_sweep,
    "search": make_search,
    "crowd": make_crowd,
    "huge": make_huge,
    "resumes": awkward_logs.make_resumes,
    "epoch-files": awkward_logs.make_epoch_files,
    "short-epochs": awkward_logs.make_short_epochs,
    "restarts": awkward_logs.make_restarts,
    "reruns": awkward_logs.make_reruns,
}


def main() -> None:
    """Parse the command line and write the requested shape."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("shape", choices=SHAPES)
    parser.add_argument("outdir", type=Path, help="a new or empty directory")
    parser.add_argument("--scale", type=float, default=1.0, help="default: 1")
    parser.add_argument("--seed", type=int, default=0, help="default: 0")
    args = parser.parse_args()
    if args.scale <= 0:
        parser.error("--scale must be positive")
    if args.outdir.exists() and any(args.outdir.iterdir()):
        parser.error(f"{args.outdir} is not empty")
    SHAPES[args.shape](args.outdir, args.scale, np.random.default_rng(args.seed))


if __name__ == "__main__":
    main()
