"""From a view to its scene."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from tb_epochs_plugin.model.catalog import Trainings
from tb_epochs_plugin.model.timeline import AXES, Axis
from tb_epochs_plugin.model.training import Training
from tb_epochs_plugin.settings.view import View
from tb_epochs_plugin.views.charts.chart import ChartView
from tb_epochs_plugin.views.charts.decimation import Window
from tb_epochs_plugin.views.ranking.question import Choices
from tb_epochs_plugin.views.ranking.ranking import Ranking, rank
from tb_epochs_plugin.views.scene.colours import group_slots, slots_of
from tb_epochs_plugin.views.scene.conditions import Settings, alternatives, meeting
from tb_epochs_plugin.views.scene.grouping import Groups, Selection, by_pattern, by_settings
from tb_epochs_plugin.views.scene.names import called_after, differing_in, own_names, parts_of
from tb_epochs_plugin.views.scene.palette import COLOURS, Dashes, dashes_of
from tb_epochs_plugin.views.scene.patterns import Search
from tb_epochs_plugin.views.text.digits import listed
from tb_epochs_plugin.views.trainings.differences import Difference, label
from tb_epochs_plugin.views.trainings.seeds import seed_groups
from tb_epochs_plugin.views.trainings.sweep import sweep_of
from tb_epochs_plugin.views.values.metrics import Metric, metrics_of
from tb_epochs_plugin.views.values.splits import split_order

MOST_LINES = 100  # trainings and groups in one chart


@dataclass(frozen=True)
class Look:
    """How a training or a group is shown."""

    name: str  # the user's for it, or else its own
    title: str  # with the settings that tell it from the other shown ones
    label: str  # the settings that tell it from the other listed ones
    colours: tuple[str, str]  # on light and on dark ground


@dataclass(frozen=True)
class Scene:
    """What `view` shows of a logdir. Each part is worked out when it is first asked for."""

    found: Trainings
    view: View
    folder: str  # the logdir's name
    now: float  # when it was read
    complete: bool = True  # false during the first load
    censor: Callable[[str], str] | None = None  # changes each value that goes into a name

    @cached_property
    def settings(self) -> Settings:
        with_data = [training for training in self.found.by_name.values() if not training.empty]
        return Settings(with_data, sweep_of(self.found).overview["differences"], self.now)

    @cached_property
    def called(self) -> dict[str, str]:
        names = {name for training in self.found.by_name.values() for name in _parts(training)}
        return called_after(self.folder, names)

    @cached_property
    def _filtered(self) -> tuple[list[Training], str]:
        """The trainings that pass the filter, and what is wrong with that."""
        conditions, rest, unknown = self.settings.conditions_in(self.view.training_filter)
        search, renamed = Search.of(rest), dict(self.view.renamed)
        passing = [
            training
            for training in self.found.by_name.values()
            if search.finds(*(self.called.get(name, name) for name in _parts(training)))
            or (training.name in renamed and search.finds(renamed[training.name]))
        ]
        for either in alternatives(conditions):
            passing = meeting(passing, either)
        # Directories may be named `lr=0.01` too, so an unknown key is a fault only if none passes.
        if unknown and not passing and (names := [one.name for one in self.settings.differing]):
            return [], f"{listed(unknown)} is none of the settings that differ: {', '.join(names)}."
        return passing, search.problem

    @cached_property
    def shown(self) -> list[Training]:
        """Those that have data, pass the filter and are ticked."""
        only, hidden = set(self.view.only or ()), set(self.view.hidden)
        return [
            training
            for training in self._filtered[0]
            if not training.empty
            if (training.name not in hidden if self.view.only is None else only & _parts(training))
        ]

    @cached_property
    def shown_logdir(self) -> Trainings:
        return only(self.found, self.shown)

    @cached_property
    def seeds(self) -> Groups:
        return seed_groups(self.shown)

    @cached_property
    def _grouped(self) -> tuple[Groups, str]:
        """The groups, and what is wrong with their pattern."""
        view = self.view
        if view.groups:
            shown = {training.name: training for training in self.shown}
            groups = {name: [shown[m] for m in ones if m in shown] for name, ones in view.groups}
            return {name: members for name, members in groups.items() if members}, ""
        if view.group_by:
            try:
                return by_pattern(self.shown, view.group_by), ""
            except ValueError as error:
                return {}, str(error)
        if view.group_keys:
            chosen = (one for one in self.settings.differing if one.key in view.group_keys)
            readers = {one.name: self.settings.reader(one.key) for one in chosen}
            return by_settings(self.shown, {name: of for name, of in readers.items() if of}), ""
        return self.seeds if view.group_seeds else {}, ""

    @cached_property
    def selection(self) -> Selection:
        return Selection(self.shown, self._grouped[0])

    @cached_property
    def ranking(self) -> Ranking | None:
        choices = Choices.of(self.view, self.axis)
        return rank(self.found, self.shown, self.selection.groups, choices, self.now)

    @cached_property
    def lines(self) -> list[str]:
        """The groups and the other shown trainings. If they are too many, the best come first."""
        names = [*self.selection.groups, *(training.name for training in self.selection.alone)]
        if len(names) <= MOST_LINES or self.ranking is None:
            return names
        return list(dict.fromkeys([*(row.name for row in self.ranking.rows), *names]))

    @cached_property
    def drawn(self) -> Selection:
        """Those that the charts have room for."""
        names = set(self.lines[:MOST_LINES])
        groups = {name: ones for name, ones in self.selection.groups.items() if name in names}
        kept = {member for members in groups.values() for member in members}
        kept.update(training for training in self.selection.alone if training.name in names)
        return Selection([training for training in self.shown if training in kept], groups)

    @cached_property
    def differing(self) -> list[Difference]:
        return differing_in(self.shown, self.settings.differing)

    @cached_property
    def differing_listed(self) -> list[Difference]:
        with_data = [training for training in self._filtered[0] if not training.empty]
        return differing_in(with_data, self.settings.differing)

    @cached_property
    def _slots(self) -> tuple[dict[str, int], str]:
        """What is drawn gets the first colours, where the view does not say."""
        firsts = (members[0] for members in self.drawn.groups.values())
        trainings = (*firsts, *self.drawn.alone, *self.settings.trainings)
        return slots_of((one.name for one in trainings), self.view.colours, complete=self.complete)

    @cached_property
    def looks(self) -> dict[str, Look]:
        """Of each group, and of each training with data. A member has its own colours here."""
        renamed, slots, trainings = dict(self.view.renamed), self._slots[0], self.settings.trainings
        labelled = not all(one.in_names for one in self.settings.differing)
        own = own_names(list(self.found.by_name.values()), self.called, labelled=labelled)
        looks = {}
        for training in trainings:
            name, values = training.name, training.hparams.settings
            if self.censor:
                values = {key: self.censor(value) for key, value in values.items()}
            title = " · ".join(filter(None, [own[name], label(values, self.differing)]))
            looks[name] = Look(
                renamed.get(name, own[name]),
                renamed.get(name, title),
                label(values, self.differing_listed),
                COLOURS[slots[name]],
            )
        firsts = {name: slots[ones[0].name] for name, ones in self.selection.groups.items()}
        for name, slot in group_slots(firsts, [slots[t.name] for t in self.drawn.alone]).items():
            looks[name] = Look(renamed.get(name, name), renamed.get(name, name), "", COLOURS[slot])
        return looks

    @cached_property
    def dashes(self) -> dict[str, Dashes]:
        return dashes_of(split_order(s for one in metrics_of(self.found) for s in one.splits))

    @cached_property
    def axis(self) -> Axis:
        """The chosen one, if the logdir has it."""
        if self.view.axis in (*AXES, *sweep_of(self.found).overview["axes"]):
            return str(self.view.axis)
        return usual_axis(self.settings.trainings)

    @cached_property
    def _metric_search(self) -> Search:
        return Search.of(self.view.metric_filter)

    def finds(self, metric: Metric) -> bool:
        """The filter finds a metric by its name, or by a tag that it was logged under."""
        return self._metric_search.finds(metric.name, *metric.tags)

    @cached_property
    def charts(self) -> list[str]:
        """The titles of the shown trainings' charts that pass the filter."""
        return [chart_name(one) for one in metrics_of(self.shown_logdir) if self.finds(one)]

    def chart(self, metric: Metric, columns: int) -> ChartView:
        """Return what the chart of `metric` shows, if it is so many `columns` wide."""
        view = self.view
        is_below_axis = view.zoom and view.log_x and view.zoom[1] <= 0
        return ChartView(
            metric=(metric.name.casefold(), metric.histogram),
            axis=self.axis,
            window=Window(columns, None if is_below_axis else view.zoom, view.log_x),
            trainings=self.drawn.alone,
            groups=self.drawn.groups,
            band=view.band,
            hidden_splits=frozenset(view.hidden_splits),
            per=view.per,
            smoothing=view.smoothing,
            abandoned=view.abandoned,
        )

    def told(self) -> dict[str, Any]:
        """Return the `Scene` of frontend/src/api.ts."""
        groups, is_filtered = self.selection.groups, bool(self._metric_search.text)
        charts = (chart_name(one) for one in metrics_of(self.found) if self.finds(one))
        return {
            "listed": _names(self._filtered[0]),
            "shown": _names(self.shown),
            "groups": [(name, _names(members)) for name, members in groups.items()],
            "has_seeds": bool(self.seeds),
            "lines": self.lines,
            "most_lines": MOST_LINES,
            "looks": list(self.looks.items()),
            "called": list(self.called.items()),
            "colours": self._slots[1],
            "dashes": list(self.dashes.items()),
            "usual_axis": usual_axis(self.settings.trainings),
            "charts": list(charts) if is_filtered else None,
            "problems": {
                "trainingFilter": self._filtered[1],
                "groupBy": self._grouped[1],
                "metricFilter": self._metric_search.problem,
            },
        }


def only(found: Trainings, trainings: Iterable[Training]) -> Trainings:
    """Return the logdir as if it held just `trainings`."""
    by_name = {training.name: training for training in trainings}
    return found if by_name == found.by_name else replace(found, by_name=by_name)


def usual_axis(trainings: Sequence[Training]) -> Axis:
    """Return epochs; but tokens for language models that see their data once, and else steps."""

    def is_language_model(training: Training) -> bool:
        end = training.span[1]
        return (training.position(end, "epoch") or 0) < 1 and bool(training.position(end, "tokens"))

    if trainings and all(map(is_language_model, trainings)):
        return "tokens"
    return "epoch" if any(training.timeline.ramp("epoch") for training in trainings) else "step"


def chart_name(metric: Metric) -> str:
    """Return a chart's title: a scalar and a histogram may share a name."""
    plain = not metric.histogram or metric.name.endswith("/histogram")
    return metric.name if plain else f"{metric.name} (histogram)"


def _parts(training: Training) -> set[str]:
    """A training also answers to the names of those that were joined to it."""
    return {part.name for part in parts_of(training)}


def _names(trainings: Sequence[Training]) -> list[str]:
    return [training.name for training in trainings]
