"""Which of a logdir's many files may be a training's table. As few as possible are looked at."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from tb_epochs_plugin.reading.limits import MAX_ALIKE_LOOKS
from tb_epochs_plugin.reading.listing import Folder, Found
from tb_epochs_plugin.reading.snapshot import STATE_FILE
from tb_epochs_plugin.reading.tables.cells import header_of

_CHECKPOINT = re.compile(r"checkpoint-.+|last-checkpoint")
_NUMBERING = b"0123456789abcdef"


def csv_logs(folder: Folder, is_log: Callable[[Found], bool]) -> Iterator[Found]:
    """Yield the CSV files of `folder` that are logs.

    Many files whose names differ only in their numbers are a dataset, unless the first or the last
    is a log.
    """

    def logs_among(names: Iterable[str]) -> Iterator[Found]:
        return filter(is_log, filter(None, map(folder.find, names)))

    names = folder.names
    if len(names) > MAX_ALIKE_LOOKS:
        kinds = "/".join(names).encode(errors="replace").translate(None, _NUMBERING).split(b"/")
        alike = defaultdict(list)
        for kind, name in zip(kinds, names, strict=True):
            alike[kind].append(name)
        names = [
            name
            for own in alike.values()
            if len(own) <= MAX_ALIKE_LOOKS or any(logs_among([min(own), max(own)]))
            for name in own
        ]
    return logs_among(sorted(name for name in names if not name.endswith(STATE_FILE)))


def states(folders: Iterable[Folder]) -> dict[str, list[Folder]]:
    """Return the folders that hold a state of transformers, by their output directory."""
    found = defaultdict(list)
    for folder in folders:
        if STATE_FILE in folder.names:
            parent, _, name = folder.run.rpartition("/")
            found[(parent or ".") if _CHECKPOINT.fullmatch(name) else folder.run].append(folder)
    return found


def has_tables(folders: Iterable[Folder]) -> bool:
    """Tell whether there is any table, without reading one."""

    def is_log(file: Found) -> bool:
        with suppress(OSError):
            return header_of(file) is not None
        return False

    return any(STATE_FILE in one.names or any(csv_logs(one, is_log)) for one in folders)
