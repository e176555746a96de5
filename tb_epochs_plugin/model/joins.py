"""Resumed trainings are offered to their partners, and joined to them where the user asks."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from tb_epochs_plugin.conventions.logger import LoggerFile
from tb_epochs_plugin.model.drafts import Draft, Setup
from tb_epochs_plugin.model.logged.adoption import appended
from tb_epochs_plugin.model.partners import Partners, partners_of
from tb_epochs_plugin.model.remembered import remembered
from tb_epochs_plugin.model.restarts.histories import History, as_one
from tb_epochs_plugin.model.sharing import Shared
from tb_epochs_plugin.model.training import Training
from tb_epochs_plugin.settings.given import Settings

Entry = tuple[Draft, Setup]
_NO_PARTNERS = Partners((), clear=False)


def with_joins(
    found: Mapping[str, Training], entries: Mapping[str, Entry]
) -> tuple[dict[str, Training], list[str]]:
    """Return the trainings after the joins and with their offers, and any notice."""
    offers = partners_of(list(found.values()))
    for earlier, later in pairwise(found.values()):
        if later.may_resume and later.directory == earlier.directory:
            offers.setdefault(later.name, Partners((earlier.name,), clear=False))
    asking = [name for name, training in found.items() if training.given.join]
    following: dict[str, str] = {}
    refusals: dict[str, str] = {}
    for name in (name for name in asking if not found[name].empty):
        offer = offers.get(name, _NO_PARTNERS)
        partner, refusal = _partner(found[name], entries[name][1].settings, offer, found)
        if partner and following.setdefault(partner, name) != name:
            refusal = f"{following[partner]} already continues {partner}"
        if refusal:
            refusals[name] = refusal
    result, heads = dict(found), {}
    for head, *tail in _chains(following):
        if whole := _whole(*entries[head], *(entries[name] for name in tail)):
            result[head] = whole
            for name in tail:
                heads[name] = head
                del result[name]
        else:
            refusals[tail[0]] = f"its steps do not go on from those of {head}"
    for name in (offers.keys() | refusals.keys()) & result.keys():
        offer = offers.get(name, _NO_PARTNERS)
        if following:
            free = [one for one in offer.names if one not in following]
            names = tuple(dict.fromkeys(heads.get(one, one) for one in free))
            offer = Partners(names, offer.clear and offer.names[0] in free)
        result[name] = _with_offer(result[name], offer, refusals.get(name))
    idle = bool(asking) and not heads and not refusals
    return result, ["Nothing is joined: no training begins where another one has been."] * idle


@remembered()
def _whole(head: Draft, setup: Setup, *tail: Entry) -> Training | None:
    """Return the trainings as one, or None if their steps cannot be related."""
    drafts, setups = zip((head, setup), *tail, strict=True)
    settings, notices = _settings_of(setups)
    records = tuple(file for one in setups for file in one.sources[0])
    side_files = next(filter(None, (one.sources[1] for one in setups)), ())
    setup, whole = Setup(setup.part, settings, (records, side_files)), None
    for identity, group in groupby(drafts, key=lambda draft: draft.identity):
        later = _as_one_draft(*group).build(setup, Shared())
        if whole is None:
            whole = later
        elif identity is None or (whole := appended(whole, later)) is None:
            return None
    joined = tuple(one.part for one in setups[1:])
    files = list(dict.fromkeys(file for draft in drafts for file in draft.files))
    whole = whole and replace(whole, joined=joined, notices=(*whole.notices, *notices))
    return whole and setup.finish(whole, files)


def _as_one_draft(*drafts: Draft) -> Draft:
    """Return one for `drafts` that our logger wrote all, or none."""
    contents = [draft.content for draft in drafts]
    content: History | list[LoggerFile]
    if histories := [one for one in contents if isinstance(one, History)]:
        *earlier, last = histories
        content = as_one(_ended(*earlier) if earlier else History(), last)
    else:
        content = [file for one in contents if isinstance(one, list) for file in one]
    return Draft(content, (), drafts[0].family, [one for draft in drafts for one in draft.beside])


@remembered()
def _ended(*histories: History) -> History:
    """Only the last part of a training grows, so the others are put together once."""
    return as_one(History(), *histories)


def _settings_of(setups: Sequence[Setup]) -> tuple[Settings, list[str]]:
    """Return what is given for any part, and a notice where a later part's value is not used."""
    own, shared, notices = setups[0].settings.own, setups[0].settings.shared, []
    for part, later, *_ in setups[1:]:
        theirs = replace(later.own, join=None)
        for key, value in theirs.to_dict().items():
            if key != "tags" and own.to_dict().get(key, value) != value:
                notices.append(f"The {key} given for {part.name} is not used: it has another.")
        own, shared = own.over(theirs), shared.over(replace(later.shared, join=None))
    return Settings(own, shared), notices


@remembered()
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
