"""What a report holds of a scene: what that shows, and nothing of the hidden trainings."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from tb_epochs_plugin.model.catalog import Trainings
from tb_epochs_plugin.model.timeline import Axis
from tb_epochs_plugin.model.training import Training
from tb_epochs_plugin.settings.view import View
from tb_epochs_plugin.views.scene.stage import Scene, chart_name
from tb_epochs_plugin.views.trainings.differences import MOST_IN_LABEL, Difference
from tb_epochs_plugin.views.trainings.overview import overview
from tb_epochs_plugin.views.values.metrics import Metric, metrics_of
from tb_epochs_plugin.views.values.splits import split_key

MOST_SETTINGS = 8  # as many as the ranking has columns for


@dataclass(frozen=True)
class Contents:
    title: str
    scene: Scene
    charts: Sequence[Metric] = ()  # by default those that the scene has

    @property
    def found(self) -> Trainings:
        return self.scene.shown_logdir

    @property
    def axis(self) -> Axis:
        return self.scene.axis

    @property
    def groups(self) -> Mapping[str, Sequence[Training]]:
        return self.scene.selection.groups

    @cached_property
    def metrics(self) -> Sequence[Metric]:
        """One chart each: those that pass the filter, and the one that is ranked by."""
        if self.charts:
            return self.charts
        scene = self.scene
        ranked = scene.ranking.question.ranked.metric if scene.ranking else None
        return [one for one in metrics_of(self.found) if scene.finds(one) or one.name == ranked]

    @cached_property
    def settings(self) -> list[Difference]:
        """Those in its labels and its ranking. No list of secrets is complete, so no other goes."""
        scene, shown = self.scene, set(self.scene.differing[:MOST_SETTINGS])
        for differing in (scene.differing, scene.differing_listed):
            told = [one for one in differing if not one.in_names]
            for values in (training.hparams.settings for training in scene.shown):
                shown.update([one for one in told if one.of(values) is not None][:MOST_IN_LABEL])
        held = (one for one in scene.settings.differing if one in shown)
        return [one for one in held if any(one.of(t.hparams) is not None for t in scene.shown)]

    @cached_property
    def view(self) -> View:
        """The choices that it opens with. None of them names what it leaves out."""
        own, charts = self.scene.view, set(map(chart_name, self.metrics))
        splits = {split_key(split) for metric in self.metrics for split in metric.splits}
        sections = {"", *(metric.group for metric in self.metrics)}

        def held(names: Iterable[str]) -> list[str]:
            return [name for name in names if name in charts]

        def split(name: str | None) -> str | None:
            return name if split_key(name or "") in splits else None

        def column(name: str) -> bool:
            """Its id is a word of ours, or ends in a setting or a metric."""
            ends = (*charts, *(one.key for one in self.settings))
            return not re.search("[:/]", name) or name.endswith(ends)

        return replace(
            View(),
            **{key: getattr(own, key) for key in _NAMELESS},
            axis=self.axis,
            hidden_splits=list(filter(split, own.hidden_splits)),
            pinned=held(own.pinned),
            enlarged=held(own.enlarged),
            log_y=held(own.log_y),
            outliers=held(own.outliers),
            y_range=[pair for pair in own.y_range if pair[0] in charts],
            flipped=[one for one in own.flipped if one.partition("group:")[2] in sections],
            best_metric=own.best_metric if own.best_metric in charts else None,
            best_split=split(own.best_split),
            lower_is_better=own.lower_is_better if own.best_metric in (None, *charts) else None,
            directions=[pair for pair in own.directions if pair[0] in charts],
            show=own.show and list(filter(column, own.show)),
            baseline=own.baseline if own.baseline in (*self.found.by_name, *self.groups) else None,
            select_on=split(own.select_on),
            sort_by=own.sort_by if column(own.sort_by or "") else None,
        )

    def overview(self) -> dict[str, Any]:
        """A report has no logdir, so nothing in it can be joined, and no time is counted down."""
        told = overview(self.found, self.metrics, self.title, self.scene.now)
        past: dict[str, Any] = {
            "seconds_left": None,
            "continues": None,
            "partners": [],
            "given": {},
        }
        trainings = [
            one
            | past
            | {"hparams": [setting.of(training.hparams) for setting in self.settings]}
            | {"notices": [notice for notice in one["notices"] if "not joined" not in notice]}
            for one, training in zip(told["trainings"], self.found.by_name.values(), strict=True)
        ]
        return told | {
            "trainings": trainings,
            "differences": self.settings,
            "shared_hparams": [],
            "notices": self._not_of_hidden(told["notices"]),
        }

    def _not_of_hidden(self, notices: Sequence[str]) -> list[str]:
        """Leave out the notices about files in the directories of other trainings."""
        held = [f"{training.directory}/" for training in self.scene.shown] if notices else []
        others = {t.directory for t in self.scene.found.by_name.values()} if notices else set()
        hidden = [f"{one}/" for one in others if not any(h.startswith(f"{one}/") for h in held)]
        places = [re.escape(one[:-1]) for one in hidden if one != "./"]
        about = re.compile(rf"(?<![^\s/'\"`])(?:{'|'.join(places)})(?![^\s/:.,'\"`])")
        return [notice for notice in notices if not (places and about.search(notice))]


_NAMELESS = (
    *("per", "zoom", "log_x", "smoothing", "abandoned", "band"),
    *("target", "budget", "descending"),
)
