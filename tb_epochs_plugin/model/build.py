"""One history to its training: measure, decide, apply."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from tb_epochs_plugin.conventions.labels import Key
from tb_epochs_plugin.model.apply import refusals
from tb_epochs_plugin.model.apply.abandoned import abandoned, checkpoints
from tb_epochs_plugin.model.apply.axes import timeline_of
from tb_epochs_plugin.model.apply.place import Placing
from tb_epochs_plugin.model.apply.sizes import with_sizes
from tb_epochs_plugin.model.decide.accounts import accounts
from tb_epochs_plugin.model.decide.plan import Plan, decide
from tb_epochs_plugin.model.lead import leading, named_for_epochs
from tb_epochs_plugin.model.marks.count import Marks
from tb_epochs_plugin.model.marks.marked import Marked
from tb_epochs_plugin.model.measure.describe import describe
from tb_epochs_plugin.model.measure.ends import Ends
from tb_epochs_plugin.model.measure.log import Log
from tb_epochs_plugin.model.measure.progress import progress_of
from tb_epochs_plugin.model.measure.siblings import layout_of
from tb_epochs_plugin.model.measure.splits import with_shared_names, with_splits
from tb_epochs_plugin.model.restarts.families import without
from tb_epochs_plugin.model.restarts.histories import History
from tb_epochs_plugin.model.series import Series
from tb_epochs_plugin.model.streams import Place, by_phase, named_apart, stream_of
from tb_epochs_plugin.model.timeline import UNKNOWN, Timeline
from tb_epochs_plugin.model.training import Account, Layout, Stream, Training
from tb_epochs_plugin.settings.given import NOTHING, Given, Settings
from tb_epochs_plugin.settings.rules import rule_for

_RESCORED = "the best checkpoint, scored again at the end"
_BY_LOSS = (
    "Its step starts again while its loss goes on, so it is taken as one training that was "
    "resumed. If they are several, say that it continues nothing (--no-join)."
)


class Request(NamedTuple):
    """All that a training is made from."""

    history: History
    settings: Settings
    family: str = ""  # of tags, whose name its metrics lose
    siblings: Layout | None = None  # how the longer trainings of its directory count epochs


class _Read(NamedTuple):
    log: Log
    plan: Plan
    ends: Ends | None  # that the timeline rests on
    timeline: Timeline
    by_numbers: bool  # the user's sizes have told the epochs, and no reading
    accounts: Callable[[], Iterator[Account]]


class _Placed(NamedTuple):
    log: Log
    timeline: Timeline
    places: Mapping[Series, Place]
    layout: Layout | None = None


def build(request: Request) -> Training:
    """Return the training of a log that our logger did not write."""
    history, everything = request.history, _labelled(request)
    if not everything:
        return Training(UNKNOWN, (), (0, 0))
    lead = leading(everything)
    if marks := _marks_of(history, everything, lead):
        placed = _by_marks(Marked(everything, marks, lead), request.settings)
    else:
        placed = _by_plan(everything, lead, request)
    progress = placed.log.progress
    streams = {series.key: stream_of(series, placed.places[series]) for series in everything}
    shown = [
        phase.in_order()
        for series in everything
        if not series.label.rescored
        for phase in by_phase(series, streams[series.key])
    ]
    rescored = [streams[series.key] for series in everything if series.label.rescored]
    # Lightning counts on to an epoch that it never begins, so only values tell how far it got.
    values = (s for s in shown if s.timeline is placed.timeline and s.role == "value")
    last = max((stream.tick.item(-1) for stream in values), default=progress.last)
    left = sum(restart.abandoned for restart in history.restarts) + sum(map(len, rescored))
    return Training(
        placed.timeline,
        tuple(named_apart(shown)),
        (float(progress.first), float(max(last, progress.first))),
        progress.interval,
        restarts=_restarts(history, streams),
        abandoned_points=left,
        read_abandoned=partial(_abandoned, history, streams, rescored),
        read_accounts=tuple if marks else partial(accounts_of, request),
        layout=placed.layout,
        may_resume="lost" in history.doubts,
        notices=(*placed.log.notices, *_notices(placed.log, request)),
    )


def _read(everything: Sequence[Series], lead: Series, request: Request, *, rivals: bool) -> _Read:
    """Measure, decide, and apply the plan and the user's numbers to make a timeline."""
    settings, log = request.settings, Log(everything, progress_of(everything, lead))
    description, all_ends = describe(log, request.history.doubts, request.siblings, rivals=rivals)

    plan = decide(description, settings)

    log.notices += plan.notices
    ends = all_ends[plan.chosen.place] if plan.chosen else None
    given = _given(settings, log, is_sure=plan.source == "inferred")
    told = timeline_of(ends, plan.source, plan.sentence, log, given)
    timeline = _sized(told, log, given, settings.own)
    by_numbers = timeline.ramps.get("epoch") is not told.ramps.get("epoch")
    listed = partial(accounts, description, plan, [one.epoch.item(-1) for one in all_ends])
    return _Read(log, plan, None if by_numbers else ends, timeline, by_numbers, listed)


