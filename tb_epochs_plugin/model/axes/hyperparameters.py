"""Which records and side files hold the hyperparameters of which training."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Protocol

from tb_epochs_plugin.conventions.layout import parent_of
from tb_epochs_plugin.reading.snapshot import EventFile

SideFiles = tuple[tuple[str, bytes], ...]  # paths and contents, the farthest first
Sources = tuple[tuple[EventFile, ...], SideFiles]  # the fields of `Hyperparameters`

_HYDRA = ".hydra/config.yaml"


class _Training(Protocol):
    has_data: bool

    @property
    def began(self) -> float: ...


def side_files_by_directory(
    side_files: Mapping[str, bytes], directories: Iterable[tuple[str, Collection[EventFile]]]
) -> dict[str, SideFiles]:
    """Return the side files that speak for each directory of trainings, given its event files.

    A file above it does so if there is no other such directory below, or if it is Hydra's.
    """
    if not side_files:
        return {}
    beside: dict[str, list[tuple[str, bytes]]] = defaultdict(list)
    for path in sorted(side_files, key=lambda path: (_HYDRA not in path, path)):
        directory = parent_of(parent_of(path) if path.endswith(_HYDRA) else path)
        beside[directory].append((path, side_files[path]))
    files = dict(directories)
    below = Counter(above for directory in files for above in _above(directory))

    def of(directory: str) -> Iterator[tuple[str, bytes]]:
        for above in reversed(list(_above(directory))):
            for path, content in beside.get(above, ()):
                if path.endswith(_HYDRA) or below[above] == 1:
                    yield path, content
        for run in dict.fromkeys([directory, *(file.run for file in files[directory])]):
            yield from beside.get(run, ())

    return {directory: tuple(of(directory)) for directory in files}


def sources_of(
    trainings: Sequence[_Training], files: Collection[EventFile], side_files: SideFiles
) -> list[Sources]:
    """Return those of each of one directory's `trainings`, which were read from `files`.

    A record belongs to the training that began last before it. Side files belong to the last
    training, which has written them anew.
    """
    found: list[Sources] = [((), ())] * len(trainings)
    records = sorted([file for file in files if file.hparams or file.args], key=_opened)
    if not records and not side_files:
        return found
    order = [index for index, training in enumerate(trainings) if training.has_data]
    if len(order) > 1:
        order.sort(key=lambda index: trainings[index].began)
        openings = [0, *sorted(_opened(file) for file in files if file.scalars)]
        for earlier, later in pairwise(order):
            # A training began when the file with its first point was opened.
            first = trainings[later].began
            began = openings[bisect_right(openings, first, 1) - 1] or first
            count = bisect_left(records, began, key=_opened)
            found[earlier], records = (tuple(records[:count]), ()), records[count:]
    for last in order[-1:]:
        found[last] = tuple(records), side_files
    return found


def _above(directory: str) -> Iterator[str]:
    while directory != ".":
        directory = parent_of(directory)
        yield directory


def _opened(file: EventFile) -> float:
    return file.opened or 0
