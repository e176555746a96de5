"""What a reader must be told of a figure's lines. frontend/src/chart/notes.ts is its twin."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from tb_epochs_plugin.model.timeline import Axis
from tb_epochs_plugin.plotting.traces import Trace
from tb_epochs_plugin.views.text.digits import duration, listed

_POWERS = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "K"))


@dataclass(frozen=True)
class Facts:
    """All that a caption needs beside the lines."""

    axis: Axis
    smoothing: float
    band: str
    unplaced: Sequence[str]
    title_of: Callable[[str], str]
    assumed_in: Callable[[str], Sequence[str]]  # a line's trainings whose epochs are assumed


def caption(traces: Sequence[Trace], facts: Facts) -> Iterator[str]:
    """Yield each sentence that applies."""
    axis, lines = facts.axis, [trace.line for trace in traces]

    def titles(names: Iterable[str]) -> str:
        return listed([facts.title_of(name) for name in dict.fromkeys(names)])

    if facts.smoothing:
        yield f"Smoothed by a centred mean over {span(axis, facts.smoothing)}."
    yield from _bands(traces, facts.band)
    if diverged := [mark["member"] for line in lines for mark in line["marks"] if mark["member"]]:
        yield f"Left out of the mean where NaN or Inf: {titles(diverged)}."
    if any(line["percentiles"] is not None for line in lines):
        yield "The line is the median; bands are percentiles, from minimum to maximum."
    faint = {trace.line["per"] for trace in traces if trace.faint}
    if "epoch" in faint:
        yield "Loose dots are the train values of whole epochs."
    if facts.smoothing or "batch" in faint:
        yield f"Faint lines are {'the values before smoothing' if facts.smoothing else 'batches'}."
    if any(line["abandoned"] for line in lines):
        yield "Dotted lines were abandoned at a restart."
    assumed_in = facts.assumed_in if axis == "epoch" else lambda _: ()
    if assumed := [name for line in lines for name in assumed_in(line["training"])]:
        yield f"Epochs are assumed for {titles(assumed)}."
    estimated = [
        trace.line["training"]
        for trace in traces
        if axis in trace.line["estimated"] and not trace.faint
        # Where in its epoch a batch stands is often an estimate, and of no concern to a reader.
        if axis != "epoch" or trace.line["per"] == "epoch"
    ]
    if estimated := [name for name in estimated if not assumed_in(name)]:
        yield f"Positions on this axis are estimated for {titles(estimated)}."
    if facts.unplaced:
        yield f"Not on this axis: {titles(facts.unplaced)}."


def _bands(traces: Sequence[Trace], band: str) -> Iterator[str]:
    groups = [trace.line for trace in traces if trace.line["group"]]
    # Members' first batches lie at different places, which says nothing of the group.
    counted = [line for line in groups if line["per"] == "epoch"] or groups
    if sizes := {int(size) for line in counted for size in line["group"]["members"]}:
        amount = " to ".join(f"{size:,}" for size in sorted({min(sizes), max(sizes)}))
        members = f"{amount} training{'s' * (max(sizes) > 1)}"
        subject = "Lines" if len(groups) == len(traces) else "Lines with a band"
        spread = "span the lowest to the highest" * (band == "range")
        yield f"{subject} are means of {members}; bands {spread or 'are ± one standard deviation'}."


def span(axis: Axis, length: float) -> str:
    """Return a length on an axis, such as `0.5 epochs`."""
    if axis == "time":
        return duration(length)
    if axis in ("epoch", "step"):
        return f"{length:,.12g} {axis}{'s' * (length != 1)}"
    size, letter = next((power for power in _POWERS if length >= power[0]), (1, ""))
    return f"{float(f'{length / size:.4g}'):,.12g}{letter} {axis}"
