"""Which of a logdir's many files may be a training's table. As few as possible are looked at."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress

from tb_epochs_plugin.reading.limits import MAX_ALIKE_LOOKS
from tb_epochs_plugin.reading.listing import Folder, Found
from tb_epochs_plugin.reading.snapshot import STATE_FILE
from tb_epochs_plugin.reading.tables.cells import header_of

_CHECKPOINT = re.compile(r"checkpoint-.+|last-checkpoint")
_NUMBERING = b"0123456789abcdef"


def csv_logs(folders: Iterable[Folder], is_log: Callable[[Found], bool]) -> Iterator[list[Found]]:
    """Yield, for each folder, its CSV files that are logs.

    Many files whose names differ only in their numbers are a dataset, unless the first or the last
    is a log. Names that were a dataset in many folders are one in the others too.
    """
    datasets = Counter[bytes]()

    def logs(folder: Folder, names: Iterable[str]) -> list[Found]:
        return list(filter(is_log, filter(None, map(folder.find, names))))

    for folder in folders:
        names = []
        for kind, own in _alike(folder.names).items():
            if len(own) <= MAX_ALIKE_LOOKS or (
                datasets[kind] < MAX_ALIKE_LOOKS and logs(folder, [min(own), max(own)])
            ):
                names += own
            else:
                datasets[kind] += 1
        yield logs(folder, sorted(name for name in names if not name.endswith(STATE_FILE)))


def _alike(names: list[str]) -> dict[bytes, list[str]]:
    """Return `names` by what is left of them without their numbers."""
    kinds = "/".join(names).encode(errors="replace").translate(None, _NUMBERING).split(b"/")
    alike = defaultdict(list)
    for kind, name in zip(kinds, names, strict=True):
        alike[kind].append(name)
    return alike


def states(folders: Iterable[Folder]) -> dict[str, list[Folder]]:
    """Return the folders that hold a state of transformers, by their output directory."""
    found = defaultdict(list)
    for folder in folders:
        if STATE_FILE in folder.names:
            parent, _, name = folder.run.rpartition("/")
            found[(parent or ".") if _CHECKPOINT.fullmatch(name) else folder.run].append(folder)
    return found


def has_tables(folders: Sequence[Folder]) -> bool:
    """Tell whether there is any table, without reading one."""

    def is_log(file: Found) -> bool:
        with suppress(OSError):
            return header_of(file) is not None
        return False

    return bool(states(folders)) or any(csv_logs(folders, is_log))
