"""Megatron and its kin write each value again as `<tag> vs samples`, at the samples seen."""

from __future__ import annotations

import re
from dataclasses import replace

from tb_epochs_plugin.conventions.labels import Label, Track
from tb_epochs_plugin.conventions.vocabulary import TRAIN
from tb_epochs_plugin.reading.snapshot import EventFile

_COUNTERS = {
    "samples": Label(TRAIN, "samples_seen", role="samples"),
    "tokens": Label(TRAIN, "tokens_seen"),
}
TELLTALE = re.compile(f".+ vs ({'|'.join(_COUNTERS)})")


def correct(tracks: list[Track]) -> list[Track]:
    """Twins are no metrics. The longest of each file becomes a count of samples or tokens."""
    twins = {track for track in tracks if TELLTALE.fullmatch(track.tag) and _is_twin(track)}
    longest: dict[tuple[EventFile, str], Track] = {}
    for twin in sorted(twins, key=lambda track: (len(track), track.tag)):
        longest[twin.file, twin.tag.rpartition(" vs ")[2]] = twin
    return [track for track in tracks if track not in twins] + [*map(_counter, longest.values())]


def _is_twin(track: Track) -> bool:
    original = track.file.scalars.get(track.tag.rpartition(" vs ")[0])
    # The twin's last point may be yet to be written.
    return original is not None and len(original.step) - len(track) in (0, 1)


def _counter(twin: Track) -> Track:
    tag, _, unit = twin.tag.rpartition(" vs ")
    step = twin.file.scalars[tag].step[: len(twin)]
    points = replace(twin.points, step=step, value=twin.points.step.astype(float))
    return replace(twin, label=_COUNTERS[unit], tag=f"vs {unit}", points=points)
