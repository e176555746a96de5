"""What reading hands on: the contents of a logdir at one moment. Nothing here ever changes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from tb_epochs_plugin.reading.space import Space

GIVEN_FILE = "epochs.json"
STATE_FILE = "trainer_state.json"
# Where trainers keep their hyperparameters, as paths from a directory of the logdir.
SIDE_FILES = (
    "hparams.yaml",
    "args.yaml",
    "opt.yaml",
    "hyp.yaml",
    ".hydra/config.yaml",
    "params.json",
)
# A histogram is kept as these percentiles: the extremes, the median, and half-deviation steps.
PERCENTILES = (0.0, 6.68, 15.87, 30.85, 50.0, 69.15, 84.13, 93.32, 100.0)


# A logdir may have a million of these. Frozen, they would be three times as dear to make.
@dataclass(eq=False, slots=True)
class Points:
    """The values of one tag in one file, in write order. Never empty."""

    step: NDArray[np.int64]
    wall_time: NDArray[np.float64]
    order: NDArray[np.uint32]  # the record's number in its file
    # float32 where every value was stored so, else float64. A histogram is a row of PERCENTILES.
    value: NDArray[np.floating]


@dataclass(frozen=True, slots=True)
class Payload:
    """The bytes of one of our logger's mapping records."""

    wall_time: float
    content: bytes
    order: int  # the record's number in its file


@dataclass(frozen=True, slots=True)
class Table:
    """What is known of points that come from a trainer's table, and not from an event file."""

    counts: Literal["epochs", "updates"]  # what their steps count
    shift: int | None = None  # added to the number of an epoch, gives the epochs completed
    progress: bool = False  # its `epoch` holds the epochs completed instead
    # Whether its wall times are true, or only their distances are. With None they are a mere order.
    times: Literal["wall", "elapsed"] | None = None
    end: float = 0  # the last of those wall times
    ended: bool = False  # it says that the training is over
    written: float | None = None  # the file's own time, where these are its last rows
    # The seconds between its rows or checkpoints, by the times of its files. A copy has none.
    wait: float | None = None


@dataclass(eq=False, slots=True)
class EventFile:
    """One file. It stays the same object from snapshot to snapshot until its content changes."""

    run: str  # as TensorBoard names it, with `/`: `.` for the root
    name: str
    scalars: Mapping[str, Points]  # by tag, in order of first appearance
    histograms: Mapping[str, Points]
    payloads: tuple[Payload, ...]
    opened: float | None = None  # the wall time of its first record, if that has one
    hparams: tuple[bytes, ...] = ()  # each `session_start_info`, a serialised HParamsPluginData
    args: str | None = None  # the last text with the tag `args`, which transformers writes
    space: Space | None = None  # of a long file: where columns that are made from its own belong
    table: Table | None = None


@dataclass(frozen=True, eq=False, slots=True)
class Snapshot:
    """A logdir. It stays the same object until something in it changes."""

    files: tuple[EventFile, ...]  # sorted by run and name
    given_files: Mapping[str, bytes]  # the content of each GIVEN_FILE, by its directory's run name
    notices: tuple[str, ...]  # what was skipped: sentences that name the file and the cause
    missing: tuple[str, ...]  # the roots that do not exist
    # The content of each of SIDE_FILES by its path, such as `exp/.hydra/config.yaml`.
    side_files: Mapping[str, bytes] = field(default_factory=dict)
    checkpoints: tuple[str, ...] = ()  # the sorted paths of files and folders named like one
