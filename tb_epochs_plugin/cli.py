"""The `tb-epochs` command."""

from __future__ import annotations

import argparse
import io
import json
import os
import sys
from collections.abc import Sequence
from dataclasses import replace

import fsspec

from tb_epochs_plugin import demo
from tb_epochs_plugin.flags import add_given, given_of
from tb_epochs_plugin.model.catalog import Trainings
from tb_epochs_plugin.model.given import NOTHING, Given
from tb_epochs_plugin.reading.snapshot import GIVEN_FILE
from tb_epochs_plugin.report import report
from tb_epochs_plugin.table import notices, read
from tb_epochs_plugin.terminal import printable
from tb_epochs_plugin.views.export import all_rows, exported_per, to_csv


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    flags = _parser().parse_args(arguments)
    try:
        flags.run(flags)
        sys.stdout.flush()
    except BrokenPipeError:  # `| head` has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (OSError, ValueError, ImportError) as error:
        _warn(f"error: {error}")
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("tb-epochs", description="TensorBoard logs, by epoch.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, text: str, directory: str | None) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=text, description=text)
        if directory:
            sub.add_argument("logdir", metavar=directory)
            given = sub.add_argument_group("what the logs do not tell")
            add_given(given)
            given.add_argument(
                "--join",
                action=argparse.BooleanOptionalAction,
                help="append each resumed training to the sibling that it continues",
            )
        return sub

    sub = command("demo", "train small real models, and open them in TensorBoard", None)
    sub.add_argument("--port", type=int, help="default: the first free one from 6006")
    sub.set_defaults(run=lambda flags: demo.run(flags.port))
    sub = command("show", "a table per training, and the best epochs", "LOGDIR")
    sub.add_argument("--metric", help="to choose the best epochs by; default: the first loss")
    sub.add_argument("--split", help="to choose them on; default: the first held-out one")
    sub.add_argument("--best", choices=("lower", "higher"), help="default: guessed from the name")
    sub.set_defaults(run=_show)
    sub = command("export", "every point as CSV, on standard output", "LOGDIR")
    sub.add_argument("--per", choices=("epoch", "batch"), default="epoch", help="default: epoch")
    sub.add_argument("--abandoned", action="store_true", help="add what restarts left behind")
    sub.set_defaults(run=_export)
    sub = command("map", f"save settings in DIR/{GIVEN_FILE}, for the trainings under DIR", "DIR")
    sub.set_defaults(run=_map)
    return parser


def _warn(text: str) -> None:
    print(f"tb-epochs: {printable(text)}", file=sys.stderr)


def _given(flags: argparse.Namespace) -> Given:
    return replace(given_of(flags), join=flags.join)


def _read(flags: argparse.Namespace) -> Trainings:
    trainings = read(flags.logdir, _given(flags))
    for notice in notices(trainings):
        _warn(notice)
    if all(training.empty for training in trainings.by_name.values()):
        _warn(f"no event file under {flags.logdir} holds any values")
    return trainings


def _show(flags: argparse.Namespace) -> None:
    lower = flags.best and flags.best == "lower"
    print(*report(_read(flags), flags.metric, flags.split, lower), sep="\n\n")


def _export(flags: argparse.Namespace) -> None:
    trainings = _read(flags)
    for name, training in trainings.by_name.items():
        if flags.per == "epoch" and not training.empty:
            if training.timeline.source == "assumed":
                _warn(f"{name}: its epochs are assumed. {training.timeline.evidence}")
            elif "epoch" not in training.timeline.ramps:
                _warn(
                    f"{name}: its epochs are unknown. Give --steps-per-epoch, or use --per batch."
                )
            elif any(s.per != exported_per(s) for s in training.streams):
                _warn(f"{name}: some of its values have no known epoch, and are in --per batch.")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    for text in to_csv(all_rows(trainings, flags.per, abandoned=flags.abandoned)):
        on_terminal = sys.stdout.isatty()
        sys.stdout.write("\n".join(map(printable, text.split("\r\n"))) if on_terminal else text)


def _map(flags: argparse.Namespace) -> None:
    given = _given(flags)
    if given == NOTHING:
        raise ValueError("nothing to save: give --steps-per-epoch or another setting")
    system, directory = fsspec.core.url_to_fs(flags.logdir)
    if not system.isdir(directory):
        raise NotADirectoryError(f"{flags.logdir} is not a directory")
    path = f"{directory}/{GIVEN_FILE}"
    if system.exists(path):
        try:
            given = given.over(Given.from_json(system.cat_file(path)))
        except ValueError as error:
            raise ValueError(
                f"{path} is left as it is, because {error}. Fix or delete it."
            ) from error
    # Written beside and then moved, so that a full disk loses no earlier settings.
    system.pipe_file(f"{path}.new", json.dumps(given.to_dict(), indent=2).encode() + b"\n")
    system.mv(f"{path}.new", path)
    print(printable(f"Saved {json.dumps(given.to_dict())} in {path}"))
