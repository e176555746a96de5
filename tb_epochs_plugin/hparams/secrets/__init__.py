"""Hides the secrets among hyperparameters. Settings pass here when they are read or logged.

A value is hidden for its name (`names`) or for its look (`looks`). A value may also be text with
names of its own (`texts`), such as a command line or a printed object.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import lru_cache

from tb_epochs_plugin.hparams.secrets.looks import HIDDEN, hide_by_look
from tb_epochs_plugin.hparams.secrets.names import is_secret
from tb_epochs_plugin.hparams.secrets.texts import hide_named

__all__ = ["HIDDEN", "hide", "without_secrets"]


def without_secrets(settings: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Yield each key and value, in order, with HIDDEN in the place of any secret."""
    for key, value in settings.items():
        # Lightning flattens `[{name: HF_TOKEN, value: …}]` into two settings.
        section = key.removesuffix("value")
        name = section + settings.get(f"{section}name", "value") if section != key else key
        yield hide("", key), hide(name, value)


@lru_cache(maxsize=1 << 14)
def hide(name: str, value: str) -> str:
    """Return `value` without its secrets. `name` holds its sections too, as in `wandb.key`."""
    return HIDDEN if is_secret(name, value) else hide_named(hide_by_look(name, value))
