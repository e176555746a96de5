"""Why a training stands where it does, and what the user can correct."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tb_epochs_plugin.model.catalog import Trainings
from tb_epochs_plugin.model.training import Training
from tb_epochs_plugin.reading.snapshot import Snapshot
from tb_epochs_plugin.settings.entered import Entered
from tb_epochs_plugin.settings.saving import Corrections
from tb_epochs_plugin.views.scene.names import parts_of

_MOST_TAGS = 500
_MOST_EARLIER = 100


def corrections_of(
    found: Trainings, snapshot: Snapshot, entered: Mapping[str, Entered]
) -> Corrections:
    """Return the corrections of the trainings with data, and of those that were joined to them."""
    parts = (part for one in found.by_name.values() if not one.empty for part in parts_of(one))
    places = {part.name: (part.directory, part.number or 1) for part in parts}
    return Corrections(snapshot.given_files, places, entered)


def why(training: Training, found: Trainings) -> dict[str, Any]:
    """Return the `Why` of frontend/src/api.ts."""
    tags = dict.fromkeys(origin.tag for stream in training.streams for origin in stream.origins)
    began = training.written[0]
    before = [one for one in found.by_name.values() if not one.empty and one.written[0] < began]
    latest = sorted(before, key=lambda one: -one.written[1])[:_MOST_EARLIER]
    return {
        "readings": list(training.read_accounts()),
        "tags": list(tags)[:_MOST_TAGS],
        "earlier": list(dict.fromkeys([*training.partners, *(one.name for one in latest)])),
    }
