"""The table that is printed at an epoch's end."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress

from tabulate import tabulate

from tb_epochs_plugin.records import EpochEnd


def print_epoch(end: EpochEnd, splits: Mapping[str, Mapping[str, float]]) -> None:
    """Print a row per metric and a column per split."""
    metrics = dict.fromkeys(metric for values in splits.values() for metric in values)
    rows = [[metric, *(values.get(metric) for values in splits.values())] for metric in metrics]
    title = f"epoch {end.epoch:g}, step {end.step:,}"
    title += f", {end.samples:,} samples" if end.samples else ""
    with suppress(OSError, ValueError):  # a closed pipe or a narrow encoding
        print(tabulate(rows, [title, *splits], floatfmt=".5g"), end="\n\n", flush=True)
