"""The ranking in sentences, which claim no more than the data show."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from tb_epochs_plugin.model.timeline import Axis
from tb_epochs_plugin.views.ranking import wording
from tb_epochs_plugin.views.ranking.effects import Effect
from tb_epochs_plugin.views.ranking.precision import Precision
from tb_epochs_plugin.views.ranking.race import arrivals, last_of, sooner
from tb_epochs_plugin.views.ranking.ranking import Ranking
from tb_epochs_plugin.views.ranking.rows import Row
from tb_epochs_plugin.views.text import digits


@dataclass(frozen=True)
class Marked:
    """A part of a sentence. Of a `winner` or a `name`, the text is a training's or group's name."""

    kind: Literal["strong", "winner", "name"]
    text: str


Sentence = list[str | Marked]


def as_text(sentence: Sentence, titles: Mapping[str, str], renamed: Mapping[str, str]) -> str:
    """Return the plain text. A winner goes by its title, and any other by its name."""
    called = {"strong": {}, "winner": titles, "name": renamed}
    parts = (p if isinstance(p, str) else called[p.kind].get(p.text, p.text) for p in sentence)
    return "".join(parts)


def names(some: Sequence[str]) -> Sentence:
    """Return `a, b and c`, or `a, b and 7 more`."""
    parts: Sentence = [Marked("name", name) for name in some[:3]]
    if len(some) > 3:
        parts[2] = f"{len(some) - 2:,} more"
    joints = ["", " and "] if len(parts) == 2 else ["", ", ", " and "]
    return [piece for pair in zip(joints, parts, strict=False) for piece in pair if piece]


def verdict(ranking: Ranking) -> Sentence:
    """Return who is best, at which epoch, and whether that is more than noise."""
    question, rows = ranking.question, ranking.contenders
    score, until = question.ranked, question.choices.until
    subject = score.title + (f" up to {wording.amount(*until)}" if until else "")
    if not rows or not rows[0].counted:
        why = "Every training has diverged" if rows else f"No training can be ranked by {subject}"
        return [f"{why}."]
    if not question.is_fit:
        told = "No metric here is known to tell which model is best."
        return [f"{told} The table goes by {subject}, until you choose one to rank by."]
    winner, sample = rows[0], rows[0].sample(score)
    assert sample is not None
    value = Precision(rows, score).sample(sample)
    extreme = (
        f"{'the' if len(rows) > 1 else 'its'} {'lowest' if score.lower_is_better else 'highest'}"
    )
    opening: Sentence = []
    if not winner.is_healthy and len(rows) > 1:
        opening = [Marked("strong", "Every training has diverged."), " Before that, "]
    elif ranking.level:
        opening = [Marked("strong", "No clear winner:"), " "]
    return [
        *opening,
        Marked("name" if ranking.level else "winner", winner.name),
        f" has {extreme} {subject}, ",
        Marked("strong", value),
        f" over {wording.members(winner)}" if winner.is_group else "",
        *_where(ranking, winner),
        *_noise(ranking, winner, [row for row in rows[1:] if row.is_healthy]),
    ]


def _where(ranking: Ranking, winner: Row) -> Sentence:
    question = ranking.question
    axis = "epoch" if winner.span("epoch") else "step"
    if question.choices.axis == "tokens" and winner.span("tokens"):
        axis = "tokens"
    remarks = wording.epoch_remarks(winner)
    is_borrowed = winner.counted[0].chooser is not winner.counted[0].ranked
    found: Sentence = [
        ", at ",
        Marked("strong", digits.with_unit(axis, wording.span(winner, axis))),
        f" ({remarks})" if remarks else "",
        f", chosen by {question.chooser.title}." if is_borrowed else ".",
    ]
    if not winner.is_healthy:
        return [*found, " It then diverged."]
    if all(result.is_improving for result in winner.counted):
        return [*found, f" It is still improving{' there' * bool(question.choices.until)}."]
    worse = wording.worsening(winner, question.chooser)
    is_news = not winner.is_group and not is_borrowed and worse.endswith("worse")
    return [*found, f" It ends {worse}." * is_news]


def _noise(ranking: Ranking, winner: Row, rivals: Sequence[Row]) -> Sentence:
    if not rivals:
        return []
    if ranking.level:
        verb = "is" if len(ranking.level) == 1 else "are"
        level = names([row.name for row in ranking.level])
        return [" ", *level, f" {verb} level with it, within the noise."]
    if ranking.level is not None:
        return [" Its lead is beyond the noise."]
    if lead := abs(rivals[0].value - winner.value):
        return [f" Without repeated seeds, its lead of {float(f'{lead:.2g}'):g} may be noise."]
    return [
        " ",
        *names([row.name for row in rivals if row.value == winner.value]),
        " reached the same.",
    ]


def race(ranking: Ranking) -> Sentence:
    """Return who reaches the target first. Nothing, if there is no target."""
    choices, rows = ranking.question.choices, ranking.rows
    if choices.target is None or not rows:
        return []
    axis, target = choices.axis, f"{choices.target:,.12g}"
    order, failing = arrivals(rows, axis), sum(row.reached is None for row in rows)
    within = " within the budget" * bool(choices.until)
    if not order:
        who = "No group with all its members" if ranking.groups else "No training"
        who = "No training on this axis" if failing < len(rows) else who
        return [f"{who} reaches {target}{within}."]
    first, lead = order[0], sooner(order[0], last_of(order, axis), axis)
    ties = sum(row.reached_at(axis) == first.reached_at(axis) for row in order) - 1
    time = _arrival(first, "time") if axis != "time" else ""
    never = ("does not", "do not") if within else ("never does", "never do")
    return [
        Marked("winner", first.name),
        f" reaches {target}{' first' * (len(rows) > 1)}, at ",
        Marked("strong", _arrival(first, axis)),
        f", after {time}" * bool(time),
        f", {lead} than the last" * lead.endswith("sooner"),
        "." if first.is_healthy else ", and then diverges.",
        f" {digits.count(ties, 'other is', 'others are')} level with it." * bool(ties),
        *_other_winners(rows, first),
        f" {digits.count(failing, *never)}{within}." * bool(failing),
    ]


def _arrival(row: Row, axis: Axis) -> str:
    if row.reached is None or (at := row.reached_at(axis)) is None:
        return ""
    return wording.amount(axis, at, estimated=axis in row.reached.estimated)


def _other_winners(rows: Sequence[Row], first: Row) -> Iterator[str | Marked]:
    """Yield who is first on the axes on which another is ahead."""
    ahead: dict[Row, list[Axis]] = {}
    for axis in ("epoch", "samples", "tokens", "time"):
        for winner in arrivals(rows, axis)[:1]:
            if (winner.reached_at(axis) or 0) < (first.reached_at(axis) or -math.inf):
                ahead.setdefault(winner, []).append(axis)
    for winner, axes in ahead.items():
        yield from (f" By {digits.listed(axes)}, ", Marked("name", winner.name), " is first.")


def what_matters(effects: Sequence[Effect]) -> Sentence:
    """Return which settings of a search explain its order."""
    clear = [effect for effect in effects if effect.is_clear]
    if not clear:
        return ["No setting explains the ranking better than shuffled values."] * bool(effects)
    first, *others = clear
    rest = [effect.setting.name for effect in effects if not effect.is_clear]
    whose = f"{rest[0]} explains" if len(rest) == 1 else "The others explain"
    return [
        Marked("strong", first.setting.name),
        f" matters{' most' * (len(effects) > 1)}: it explains {first.share:.0%} of the ranking",
        *(f", {one.setting.name} {one.share:.0%}" for one in others),
        ".",
        f" {whose} no more than shuffled values." if rest else "",
    ]
