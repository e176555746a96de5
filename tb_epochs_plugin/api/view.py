"""The scene of a command: the view in a link from the tab, and the flags on top of it."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, get_args

from tb_epochs_plugin.api.choices import Names, chosen_axis, narrowed, one_of
from tb_epochs_plugin.api.load import read_roots
from tb_epochs_plugin.reading.roots import folder_of, roots_named
from tb_epochs_plugin.settings.entered import entered_in
from tb_epochs_plugin.settings.given import Given
from tb_epochs_plugin.settings.link import view_in
from tb_epochs_plugin.settings.view import View
from tb_epochs_plugin.views.charts.groups import Band
from tb_epochs_plugin.views.scene.grouping import Selection
from tb_epochs_plugin.views.scene.names import parts_of
from tb_epochs_plugin.views.scene.selection import Where, select
from tb_epochs_plugin.views.scene.stage import Scene
from tb_epochs_plugin.views.text.printable import printable
from tb_epochs_plugin.views.trainings.seeds import group_named


def opened(logdir: str, link: str | None, given: Given) -> Scene:
    """Read `logdir` with the corrections in `link`, and return what the tab shows at that URL."""
    view = View() if link is None else view_in(link)
    roots = {"": logdir} if link is None else roots_named(logdir)
    entered, errors = entered_in(view.given)
    found, now = read_roots(roots, given, entered)
    known = {one.name for training in found.by_name.values() for one in parts_of(training)}
    errors |= {name: "this logdir has no such training" for name in entered if name not in known}
    for name, error in errors.items():
        warnings.warn(printable(f"a correction of {name} is ignored: {error}"), stacklevel=3)
    scene = Scene(found, view, folder_of(roots), now)
    if not scene.settings.trainings:
        raise ValueError("no event file in the logdir holds any values")
    if not scene.shown:
        raise ValueError("the view shows none of these trainings; give the logdir of its tab")
    return scene


def with_flags(
    scene: Scene,
    *,
    axis: str | None = None,
    where: Where | None = None,
    group_by: Names | None = None,
    group_seeds: bool = False,
    training: Names = (),
    group: Mapping[str, Names] | None = None,
    rename: Mapping[str, str] | None = None,
    band: str | None = None,
    **choices: Any,
) -> Scene:
    """Return `scene` as the flags change it. `choices` are fields of a view; None changes none."""
    choices["band"] = band and one_of("band", band, get_args(Band))
    view = replace(scene.view, **{key: one for key, one in choices.items() if one is not None})
    chosen = scene.selection
    if where or group_by or group_seeds or training or group:
        among = scene.found if scene.view == View() else scene.shown_logdir
        met = select(among, where, group_by, group_seeds=group_seeds, now=scene.now)
        groups = met.groups if group_by or group_seeds else chosen.groups
        chosen = narrowed(Selection(met.trainings, groups), training, group or {})
        named = [(name, [one.name for one in members]) for name, members in chosen.groups.items()]
        ungrouped = replace(view, group_by="", group_keys=[], group_seeds=False)
        view = replace(ungrouped, only=[one.name for one in chosen.trainings], groups=named)
    if axis is not None or (view.only != scene.view.only and view.axis is None):
        view = replace(view, axis=chosen_axis(chosen.trainings, axis))
    if axis is not None and view.axis != scene.axis:  # a place means nothing on another axis
        view = replace(view, zoom=choices.get("zoom"), smoothing=choices.get("smoothing") or 0)
    known = [*chosen.groups, *(one.name for one in chosen.trainings)]
    renamed = {
        one_of("what is renamed", group_named(name, chosen.groups, chosen.trainings), known): text
        for name, text in (rename or {}).items()
    }
    return replace(scene, view=replace(view, renamed=[*view.renamed, *renamed.items()]))
