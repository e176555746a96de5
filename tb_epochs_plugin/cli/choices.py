"""The flags that `plot` and `report` have in common."""

from __future__ import annotations

import argparse
from typing import get_args

from tb_epochs_plugin.cli.selection import add_selection, add_view
from tb_epochs_plugin.views.charts.groups import Band

# The keywords of `with_flags` that they give.
CHOICES = ("training", "where", "group_by", "group_seeds", "band", "axis", "smoothing", "target")


def add_choices(parser: argparse.ArgumentParser, metric_help: str) -> None:
    add_view(parser)
    for flag, text in (("--metric", metric_help), ("--training", "only this training")):
        parser.add_argument(flag, action="append", default=[], help=f"{text} (can be repeated)")
    add_selection(parser)
    parser.add_argument("--band", choices=get_args(Band), help="of a group; default: deviation")
    parser.add_argument("--axis", help="epoch, step, samples, time, tokens or a counter's tag")
    parser.add_argument("--smoothing", type=float, metavar="WIDTH", help="in axis units")
    parser.add_argument("--target", type=float, metavar="VALUE", help="a value to reach")
