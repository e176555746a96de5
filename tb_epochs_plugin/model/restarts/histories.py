"""Attempts to trainings. Each goes on with one, takes it back to a checkpoint, or begins one."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from tb_epochs_plugin.conventions.labels import Key, Track
from tb_epochs_plugin.model.lead import trains
from tb_epochs_plugin.model.restarts import families
from tb_epochs_plugin.model.restarts.appending import points_left, renumbered
from tb_epochs_plugin.model.restarts.attempts import Attempt
from tb_epochs_plugin.model.restarts.chains import Chain, extended
from tb_epochs_plugin.model.restarts.seams import Seam
from tb_epochs_plugin.model.restarts.verdict import Doubt, verdict
from tb_epochs_plugin.model.series import Series

_LATEST = 8  # trainings of its directory that an attempt may resume


@dataclass(frozen=True, eq=False)
class Restart:
    """A return to a checkpoint."""

    then: Mapping[Key, Chain]  # the training before it went back
    left: Mapping[Key, int]  # how many of each key's last points it abandoned
    lead: Key

    @property
    def abandoned(self) -> int:
        """How many values it abandoned."""
        return sum(n for key, n in self.left.items() if self.then[key].track.label.role != "mark")

    @property
    def kept(self) -> int:
        """How many of the lead's points came before the checkpoint."""
        return self.then[self.lead].length - self.left.get(self.lead, 0)


@dataclass(frozen=True, eq=False)
class History:
    """The points of one training that stand, and its restarts."""

    attempts: tuple[Attempt, ...] = ()  # as they were written
    restarts: tuple[Restart, ...] = ()
    doubts: frozenset[Doubt] = frozenset()
    appended: Mapping[Key, Chain] | None = None  # its chains, if it has several attempts

    @cached_property
    def chains(self) -> Mapping[Key, Chain]:
        return self.appended or _with_tracks({}, self.attempts[0].tracks if self.attempts else {})

    @cached_property
    def series(self) -> list[Series]:
        return [chain.whole() for chain in self.chains.values()]

    @property
    def has_data(self) -> bool:
        tracks = (track for attempt in self.attempts for track in attempt.written)
        return any(track.label.role not in ("placeholder", "mark") for track in tracks)

    def followed_by(
        self, attempt: Attempt, doubts: Iterable[Doubt] = (), seam: Seam | None = None
    ) -> History:
        """Return it with `attempt` as its next part, and without what that does again.

        Their `seam`, if it has been measured already, only saves time.
        """
        doubts = self.doubts.union(doubts) if doubts else self.doubts
        if not self.attempts:
            return History((attempt,), (), doubts)
        chains, restarts, phase = self.chains, self.restarts, self._as_next_phase(attempt)
        seam = seam if seam and seam.attempt is phase else Seam(chains, phase)
        if left := points_left(seam):
            restarts += (Restart(chains, left, seam.new.key),)
            heads = {key: one.head(one.length - left.get(key, 0)) for key, one in chains.items()}
            chains = {key: head for key, head in heads.items() if head}
            seam = Seam(chains, phase)
        chains = _with_tracks(chains, renumbered(seam))
        return History((*self.attempts, attempt), restarts, doubts, chains)

    def _as_next_phase(self, attempt: Attempt) -> Attempt:
        """Let `ft/loss` go on from `pre/loss`, and likewise the other tags of the two families."""
        old, new = self.attempts[-1].lead, attempt.lead
        if new.key in self.chains or not (trains(old.label) and trains(new.label)):
            return attempt
        before, now = families.families_of([old.label.metric, new.label.metric])
        if before == now:
            return attempt
        ends = (chain.track for chain in self.chains.values())
        keys = {(t.lane, families.without(t.tag, before)): t.key for t in ends}
        keys[new.key[0], families.without(new.tag, now)] = keys.get(
            (old.key[0], families.without(old.tag, before)), old.key
        )
        return Attempt(
            [
                replace(track, continues=keys.get((track.lane, families.without(track.tag, now))))
                for track in attempt.written
            ]
        )


def _with_tracks(chains: Mapping[Key, Chain], new: Mapping[Key, list[Track]]) -> dict[Key, Chain]:
    longer = {key: extended(chains.get(key), tracks) for key, tracks in new.items()}
    return {**chains, **{key: chain for key, chain in longer.items() if chain}}


def histories(
    attempts: Iterable[Attempt], *, by_loss: bool, after: Sequence[History] = ()
) -> list[History]:
    """Return the trainings of one directory, given those that its earlier attempts made."""
    found = list(after)
    for attempt in attempts:
        index, belongs, doubt, seam = -1, False, None, None
        if found:
            latest = range(-1, -min(len(found), _LATEST) - 1, -1)
            seams = ((at, Seam(found[at].chains, attempt)) for at in latest)
            first = next(seams)
            index, seam = (
                first if first[1].reached else next((s for s in seams if s[1].reached), first)
            )
            belongs, doubt = verdict(seam.signs(), by_loss=by_loss)
        if not belongs:
            index = len(found)
            found.append(History())
        found[index] = found[index].followed_by(attempt, [doubt] if doubt else [], seam)
    return found


def as_one(first: History, *later: History) -> History:
    """Return the history of trainings that the user says are one."""
    for part in later:
        for attempt in part.attempts:
            first = first.followed_by(attempt, part.doubts & {"by loss"})
    return first
