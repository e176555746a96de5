"""`tb-epochs export`."""

from __future__ import annotations

import argparse
import io
import sys

from tb_epochs_plugin.api.load import read, table_warnings
from tb_epochs_plugin.cli.logdir import add_logdir, settings_of, warn
from tb_epochs_plugin.views.text.export import ADDITIONS, Table, additions_of, all_rows
from tb_epochs_plugin.views.text.printable import printable

HELP = "every point as CSV, on standard output"


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_logdir(parser)
    parser.add_argument("--per", choices=("epoch", "batch"), default="epoch", help="default: epoch")
    parser.add_argument("--abandoned", action="store_true", help="add what restarts left behind")
    parser.add_argument(
        "--add",
        type=_additions,
        action="extend",
        default=[],
        metavar="COLUMNS",
        help=f"more columns: any of {','.join(ADDITIONS)}",
    )


def _additions(text: str) -> list[str]:
    try:
        return additions_of(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def run(flags: argparse.Namespace) -> None:
    trainings = read(flags.logdir, settings_of(flags))
    for warning in table_warnings(flags.logdir, trainings, flags.per, flags.add):
        warn(warning)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(newline="")
    on_terminal = sys.stdout.isatty()
    table = Table.adding(flags.add, trainings)
    for text in table.csv(all_rows(trainings, flags.per, abandoned=flags.abandoned)):
        sys.stdout.write("\n".join(map(printable, text.split("\r\n"))) if on_terminal else text)
