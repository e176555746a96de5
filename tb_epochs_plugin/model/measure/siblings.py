"""A start that was soon stopped counts epochs as the longer trainings of its directory do."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from tb_epochs_plugin.model.measure.ends import Ends
from tb_epochs_plugin.model.measure.log import Log
from tb_epochs_plugin.model.measure.written import evaluated_at
from tb_epochs_plugin.model.tolerances import ENOUGH, SAME_LENGTH
from tb_epochs_plugin.model.training import Layout, Training


def layout_of(log: Log, ends: Ends | None) -> Layout | None:
    """Return how a training logs, with the epochs of `ends` if it has enough to tell them."""
    progress = log.progress
    if progress.rebuilt_from is not None or not progress.fresh:
        return None
    interval = progress.interval if len(progress) > 1 else None
    layout = Layout((progress.lead.key, progress.first), interval)
    if ends is None or len(ends.epoch) < 2 or len(progress) < ENOUGH:
        return layout
    if ends.ticks_are_epochs:
        return layout._replace(shift=ends.shift)
    ticks = (ends.low.item(-1) + ends.high.item(-1)) / 2 - progress.origin
    return layout._replace(steps=round(ticks / ends.epoch.item(-1)))


def layouts_to_follow(trainings: Iterable[Training]) -> Iterator[tuple[str, Layout]]:
    """Yield the name of each training that tells too little, with what its siblings agree on."""
    shown: dict[object, list[Layout]] = defaultdict(list)
    short = []
    for training in trainings:
        if training.number and (layout := training.layout):
            if layout.steps or layout.shift is not None:
                shown[training.directory, layout.start].append(layout)
            elif training.timeline.source in ("unknown", "assumed"):
                short.append((training, layout))
    agreed = {key: _agreed(layouts) for key, layouts in shown.items()}
    for training, own in short:
        layout = agreed.get((training.directory, own.start))
        if layout and own.interval in (None, layout.interval):
            yield training.name, layout


def _agreed(layouts: list[Layout]) -> Layout | None:
    layouts.sort(key=lambda layout: layout.steps or 0)
    least, most = layouts[0].steps or 0, layouts[-1].steps or 0
    alike = len({(layout.interval, layout.shift) for layout in layouts}) == 1
    return layouts[len(layouts) // 2] if alike and most - least <= 2 * SAME_LENGTH * most else None


def as_siblings(log: Log, siblings: Layout | None) -> Iterator[Ends]:
    """Epochs are as long as the siblings', and this log has nothing against that."""
    progress, steps = log.progress, siblings.steps if siblings else None
    if not steps or progress.last - progress.origin >= 2 * steps:
        return
    end, slack = progress.origin + steps, SAME_LENGTH * steps + 1
    fits, evaluated = progress.last <= end + slack, False  # past an end, an evaluation is due
    for counter in log.evaluations[:1]:
        low, high = evaluated_at(counter)
        if evaluated := len(low) > 0:
            fits = len(low) == 1 and low[0] - slack <= end <= high[0] + slack
            end = float(np.clip(end, low[0], high[0]))
    if fits:
        tick = np.array([end])
        ends = Ends("siblings", np.ones(1), tick, tick, exact=np.zeros(1, bool))
        ends.beyond = "open" if evaluated else "steady"
        yield ends
