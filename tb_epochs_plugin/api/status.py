"""`status`: how each training of a logdir stands."""

from __future__ import annotations

import os
import time
import warnings
from typing import Any

from tb_epochs_plugin.api.choices import Names
from tb_epochs_plugin.api.load import notices, read
from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.model.catalog import Trainings
from tb_epochs_plugin.settings.given import Given
from tb_epochs_plugin.views.scene.selection import Where, select
from tb_epochs_plugin.views.scene.stage import only
from tb_epochs_plugin.views.trainings.status import Job, columns, jobs_of
from tb_epochs_plugin.views.values.metrics import metrics_of


def status(
    logdir: str | os.PathLike[str],
    *,
    where: Where | None = None,
    group_by: Names | None = None,
    group_seeds: bool = False,
    **given: Any,
) -> dict[str, Array]:
    """Return a row for each training, the most urgent first, as columns for `pandas.DataFrame`.

    The keywords are the flags of `tb-epochs status`, and the columns are those of its CSV. The
    `state` is `diverged`, `silent`, `running`, `finished`, or None where the log cannot tell.
    `given` is as in `load`.
    """
    now = time.time()
    found = read(os.fspath(logdir), Given.parse(given))
    for notice in notices(found):
        warnings.warn(notice, stacklevel=2)
    return columns(chosen_jobs(found, now, where, group_by, group_seeds=group_seeds))


def chosen_jobs(
    found: Trainings, now: float, where: Where | None, group_by: Names | None, *, group_seeds: bool
) -> list[Job]:
    """Return the chosen trainings as they stood at `now`, or raise a ValueError on the choice."""
    chosen = select(found, where, group_by, group_seeds=group_seeds, now=now)
    return jobs_of(chosen, metrics_of(only(found, chosen.trainings) if where else found), now)
