"""The `tb-epochs` command."""

from __future__ import annotations

import argparse
import io
import os
import sys
from collections.abc import Sequence

from tb_epochs_plugin.cli import best, cache, demo, export, map, plot, report, show, status
from tb_epochs_plugin.cli.logdir import warn

_COMMANDS = (demo, status, show, best, export, plot, report, map, cache)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows writes files in a code page without `→`
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    flags = _parser().parse_args(arguments)
    try:
        flags.run(flags)
        sys.stdout.flush()
    except BrokenPipeError:  # `| head` has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (OSError, ValueError, ImportError) as error:
        warn(f"error: {error}")
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("tb-epochs", description="TensorBoard logs, by epoch.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in _COMMANDS:
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.HELP, description=module.HELP)
        module.add_flags(command)
        command.set_defaults(run=module.run)
    return parser
