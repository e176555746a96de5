"""Which records and side files hold the hyperparameters of which training."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from tb_epochs_plugin.conventions.layout import parent_of
from tb_epochs_plugin.hparams.sources import Hyperparameters
from tb_epochs_plugin.model.training import Training
from tb_epochs_plugin.reading.snapshot import EventFile

SideFiles = tuple[tuple[str, bytes], ...]  # paths and contents, the farthest first

_HYDRA = ".hydra/config.yaml"
_NONE = Hyperparameters()


def side_files_by_directory(
    side_files: Mapping[str, bytes], runs: Mapping[str, Iterable[str]]
) -> dict[str, SideFiles]:
    """Return the side files that speak for each directory of trainings, given its `runs`.

    A file above it does so if there is no other such directory below, or if it is Hydra's.
    """
    if not side_files:
        return {}
    beside: dict[str, list[tuple[str, bytes]]] = defaultdict(list)
    for path in sorted(side_files, key=lambda path: (_HYDRA not in path, path)):
        directory = parent_of(parent_of(path) if path.endswith(_HYDRA) else path)
        beside[directory].append((path, side_files[path]))
    below = Counter(above for directory in runs for above in _above(directory))

    def of(directory: str) -> Iterator[tuple[str, bytes]]:
        for above in reversed(list(_above(directory))):
            for path, content in beside.get(above, ()):
                if path.endswith(_HYDRA) or below[above] == 1:
                    yield path, content
        for run in dict.fromkeys([directory, *runs[directory]]):
            yield from beside.get(run, ())

    return {directory: tuple(of(directory)) for directory in runs}


def hyperparameters_of(
    trainings: Sequence[Training], files: Sequence[EventFile], side_files: SideFiles
) -> list[Hyperparameters]:
    """Return those of each of one directory's `trainings`, which were read from `files`.

    A record belongs to the training that began last before it. Side files belong to the last
    training, which has written them anew.
    """
    found = [_NONE] * len(trainings)
    records = sorted((file for file in files if file.hparams or file.args), key=_opened)
    if not records and not side_files:
        return found
    order = [index for index, training in enumerate(trainings) if not training.empty]
    if len(order) > 1:
        order.sort(key=lambda index: trainings[index].written)
    # A training began when the file with its first point was opened.
    openings = [0, *sorted(_opened(file) for file in files if file.scalars)]
    firsts = (trainings[index].written[0] for index in order[1:])
    beginnings = [openings[bisect_right(openings, first, 1) - 1] or first for first in firsts]
    own = defaultdict(list)
    for file in records:
        own[bisect_right(beginnings, _opened(file))].append(file)
    for place, index in enumerate(order):
        found[index] = Hyperparameters(tuple(own[place]), side_files if index == order[-1] else ())
    return found


def _above(directory: str) -> Iterator[str]:
    while directory != ".":
        directory = parent_of(directory)
        yield directory


def _opened(file: EventFile) -> float:
    return file.opened or 0
