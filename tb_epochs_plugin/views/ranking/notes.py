"""What a reader of the ranking must know besides: who is left out, and what a value is."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from tb_epochs_plugin.views.ranking.ranking import Ranking


@dataclass(frozen=True)
class Note:
    lead: str  # "not ranked"
    reason: str  # "with only NaN or Inf"
    trainings: list[str]


def exclusions(ranking: Ranking) -> Iterator[Note]:
    """Yield those that do not count as the others do. Each is a warning."""
    for reason, trainings in ranking.left_out.items():
        yield Note("not ranked", f"with {reason}", [training.name for training in trainings])
    if (baseline := ranking.question.choices.baseline) and ranking.baseline is None:
        yield Note("no baseline", "with no row in this table", [baseline])
    question, lost = ranking.question, [t for t in ranking.results if t in ranking.diverged]
    grouped = {member for members in ranking.groups.values() for member in members}
    results = [result for row in ranking.rows for result in row.counted]
    notes = [
        Note(
            "not in the group's mean",
            "cut short while still improving",
            [result.training.name for row in ranking.contenders for result in row.cut_short],
        ),
        Note("not in the group's mean", "having diverged", [t.name for t in lost if t in grouped]),
        Note(
            "ranked last",
            "having diverged",
            [one.name for one in lost if one not in grouped and len(ranking.rows) > 1],
        ),
        Note(
            f"chosen on {question.ranked.split}",
            f"with no {question.chooser.title}",
            [r.training.name for r in results if r.chooser is r.ranked]
            if question.chooser != question.ranked
            else [],
        ),
    ]
    # A group has a mean only if all its members have a value, so the missing ones are named.
    for score in question.shown:
        among = results if question.choices.show else [r for r in results if r.training in grouped]
        lacking = [result.training.name for result in among if result.value_of(score) is None]
        if question.choices.show or len(lacking) < len(among):
            notes.append(Note(f"no {score.title}", "with none at the chosen epoch", lacking))
    yield from (note for note in notes if note.trainings)


def remarks(ranking: Ranking) -> Iterator[str]:
    """Yield a sentence for each kind of value that is not simply what was logged at that epoch."""
    question, results = ranking.question, list(ranking.results.values())
    if means := sum(result.is_mean for result in results):
        whose = "The" if means == len(results) else "Some"
        yield f"{whose} values are epoch means of the logged batches."
    tested = [score for score in (question.ranked, *question.shown) if score != question.chooser]
    closing = (
        score.split
        for score in tested
        if any(len(r.chooser) > 1 and r.is_closing(score.of(r.training)) for r in results)
    )
    for split in dict.fromkeys(closing):
        yield f"A single closing {split} counts as the training's result, not as an epoch's."
