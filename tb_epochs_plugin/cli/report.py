"""`tb-epochs report`."""

from __future__ import annotations

import argparse
from dataclasses import replace
from pathlib import Path

from tb_epochs_plugin.api.choices import chosen_metrics
from tb_epochs_plugin.api.load import notices
from tb_epochs_plugin.api.view import opened, with_flags
from tb_epochs_plugin.cli.choices import CHOICES, add_choices
from tb_epochs_plugin.cli.logdir import add_logdir, settings_of, warn, warnings_shown
from tb_epochs_plugin.report.contents import Contents
from tb_epochs_plugin.report.page import page

HELP = "the tab as one HTML file, which opens offline"


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="FILE.html")
    add_choices(parser, "only this metric; the first is ranked by")
    add_logdir(parser)


def run(flags: argparse.Namespace) -> None:
    with warnings_shown():
        scene = opened(flags.logdir, flags.view, settings_of(flags))
    for notice in notices(scene.found):
        warn(notice)
    scene = with_flags(scene, **{name: getattr(flags, name) for name in CHOICES})
    charts = list(chosen_metrics(scene.shown_logdir, flags.metric).values()) if flags.metric else []
    if first := next((one.name for one in charts if not one.histogram), None):
        scene = replace(scene, view=scene.view.ranking_by(first, flags.target))
    flags.output.write_bytes(page(Contents(scene.folder, scene, charts)).encode())
