"""The description of a log: all that `decide` gets to see. Logs that are alike have the same."""

from __future__ import annotations

from typing import Literal, NamedTuple

from tb_epochs_plugin.conventions.labels import Label
from tb_epochs_plugin.model.restarts.verdict import Doubt

Kind = Literal[
    "marks",
    "scalar",
    "counter",
    "steps",
    "batch-index",
    "rhythm",
    "pauses",
    "thousandths",
    "each",
    "siblings",
]
# Who says that these are epochs: a trainer that we know, the user, the tag's name, or nobody.
Stated = Literal["trainer", "user", "name"] | None
# How the batches before a reading's first end compare with the epochs that it says they make.
Start = Literal["fits", "near", "too many", "other", "untold", "untrained"]
Short = Literal["on one counter", "on several"] | None  # where no series has three points


class Reading(NamedTuple):
    """One way to read where epochs end. What a trainer states needs only the first fields."""

    kind: Kind
    stated: Stated
    tag: str  # that tells it
    label: Label
    shift: int | None  # added to the log's own numbers, gives the epochs completed
    oddity: str = ""
    fraction: bool = False  # its scalar holds the epochs completed, such as 2.35
    numbered: bool = False  # each evaluation has a directory with the epoch's number
    ticks_are_epochs: bool = False

    ends: int = 0  # how many there are, counted up to 3
    first: float = 0  # the epoch of the first
    reach: tuple[float, float] = (0, 0)  # the least and most epochs at the lead's last point
    start: Start = "fits"
    odd_start: bool = False  # its first end would be epoch 0 or 2, though the step begins anew
    steps: range = range(0)  # that each epoch may have, if all have the same
    batches: float = 0  # logged in an epoch, counted up to 3
    uneven: bool = False
    by_the_clock: bool = False  # the time between its ends is steadier than the steps
    stops_between: bool = False  # the training ends at a round step that is no end
    after_first_batch: bool = False  # its tag was also written just after the very first batch
    with_lead: bool = False  # its tag has the lead's very steps
    rare: bool = False  # its tag has at most half as many points as the lead
    single: int | None = None  # the step of its tag's only point
    closing: bool = False  # its tag was written only after the last batch
    at_each_round: str = ""  # a tag that was written whenever the step started again
    contradicted: str = ""  # a scalar that holds the epoch, and does not agree

    @property
    def name(self) -> str:
        """The value of the setting `reading` that takes it."""
        name = f"{self.kind}:{self.tag}" if self.kind in ("counter", "each") else self.kind
        if self.shift is None:
            return name
        return name + ("-at-start" if self.shift < 0 else f"-from-{1 - self.shift}")


class Lead(NamedTuple):
    """The series that marks the training's progress, and what stands beside it."""

    tag: str
    label: Label
    first: int  # tick
    interval: float
    shares_steps: bool
    rounds: bool  # its step starts again or stands still, again and again
    rough: bool
    stuck: bool
    seconds: float  # that a step takes at least, in a few classes
    steady: bool | None  # it moves as an epoch's mean does; False: as a batch's value does
    # Each of these is a tag that shows it, or "":
    evaluated_each_step: str
    slower: str  # a result that counts more slowly, or comes too rarely for epochs
    summed_up: str  # a train result that begins only after many steps
    of_updates: str  # a value that belongs to an update, such as a gradient's norm
    episodes: str  # of reinforcement learning
    iterations: str  # of a trainer that goes by iterations
    evaluated: bool
    short: Short
    siblings_shift: int | None  # where the longer trainings of its directory count epochs by step


class Description(NamedTuple):
    readings: tuple[Reading, ...]
    lead: Lead | None  # None where a trainer states the epochs, and no rival is asked for
    doubts: frozenset[Doubt]
    no_epochs: bool  # its trainer says that it has finished none
