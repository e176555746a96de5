"""`tb-epochs show`."""

from __future__ import annotations

import argparse
import shlex
import sys
import time
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
from tabulate import tabulate

from tb_epochs_plugin.cli.logdir import add_logdir, trainings_of
from tb_epochs_plugin.conventions.labels import Array
from tb_epochs_plugin.model.catalog import Trainings
from tb_epochs_plugin.model.timeline import Axis
from tb_epochs_plugin.model.training import Stream, Training
from tb_epochs_plugin.views.ranking import wording
from tb_epochs_plugin.views.ranking.notes import exclusions
from tb_epochs_plugin.views.ranking.question import Choices
from tb_epochs_plugin.views.ranking.ranking import Ranking, rank
from tb_epochs_plugin.views.ranking.results import Result
from tb_epochs_plugin.views.ranking.rows import Row
from tb_epochs_plugin.views.text.export import POSITIONS
from tb_epochs_plugin.views.text.printable import printable
from tb_epochs_plugin.views.trainings.summary import missing
from tb_epochs_plugin.views.values.epoch_values import streams_of
from tb_epochs_plugin.views.values.metrics import Metric, metrics_of
from tb_epochs_plugin.views.values.splits import split_key

HELP = "a table per training, and the best epochs"
_MOST_METRICS = 4
_FIRST_ROWS, _LAST_ROWS = 2, 4  # of a table that is shortened, beside its best row
_LONGEST_TABLE = 12  # rows, in a terminal


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_logdir(parser)
    parser.add_argument(
        "--why", action="store_true", help="each training's reading, its evidence, and its rivals"
    )
    parser.add_argument("--metric", help="to choose the best epochs by; default: as in `best`")
    parser.add_argument("--split", help="to choose them on; default: the first held-out one")
    parser.add_argument("--best", choices=("lower", "higher"), help="default: as the metric tells")


def run(flags: argparse.Namespace) -> None:
    if flags.why:
        shown = [one for one in trainings_of(flags).by_name.values() if not one.empty]
        print(*("\n".join(map(printable, _why(training))) for training in shown), sep="\n\n")
        return
    lower = flags.best and flags.best == "lower"
    question = flags.metric, flags.split, lower
    print(*report(trainings_of(flags), *question, shorten=sys.stdout.isatty()), sep="\n\n")


def report(
    trainings: Trainings,
    name: str | None,
    split: str | None,
    lower_is_better: bool | None,
    *,
    shorten: bool = False,
) -> Iterator[str]:
    """Yield a paragraph for each training, and then the best epochs of the metric `name`."""
    metrics = [metric for metric in metrics_of(trainings) if not metric.histogram]
    chosen = [m for m in metrics if name is None or m.name.casefold() == name.casefold()][:1]
    if name is not None and not chosen:
        raise ValueError(
            f"no metric is named {name!r}; there are {_listed(m.name for m in metrics)}"
        )
    if split is not None and chosen and split_key(split) not in map(split_key, chosen[0].splits):
        raise ValueError(
            f"{chosen[0].name} has no split {split!r}, only {_listed(chosen[0].splits)}"
        )
    shown = chosen + [m for m in metrics if m not in chosen and not m.group and not m.folded]
    with_data = [training for training in trainings.by_name.values() if not training.empty]
    ranking = rank(trainings, with_data, {}, Choices(name, split, lower_is_better), time.time())
    for training in with_data:
        best = ranking.results.get(training) if ranking else None
        yield _training(training, shown, best, shorten=shorten)
    if empty := [name for name, training in trainings.by_name.items() if training.empty]:
        yield f"Without data: {printable(_listed(empty))}"
    if ranking:
        yield _best(ranking)


def _listed(names: Iterator[str] | Sequence[str]) -> str:
    first = list(names)
    return ", ".join(first[:20] + ["…"] * (len(first) > 20))


def _number(value: float | str | None, *, count: bool = False, estimated: bool = False) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return "~" * estimated + (f"{value:,.0f}" if count else f"{value:.6g}")


def _table(rows: Sequence[Sequence[str]], headers: Sequence[str], first: str = "right") -> str:
    align = [first] + ["right"] * (len(headers) - 1)
    return tabulate(rows, [printable(h) for h in headers], disable_numparse=True, colalign=align)


def _why(training: Training) -> Iterator[str]:
    yield f"{training.name} ({training.timeline.source}): {training.timeline.evidence}"
    for index, account in enumerate(training.read_accounts()):
        ends = "" if account.epochs is None else f" It ends at epoch {_number(account.epochs)}."
        if index:
            yield f"  Rival, --reading {shlex.quote(account.name)}: {account.claim}{ends}"
        indent = "    " if index else "  "
        yield from (f"{indent}+ {sentence}" for sentence in account.evidence)
        yield from (f"{indent}- {sentence}" for sentence in account.against)


