"""A view as the tab's URL holds it: `http://localhost:6006/#epochs&p.epochs.axis=step&…`."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields
from typing import Any
from urllib.parse import parse_qsl

import msgspec

from tb_epochs_plugin.settings.view import View, key_in_link

_PREFIX = "p.epochs."


def view_in(link: str) -> View:
    """Return the view that the tab shows at the URL `link`. Nothing is fetched."""
    address, _, fragment = link.strip().strip("'\"").partition("#")
    if not fragment and "://" not in address:
        raise ValueError(f"a view is the tab's whole URL, in quotes, and not {link!r:.60}")
    pairs = reversed(parse_qsl(fragment, keep_blank_values=True))  # the first of a key counts
    ours = {k.removeprefix(_PREFIX): _parsed(text) for k, text in pairs if k.startswith(_PREFIX)}
    return view_of(ours)


def view_of(choices: Mapping[str, Any]) -> View:
    """Return the view of `choices`. As in the tab, one that is malformed takes its default."""
    sound = {}
    for name in (one.name for one in fields(View)):
        if (key := key_in_link(name)) in choices:
            with suppress(msgspec.ValidationError):
                sound[name] = getattr(msgspec.convert({name: choices[key]}, View), name)
    return View(**sound)


def choices_of(view: View) -> dict[str, Any]:
    """Return the choices that differ from their defaults, by their keys in the URL."""
    usual = vars(View())
    return {key_in_link(name): value for name, value in vars(view).items() if value != usual[name]}


def _parsed(text: str) -> Any:
    """A value is JSON, but a text goes without quotes where it reads back the same."""
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError):
        return text
