"""What the commands that take a logdir have in common."""

from __future__ import annotations

import argparse
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from tb_epochs_plugin.api.load import notices, read
from tb_epochs_plugin.model.catalog import Trainings
from tb_epochs_plugin.settings.flags import add_given, given_of
from tb_epochs_plugin.settings.given import NOTHING, Given, checked
from tb_epochs_plugin.views.text.printable import printable


class _ShortUsage(argparse.HelpFormatter):
    """One word in the usage line stands for all the settings."""

    def add_usage(self, usage: Any, actions: Any, groups: Any, prefix: Any = None) -> None:
        settings = vars(NOTHING).keys()
        kept = [action for action in actions if action.dest not in settings]
        super().add_usage(usage, [*kept, argparse.Action([], "[GIVEN]")], groups, prefix)


def add_logdir(parser: argparse.ArgumentParser) -> None:
    """Add the logdir, and the flags for what its logs do not tell."""
    parser.add_argument("logdir", metavar="LOGDIR")
    add_settings(parser)


def add_settings(parser: argparse.ArgumentParser) -> None:
    parser.formatter_class = _ShortUsage
    given = parser.add_argument_group("GIVEN, to correct how the logs are read")
    add_given(given)
    given.add_argument(
        "--join",
        action=argparse.BooleanOptionalAction,
        help="append each resumed training to the one that it continues",
    )
    given.add_argument("--join-to", dest="join", metavar="NAME", help="or to this training")


def warn(text: str) -> None:
    print(f"tb-epochs: {printable(text)}", file=sys.stderr)


@contextmanager
def warnings_shown() -> Iterator[None]:
    """Print the warnings of a Python function as the command's own."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_: warn(str(message))
        yield


def settings_of(flags: argparse.Namespace) -> Given:
    return replace(given_of(flags), join=checked("join", flags.join))


def trainings_of(flags: argparse.Namespace) -> Trainings:
    trainings = read(flags.logdir, settings_of(flags))
    for notice in notices(trainings):
        warn(notice)
    if all(training.empty for training in trainings.by_name.values()):
        warn(f"no event file under {flags.logdir} holds any values")
    return trainings
