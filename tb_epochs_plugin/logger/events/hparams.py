"""A training's settings, in the record that stock TensorBoard's HParams tab reads."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
from tensorboard.plugins.hparams import summary_v2

from tb_epochs_plugin.hparams.secrets import without_secrets
from tb_epochs_plugin.logger.events.summaries import Value

Hparams = dict[str, bool | float | str]
_MAX_DEPTH = 16  # deeper dicts are shown as text, as is one that holds itself


def flattened(hparams: Mapping[str, Any] | None) -> Hparams:
    """Return the logger's `hparams` argument with dotted names, plain values and no secrets."""
    if not isinstance(hparams, Mapping | None):
        raise TypeError(f"hparams must be a dict, such as vars(args), not {type(hparams).__name__}")
    plain = dict(_items("", hparams or {}, 1))
    texts = {name: _as_typed(value) for name, value in plain.items()}
    return {
        name: plain[given] if text == texts[given] else text
        for given, (name, text) in zip(plain, without_secrets(texts), strict=True)
    }


def session_start(hparams: Hparams, training: str, wall_time: float) -> Value:
    """Return the record. All sessions of one `training` make one row of the stock table."""
    return summary_v2.hparams_pb(hparams, training, wall_time).value[0]


def _items(
    prefix: str, hparams: Mapping[Any, Any], depth: int
) -> Iterator[tuple[str, bool | float | str]]:
    for key in hparams:
        name, value = prefix + _text(key), _value(hparams, key)
        if isinstance(value, Mapping) and value and depth < _MAX_DEPTH:
            yield from _items(f"{name}.", value, depth + 1)
        elif isinstance(value, bool | np.bool_):
            yield name, bool(value)
        elif isinstance(value, Integral) and abs(int(value)) > 2**53:
            yield name, _text(value)  # a seed, which a float would round
        elif isinstance(value, Real):
            yield name, float(str(value) if isinstance(value, np.floating) else value)
        else:
            yield name, _text(value)


def _value(hparams: Mapping[Any, Any], key: Any) -> Any:
    try:
        return hparams[key]
    except Exception:  # Hydra's configs raise for a value that is missing, or cannot be resolved
        return "???"


def _as_typed(value: bool | float | str) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _text(value: object) -> str:
    try:
        return str(value).encode(errors="replace").decode()
    except Exception:  # the user's own class
        return type(value).__name__
