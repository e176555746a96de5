"""Resumed trainings are offered to their partners, and joined to them where the user asks."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from tb_epochs_plugin.conventions.logger import LoggerFile
from tb_epochs_plugin.model.directories import Draft
from tb_epochs_plugin.model.logged.adoption import appended
from tb_epochs_plugin.model.partners import Partners, Search
from tb_epochs_plugin.model.restarts.histories import History, as_one
from tb_epochs_plugin.model.sharing import Shared
from tb_epochs_plugin.model.training import Part, Training
from tb_epochs_plugin.settings.given import Settings

Entry = tuple[Part, Draft, Settings]
Describe = Callable[[Sequence[Training]], Mapping[str, Training]]
_NO_PARTNERS = Partners((), clear=False)


class Joins:
    """Remembers what it made last time, so that unchanged trainings stay the same objects."""

    def __init__(self) -> None:
        self._search = Search()
        self._wholes: dict[tuple[Entry, ...], Training | None] = {}
        self._pasts: dict[tuple[History, ...], History] = {}  # of all parts but the last
        self._offered: dict[tuple[Training, Partners, str | None], Training] = {}

    def apply(
        self, found: Mapping[str, Training], entries: Mapping[str, Entry], describe: Describe
    ) -> tuple[dict[str, Training], list[str]]:
        """Return the trainings after the joins, and notices. `describe` finishes a joined one."""
        identities = {name: draft.identity for name, (_, draft, _) in entries.items()}
        offers = self._search.partners(list(found.values()), identities)
        for earlier, later in pairwise(found.values()):
            if later.may_resume and later.directory == earlier.directory:
                offers.setdefault(later.name, Partners((earlier.name,), clear=False))
        asking = [name for name, (*_, given) in entries.items() if given.all.join]
        following: dict[str, str] = {}
        refusals: dict[str, str] = {}
        for name in (name for name in asking if not found[name].empty):
            offer = offers.get(name, _NO_PARTNERS)
            partner, refusal = _partner(found[name], entries[name][2], offer, found)
            if partner and following.setdefault(partner, name) != name:
                refusal = f"{following[partner]} already continues {partner}"
            if refusal:
                refusals[name] = refusal
        result, heads = dict(found), {}
        wholes, pasts, offered = self._wholes, self._pasts, self._offered
        self._wholes, self._pasts, self._offered = {}, {}, {}
        for head, *tail in _chains(following):
            key = tuple(entries[name] for name in (head, *tail))
            whole = self._wholes[key] = wholes[key] if key in wholes else self._whole(key, pasts)
            if whole is None:
                refusals[tail[0]] = f"its steps do not go on from those of {head}"
                continue
            result |= describe([whole])
            for name in tail:
                heads[name] = head
                del result[name]
        for name in (offers.keys() | refusals.keys()) & result.keys():
            offer = offers.get(name, _NO_PARTNERS)
            free = [one for one in offer.names if one not in following]
            names = tuple(dict.fromkeys(heads.get(one, one) for one in free))
            is_clear = offer.clear and offer.names[0] in free
            told = result[name], Partners(names, is_clear), refusals.get(name)
            result[name] = self._offered[told] = offered.get(told) or _with_offer(*told)
        idle = bool(asking) and not heads and not refusals
        return result, ["Nothing is joined: no training begins where another one has been."] * idle

    def _whole(
        self, entries: Sequence[Entry], pasts: Mapping[tuple[History, ...], History]
    ) -> Training | None:
        """Return the trainings as one, or None if their steps cannot be related."""
        whole: Training | None = None
        settings, notices = _settings_of(entries)
        for _, group in groupby((draft for _, draft, _ in entries), key=lambda one: one.identity):
            drafts = list(group)
            contents = [draft.content for draft in drafts]
            content: History | list[LoggerFile]
            if histories := [one for one in contents if isinstance(one, History)]:
                earlier = tuple(histories[:-1])
                self._pasts[earlier] = pasts.get(earlier) or as_one(History(), *earlier)
                content = as_one(self._pasts[earlier], histories[-1])
            else:
                content = [file for one in contents if isinstance(one, list) for file in one]
            beside = [one for draft in drafts for one in draft.beside]
            later = Draft(content, drafts[0].family, beside).build(
                entries[0][0], settings, Shared()
            )
            if whole is None:
                whole = later
            elif histories or (whole := appended(whole, later)) is None:
                return None
        parts = tuple(part for part, _, _ in entries[1:])
        return whole and replace(whole, joined=parts, notices=(*whole.notices, *notices))


def _settings_of(entries: Sequence[Entry]) -> tuple[Settings, list[str]]:
    """Return what is given for any part, and a notice where a later part's value is not used."""
    own, shared, notices = entries[0][2].own, entries[0][2].shared, []
    for part, _, later in entries[1:]:
        theirs = replace(later.own, join=None)
        for key, value in theirs.to_dict().items():
            if key != "tags" and own.to_dict().get(key, value) != value:
                notices.append(f"The {key} given for {part.name} is not used: it has another.")
        own, shared = own.over(theirs), shared.over(replace(later.shared, join=None))
    return Settings(own, shared), notices


def _with_offer(training: Training, offer: Partners, refusal: str | None) -> Training:
    notices = (*training.notices, f"It is not joined: {refusal}.") if refusal else training.notices
    continues = offer.names[0] if offer.clear else None
    return replace(training, continues=continues, partners=offer.names, notices=notices)


def _partner(
    training: Training, settings: Settings, offer: Partners, found: Mapping[str, Training]
) -> tuple[str | None, str | None]:
    """Return the name of the training to append `training` to, or why there is none."""
    wish = settings.all.join
    if isinstance(wish, str):
        names = [wish] if wish in found else [name for name in found if _same_end(name, wish)]
        names = [name for name in offer.names if name in names] or names
        if training.name in names or not (settings.own.join or offer.names):
            return None, None
        if len(names) != 1:
            return None, f"{'several trainings are' if names else 'no training is'} named {wish}"
        if found[names[0]].empty or found[names[0]].written[0] >= training.written[0]:
            return None, f"{names[0]} did not begin before it"
        return names[0], None
    if offer.clear:
        return offer.names[0], None
    if offer.names:
        return None, f"it may continue {' or '.join(offer.names[:5])}. Name one, with --join-to"
    if settings.own.join and training.number != 1:  # the first of several continues none of them
        return None, "no training has been where it begins. Name one, with --join-to"
    return None, None


def _same_end(name: str, other: str) -> bool:
    """A name was given from some logdir, and this one may lie above or below that."""
    return f"/{name}".endswith(f"/{other}") or f"/{other}".endswith(f"/{name}")


def _chains(following: Mapping[str, str]) -> Iterator[list[str]]:
    """Yield each first training with those that follow it in turn."""
    for head in following.keys() - set(following.values()):
        chain = [head]
        while chain[-1] in following:
            chain.append(following[chain[-1]])
        yield chain
