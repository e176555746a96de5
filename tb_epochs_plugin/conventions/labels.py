"""What conventions hand on: each tag's points, labelled with what they mean."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tb_epochs_plugin.conventions.vocabulary import TRAIN, Per, StepCounts
from tb_epochs_plugin.reading.snapshot import EventFile, Points

Array = NDArray[Any]
Key = tuple[str, str, bool]  # of a track: its lane, its tag, and whether it holds histograms
# `epoch` holds the number of an epoch, and `progress` the epochs completed, with a fraction.
# `repeat` holds another tag's values on a second counter. `mark` holds the calls of `mark_epoch`.
Role = Literal[
    "value",
    "histogram",
    "epoch",
    "progress",
    "batch_size",
    "samples",
    "placeholder",
    "repeat",
    "mark",
]


class Label(NamedTuple):
    """What a tag means."""

    split: str
    metric: str
    rate: Per | None = None  # as far as its name tells
    role: Role = "value"
    counts: StepCounts | None = None  # what its steps are known to count
    shift: int | None = None  # added to an epoch number, gives the epochs completed at its end
    running: bool = False  # each point is the mean of the epoch so far
    every_batch: bool = False  # each batch has a point, whatever its step counts
    names_split: bool = True  # if not, `split` is `train` for want of knowing better
    rescored: bool = False  # an earlier checkpoint's score, which is no value of its step
    no_epochs: bool = False  # the trainer says by this tag that it has finished no epoch

    @property
    def held_out(self) -> bool:
        return self.split != TRAIN

    @property
    def tells_epoch(self) -> bool:
        return self.role in ("epoch", "progress", "mark")

    @property
    def maybe_setting(self) -> bool:
        """Whether it is named in the plural: `epochs` may be how many are planned."""
        return self.metric.lower().endswith("epochs")


_changed = lru_cache(maxsize=1 << 14)(Label._replace)


# It is never changed. A frozen class would be three times as dear to make.
@dataclass(eq=False, slots=True)
class Track:
    """The points of one tag in one file. Tracks with the same `key` continue each other."""

    label: Label
    tag: str
    lane: str  # its run within the training, without time stamps and epoch numbers
    file: EventFile
    points: Points
    evaluation: int | None = None  # the epoch number of its directory
    weight: Array | None = None  # of each batch. For marks, a row of samples and tokens.
    writers: int = 1  # its values are the mean of so many writers'
    # Where a resumed training began to count anew, these make its numbers go on:
    steps_before: int = 0
    epochs_before: float = 0  # for a scalar that holds the epoch
    continues: Key | None = None  # the key of an earlier phase's tag, which it goes on with
    _goes_back: bool | None = field(default=None, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.points.step)

    @property
    def key(self) -> Key:
        return self.continues or (self.lane, self.tag, self.label.role == "histogram")

    @property
    def goes_back(self) -> bool:
        if self._goes_back is None:
            step = self.points.step
            self._goes_back = len(step) > 1 and bool(np.count_nonzero(step[1:] < step[:-1]))
        return self._goes_back

    def relabel(self, **changes: Any) -> Track:
        return self._with(_changed(self.label, **changes), self.points, self.weight)

    def take(self, index: slice | Array) -> Track:
        """Return the track of the chosen points."""
        old = self.points
        points = Points(old.step[index], old.wall_time[index], old.order[index], old.value[index])
        return self._with(self.label, points, None if self.weight is None else self.weight[index])

    def _with(self, label: Label, points: Points, weight: Array | None) -> Track:
        return Track(
            label,
            self.tag,
            self.lane,
            self.file,
            points,
            self.evaluation,
            weight,
            self.writers,
            self.steps_before,
            self.epochs_before,
            self.continues,
        )
