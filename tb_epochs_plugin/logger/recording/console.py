"""The table that is printed at an epoch's end."""

from __future__ import annotations

from collections.abc import Mapping

from tabulate import tabulate

from tb_epochs_plugin.records import EpochEnd


def epoch_table(end: EpochEnd, splits: Mapping[str, Mapping[str, float]]) -> str:
    """Return a row per metric and a column per split."""
    metrics = dict.fromkeys(metric for values in splits.values() for metric in values)
    rows = [[metric, *(values.get(metric) for values in splits.values())] for metric in metrics]
    title = f"epoch {end.epoch:g}, step {end.step:,}"
    title += f", {end.samples:,} samples" if end.samples else ""
    return tabulate(rows, [title, *splits], floatfmt=".5g")
