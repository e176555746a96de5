"""Collect what the records of one file hold."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from tb_epochs_plugin.reading import matrices
from tb_epochs_plugin.reading.columns import Piece, Tags
from tb_epochs_plugin.reading.events import Events, parse
from tb_epochs_plugin.reading.framing import Records
from tb_epochs_plugin.reading.snapshot import EventFile
from tb_epochs_plugin.reading.space import Space

_LONG_RECORDS = 4096


@dataclass(slots=True)
class Contents:
    """The points and payloads of one file, chunk after chunk."""

    record_count: int = 0
    opened: float | None = None
    events: Events = field(default_factory=Events)
    scalars: Tags = field(default_factory=Tags)
    histograms: Tags = field(default_factory=Tags)

    def add(self, records: Records, growth: float, space: Space) -> None:
        """Add the next records. The file is `growth` times as long as what has been read of it."""
        if not self.record_count:
            [(_, first)] = records.payloads(np.array([0]))
            self.opened = first_wall_time(first)
        with np.errstate(invalid="ignore", over="ignore"):  # a log may hold any bits as a number
            bulk = matrices.decode(records, self.record_count)
            if bulk.inheriting:
                scalars, histograms = self._decode_with_inheriting(records, bulk)
            else:
                scalars, histograms = self._decode_rest(records, bulk)
            self.record_count += len(records.starts)
            self.histograms.add(histograms, growth, space)
            self.scalars.add(scalars, growth, space)

    def event_file(self, run: str, name: str, space: Space) -> EventFile:
        """Return what has been added so far."""
        return EventFile(
            run,
            name,
            self.scalars.points(),
            self.histograms.points(),
            tuple(self.events.payloads),
            self.opened,
            self.events.hparams,
            self.events.args,
            space if self.record_count >= _LONG_RECORDS else None,
        )

    def _decode_with_inheriting(
        self, records: Records, bulk: matrices.Bulk
    ) -> tuple[list[Piece], list[Piece]]:
        """Bulk took tensors without a plugin for scalars. Where that is wrong, decode in order."""
        before = self.events.copy()
        pieces = self._decode_rest(records, bulk)
        if bulk.inheriting.isdisjoint(self.events.plugins):
            return pieces
        self.events = before
        return self._decode_rest(records, matrices.Bulk(np.ones_like(bulk.left)))

    def _decode_rest(
        self, records: Records, bulk: matrices.Bulk
    ) -> tuple[list[Piece], list[Piece]]:
        """Return all scalars and histograms of `records`, with protobuf for what `bulk` left."""
        for number, payload in records.payloads(np.flatnonzero(bulk.left)):
            self.events.add(payload, self.record_count + number)
        scalars, histograms = self.events.take()
        return bulk.pieces + scalars, histograms


def first_wall_time(payload: memoryview) -> float | None:
    """Return when a file was opened, given its first record."""
    event = parse(payload)
    return event.wall_time if event and 0 < event.wall_time < math.inf else None
