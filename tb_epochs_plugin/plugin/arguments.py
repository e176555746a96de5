"""TensorBoard's logdir and settings as the arguments of a command that the tab shows."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping, Sequence

import msgspec

from tb_epochs_plugin.reading.roots import path_of
from tb_epochs_plugin.settings.given import Given


def arguments_of(roots: Mapping[str, str], flags: Given) -> dict[str, str]:
    """Return `Overview.arguments` of frontend/src/api.ts. They hold in any working directory."""
    paths = ((name, path_of({"": path}, ".")) for name, path in roots.items())
    logdir = ",".join(f"{name}:{path}" if name else path for name, path in paths)
    texts = (
        (key, value if isinstance(value, str) else msgspec.json.encode(value).decode())
        for key, value in flags.to_dict().items()
    )
    given = [f"--{key.replace('_', '-')}={text}" for key, text in texts]
    return {"logdir": quoted([logdir]), "given": quoted(given)}


def quoted(words: Sequence[str], *, windows: bool = os.name == "nt") -> str:
    """Return `words` as this machine's shell reads them back. cmd.exe knows only double quotes."""
    if not windows:
        return shlex.join(words)
    escaped = (word.replace('"', '\\"') + "\\" * word.endswith("\\") for word in words)
    return " ".join(f'"{word}"' for word in escaped)
