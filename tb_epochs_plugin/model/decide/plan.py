"""The plan: the reading to go by, and how far it can be trusted."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from tb_epochs_plugin.model.decide.evidence import PROOF, SIGN, STRONG
from tb_epochs_plugin.model.decide.weighing import Weighed, agree, claim, weighed
from tb_epochs_plugin.model.measure.description import Description
from tb_epochs_plugin.model.timeline import UNKNOWN, Source
from tb_epochs_plugin.settings.given import Given, Settings

NO_EPOCHS = "none"  # the name of the reading by which a log has none


class Plan(NamedTuple):
    chosen: Weighed | None  # None for no epochs
    source: Source
    sentence: str
    notices: tuple[str, ...] = ()

    @property
    def is_convincing(self) -> bool:
        """Whether shorter trainings of its directory may follow it."""
        if self.chosen is None:
            return False
        return self.chosen.weight >= (STRONG if self.chosen.reading.ticks_are_epochs else SIGN)


_UNKNOWN = Plan(None, "unknown", UNKNOWN.evidence)


def decide(description: Description, settings: Settings) -> Plan:
    """Return the plan that the user asks for, or else the likeliest."""
    ranked = weighed(description)
    plan = _likeliest(ranked)
    # What is given for many trainings only fills gaps.
    given = settings.own if plan.source == "inferred" else settings.all
    if given.has_epochs is False or given.reading == NO_EPOCHS:
        return Plan(None, "given", "As given, it has no epochs.")
    by_name = {one.reading.name: one for one in ranked}
    if given.reading in by_name:
        return _taken(by_name[given.reading], plan)
    plan = _as_given(given, ranked, plan)
    if given.reading:
        known = ", ".join([*by_name, NO_EPOCHS])
        notice = f"The reading {given.reading} is not used: this log has only {known}."
        return plan._replace(notices=(notice, *plan.notices))
    return plan


def _likeliest(ranked: Sequence[Weighed]) -> Plan:
    """A reading is applied if more speaks for it than against. It is sure only without a rival."""
    if not ranked or ranked[0].weight <= 0:
        return _UNKNOWN
    best, *others = ranked
    rivals = [
        one
        for one in others
        if one.weight > best.weight - STRONG and not agree(best.reading, one.reading)
    ]
    if _is_a_toss_up(best, rivals):
        return _UNKNOWN
    doubts = [finding.sentence for finding in best.findings if finding.doubt]
    is_proven = best.weight >= PROOF and any(one.weight >= PROOF for one in best.findings)
    source: Source = "inferred" if is_proven and not doubts and not rivals else "assumed"
    return Plan(best, source, " ".join([claim(best.reading), *doubts[:1]]))


def _is_a_toss_up(best: Weighed, rivals: Sequence[Weighed]) -> bool:
    """Tell whether so few batches are logged in an epoch that a rival is just as likely."""
    reading = best.reading
    if reading.batches >= 2 or reading.ticks_are_epochs:
        return False
    # Two numberings of one tag differ by a whole epoch, so one has to be clearly ahead.
    return any(one.weight + (one.reading.tag == reading.tag) >= best.weight for one in rivals)


def _as_given(given: Given, ranked: Sequence[Weighed], plan: Plan) -> Plan:
    """Return the plan that `step_counts`, `steps_per_epoch` or `has_epochs` call for."""
    if given.step_counts == "epochs":
        is_fact = plan.chosen is not None and plan.chosen.reading.stated == "trainer"
        for one in ranked[:1] if is_fact else ranked:
            if one.reading.kind == "steps":
                return _taken(one, plan)
        return plan._replace(notices=("Steps are not taken as epochs: they count something else.",))
    is_corrected = given.step_counts or (given.steps_per_epoch and plan.source == "assumed")
    if plan.chosen and plan.chosen.reading.ticks_are_epochs and is_corrected:
        others = (one for one in ranked if not one.reading.ticks_are_epochs and one.weight > 0)
        return next((_taken(one, plan) for one in others), _UNKNOWN)
    if given.has_epochs and plan.source == "unknown":
        if ranked and ranked[0].weight >= -STRONG:
            return _taken(ranked[0], plan)
        if not given.steps_per_epoch:
            return plan._replace(notices=("It is given that there are epochs. Give their length.",))
    return plan


def _taken(asked: Weighed, likeliest: Plan) -> Plan:
    if asked == likeliest.chosen and likeliest.source == "inferred":
        return likeliest
    return Plan(asked, "given", f"As given: {claim(asked.reading)}")