def _by_plan(everything: Sequence[Series], lead: Series, request: Request) -> _Placed:
    settings = request.settings
    log, plan, ends, timeline, *_ = _read(everything, lead, request, rivals=settings.all != NOTHING)
    named = [s for s in everything if timeline.source == "unknown" and named_for_epochs(s)]
    if 0 < len(named) < len(everything) and not settings.all.step_counts:
        # Some series count epochs and others steps, and nothing relates the two.
        placed = _by_plan(named, leading(named), request)
        steps = {series: Place(UNKNOWN, series.step) for series in everything}
        return placed._replace(places={**steps, **placed.places})
    placing, places = Placing(timeline, ends, log), {}
    for counter in log.counters:
        place = placing.place(counter)
        for series in counter.members:  # only a sample of their steps was compared
            is_own = place.tick is counter.series.step and series is not counter.series
            places[series] = place._replace(tick=series.step) if is_own else place
    layout = layout_of(log, ends if plan.is_convincing else None)
    return _Placed(log, timeline, places, layout)


def _marks_of(history: History, everything: Sequence[Series], lead: Series) -> Marks | None:
    calls = [series for series in history.series if series.label.role == "mark"]
    # Each writer may have some.
    return Marks(max(calls, key=len), lead, everything) if calls else None


def _by_marks(marked: Marked, settings: Settings) -> _Placed:
    if marked.has_unmarked_epochs:
        description, all_ends = describe(marked.log, frozenset(), None, rivals=False)
        if (plan := decide(description, Settings())).chosen:
            marked.add_unmarked(all_ends[plan.chosen.place], is_sure=plan.source == "inferred")
    given = _given(settings, marked.log, is_sure=True)
    read = marked.timeline(given)
    counts = "updates" if "step" in read.ramps else given.step_counts or "epochs"
    marked.log.notices += refusals.of_records(read, settings.own, "`mark_epoch`", counts)
    timeline = _sized(read, marked.log, given, settings.own)
    return _Placed(marked.log, timeline, dict(marked.places(timeline)))


def _sized(read: Timeline, log: Log, given: Given, own: Given) -> Timeline:
    timeline = with_sizes(read, log.extent, given, own)
    log.notices += refusals.of_sizes(read, timeline, own, log.extent.last)
    return timeline


def _given(settings: Settings, log: Log, *, is_sure: bool) -> Given:
    """Return the settings that count. What is given for many trainings only fills gaps."""
    given = settings.all
    counts = settings.own.step_counts if is_sure else given.step_counts
    counts = "samples" if log.progress.lead.label.counts == "samples" else counts
    return given if counts == given.step_counts else replace(given, step_counts=counts)


def _labelled(request: Request) -> Sequence[Series]:
    """Return its series, with the splits and names that they have beside each other."""
    everything = [series for series in request.history.series if series.label.role != "mark"]
    if family := request.family:
        everything = [one.labelled(metric=without(one.label.metric, family)) for one in everything]
    named = with_shared_names(with_splits(everything))
    return [_ruled(series, request.settings) for series in named]


def _ruled(series: Series, settings: Settings) -> Series:
    if not (rules := settings.all.tags):
        return series
    rule = rule_for(rules, series.tracks[0].file.run, series.tag)
    changes: dict[str, Any] = {key: value for key, value in rule.to_dict().items() if key != "best"}
    if rule.counts and rule.counts != series.label.counts:
        changes["shift"] = None
    return series.labelled(**changes) if changes else series


def _notices(log: Log, request: Request) -> Iterator[str]:
    tracks = [track for series in request.history.series for track in series.tracks]
    for rule in request.settings.own.tags or ():
        if not any(rule.fits(track.file.run, track.tag) for track in tracks):
            yield f"The rule for `{rule.pattern}` is not used: no tag fits it."
    if (writers := max([track.writers for track in tracks])) > 1:
        yield f"{writers} writers logged side by side, and their mean is shown."
    for one in [one for one in log.counters if one.kind == "same" and len(one.strays)][:1]:
        step = one.series.step[one.strays[0]]
        yield f"A point of `{one.tag}` has the stray step {step}. It stands where it was written."
    if "by loss" in request.history.doubts:
        yield _BY_LOSS


def _restarts(history: History, streams: Mapping[Key, Stream]) -> tuple[float, ...]:
    ticks: set[float] = set()
    for lead in {restart.lead for restart in history.restarts} & streams.keys():
        kept = [restart.kept for restart in history.restarts if restart.lead == lead]
        ticks.update(checkpoints(kept, streams[lead]).tolist())
    return tuple(sorted(ticks))


def _abandoned(
    history: History, streams: Mapping[Key, Stream], rescored: list[Stream]
) -> Iterator[Stream]:
    for restart in history.restarts:
        yield from abandoned(restart, streams)
    yield from (stream.changed(note=_RESCORED).in_order() for stream in rescored)


def accounts_of(request: Request) -> Iterator[Account]:
    """Yield the chosen reading, and then its rivals, the likeliest first."""
    everything = _labelled(request)
    read = _read(everything, leading(everything), request, rivals=True)
    if read.by_numbers:
        yield Account("", "", None, [], [])  # no evidence speaks for or against what is given
    yield from read.accounts()
