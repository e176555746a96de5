"""`tb-epochs plot`."""

from __future__ import annotations

import argparse

from tb_epochs_plugin.api.plot import COLUMN, plot
from tb_epochs_plugin.cli.choices import CHOICES, add_choices
from tb_epochs_plugin.cli.logdir import add_logdir, settings_of, warnings_shown

HELP = "charts as a PDF, SVG or PNG, fit for a paper"
_AS_THEY_ARE = (
    *("view", "metric", "split", "per", "abandoned", "log_x", "log_y", "x_range", "y_range"),
    *("width", "height", *CHOICES),
)


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help=".pdf, .svg or .png")
    add_choices(parser, "a chart for this metric; default: the view's pinned ones, or the first")

    what = parser.add_argument_group("what to draw")
    what.add_argument("--split", action="append", default=[], help="only this split")
    what.add_argument("--per", choices=("both", "epoch", "batch"), help="default: both")
    what.add_argument("--abandoned", action="store_true", help="add what restarts left behind")
    what.add_argument(
        "--group",
        action="append",
        default=[],
        nargs="+",
        metavar=("NAME", "TRAINING"),
        help="draw these trainings as one mean with a band",
    )

    how = parser.add_argument_group("how to draw it")
    for scale in "xy":
        how.add_argument(f"--log-{scale}", action="store_true")
        how.add_argument(f"--{scale}-range", type=float, nargs=2, metavar=("LOW", "HIGH"))
    how.add_argument(
        "--rename",
        action="append",
        default=[],
        nargs=2,
        metavar=("NAME", "TEXT"),
        help="what the legend calls a training or a group",
    )
    how.add_argument(
        "--width", type=float, default=COLUMN, metavar="INCHES", help=f"default: {COLUMN}"
    )
    how.add_argument("--height", type=float, metavar="INCHES", help="default: to fit")
    add_logdir(parser)


def run(flags: argparse.Namespace) -> None:
    with warnings_shown():
        plot(
            flags.logdir,
            flags.output,
            group={name: members for name, *members in flags.group},
            rename=dict(flags.rename),
            **{name: getattr(flags, name) for name in _AS_THEY_ARE},
            **settings_of(flags).to_dict(),
        )