def _training(
    training: Training, metrics: Sequence[Metric], best: Result | None, *, shorten: bool
) -> str:
    timeline = training.timeline
    lines = [f"{training.name} ({timeline.source}): {timeline.evidence}"]
    if "epoch" not in timeline.ramps and (fields := missing(training, "epoch")["fields"]):
        lines.append(f"Give --{fields[0].replace('_', '-')} to see its epochs.")
    for tick in training.restarts:
        axis: Axis = "epoch" if "epoch" in timeline.ramps else "step"
        lines.append(f"Restarted at {axis} {_number(training.position(tick, axis))}.")
    if training.abandoned_points:
        lines.append(f"{training.abandoned_points:,} abandoned points are left out.")
    if training.continues:
        lines.append(f"It continues {training.continues}: --join makes them one.")
    elif training.partners:
        lines.append(f"It may continue {_listed(training.partners)}: --join-to names the one.")
    own = [
        (m, found) for m in metrics if (found := streams_of(training, (m.name.casefold(), False)))
    ]
    streams = [
        stream
        for metric, found in own[:_MOST_METRICS]
        for stream in sorted(
            found, key=lambda s: [*map(split_key, metric.splits)].index(split_key(s.split))
        )
        if stream.per == "epoch" and stream.timeline is timeline
    ]
    if not streams:  # shorter than one epoch, or without any: its last values, at least
        streams = [
            s.take(np.array([len(s) - 1]))
            for _, found in own[:_MOST_METRICS]
            for s in found
            if s.timeline is timeline
        ]
    axes = [*POSITIONS, *(["tokens"] if timeline.ramp("tokens") else [])]
    rows: dict[tuple[float, int], list[str]] = {}
    for column, stream in enumerate(streams):
        places = [(stream.positions(axis), stream.estimated(axis)) for axis in axes]
        key = _row_keys(stream)
        repeat = np.arange(len(key)) - np.searchsorted(key, key)
        for index, value in enumerate(stream.value.tolist()):
            cells = [
                _number(
                    None if at is None else at[index], count=n > 0, estimated=bool(rough[index])
                )
                for n, (at, rough) in enumerate(places)
            ]
            row = rows.setdefault((key[index], repeat[index]), cells + [""] * len(streams))
            row[len(cells) + column] = _number(value)
    text = "\n".join(map(printable, lines))
    if not rows:
        return text
    headers = [
        *axes,
        *(f"{s.split} {s.metric}{_kind(s)}" for s in streams),
    ]
    keys = sorted(rows)
    if not shorten or len(keys) <= _LONGEST_TABLE:
        return f"{text}\n{_table([rows[key] for key in keys], headers)}"
    kept = {*keys[:_FIRST_ROWS], *keys[-_LAST_ROWS:]}
    if best:
        kept |= {(_row_keys(best.chooser)[best.index], 0)} & rows.keys()
    shown = [
        row
        for is_kept, stretch in groupby(keys, kept.__contains__)
        for row in ([rows[key] for key in stretch] if is_kept else [["…"]])
    ]
    hint = f"{len(keys) - len(kept):,} more rows are printed into a pipe, such as `| less`."
    return f"{text}\n{_table(shown, headers)}\n{hint}"


def _row_keys(stream: Stream) -> Array:
    return (stream.tick if stream.epoch is None else stream.epoch).round(6)


def _kind(stream: Stream) -> str:
    return " (last batch)" if stream.per == "batch" else " (mean)" * bool(np.any(stream.mean))


def _remarks(row: Row) -> Iterator[str]:
    (result,) = row.counted
    if result.logged_epoch is not None:
        yield f"logged as epoch {result.logged_epoch}"
    if result.is_mean:
        yield "mean of batches"
    if not row.is_healthy:
        yield "diverged"


def _best(ranking: Ranking) -> str:
    question, score = ranking.question, ranking.question.ranked
    beside = [*question.shown, *question.others]
    rows = [
        [
            printable(row.name + f" ({row.split})" * (row.split != score.split)),
            _number(row.value),
            *(
                _number(row.place.at[a], count=a != "epoch", estimated=a in row.place.estimated)
                for a in POSITIONS
            ),
            wording.worsening(row, question.chooser),
            *map(_number, (row.counted[0].gap, *map(row.counted[0].value_of, beside))),
            ", ".join(_remarks(row)),
        ]
        for row in ranking.rows
    ]
    chooser = question.chooser
    title = f"Best epochs, by {'lowest' if chooser.lower_is_better else 'highest'} {chooser.title}"
    headers = ["training", "best" if chooser == score else score.title, *POSITIONS, "at the end"]
    headers += ["gap to train", *(one.title for one in beside), ""]
    title = printable(title)
    table = f"{title}\n{_table(rows, headers, 'left')}" if rows else f"{title}: no values yet."
    notes = (
        f"{n.lead.capitalize()}, {n.reason}: {_listed(n.trainings)}" for n in exclusions(ranking)
    )
    return "\n".join([table, *map(printable, notes)])
