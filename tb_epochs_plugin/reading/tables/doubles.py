"""A training that has both event files and a table is shown once, from its event files."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from tb_epochs_plugin.reading.snapshot import EventFile, Points

_FLUSH = 300.0  # seconds by which the event files of a running training may lag behind its table


class Events:
    """The event files of a logdir, as far as they tell which tables only repeat them."""

    def __init__(self, files: Sequence[EventFile]) -> None:
        self._files = [file for file in files if file.scalars or file.payloads]

    def are_in(self, directory: str, *, at_any_depth: bool = False) -> bool:
        """Tell whether there are any in `directory`, or in its `train/`."""
        return directory in (self._above if at_any_depth else self._homes)

    def hold(self, table: Sequence[EventFile], written: float | None) -> bool:
        """Tell whether a run holds a loss of `table`, wherever that run lies."""
        for tag, points in table[0].scalars.items():
            with np.errstate(over="ignore"):
                value = points.value.astype(np.float32)
            is_round = np.isclose(value[:3], value[:3].round(2), rtol=1e-6)  # these match by chance
            if "loss" in tag.lower() and not is_round.any():
                for theirs in self._columns_from(value[0]):
                    with np.errstate(over="ignore"):
                        logged = np.concatenate([one.value for one in theirs]).astype(np.float32)
                    lags = written and abs(written - theirs[-1].wall_time[-1]) < _FLUSH
                    common = value[: len(logged)] if lags else value
                    if np.isin(common[np.isfinite(common)], logged).all():
                        return True
        return False

    def _columns_from(self, first: np.float32) -> Iterator[list[Points]]:
        columns, firsts = self._columns
        return (columns[index] for index in np.flatnonzero(firsts == first))

    @cached_property
    def _columns(self) -> tuple[list[list[Points]], np.ndarray]:
        """Each run's points of each tag, and the first value of each."""
        by_tag = defaultdict(list)
        for file in self._files:
            for tag, points in file.scalars.items():
                by_tag[file.run, tag].append(points)
        with np.errstate(over="ignore"):
            firsts = np.array([own[0].value[0] for own in by_tag.values()], np.float32)
        return list(by_tag.values()), firsts

    @cached_property
    def _homes(self) -> set[str]:
        runs = {file.run for file in self._files}
        return runs | {_parent(run) for run in runs if run.rpartition("/")[2] == "train"}

    @cached_property
    def _above(self) -> set[str]:
        found, runs = set[str](), self._homes
        while runs:
            found |= runs
            runs = set(map(_parent, runs)) - found
        return found


def _parent(run: str) -> str:
    return run.rpartition("/")[0] or "."
