"""The readings of a log as the user is told them: the chosen one, and then its rivals."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tb_epochs_plugin.model.decide.plan import NO_EPOCHS, Plan
from tb_epochs_plugin.model.decide.weighing import Weighed, agree, claim, weighed
from tb_epochs_plugin.model.measure.description import Description
from tb_epochs_plugin.model.training import Account

_NONE = Account(NO_EPOCHS, "The log has no epochs, or does not tell them.", None, [], [])


def accounts(description: Description, plan: Plan, epochs: Sequence[float]) -> Iterator[Account]:
    """Yield them, the likeliest first. `epochs` is where each reading of `description` ends."""
    shown = [plan.chosen] if plan.chosen else []
    for one in weighed(description):
        if not any(agree(one.reading, other.reading) for other in shown):
            shown.append(one)
    likelier = 1 + sum(one.weight > 0 for one in shown[1:]) if plan.chosen else 0
    yield from (_account(one, epochs[one.place]) for one in shown[:likelier])
    yield _NONE
    yield from (_account(one, epochs[one.place]) for one in shown[likelier:])


def _account(one: Weighed, epochs: float) -> Account:
    against = [found for found in one.findings if found.weight < 0 or found.doubt]
    return Account(
        one.reading.name,
        claim(one.reading),
        epochs,
        [found.sentence for found in one.findings if found not in against],
        [found.sentence for found in against],
    )
