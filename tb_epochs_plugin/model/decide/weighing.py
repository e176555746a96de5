"""Each reading of a description with its evidence, the likeliest first."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from tb_epochs_plugin.model.decide import evidence
from tb_epochs_plugin.model.decide.evidence import IMPOSSIBLE, STATED, is_guess
from tb_epochs_plugin.model.measure.description import Description, Reading
from tb_epochs_plugin.model.tolerances import SAME_EPOCH

_FACT = 100


class Finding(NamedTuple):
    """A row of the table that holds for a reading."""

    weight: int
    sentence: str
    doubt: bool = False


class Weighed(NamedTuple):
    place: int  # among the description's readings
    reading: Reading
    findings: tuple[Finding, ...]
    weight: int


def weighed(description: Description) -> list[Weighed]:
    """Return the possible readings, one of each name."""
    found: dict[str, Weighed] = {}
    for index, reading in enumerate(description.readings):
        findings = (*_findings(reading, description), *_doubts(reading, description))
        weight = sum(finding.weight for finding in findings)
        if weight > IMPOSSIBLE / 2:
            found.setdefault(reading.name, Weighed(index, reading, findings, weight))
    return sorted(found.values(), key=lambda one: -one.weight)


def agree(one: Reading, other: Reading) -> bool:
    """Tell whether two readings put about the same epochs at the same places."""
    if (
        one.ticks_are_epochs
        or other.ticks_are_epochs
        or (one.tag == other.tag and one.kind == other.kind)
    ):
        return one == other
    return max(one.reach[0], other.reach[0]) - min(one.reach[1], other.reach[1]) <= SAME_EPOCH


def claim(r: Reading) -> str:
    """Return what the reading says, as the user is told it."""
    how = "from 1, as each begins" if r.shift == -1 else f"from {1 - (r.shift or 0)}"
    if r.fraction:
        return f"Epochs come from the `{r.tag}` scalar, which holds the epochs completed."
    if r.numbered:
        return f"Epochs come from the numbers of the `{r.label.split}` directories, counted {how}."
    return {
        "scalar": f"Epochs come from the `{r.tag}` scalar, which counts {how}.",
        "counter": f"Epochs come from `{r.tag}`, which counts {how}.",
        "steps": f"The steps of `{r.tag}` are epochs, counted {how}.",
        "batch-index": "Epochs come from the batch index, which starts again.",
        "rhythm": f"An epoch has {_steps(r)} steps, after which the logging interval starts again.",
        "pauses": f"An epoch has {_steps(r)} steps, after which the training pauses.",
        "thousandths": "The step is 1,000 times the epochs completed.",
        "each": f"Each value of `{r.tag}` ends an epoch.",
        "siblings": f"An epoch has about {_steps(r).removeprefix('about ')} steps, as in the "
        "longer trainings of its directory.",
    }[r.kind]


def _steps(reading: Reading) -> str:
    steps = reading.steps
    return f"{'about ' * (len(steps) > 1)}{steps[len(steps) // 2]:,}" if steps else ""


def _findings(reading: Reading, description: Description) -> Iterator[Finding]:
    lead = description.lead
    if reading.stated == "trainer" or lead is None:
        yield Finding(_FACT, f"Its trainer states the epochs by `{reading.tag}`.")
        return
    for row in evidence.TABLE:
        if row.holds(reading, lead):
            sentence = row.sentence.format(r=reading, lead=lead, steps=_steps(reading))
            yield Finding(row.weight, sentence, row.doubt)
    if description.no_epochs:
        yield Finding(-_FACT, "Its trainer says that it has finished no epoch.")


def _doubts(reading: Reading, description: Description) -> Iterator[Finding]:
    """What came before in its directory may leave its first epoch in doubt."""
    doubts = description.doubts
    if reading.oddity:
        yield Finding(0, reading.oddity, doubt=True)
    if "by loss" in doubts:
        yield Finding(0, "Only the loss tells that its parts are one training.", doubt=True)
    if "lost" in doubts and reading.kind != "steps" and (is_guess(reading) or not reading.stated):
        sentence = "It goes on from a checkpoint, and nothing tells from which epoch."
        yield Finding(-2 * STATED, sentence, doubt=True)
    elif doubts - {"by loss"} and reading.stated != "trainer":
        yield Finding(0, "It may go on from the training before it.", doubt=True)
