"""`tb-epochs status`."""

from __future__ import annotations

import argparse
import io
import math
import sys
import time
from collections.abc import Iterator, Sequence

import numpy as np

from tb_epochs_plugin.api.load import notices
from tb_epochs_plugin.api.progress import progress_bar
from tb_epochs_plugin.api.status import chosen_jobs
from tb_epochs_plugin.cli.logdir import add_logdir, settings_of, trainings_of
from tb_epochs_plugin.cli.selection import add_selection
from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.model.catalog import Catalog, Trainings
from tb_epochs_plugin.reading.logdir import Reader
from tb_epochs_plugin.views.text.csv_text import to_csv
from tb_epochs_plugin.views.text.printable import printable
from tb_epochs_plugin.views.trainings.status import Job, columns

HELP = "which trainings run, have finished, diverged or gone silent"
_INTERVAL = 2.0  # seconds between two looks at the logdir, or more where a look takes long


def add_flags(parser: argparse.ArgumentParser) -> None:
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--watch", action="store_true", help="keep it up to date, until Ctrl+C")
    either.add_argument("--csv", action="store_true", help="for scripts and spreadsheets")
    add_selection(parser)
    add_logdir(parser)


def run(flags: argparse.Namespace) -> None:
    from tb_epochs_plugin.cli import status_screen  # importing rich would slow every command

    if flags.watch:
        status_screen.watch(_looks(flags))
        return
    now = time.time()
    jobs = _jobs(trainings_of(flags), now, flags)
    if flags.csv:
        _write_csv(jobs)
    elif jobs:
        status_screen.show(jobs)


def _jobs(found: Trainings, now: float, flags: argparse.Namespace) -> list[Job]:
    return chosen_jobs(found, now, flags.where, flags.group_by, group_seeds=flags.group_seeds)


def _looks(flags: argparse.Namespace) -> Iterator[tuple[list[Job], list[str]]]:
    """Yield the jobs and the notices, again and again. Only what is new is read."""
    reader, catalog = Reader({"": flags.logdir}), Catalog(settings_of(flags))
    with progress_bar() as progress:
        catalog.trainings(reader.refresh(progress))
    seen = None
    while True:
        now, snapshot = time.time(), reader.refresh()
        if snapshot is not seen:
            seen, found = snapshot, catalog.trainings(snapshot)
        try:
            jobs = _jobs(found, now, flags)
            lack = "does not exist" if snapshot.missing else "holds no values"
            problems = [] if jobs else [f"{flags.logdir} {lack} yet"]
        except ValueError as error:  # a training that meets the choice may yet come
            jobs, problems = [], [str(error)]
        yield jobs, [*map(printable, problems), *notices(found)]
        time.sleep(max(_INTERVAL, 3 * (time.time() - now)))


def _write_csv(jobs: Sequence[Job]) -> None:
    table = columns(jobs)
    rows = (
        {name: _cell(name, column[row : row + 1], job) for name, column in table.items()}
        for row, job in enumerate(jobs)
    )
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(newline="")
    for text in to_csv(list(table), rows):
        lines = text.split("\r\n")
        sys.stdout.write("\n".join(map(printable, lines)) if sys.stdout.isatty() else text)


def _cell(name: str, one: Array, job: Job) -> Array | str:
    """Return a cell with the digits that were logged. A latest value of NaN is no unknown one."""
    (value,) = one.tolist()
    if one.dtype == object:
        return value or ""
    if job.curve and name in ("latest", "best"):
        is_nan = name == "latest" and math.isnan(value)
        return "nan" if is_nan else one.astype(job.curve.stream.value.dtype)
    return f"{value:.0f}" if name != "epoch" and np.isfinite(value) and value % 1 == 0 else one
