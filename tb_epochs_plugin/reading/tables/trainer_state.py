"""transformers' `trainer_state.json`, whose `log_history` holds all that was logged so far."""

from __future__ import annotations

import json
from collections import defaultdict
from typing import Any

import numpy as np

from tb_epochs_plugin.reading.snapshot import Table
from tb_epochs_plugin.reading.tables.sheets import Sheet

_SETTINGS = ("max_steps", "num_train_epochs", "train_batch_size")


def sheet_of(content: bytes, arguments: dict[str, object]) -> Sheet | None:
    """Return its history under the tags that transformers gives TensorBoard, or None if empty.

    Without the training's `arguments`, it has the few settings that the state holds itself.
    Raises a ValueError that says why the file cannot be used.
    """
    try:
        return _sheet(json.loads(content), arguments)
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ValueError(f"it is not valid JSON, or only half-written ({error})") from error
    except (KeyError, TypeError, AttributeError, OverflowError) as error:
        raise ValueError("it has no `log_history` with a step in each entry") from error


def _sheet(state: Any, arguments: dict[str, object]) -> Sheet | None:
    history = state["log_history"]
    cells: dict[str, dict[int, float]] = defaultdict(dict)
    for row, entry in enumerate(history):
        for key, value in entry.items():
            if key != "step" and isinstance(value, int | float):
                cells[_tag(key)][row] = value
    if not history:
        return None
    if not cells:
        raise ValueError("its `log_history` holds no numbers")
    steps = [entry["step"] for entry in history]
    # A checkpoint is often later than the last entry, and tells how far the training has come.
    if state.get("epoch") and (state.get("global_step") or 0) > steps[-1]:
        cells["train/epoch"][len(steps)] = state["epoch"]
        steps.append(state["global_step"])
    columns = {
        tag: (np.fromiter(own, np.uint32), np.fromiter(own.values(), float))
        for tag, own in cells.items()
    }
    control = (state.get("stateful_callbacks") or {}).get("TrainerControl", {}).get("args", {})
    table = Table("updates", progress=True, ended=bool(control.get("should_training_stop")))
    settings = arguments or {key: state[key] for key in _SETTINGS if key in state}
    args = json.dumps(settings | (state.get("trial_params") or {}))
    return Sheet(columns, np.array(steps, np.int64), table, args=args)


def _tag(key: str) -> str:
    split, _, rest = key.partition("_")
    return f"{split}/{rest}" if split in ("eval", "test") and rest else f"train/{key}"


def is_start_of(one: Sheet, other: Sheet) -> bool:
    """Tell whether `other` is a later state of the same training, or the same."""
    logged = (
        (value, other.columns.get(tag, ((), ()))[1])
        for tag, (_, value) in one.columns.items()
        if tag != "train/epoch"
    )
    return bool(one.step[-1] <= other.step[-1]) and all(
        np.array_equal(own, theirs[: len(own)], equal_nan=True) for own, theirs in logged
    )
