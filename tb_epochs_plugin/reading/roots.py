"""The directories that `--logdir` or `--logdir_spec` names, by the prefix of their runs."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path


def roots_of(logdir: str, spec: str) -> dict[str, str]:
    """Return the paths of `--logdir` or `--logdir_spec` by the prefix of their runs."""
    if logdir or not spec:
        return {"": logdir}
    roots: dict[str, str] = {}
    for entry in spec.split(","):
        has_drive = os.path.splitdrive(entry)[0]  # only on Windows: elsewhere `C` is a name
        named = None if has_drive else re.fullmatch(r"([^:/][^:]*):(?!//|\\)(.+)", entry)
        name, path = named.groups() if named else (entry.strip("/"), entry)
        while name in roots:  # TensorBoard would mix the two
            name += "'"
        roots[name] = os.path.expanduser(path)  # noqa: PTH111 (a Path would spoil a URL)
    return roots if len(roots) > 1 or named else {"": spec}


def path_of(roots: Mapping[str, str], directory: str) -> str:
    """Return a training's directory as a path that holds in any shell, or as a URL."""
    prefixes = [p for p in roots if not p or f"{directory}/".startswith(f"{p}/")]
    if not prefixes:  # the roots are the splits of one training, whose directory holds them
        return path_of({"": next(iter(roots.values()))}, "..")
    prefix = max(prefixes, key=len)
    root = roots[prefix].removeprefix("file://")
    inside = directory.removeprefix(prefix).lstrip("/")
    if "://" in root:
        return f"{root.rstrip('/')}/{inside}".removesuffix("/.")
    return str(Path(root, inside).expanduser().absolute())


def roots_named(logdir: str) -> dict[str, str]:
    """Return the roots of the tab's logdir, which may be given as `--logdir_spec` takes it."""
    return {"": logdir} if os.path.isdir(logdir) else roots_of("", logdir)  # noqa: PTH112


def name_of(path: str) -> str:
    """Return the last part of a path or a URL, in characters that any file can hold."""
    return os.fsencode(Path(path).resolve().name).decode(errors="backslashreplace")


def folder_of(roots: Mapping[str, str]) -> str:
    return name_of(path_of(roots, "."))
