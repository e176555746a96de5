"""The HTML file: the frontend, and its recorded replies."""

from __future__ import annotations

import base64
import gzip
import hashlib
import html
from collections.abc import Sequence
from dataclasses import replace
from importlib import resources
from typing import Any

import msgspec
import numpy as np

from tb_epochs_plugin.model.timeline import AXES
from tb_epochs_plugin.report.contents import Contents
from tb_epochs_plugin.report.lines import Charts
from tb_epochs_plugin.report.paths import ShortPaths
from tb_epochs_plugin.report.rankings import rankings
from tb_epochs_plugin.settings.link import choices_of
from tb_epochs_plugin.views.ranking.question import Choices
from tb_epochs_plugin.views.text.json_text import to_json
from tb_epochs_plugin.views.values.splits import split_key

MOST_LINES = 50_000
MOST_BYTES = 9_000_000  # lines are thinned until the data fits, but not below `_COLUMNS`
_COLUMNS = (10, 500)  # a long line keeps the lowest and the highest point of each
_BYTES_PER_POINT = 25  # for a first try

# The data is compressed, which also keeps users' text from ever being read as markup.
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; \
script-src 'sha256-{digest}'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>{title}: Epochs report</title>
<body>
<noscript>This report needs JavaScript to draw its charts.</noscript>
<script id="recording" type="application/gzip">{recording}</script>
<script type="module">{script}</script>
<template id="licences">{licences}</template>
"""


class TooLarge(ValueError):
    """A report would have more than `MOST_LINES`."""


def page(contents: Contents) -> str:
    """Return the report."""
    static = resources.files("tb_epochs_plugin") / "static"
    script = (static / "report.js").read_text("utf-8")
    return _PAGE.format(
        title=html.escape(contents.title),
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        recording=_recording(contents),
        script=script,
        licences=html.escape((static / "LICENSES.txt").read_text("utf-8")),
    )


def _recording(contents: Contents) -> str:
    """Return the `Recording` of frontend/src/report/recording.ts, as fine as fits."""
    described, groups = contents.overview(), contents.groups or contents.scene.seeds
    axes = list(dict.fromkeys([*AXES, *described["axes"], contents.axis]))
    paths = ShortPaths(_names(contents, axes))
    groups = {paths.of(name): members for name, members in groups.items()}
    charts = Charts(contents, axes, groups)
    streams = [stream for metric in contents.metrics for _, stream, _ in charts.streams(metric)]
    if len(streams) > MOST_LINES:
        problem = f"a report takes at most {MOST_LINES:,} lines, not {len(streams):,}"
        raise TooLarge(f"{problem}. Choose fewer trainings or metrics.")
    scene, choices = contents.scene, Choices.of(contents.view, contents.axis)
    renamed = {paths.of(name): text for name, text in scene.view.renamed}
    ranked = list(
        rankings(contents.found, contents.metrics, groups, choices, axes, renamed, scene.now)
    )
    named = {
        "overview": described | {"axes": axes[len(AXES) :]},
        "view": choices_of(contents.view),
        "scene": _scene(contents, paths),
        "rankings": ranked,
    }
    recording = {
        **paths.of(msgspec.json.decode(to_json(named))),
        "title": contents.title,
        "smoothing": list(charts.widths.items()),
        "grouped": bool(contents.groups),
        "ranked_by": ranked[0]["best"]["metric"] if ranked else None,
        "boundaries": charts.boundaries(),
    }
    columns = _first_columns([len(stream) for stream in streams])
    while True:
        recording["charts"] = [charts.recorded(metric, columns) for metric in contents.metrics]
        recording["thinned"] = sorted({s.per for s in streams if len(s) > 2 * columns})
        text = to_json(recording)
        packed = base64.b64encode(gzip.compress(text, 6)).decode()
        if len(packed) <= MOST_BYTES or columns == _COLUMNS[0]:
            return packed
        columns = max(int(0.9 * columns * (MOST_BYTES / len(packed)) ** 1.5), _COLUMNS[0])


def _first_columns(lengths: Sequence[int]) -> int:
    columns = _COLUMNS[1]
    while np.minimum(lengths, 2 * columns).sum() * _BYTES_PER_POINT > MOST_BYTES:
        columns = columns * 9 // 10
    return max(columns, _COLUMNS[0])


def _names(contents: Contents, axes: Sequence[str]) -> set[str]:
    """Return the names by which the parts of a recording refer to each other."""
    spelled = (name for one in contents.metrics for name in (one.name, *one.tags, *one.splits))
    return {*contents.found.by_name, *axes, *spelled}


def _scene(contents: Contents, paths: ShortPaths) -> dict[str, Any]:
    """Return what is told of the shown trainings. Without groups, the reader gets the seeds'."""
    own = replace(contents.scene, censor=paths.of)
    told, names = own.told(), list(contents.found.by_name)
    if not contents.groups:
        view = replace(own.view, groups=[], group_by="", group_keys=[], group_seeds=True)
        by_seeds = replace(own, view=replace(view, colours=told["colours"])).told()
        told |= {"groups": by_seeds["groups"], "looks": by_seeds["looks"]}
    held = {*names, *(name for name, _ in told["groups"])}
    splits = {split_key(split) for metric in contents.metrics for split in metric.splits}
    return told | {
        "listed": names,
        "looks": [pair for pair in told["looks"] if pair[0] in held],
        "called": [pair for pair in told["called"] if pair[0] in held],
        "dashes": [pair for pair in told["dashes"] if pair[0] in splits],
        "colours": "",
        "charts": None,
        "problems": dict.fromkeys(told["problems"], ""),
    }
