"""The one description of a view: all that a user chooses in the tab.

The tab's URL holds it, and the commands take that URL. The frontend's types, defaults and checks
are generated from this class by frontend/generate.py, so it imports only the standard library.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal

LARGEST = 1e30  # of any number in a view
# The names are those of the frontend's types.
Range = Annotated[tuple[float, float], "Range"]
Limits = Annotated[tuple[float | None, float | None], "Limits"]  # None leaves an end to the data
Width = Annotated[float, "Width"]
Correction = Annotated[dict[str, Any], "Entered"]  # as in epochs.json; None takes a setting back


@dataclass(frozen=True)
class View:
    """None leaves a choice to the data. A chart goes by its title, and a training by its name.

    What is chosen by name is a list of pairs, since a name may be any text.
    """

    # All charts
    axis: str | None = None
    per: Literal["epoch", "batch", "both"] = "both"
    zoom: Range | None = None
    log_x: bool = False
    smoothing: Width = 0
    abandoned: bool = False
    hidden_splits: list[str] = field(default_factory=list)

    # The trainings
    training_filter: str = ""
    only: list[str] | None = None  # those that are ticked; None for all but the `hidden`
    hidden: list[str] = field(default_factory=list)
    given: list[tuple[str, Correction]] = field(default_factory=list)
    renamed: list[tuple[str, str]] = field(default_factory=list)
    colours: str = ""  # which training has which, so that they stay while others come and go

    # Their groups. Of a pattern, settings and seeds, the first that is chosen holds.
    groups: list[tuple[str, list[str]]] = field(default_factory=list)  # named one by one
    group_by: str = ""
    group_keys: list[str] = field(default_factory=list)
    group_seeds: bool = False
    band: Literal["deviation", "range"] = "deviation"

    # Single charts
    metric_filter: str = ""
    pinned: list[str] = field(default_factory=list)
    enlarged: list[str] = field(default_factory=list)
    log_y: list[str] = field(default_factory=list)
    y_range: list[tuple[str, Limits]] = field(default_factory=list)
    outliers: list[str] = field(default_factory=list)  # the charts whose y range holds them all
    flipped: list[str] = field(default_factory=list)  # the sections that were opened or closed

    # The ranking
    best_metric: str | None = None
    best_split: str | None = None
    lower_is_better: bool | None = None
    directions: list[tuple[str, bool]] = field(default_factory=list)  # of metrics chosen before
    target: float | None = None  # a value of the metric that is ranked by
    budget: tuple[str, Width] | None = None  # only values up to this place on this axis are ranked
    show: list[str] | None = None  # further columns, each as SPLIT/METRIC
    baseline: str | None = None
    select_on: str | None = None  # the split on which the best epoch is chosen
    sort_by: str | None = None
    descending: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.smoothing <= LARGEST:
            raise ValueError("the smoothing must be a width of 0 or more")
        if self.budget and not 0 <= self.budget[1] <= LARGEST:
            raise ValueError("a budget must be a number of 0 or more")
        if not abs(self.target or 0) <= LARGEST:
            raise ValueError("the target must be a finite number")
        _check_range("the x range", self.zoom or (None, None))
        for _, limits in self.y_range:
            _check_range("the y range", limits)

    def ranking_by(self, metric: str, target: float | None) -> View:
        """Return the view with this ranking. A direction and a target belong to their metric."""
        if metric == (self.best_metric or metric):
            return replace(self, best_metric=metric)
        lower = dict(self.directions).get(metric)
        return replace(self, best_metric=metric, lower_is_better=lower, target=target)


def key_in_link(name: str) -> str:
    """Return what the URL and the frontend call a field: `logX` for `log_x`."""
    first, *others = name.split("_")
    return first + "".join(map(str.capitalize, others))


def _check_range(what: str, ends: Limits) -> None:
    low = -LARGEST if ends[0] is None else ends[0]
    high = LARGEST if ends[1] is None else ends[1]
    if not -LARGEST <= low < high <= LARGEST:
        raise ValueError(f"{what} must be two numbers, the lower first")
