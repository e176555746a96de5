"""Everything that a resume needs, and its form as plain data in a checkpoint."""

from __future__ import annotations

import uuid
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import asdict, dataclass, field
from typing import Any

from tb_epochs_plugin.logger.numbers.sketch import Sketch
from tb_epochs_plugin.logger.progress import Progress, count, epoch_count
from tb_epochs_plugin.logger.recording.means import Means

VERSION = 2
_COUNTS = ("samples", "tokens")


@dataclass
class Uncounted:
    """The epoch under way, as if none had been counted. The first `end_epoch` goes back to it."""

    progress: Progress  # where it began, and its time up to the latest counted end
    train: Means


@dataclass
class State:
    """The events that belong to a state are those of `attempt` up to `time`, and its parents'."""

    training: str = field(default_factory=lambda: uuid.uuid4().hex)
    attempt: int | None = None
    time: float | None = None
    sub_epochs: int = 1
    progress: Progress = field(default_factory=Progress)
    counts_samples: bool = True  # False once a step's samples were not told
    ends_epochs: bool = False  # whether the loop has ever called `end_epoch`
    uncounted: Uncounted | None = None  # while there are counted epochs
    overshoot: int = 0  # the samples or steps by which the last of them passed its size
    previous_steps: int = 0  # of the epoch that `end_epoch` ended last
    evaluated_first: list[str] = field(default_factory=list)  # splits, before any step or end
    train: Means = field(default_factory=Means)  # the epoch under way
    update: Means = field(default_factory=Means)  # the micro-batches since the last step,
    update_samples: int = 0  # and their samples
    update_tokens: int | None = None  # and tokens, if any were told
    evaluations: dict[str, Means] = field(default_factory=dict)  # those open, by split
    eval_batches: dict[str, int] = field(default_factory=dict)  # the count so far, by split

    @property
    def told_epochs(self) -> int:
        """The epochs that the loop itself has ended."""
        return int((self.uncounted or self).progress.epoch)

    def to_dict(self) -> dict[str, Any]:
        content = asdict(self)
        return {"version": VERSION, **content.pop("progress"), **content}


def resumed(resume: Mapping[str, Any] | None, sub_epochs: int) -> State:
    """Return the state that the logger's `resume` argument stands for."""
    if resume is None:
        return State(sub_epochs=sub_epochs)
    if not isinstance(resume, Mapping):
        raise TypeError(f"resume must be a dict or None, not {type(resume).__name__}")
    state = _restored(resume) if "version" in resume else _adopted(resume, sub_epochs)
    if state.sub_epochs != sub_epochs:
        raise ValueError(f"sub_epochs is {sub_epochs}, but was {state.sub_epochs} in resume")
    return state


def _adopted(position: Mapping[str, Any], sub_epochs: int) -> State:
    if position and not {"epoch", "step"} <= set(position) <= {"epoch", "step", *_COUNTS}:
        raise ValueError(
            "resume must come from state_dict(), or hold epoch, step and optionally samples and "
            f"tokens; it holds {', '.join(map(str, position))}"
        )
    epoch = epoch_count("resume's epoch", position.get("epoch", 0))
    step = count("resume's step", position.get("step", 0))
    samples, tokens = (count(f"resume's {name}", position.get(name) or 0) for name in _COUNTS)
    return State(
        sub_epochs=sub_epochs,
        progress=Progress(epoch, step, samples, step, samples, tokens=tokens or _before(step)),
        counts_samples=bool(samples) or not (step or epoch),
    )


def _before(step: int) -> int | None:
    """Return the tokens up to `step`, where nobody counted them."""
    return None if step else 0


def _restored(saved: Mapping[str, Any]) -> State:
    content = deepcopy(dict(saved))
    try:
        version = content.pop("version")
        if version <= VERSION:
            content.setdefault("tokens", _before(content["step"]))  # version 1 had none
            numbers = {name: content.pop(name) for name in vars(Progress())}
            for name in ("step", "samples", "epoch_step", "epoch_samples"):
                numbers[name] = count(name, numbers[name])
            content["progress"] = Progress(**numbers)
            content["train"] = _means(content["train"])
            content["update"] = _means(content["update"])
            content["evaluations"] = {s: _means(t) for s, t in content["evaluations"].items()}
            if first := content.get("uncounted"):
                progress = Progress(**first["progress"])
                content["uncounted"] = Uncounted(progress, _means(first["train"]))
            return State(**content)
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"resume is not what state_dict() returned ({error!r})") from error
    raise ValueError(f"resume was saved in the newer format {version}: upgrade tb-epochs-plugin")


def _means(content: Mapping[str, Any]) -> Means:
    return Means(content["sums"], {name: Sketch(**s) for name, s in content["sketches"].items()})
