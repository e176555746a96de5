"""Writes small logs by hand, and reads them as the product does."""

import struct
from pathlib import Path

import google_crc32c
from tensorboard.compat.proto.event_pb2 import Event

from tb_epochs_plugin.api.load import read
from tb_epochs_plugin.logger.events import summaries
from tb_epochs_plugin.records import Mark
from tb_epochs_plugin.settings.given import Given
from tb_epochs_plugin.views.values.epoch_values import streams_of

CORPUS = Path(__file__).parent / "corpus"


def _crc(data):
    crc = google_crc32c.value(data)
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


class Log:
    """A process that writes into runs under `root`. Its clock ticks with every value."""

    def __init__(self, root, time=1_700_000_000.0, name="0"):
        self.root, self.time, self.name = Path(root), time, name

    def add(self, tag, value, step, run="exp", seconds=0.01):
        self._write({"tag": tag, "simple_value": value}, step, run, seconds)

    def mark(self, completed, samples=None, run="exp"):
        """Write what `mark_epoch` does."""
        self._write(summaries.record(Mark(completed, samples)), int(completed), run, 0.01)

    def _write(self, value, step, run, seconds):
        self.time += seconds
        self.write(Event(wall_time=self.time, step=step, summary={"value": [value]}), run)

    def write(self, event, run="exp"):
        payload = event.SerializeToString()
        length = struct.pack("<Q", len(payload))
        (self.root / run).mkdir(parents=True, exist_ok=True)
        with (self.root / run / f"events.out.tfevents.{self.name}").open("ab") as file:
            file.write(length + _crc(length) + payload + _crc(payload))

    def next_process(self, wait=600.0):
        return Log(self.root, self.time + wait, f"{self.name}0")

    def train(self, epochs, length=12, *, run="exp", epoch_tag=True, dev=True):
        """A plain loop over the 1-based `epochs`. Each batch's loss is its step."""
        for epoch in epochs:
            for step in range((epoch - 1) * length + 1, epoch * length + 1):
                self.add("train/loss", step, step, run)
            if dev:
                self.add("dev/loss", epoch, epoch * length, run)
            if epoch_tag:
                self.add("epoch", epoch, epoch * length, run)
        return self


def trainings(logdir, **given):
    return read(str(logdir), Given.parse(given)).by_name


def only(logdir, **given):
    (training,) = trainings(logdir, **given).values()
    return training


def stream(training, split="train", per="epoch", metric="loss"):
    found = streams_of(training, (metric, False))
    return next((s for s in found if (s.split, s.per) == (split, per)), None)


def at(stream, axis="epoch"):
    positions = stream.positions(axis)
    return None if positions is None else positions.tolist()
