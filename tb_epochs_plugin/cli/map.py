"""`tb-epochs map`: the only thing that writes to a logdir."""

from __future__ import annotations

import argparse
import glob
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

import fsspec

from tb_epochs_plugin.cli.logdir import add_settings, settings_of, warn
from tb_epochs_plugin.model.catalog import Catalog
from tb_epochs_plugin.reading.logdir import Reader
from tb_epochs_plugin.reading.roots import path_of, roots_named
from tb_epochs_plugin.reading.snapshot import GIVEN_FILE
from tb_epochs_plugin.settings.entered import Entered, entered_in
from tb_epochs_plugin.settings.given import NOTHING, Given, setting_named
from tb_epochs_plugin.settings.link import view_in
from tb_epochs_plugin.settings.saved import Entries, entries_of, text_of
from tb_epochs_plugin.views.text.printable import printable
from tb_epochs_plugin.views.trainings.why import corrections_of

HELP = f"save settings in DIR/{GIVEN_FILE}, for the trainings under DIR, or take them back"


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("directories", metavar="DIR", nargs="+")
    parser.add_argument(
        "--training", type=int, metavar="N", help="only for the Nth training in DIR"
    )
    parser.add_argument(
        "--unset",
        action="extend",
        nargs="+",
        default=[],
        metavar="KEY",
        help="remove a saved setting, such as steps_per_epoch",
    )
    parser.add_argument(
        "--view",
        metavar="URL",
        help="save the corrections in this link from the tab; DIR is the tab's logdir",
    )
    add_settings(parser)


def run(flags: argparse.Namespace) -> None:
    change = Entered(**vars(settings_of(flags)), unset=frozenset(map(setting_named, flags.unset)))
    if flags.view is not None:
        if change != Entered() or flags.training is not None or len(flags.directories) > 1:
            raise ValueError("--view takes the tab's logdir, and no other flag")
        _write(_of_view(flags.directories[0], flags.view))
        return
    if change == Entered():
        raise ValueError("nothing to save: give --steps-per-epoch or another setting")
    if flags.training is not None and flags.training < 1:
        raise ValueError("--training must be 1 or more")
    for named in flags.directories:
        url, number = _named(named, flags.training)
        _write({url: _changed(url, number, change)})


def _of_view(logdir: str, link: str) -> dict[str, Entries]:
    """Return the new entries by the URL of their directory."""
    entered, errors = entered_in(view_in(link).given)
    if not entered:
        raise ValueError("nothing to save: the view holds no corrections. Is its URL in quotes?")
    roots = roots_named(logdir)
    snapshot = Reader(roots).refresh()
    corrections = corrections_of(Catalog().trainings(snapshot, entered), snapshot, entered)
    if not entered.keys() & corrections.places.keys():
        raise ValueError(
            f"nothing is saved: {logdir} holds no {min(entered)}. Give the tab's logdir."
        )
    errors |= dict.fromkeys(entered.keys() - corrections.places.keys(), "there is no such training")
    for name, error in errors.items():
        warn(f"a correction of {name} is not saved: {error}")
    changed = {path_of(roots, home): entries for home, entries in corrections.to_save().items()}
    for url in changed:
        _entries_in(url)  # a file with a fault is not overwritten
    if not changed and not errors:
        print("The view's corrections are saved already.")
    return changed


def _named(url: str, number: int | None) -> tuple[str, int | None]:
    """Return the directory and the number that `exp#2` stands for, unless it is a directory."""
    system, directory = fsspec.core.url_to_fs(url)
    if system.isdir(directory):
        return url if "://" in url else directory, number
    if number is None and (match := re.fullmatch(r"(.+)#([1-9][0-9]*)", url)):
        # A training's name skips those that directories have.
        beside = system.glob(f"{glob.escape(directory.rpartition('#')[0])}#*")
        taken = (path.rpartition("#")[2] for path in beside)
        skipped = sum(end.isdecimal() and 1 < int(end) < int(match[2]) for end in taken)
        return _named(match[1], int(match[2]) - skipped)
    raise NotADirectoryError(f"{url} is not a directory")


def _changed(url: str, number: int | None, change: Entered) -> Entries:
    """Return the directory's entries after `change`. Without a number, it unsets in them all."""
    before, key = _entries_in(url), f"#{number}" if number else ""
    entries = {k: change.left_of(one) if key in ("", k) else one for k, one in before.items()}
    if change.given == NOTHING:
        if entries == before:
            keys, whose = " or ".join(sorted(change.unset)), f" for training {number}" * bool(key)
            raise ValueError(f"{url.rstrip('/')}/{GIVEN_FILE} holds no {keys}{whose}")
        return entries
    entries[key] = change.given.over(entries.get(key, NOTHING))
    for notice in _effects(url, number, change.given, text_of(entries).encode()):
        warn(notice)
    return entries


def _entries_in(url: str) -> Entries:
    system, directory = fsspec.core.url_to_fs(url)
    path = f"{directory}/{GIVEN_FILE}"
    try:
        return entries_of(system.cat_file(path)) if system.exists(path) else {}
    except ValueError as error:
        raise ValueError(f"{path} is left as it is, because {error}. Fix or delete it.") from error


def _write(files: Mapping[str, Entries]) -> None:
    for url, entries in files.items():
        system, directory = fsspec.core.url_to_fs(url)
        path, text = f"{directory}/{GIVEN_FILE}", text_of(entries)
        if all(given == NOTHING for given in entries.values()):
            system.rm_file(path)
            print(printable(f"Removed {path}, which holds nothing any more"))
            continue
        # Written beside and then moved, so that a full disk loses no earlier settings.
        system.pipe_file(f"{path}.new", text.encode())
        system.mv(f"{path}.new", path)
        print(printable(f"Saved {path}: {text_of(entries, indent=None).strip()}"))


def _effects(url: str, number: int | None, given: Given, content: bytes) -> Iterator[str]:
    """Yield what there is to say of the new settings, or raise a ValueError if they do nothing."""
    root, home = url.rstrip("/") or "/", "."
    snapshot, catalog = Reader({"": root}).refresh(), Catalog()
    # A partner lies beside it, or as with Hydra's date folders a level further up.
    for level in range(2 if given.join else 0):
        before = catalog.trainings(snapshot).by_name
        others = [name for name in before if not f"{name}/".startswith(f"{home}/")]
        wish = f"/{given.join}" if isinstance(given.join, str) else ""
        is_near = any(f"/{root}/{name}".endswith(wish) for name in others)
        if (level and is_near) or "/" not in root.split("://")[-1].strip("/"):
            break
        root, _, last = root.rpartition("/")
        snapshot, home = Reader({"": root}).refresh(), f"{last}/{home}".removesuffix("/.")
    before = catalog.trainings(snapshot).by_name
    after = catalog.trainings(
        replace(snapshot, given_files={**snapshot.given_files, home: content})
    )
    if number and not any((t.directory, t.number or 1) == (home, number) for t in before.values()):
        raise ValueError(f"nothing is saved: {url} holds no training number {number}")
    news = [
        f"{name}: {notice}"
        for name, training in after.by_name.items()
        for notice in training.notices
        if name not in before or notice not in before[name].notices or "not joined" in notice
    ]
    parts = (part.directory for one in after.by_name.values() for part in one.joined)
    if (
        given.join
        and before
        and not any(f"{part}/".startswith(f"{home}/") or home == "." for part in parts)
    ):
        raise ValueError(
            f"nothing is saved. {' '.join(news) or 'No training there continues another.'}"
        )
    yield from news
