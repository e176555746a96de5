"""A logdir, read once: for `load` and the command line."""

from __future__ import annotations

import os
import time
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from tb_epochs_plugin.api.progress import progress_bar
from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.conventions.vocabulary import Per
from tb_epochs_plugin.model.catalog import Catalog, Trainings
from tb_epochs_plugin.model.training import Training
from tb_epochs_plugin.reading.logdir import Reader
from tb_epochs_plugin.settings.given import Given
from tb_epochs_plugin.views.text.export import Table, additions_of, all_rows, exported_per
from tb_epochs_plugin.views.text.printable import printable


def load(
    logdir: str | os.PathLike[str],
    per: Per = "epoch",
    *,
    abandoned: bool = False,
    add: str | Iterable[str] = (),
    **given: Any,
) -> dict[str, Array]:
    """Return every point of `logdir` as numpy columns, which `pandas.DataFrame` accepts.

    The columns are those of `tb-epochs export`; an unknown position is NaN. `per="epoch"` gives
    epoch values and evaluations, and `per="batch"` gives batches and all that has no known epoch.
    `abandoned` adds the points that restarts left behind, and `add` the columns `elapsed`, `tokens`
    or `hparams`. `given` takes `steps_per_epoch`, `batch_size`, `dataset_size`, `sub_epochs`,
    `step_counts` and `join`. Anything skipped, contradictory, assumed or left out is a warning.
    """
    if per not in ("epoch", "batch"):
        raise ValueError(f"per must be 'epoch' or 'batch', not {per!r}")
    additions = additions_of(add)
    trainings = read(os.fspath(logdir), Given.parse(given))
    for warning in table_warnings(os.fspath(logdir), trainings, per, additions, keywords=True):
        warnings.warn(warning, stacklevel=2)
    return Table.adding(additions, trainings).columns(all_rows(trainings, per, abandoned=abandoned))


def read(logdir: str, given: Given) -> Trainings:
    """Return the trainings of `logdir`. A long load shows its progress on a terminal."""
    return read_roots({"": logdir}, given, {})[0]


def read_roots(
    roots: Mapping[str, str], given: Given, entered: Mapping[str, Given]
) -> tuple[Trainings, float]:
    """Return the trainings with a view's corrections, and the time at which reading began."""
    now = time.time()
    with progress_bar() as progress:
        snapshot = Reader(roots).refresh(progress)
        if len(snapshot.missing) == len(roots):
            raise FileNotFoundError(f"{printable(','.join(roots.values()))} does not exist")
        return Catalog(given).trainings(snapshot, entered), now


def notices(trainings: Trainings) -> Iterator[str]:
    """Yield all that the user should be warned of."""
    yield from map(printable, trainings.notices)
    for name, training in trainings.by_name.items():
        for notice in training.notices:
            yield printable(f"{name}: {notice}")


def hparams_notices(trainings: Iterable[Training]) -> Iterator[str]:
    """Yield the hyperparameter files that are ignored. Only those who use them read them."""
    return map(printable, dict.fromkeys(n for one in trainings for n in one.hparams.notices))


def table_warnings(
    logdir: str, trainings: Trainings, per: Per, additions: Sequence[str], *, keywords: bool = False
) -> Iterator[str]:
    """Yield the notices, and what the table lacks or assumes. Advice names flags or `keywords`."""
    yield from notices(trainings)
    length, batches = (
        ("steps_per_epoch", 'per="batch"') if keywords else ("--steps-per-epoch", "--per batch")
    )
    with_values = [training for training in trainings.by_name.values() if not training.empty]
    if not with_values:
        yield printable(f"no event file under {logdir} holds any values")
    if "tokens" in additions and not any(one.timeline.ramp("tokens") for one in with_values):
        yield "no training has counted its tokens, so their column is empty"
    if "hparams" in additions:
        yield from hparams_notices(with_values)
        if not any(training.hparams for training in with_values):
            yield "these logs hold no hyperparameters"
    for training in with_values if per == "epoch" else ():
        name, timeline = printable(training.name), training.timeline
        if timeline.source == "assumed":
            yield f"{name}: its epochs are assumed. {printable(timeline.evidence)}"
        elif "epoch" not in timeline.ramps:
            yield f"{name}: its epochs are unknown. Give {length}, or use {batches}."
        elif any(stream.per != exported_per(stream) for stream in training.streams):
            yield f"{name}: some of its values have no known epoch, and are in {batches}."
