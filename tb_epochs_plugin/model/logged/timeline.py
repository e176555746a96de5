"""The timeline that our logger's records describe."""

from __future__ import annotations

import numpy as np

from tb_epochs_plugin import records
from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.conventions.vocabulary import TRAIN
from tb_epochs_plugin.model.logged.attempts import Attempt, ends_of
from tb_epochs_plugin.model.timeline import EPSILON, IDENTITY, Axis, Ramp, Timeline

_RECORDED = "Epochs were recorded by EpochLogger."
_NO_SIZE = "and was given neither `dataset_size` nor `steps_per_epoch`."


def timeline_of(path: list[Attempt]) -> Timeline:
    """Return the timeline of attempts that continue each other."""
    start = path[-1].start
    epoch, step, exact = _landmarks(path)
    whole = float(epoch[0]), float(epoch[-1])
    counts = {unit: _counts(path, unit) for unit in records.COUNT_TAGS}
    reached = [start.step, step[-1], *(ramp.tick[-1] for ramp in counts.values() if ramp)]
    batches = (t for t in path[-1].tracks() if not t.label.held_out and t.label.rate != "epoch")
    last = max([*reached, *(track.points.step[-1] for track in batches)])
    if last == 0 and len(epoch) > 1:  # only epochs were logged
        ramp = Ramp.line(0, 1, 1, exact=True)
        return Timeline("logger", _RECORDED, {"epoch": ramp}, whole, start.sub_epochs)
    ramps: dict[Axis, Ramp] = {"step": IDENTITY}
    ramps |= {unit: ramp for unit, ramp in counts.items() if ramp}
    if found := _epochs(epoch, step, exact, ramps.get("samples"), last, start):
        ramps["epoch"] = found
    evidence = _RECORDED if found else _why_no_epochs(path[-1])
    return Timeline("logger", evidence, ramps, whole, start.sub_epochs)


def _why_no_epochs(last: Attempt) -> str:
    if all(file.start.split != TRAIN for file in last.files):
        return f"EpochLogger keeps its epochs in the directory `{TRAIN}`, whose files are missing."
    if any(file.closed for file in last.files):
        return f"EpochLogger was closed before any `end_epoch`, {_NO_SIZE}"
    return f"EpochLogger has not finished its first epoch, {_NO_SIZE}"


def _landmarks(path: list[Attempt]) -> tuple[Array, Array, Array]:
    """Return the epochs that were begun or ended, their steps, and which of them are exact."""
    starts = [one.start for one in path if not (one.start.counted and one.counted_are_void)]
    ends = ends_of(path)
    epoch = np.append([one.epoch for one in starts], ends["epoch"])
    step = np.append([one.epoch_step for one in starts], ends["step"])
    counted = np.append([one.counted for one in starts], ends["counted"]).astype(bool)
    order = np.argsort(epoch, kind="stable")
    epoch, step, counted = epoch[order], np.maximum.accumulate(step[order]), counted[order]
    new = np.append(True, (np.diff(epoch) > 0) | (np.diff(step) > 0))
    epoch, step, counted = epoch[new], step[new], counted[new]
    # Where the records of some ends were lost, an estimate stands between their neighbours.
    lost = np.flatnonzero((np.diff(epoch) * path[-1].start.sub_epochs > 1.001) & ~counted[1:])
    return (
        np.insert(epoch, lost + 1, (epoch[lost] + epoch[lost + 1]) / 2),
        np.insert(step, lost + 1, (step[lost] + step[lost + 1]) / 2),
        np.insert(np.ones(len(epoch), bool), lost + 1, False),
    )


def _counts(path: list[Attempt], unit: str) -> Ramp | None:
    """Return the ramp to the samples or tokens seen, which is exact where they were recorded."""
    parts = [pair for attempt in path for pair in attempt.counts(unit) if pair[1].any()]
    if not parts:
        return None
    if path[0].start.epoch_step == 0:
        parts.insert(0, (np.zeros(1), np.zeros(1)))
    step, count = (np.concatenate(column, dtype=float) for column in zip(*parts, strict=True))
    order = np.argsort(step, kind="stable")  # quick, since each part is in order
    step, count = step[order], count[order]
    kept = np.append(True, step[1:] > step[:-1]) & ((count > 0) | (step == 0))
    if kept.sum() < 2:
        return None
    step, count = step[kept], np.maximum.accumulate(count[kept])
    return Ramp(step, count, np.ones(len(step), bool), straight=False)


def _epochs(
    epoch: Array, step: Array, exact: Array, samples: Ramp | None, last: float, start: records.Start
) -> Ramp | None:
    """Within an epoch, progress goes by samples where those are known, and else by steps."""
    # Of epochs that end at one step, batches lead up to the first and go on from the last.
    by_samples = samples is not None and not (start.steps_per_epoch and not start.dataset_size)
    progress = samples if samples and by_samples else IDENTITY
    done, reached = progress(step), progress.at(last)
    # A logger may have been adopted inside an epoch.
    following = (np.floor(epoch[-1] * start.sub_epochs + EPSILON) + 1) / start.sub_epochs
    stated = start.dataset_size if by_samples else start.steps_per_epoch
    if stated:
        length = stated * (following - epoch[-1])
    elif len(step) > 1 and epoch[-1] > epoch[-2]:
        length = (done[-1] - done[-2]) / (epoch[-1] - epoch[-2]) * (following - epoch[-1])
    elif epoch[-1] > 0 and done[-1] > 0:  # resumed in a new directory
        length = done[-1] / epoch[-1] * (following - epoch[-1])
    else:
        return None
    longer = reached > done[-1] + length or length <= 0
    end = reached + max(1, 0.01 * (reached - done[-1])) if longer else done[-1] + length
    # Without a stated length, the epoch under way is taken to be as long as the last one.
    exact = np.append(exact, bool(stated) and not longer)
    ramp = Ramp(np.append(done, end), np.append(epoch, following), exact)
    if progress is IDENTITY:
        return ramp
    return Ramp(progress.tick, ramp(progress.value), ramp.is_exact(progress.value))
