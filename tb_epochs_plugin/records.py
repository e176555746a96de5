"""The mapping record, which ties steps to epochs and samples. Shared by logger and reader.

docs/format.md describes how records and values are laid out in event files.
"""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from typing import Annotated

import msgspec

VERSION = 2
PLUGIN_NAME = "epochs"

RECORD_TAG = "_epochs/record"  # a string: one `Record`, as JSON
SAMPLES_TAG = "_epochs/samples"  # an int64: the samples seen at this step
TOKENS_TAG = "_epochs/tokens"  # and likewise the tokens
STEP_TAG = "_epochs/step"  # an int64: the training's step, in an event that stands at another
COUNT_TAGS = {"samples": SAMPLES_TAG, "tokens": TOKENS_TAG}
BATCH_PREFIX = "batch/"
EPOCH_PREFIX = "epoch/"
HISTOGRAM_SUFFIX = "/histogram"
STOCK_ONLY = "epochs-hparams"  # ends the name of a file that repeats settings for stock TensorBoard

_LARGEST = 2**63 - 1
Count = Annotated[int, msgspec.Meta(ge=0, le=_LARGEST)]
Size = Annotated[int, msgspec.Meta(ge=1, le=_LARGEST)]
Epochs = Annotated[float, msgspec.Meta(ge=0, le=_LARGEST)]


@dataclass(frozen=True)
class Start:
    """Opens every file. An attempt is one logger's life; its files differ in `split` and `part`."""

    training: str  # a random id, kept by every resume
    split: str
    attempt: Count  # from 1; larger than that of each earlier attempt of this training
    epoch: Epochs  # epochs completed when the epoch under way began,
    epoch_step: Count  # with the step
    epoch_samples: Count  # and the samples of that moment
    step: Count  # where this attempt starts
    samples: Count
    # A resume keeps the events of `parent` up to `parent_time`, and abandons its later ones.
    parent: Count | None = None
    parent_time: float | None = None
    sub_epochs: Size = 1
    epochs: Epochs | None = None  # how many are planned
    dataset_size: Size | None = None  # the length of a whole epoch in samples
    steps_per_epoch: Size | None = None  # or in steps
    counted: bool = False  # the epoch under way began at a counted `EpochEnd`
    tokens: Count | None = None  # where this attempt starts
    part: Size = 1  # a split goes on in a new file where the last one cannot be appended to


@dataclass(frozen=True)
class EpochEnd:
    """Follows the values of a finished epoch or sub-epoch, in the train split's file."""

    epoch: Epochs
    step: Count
    samples: Count
    counted: bool = False  # it follows from a size, and is void once an end that was told follows
    tokens: Count | None = None


@dataclass(frozen=True)
class Close:
    """Ends each split of an attempt that came to its end in order, and not by an exception."""


@dataclass(frozen=True)
class Mark:
    """An epoch's end in another writer's file. Its counts are those since the mark before."""

    completed: Epochs
    samples: Count | None = None
    tokens: Count | None = None


Record = Start | EpochEnd | Close | Mark
_KINDS: dict[str, type[Record]] = {
    "start": Start,
    "epoch_end": EpochEnd,
    "close": Close,
    "mark": Mark,
}


class RecordError(ValueError):
    """A record that this release cannot read."""


def numbered(run: str, number: int) -> str:
    """Return the name that `run` has for the training `number` of a directory, from 1."""
    return run if number == 1 else f"{run}#{number}"


def number_of(run: str) -> int:
    """Return which training of its directory `run` belongs to."""
    match = re.search(r"#([1-9][0-9]{0,8})$", run)
    return int(match[1]) if match else 1


def encode(record: Record) -> bytes:
    """Return the bytes that are stored for `record`."""
    kind = next(name for name, kind in _KINDS.items() if isinstance(record, kind))
    return json.dumps({"version": VERSION, "kind": kind, **vars(record)}).encode()


def decode(payload: bytes) -> Record:
    """Return the record in `payload`, or raise RecordError. Unknown fields are ignored."""
    try:
        content = msgspec.json.decode(payload)
        version = content["version"]
        if version <= VERSION:
            record: Record = msgspec.convert(content, _KINDS[content["kind"]])
            return record
    except (msgspec.MsgspecError, ValueError, TypeError, KeyError, RecursionError) as error:
        raise RecordError(f"a mapping record is malformed ({error})") from error
    raise RecordError(
        f"written in format {version}, but this release reads up to format {VERSION}: "
        "upgrade tb-epochs-plugin"
    )
