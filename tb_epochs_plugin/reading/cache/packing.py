"""What was read of an event file to an entry of the cache, and back."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tb_epochs_plugin.reading.cache.entries import Entry
from tb_epochs_plugin.reading.cache.settings import safe_args, safe_record
from tb_epochs_plugin.reading.columns import Tags
from tb_epochs_plugin.reading.contents import Contents
from tb_epochs_plugin.reading.events import Events
from tb_epochs_plugin.reading.snapshot import Payload, Points

_Arrays = list[NDArray[Any]]
_PLAIN_FIELDS = ("args", "unparsed", "malformed", "plugins")  # of Events


def pack(contents: Contents) -> Entry:
    """Return an entry that stays as it is while `contents` grows. May raise ValueError."""
    events = contents.events.copy()
    events.args = safe_args(events.args)
    arrays: _Arrays = [
        np.array([payload.wall_time for payload in events.payloads], np.float64),
        np.array([payload.order for payload in events.payloads], np.uint32),
        *_pack_strings([payload.content for payload in events.payloads]),
        *_pack_strings([safe_record(record) for record in events.hparams]),
    ]
    facts = {
        "record_count": contents.record_count,
        "opened": contents.opened,
        "events": {name: getattr(events, name) for name in _PLAIN_FIELDS},
        "scalars": _pack_tags(contents.scalars.points(), arrays),
        "histograms": _pack_tags(contents.histograms.points(), arrays),
    }
    return Entry(facts, arrays)


def unpack(entry: Entry) -> Contents:
    facts, arrays = entry.facts, iter(entry.arrays)
    wall_times, orders = next(arrays).tolist(), next(arrays).tolist()
    payloads = list(map(Payload, wall_times, _unpack_strings(arrays), orders))
    events = Events(payloads, hparams=tuple(_unpack_strings(arrays)), **facts["events"])
    scalars = _unpack_tags(facts["scalars"], arrays)
    histograms = _unpack_tags(facts["histograms"], arrays)
    return Contents(facts["record_count"], facts["opened"], events, scalars, histograms)


def _pack_strings(strings: Sequence[bytes]) -> _Arrays:
    edges = list(accumulate(map(len, strings), initial=0))
    return [np.array(edges, np.int64), np.frombuffer(b"".join(strings), np.uint8)]


def _unpack_strings(arrays: Iterator[NDArray[Any]]) -> list[bytes]:
    edges, joined = next(arrays).tolist(), next(arrays).tobytes()
    return [joined[start:end] for start, end in pairwise(edges)]


def _pack_tags(tags: Mapping[str, Points], arrays: _Arrays) -> dict[str, bool]:
    """Add the columns to `arrays`. Tell of each tag if it stands in the last one's records."""
    shares_places, last = {}, None
    for tag, points in tags.items():
        shares_places[tag] = (
            last is not None
            and bool(last.order[0] == points.order[0])
            and np.array_equal(last.order, points.order)
        )
        if not shares_places[tag]:
            arrays += (points.step, points.wall_time, points.order)
        arrays.append(points.value)
        last = points
    return shares_places


def _unpack_tags(shares_places: Mapping[str, bool], arrays: Iterator[NDArray[Any]]) -> Tags:
    tags = {}
    for tag, is_sharing in shares_places.items():
        if not is_sharing:
            places = next(arrays), next(arrays), next(arrays)
        tags[tag] = Points(*places, next(arrays))
    return Tags(tags)
