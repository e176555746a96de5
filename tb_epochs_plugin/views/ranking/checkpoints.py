"""The checkpoint of a training's best epoch, where its name proves the match."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

from tb_epochs_plugin.model.timeline import EPSILON
from tb_epochs_plugin.views.ranking.results import Result

_TRANSFORMERS = re.compile(r"checkpoint-([0-9]{1,15})")
_LIGHTNING = re.compile(r"(?<![a-z])(epoch|step)=([0-9]{1,15})(?![0-9])")


def checkpoint_of(result: Result, paths: Sequence[str]) -> str | None:
    """Return the only one of the training's `paths` that was saved at its chosen place."""
    matching = [path for path in paths if _matches(path.rpartition("/")[2], result)]
    return matching[0] if len(matching) == 1 else None


def _matches(name: str, result: Result) -> bool:
    place = result.place
    epoch, step = (
        None if axis in place.estimated else place.at[axis] for axis in ("epoch", "step")
    )
    if whole := _TRANSFORMERS.fullmatch(name):
        return step == int(whole[1])
    # Lightning names the epoch from 0 and the updates done, and logs at one step less.
    told = {axis: int(number) for axis, number in _LIGHTNING.findall(name)}
    begun = math.ceil((place.at["epoch"] or 0) - EPSILON)
    if told.get("epoch", begun - 1) != begun - 1:
        return False
    if "step" in told:
        steps = result.chooser.positions("step")
        if step is None or steps is None or told["step"] - step not in (0, 1):
            return False
        return "epoch" in told or int((abs(steps - step) <= 1).sum()) == 1
    # An epoch alone proves nothing where it has several evaluations.
    epochs = result.chooser.positions("epoch")
    is_once = epochs is not None and bool((abs(epochs - epochs.round()) < EPSILON).all())
    return bool(told) and epoch is not None and is_once
