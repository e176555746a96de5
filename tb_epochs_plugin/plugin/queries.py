"""What the routes take, as frontend/src/api.ts describes it. Anything else is a `Refusal`."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import fields
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from tb_epochs_plugin.model.catalog import Trainings
from tb_epochs_plugin.model.timeline import AXES, Axis
from tb_epochs_plugin.model.training import Training
from tb_epochs_plugin.settings.entered import Entered, entered_in
from tb_epochs_plugin.views.charts.chart import ChartView
from tb_epochs_plugin.views.charts.decimation import Window
from tb_epochs_plugin.views.charts.groups import Band
from tb_epochs_plugin.views.ranking.question import Choices
from tb_epochs_plugin.views.scene.stage import MOST_LINES

MOST_BYTES = 4 << 20
MOST_PIXELS = 4000
Number = Annotated[float, Meta(ge=-1e30, le=1e30)]
Width = Annotated[float, Meta(ge=0, le=1e30)]


class Refusal(ValueError):
    """A request that cannot be answered, and why."""


class Query(Struct, kw_only=True):
    """Part of every request. Fields that a route does not know are ignored."""

    given: dict[str, Any] = {}

    def settings(self) -> tuple[dict[str, Entered], dict[str, str]]:
        """Return what was given by training, and why the other entries are ignored."""
        return entered_in(self.given.items())


class ViewQuery(Query, kw_only=True):
    view: dict[str, Any] = {}


class WhyQuery(Query, kw_only=True):
    training: str


class TrainingsQuery(Query, kw_only=True):
    """A question about one metric of some trainings."""

    metric: str
    trainings: list[str]
    groups: dict[str, list[str]] = {}

    def chosen(self, found: Trainings) -> list[Training]:
        return _known(self.trainings, found)

    def grouped(self, found: Trainings) -> dict[str, list[Training]]:
        return {group: _known(names, found) for group, names in self.groups.items()}


class BestQuery(TrainingsQuery, kw_only=True):
    metric: str = ""
    split: str | None = None
    lower_is_better: bool | None = None
    directions: dict[str, bool] = {}
    select_on: str | None = None
    show: list[str] | None = None
    baseline: str | None = None
    target: Number | None = None
    until: tuple[Axis, Number] | None = None
    axis: Axis = "epoch"
    first: Annotated[int, Meta(ge=0)] | None = None
    also: list[str] = []
    copies: bool = False
    names: dict[str, str] = {}

    def choices(self) -> Choices:
        return Choices(**{one.name: getattr(self, one.name) for one in fields(Choices)})


class ChartQuery(TrainingsQuery, kw_only=True):
    histogram: bool = False
    axis: Axis = "epoch"
    band: Band = "deviation"
    hidden_splits: list[str] = []
    per: Literal["both", "epoch", "batch"] = "both"
    range: tuple[Number, Number] | None = None
    pixels: Annotated[float, Meta(ge=1, le=MOST_PIXELS)] = 1
    log_x: bool = False
    smoothing: Width | bool = 0
    abandoned: bool = False

    def __post_init__(self) -> None:
        _check_range(self.range)
        if self.smoothing is True:
            raise ValueError("smoothing must be a width, or false for none")

    def view(self, found: Trainings, *, limited: bool = True) -> ChartView:
        trainings, groups = self.chosen(found), self.grouped(found)
        if limited and max(len(trainings), len(groups)) > MOST_LINES:
            raise Refusal(f"a chart takes at most {MOST_LINES} trainings and {MOST_LINES} groups")
        return ChartView(
            metric=(self.metric.casefold(), self.histogram),
            axis=_known_axis(self.axis, found),
            window=Window(int(self.pixels), self.range, self.log_x),
            trainings=trainings,
            groups=groups,
            band=self.band,
            hidden_splits=frozenset(self.hidden_splits),
            per=self.per,
            smoothing=self.smoothing,
            abandoned=self.abandoned,
        )


class CsvQuery(ChartQuery, kw_only=True):
    drawn: bool = False
    looks: list[tuple[str, str, str]] = []  # each line's name, its title and its colour


_Kind = TypeVar("_Kind", bound=Query)


def parse(body: bytes, kind: type[_Kind]) -> _Kind:
    """Return the query in `body`. A null is as good as an absent field."""
    try:
        fields = msgspec.convert(msgspec.json.decode(body or b"{}"), dict[str, Any])
        return msgspec.convert({k: v for k, v in fields.items() if v is not None}, kind)
    except msgspec.ValidationError as error:
        raise Refusal(str(error)) from error
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise Refusal(f"the body is not valid JSON ({error})") from error


def _known_axis(axis: Axis, found: Trainings) -> Axis:
    known = (*AXES, "tokens")
    if axis not in known and not any(one.timeline.ramp(axis) for one in found.by_name.values()):
        raise Refusal(f"axis must be one of {', '.join(known)}, or the tag of a logged counter")
    return axis


def _check_range(ends: tuple[float, float] | None) -> None:
    if ends and ends[0] > ends[1]:
        raise ValueError("range must be two numbers, the lower first")


def _known(names: Iterable[str], found: Trainings) -> list[Training]:
    """A training may have gone since the tab last asked; that is no fault of the request."""
    return [found.by_name[name] for name in dict.fromkeys(names) if name in found.by_name]
