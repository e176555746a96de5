"""List and read a URL through fsspec."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import fsspec

from tb_epochs_plugin.hparams.secrets import hide
from tb_epochs_plugin.reading.limits import MAX_DEPTH
from tb_epochs_plugin.reading.listing import (
    TABLE_ENDINGS,
    TOO_DEEP,
    Folder,
    Found,
    Listing,
    Source,
    Version,
    as_text,
    below,
    is_checkpoint,
    is_wanted,
    notice,
    unreadable,
)

# What the drivers call the facts that change when an object is written.
_CHANGE_KEYS = ("ETag", "etag", "generation", "LastModified", "last_modified", "mtime", "created")
_PARALLEL_READS = 16  # for the drivers that are made for it


def list_store(url: str, run: str) -> Listing:
    """Return what is under `url`, whose own run is `run`."""
    try:
        with _errors_as_os_errors():
            store, root = fsspec.core.url_to_fs(url)
            store.invalidate_cache()
            objects = store.find(root, detail=True)
            listing = Listing(exists=bool(objects) or store.exists(root))
    except FileNotFoundError:
        return Listing(exists=False)
    except OSError as error:
        return Listing(
            notices=[notice(".", hide("", as_text(url)), unreadable(error))], has_failed=True
        )

    parallel_reads = _PARALLEL_READS if store.async_impl else 1
    source = Source(url.rpartition("://")[0], partial(_read_range, store), parallel_reads)
    paths: dict[str, dict[str, str]] = defaultdict(dict)  # by directory and name

    def find(directory: str, name: str) -> Found | None:
        facts = objects.get(path := paths[directory].get(name, ""), {})
        if facts.get("size") is None:
            return None
        changed = tuple(str(facts[key]) for key in _CHANGE_KEYS if facts.get(key) is not None)
        version = Version(facts["size"], 0, changed)
        return Found(directory, name, path, version, bool(changed), source)

    for path in objects:
        parts = as_text(path.removeprefix(root.rstrip("/")).lstrip("/")).split("/")
        *directories, name = parts
        directory = below(run, "/".join(directories)) if directories else run
        paths[directory][name] = path
        for depth, part in enumerate(parts, 1):
            if is_checkpoint(part):
                listing.checkpoints.append(below(run, "/".join(parts[:depth])))
        if not is_wanted(directory, name):
            continue
        if len(directories) > MAX_DEPTH:
            listing.notices.append(notice(directory, name, TOO_DEEP))
        elif found := find(directory, name):
            listing.add(found)
        else:
            listing.notices.append(notice(directory, name, "was skipped: its size is unknown"))
    for directory, names in paths.items():
        if tables := sorted(name for name in names if name.endswith(TABLE_ENDINGS)):
            listing.folders.append(Folder(directory, tables, partial(find, directory)))
    return listing


def _read_range(store: Any, path: str, offset: int, count: int) -> bytes:
    with _errors_as_os_errors():
        return bytes(store.cat_file(path, start=offset, end=offset + count))


@contextmanager
def _errors_as_os_errors() -> Iterator[None]:
    """Each driver has exceptions of its own. For a missing one, fsspec's names the package."""
    try:
        yield
    except OSError:
        raise
    except Exception as error:
        raise OSError(str(error) or type(error).__name__) from error
