"""`tb-epochs best`."""

from __future__ import annotations

import argparse
import io
import shutil
import sys
from collections.abc import Iterator

from tb_epochs_plugin.api.best import additions_of, caveats, estimates, ranked, unfit
from tb_epochs_plugin.api.load import notices
from tb_epochs_plugin.api.view import opened, with_flags
from tb_epochs_plugin.cli.best_text import ranking_text
from tb_epochs_plugin.cli.logdir import add_logdir, settings_of, warn, warnings_shown
from tb_epochs_plugin.cli.selection import add_selection, add_view
from tb_epochs_plugin.views.ranking.arrays import ADDITIONS, arrays_of, as_csv, axes_of
from tb_epochs_plugin.views.ranking.paper import paper_table
from tb_epochs_plugin.views.text.printable import printable

HELP = "which settings won, whether that is more than noise, and the table for a paper"
_CHOICES = ("metric", "split", "best", "select_on", "show", "baseline", "target", "until", "axis")


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_view(parser)
    parser.add_argument("--metric", help="to rank by; default: what such a project is judged by")
    parser.add_argument("--split", help="to rank on; default: the first held-out one")
    parser.add_argument("--best", choices=("lower", "higher"), help="default: as the metric tells")
    parser.add_argument(
        "--select-on",
        metavar="SPLIT",
        help="to choose each epoch on; default for a test: validation",
    )
    parser.add_argument(
        "--show",
        action="append",
        metavar="SPLIT/METRIC",
        help="a column to report at the chosen epoch (can be repeated); default: the test scores",
    )
    parser.add_argument(
        "--baseline", metavar="NAME", help="give each difference to it, with its 95%% interval"
    )
    parser.add_argument("--target", type=float, metavar="VALUE", help="tell who gets there first")
    parser.add_argument(
        "--axis", help="to get there on: epoch, step, samples, time, tokens or a counter's tag"
    )
    parser.add_argument("--until", metavar="AXIS=N", help="a budget: later values do not count")
    add_selection(parser)
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--format", choices=("text", "markdown", "latex"), default="text")
    either.add_argument("--csv", action="store_true", help="with every hyperparameter")
    parser.add_argument(
        "--add",
        action="append",
        default=[],
        metavar="COLUMNS",
        help=f"more columns in the CSV: any of {', '.join(ADDITIONS)}",
    )
    add_logdir(parser)


def run(flags: argparse.Namespace) -> None:
    additions = additions_of(flags.add)
    if additions and not flags.csv:
        raise ValueError("--add gives more columns to --csv")
    with warnings_shown():
        scene = opened(flags.logdir, flags.view, settings_of(flags))
    for notice in notices(scene.found):
        warn(notice)
    scene = with_flags(
        scene, where=flags.where, group_by=flags.group_by, group_seeds=flags.group_seeds
    )
    ranking = ranked(scene, **{name: getattr(flags, name) for name in _CHOICES})
    warnings = list(caveats(ranking))
    if flags.csv:
        _write_csv(as_csv(arrays_of(ranking, additions)))
        axes = [] if "estimated" in additions else axes_of(ranking, additions)
        warnings += [*unfit(ranking), *estimates(ranking, axes)]
    elif flags.format == "text":
        print(ranking_text(ranking, scene, shutil.get_terminal_size().columns))
    else:
        print(paper_table(ranking, flags.format, dict(scene.view.renamed)))
        warnings += unfit(ranking)
    sys.stdout.flush()
    for warning in warnings:
        warn(warning)


def _write_csv(pieces: Iterator[str]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(newline="")
    for text in pieces:
        lines = text.split("\r\n")
        sys.stdout.write("\n".join(map(printable, lines)) if sys.stdout.isatty() else text)
