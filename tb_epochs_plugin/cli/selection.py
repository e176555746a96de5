"""The flags that choose and group trainings by their hyperparameters."""

from __future__ import annotations

import argparse


def add_view(parser: argparse.ArgumentParser) -> None:
    text = "start from what the tab shows at this URL, in quotes; other flags change it"
    parser.add_argument("--view", metavar="URL", help=text)


def add_selection(parser: argparse.ArgumentParser, *, groups: bool = True) -> None:
    """Add `where`, and with `groups` also `group_by` and `group_seeds`, as `select` takes them."""
    parser.add_argument(
        "--where",
        metavar="KEY=VALUE",
        action="append",
        help="such as lr=0.01, 'lr<=0.05' or state=diverged; a repeated KEY= takes either value",
    )
    if groups:
        either = parser.add_mutually_exclusive_group()
        either.add_argument(
            "--group-by",
            metavar="KEY",
            action="append",
            help="take trainings that agree in these hyperparameters together",
        )
        either.add_argument(
            "--group-seeds",
            action="store_true",
            help="take trainings that differ only in their seed together",
        )
