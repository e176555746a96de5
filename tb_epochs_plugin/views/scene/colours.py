"""Which slot of the palette each training has. It stays while others come and go.

A view's `colours` remember it, in six characters each: five for the name, and one for the slot.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from tb_epochs_plugin.views.scene.palette import COLOURS, HUES

_ENTRY = re.compile("([0-9a-z]{5})([0-9a-t])")
_MOST_REMEMBERED = 100  # so that a URL stays short; the others' slots follow from their names


def slots_of(
    names: Iterable[str], remembered: str, *, complete: bool = True
) -> tuple[dict[str, int], str]:
    """Return the slot of each name, and what to remember. New names take the least used slots.

    A training that is absent is forgotten only if `names` are `complete`: it may be yet to come.
    """
    digests = {name: _digest(name) for name in names}
    known = {digest: int(slot, 36) for digest, slot in _ENTRY.findall(remembered)}
    uses, present = Counter(known.values()), set(digests.values())
    kept = {digest: slot for digest, slot in known.items() if digest in present or not complete}
    for digest in digests.values():
        if digest not in kept and len(kept) < _MOST_REMEMBERED:
            kept[digest] = min(range(len(COLOURS)), key=uses.__getitem__)
            uses[kept[digest]] += 1
    slots = {name: kept.get(d, int(d, 36) % len(COLOURS)) for name, d in digests.items()}
    return slots, "".join(digest + _written(slot) for digest, slot in kept.items())


def group_slots(firsts: Mapping[str, int], beside: Sequence[int]) -> dict[str, int]:
    """Return each group's slot: its first member's, or a free hue if another line has that one."""
    used, clashing = {slot % len(HUES) for slot in beside}, []
    for group, slot in firsts.items():
        if slot % len(HUES) in used:
            clashing.append(group)
        used.add(slot % len(HUES))
    free = (hue for hue in HUES if hue not in used)
    return {**firsts, **dict(zip(clashing, free, strict=False))}


@lru_cache(maxsize=1 << 14)
def _digest(name: str) -> str:
    total = 0
    for unit in memoryview(name.encode("utf-16-le", "surrogatepass")).cast("H"):
        total = (total * 131 + unit) % 60_466_169  # the largest prime of five digits in base 36
    return _written(total).zfill(5)


def _written(number: int) -> str:
    return np.base_repr(number, 36).lower()
