"""The description of the lead: the signs of whether its step is an update or an epoch."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Iterator
from functools import partial
from operator import gt, lt

from tb_epochs_plugin.conventions import vocabulary as vocab
from tb_epochs_plugin.model.measure.description import Lead, Short
from tb_epochs_plugin.model.measure.log import Log
from tb_epochs_plugin.model.series import gaps, median, usual_gap
from tb_epochs_plugin.model.tolerances import EARLY_POINTS, ENOUGH, EPOCH_STRIDES, MANY_MORE
from tb_epochs_plugin.model.training import Layout
from tb_epochs_plugin.reading.snapshot import Points

# Few epochs take less than the first, and few updates more than the others.
SECONDS = (0.1, 2, 10, 30)
# An epoch's mean goes the same way in most of its early changes, and a batch's in about half.
_STEADY, _NOISY = 0.7, 0.56
_FEWEST_CHANGES = 8


def describe_lead(log: Log, siblings: Layout | None) -> Lead:
    progress, lead = log.progress, log.progress.lead
    return Lead(
        lead.tag,
        lead.label,
        progress.first,
        progress.interval if len(progress) > 1 else 1,
        shares_steps=progress.shares_steps,
        rounds=len(progress.rounds) > 0,
        rough=progress.rough,
        stuck=progress.stuck,
        seconds=_seconds(log),
        steady=_is_steady(log),
        evaluated_each_step=next(_evaluated_each_step(log), ""),
        slower=next(_slower(log), ""),
        summed_up=next(_summed_up(log), ""),
        of_updates=next(_of_updates(log), ""),
        episodes=next(_episodes(log), ""),
        iterations=next((s.tag for s in log.series if s.tag in vocab.ITERATION_TAGS), ""),
        evaluated=any(len(counter) > 1 for counter in log.evaluations),
        short=_short(log),
        siblings_shift=siblings.shift if siblings else None,
    )


def _seconds(log: Log) -> float:
    lead, table = log.progress.lead, log.progress.lead.tracks[0].file.table
    if len(lead) < 2 or (table and table.times is None):
        return SECONDS[0]
    return lead.ask(partial(_seconds_per_step, log.progress.interval))


def _seconds_per_step(interval: float, points: Points) -> float:
    seconds = median(gaps(points.wall_time[:EARLY_POINTS])) / interval
    return SECONDS[bisect(SECONDS, seconds) - 1] if seconds >= SECONDS[0] else 0


def _is_steady(log: Log) -> bool | None:
    """One loss may be noisy by its nature, as a GAN's is. Then those beside it speak too."""
    lead = log.progress.lead
    if not vocab.is_result(lead.label.metric):
        return None
    beside = [
        s for s in log.lead_counter.members if s is not lead and vocab.is_result(s.label.metric)
    ]
    own = lead.ask(_moves_steadily)
    if own or not beside:
        return own
    return 2 * sum(bool(s.ask(_moves_steadily)) for s in beside[:3]) > len(beside[:3]) or own


def _moves_steadily(points: Points) -> bool | None:
    """Tell whether most of its early changes go the same way, or only about half of them."""
    early = points.value[: EARLY_POINTS // 3].tolist()
    falling, rising = sum(map(lt, early[1:], early)), sum(map(gt, early[1:], early))
    if falling + rising < _FEWEST_CHANGES:
        return None
    share = max(falling, rising) / (falling + rising)
    return None if _NOISY < share < _STEADY else share >= _STEADY


def _evaluated_each_step(log: Log) -> Iterator[str]:
    progress = log.progress
    counts_by_one = progress.interval == 1 and not progress.lead.label.held_out
    for counter in log.evaluations if counts_by_one else ():
        if counter.label.held_out and len(progress) < 1.5 * len(counter.groups):
            yield counter.tag


def _slower(log: Log) -> Iterator[str]:
    for counter in log.results if not log.progress.shares_steps else ():
        is_evaluated = counter.kind == "same" and counter.label.held_out
        # Nobody waits so many epochs for an evaluation.
        is_rare = is_evaluated and usual_gap(counter.tick) not in EPOCH_STRIDES
        if len(counter) > 1 and (is_rare or counter.kind == "slow"):
            yield counter.tag


def _summed_up(log: Log) -> Iterator[str]:
    for counter in log.results if not log.progress.shares_steps else ():
        if not counter.label.held_out and counter.series.first > MANY_MORE * log.progress.interval:
            yield counter.tag


def _of_updates(log: Log) -> Iterator[str]:
    for series in log.lead_counter.members if not log.progress.shares_steps else ():
        is_count = series.label.metric in ("iter", "iteration", "num_updates")
        is_norm = vocab.words(series.tag) >= {"grad", "norm"} and not log.evaluations
        if is_norm or (is_count and series.value.item(-1) == series.last):
            yield series.tag


def _episodes(log: Log) -> Iterator[str]:
    episodes = [s for s in log.series if vocab.words(s.label.metric) & vocab.EPISODE_WORDS]
    if episodes and all(one.series in episodes for one in log.evaluations if one.label.held_out):
        yield episodes[0].tag


def _short(log: Log) -> Short:
    scalars = (one for one in log.scalars if len(one) > MANY_MORE * ENOUGH)
    if any(
        len(c) >= ENOUGH and c.kind == "same" for c in (log.lead_counter, *log.results, *scalars)
    ):
        return None
    alike = all(one.with_lead for one in (*log.results, *log.scalars))
    return "on one counter" if alike else "on several"
