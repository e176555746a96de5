"""Score the inference on public logs, whose truth is known from the code that wrote them.

Usage: score.py CLONES TRUTHS.jsonl...

CLONES holds a checkout of each repository, at the truth's commit, as `owner+name/`.
docs/inference.md describes the truths and the grades.
"""

from __future__ import annotations

import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tb_epochs_plugin.api.load import read
from tb_epochs_plugin.model.catalog import Trainings
from tb_epochs_plugin.model.training import Stream
from tb_epochs_plugin.settings.given import Given
from tb_epochs_plugin.views.values.metrics import metrics_of

Truth = dict[str, Any]
Verdict = tuple[str, str]  # the grade, and why

GRADES = ("right", "unknown", "misled", "missed", "wrong", "wrong and inferred")
SLACK = 0.05  # of an epoch
ENOUGH_TO_GUESS = 3  # points


def lines(found: Trainings, series: Truth) -> Iterator[tuple[Stream, np.ndarray]]:
    """Yield, for each training with the series, its stream and the epochs of its points."""
    for training in found.by_name.values():
        parts = []
        for stream in training.streams:
            names = [(o.run, o.tag) == (series["run"], series["tag"]) for o in stream.origins]
            if any(names) and not stream.histogram:
                own = np.array(names)[stream.origin_index(np.arange(len(stream)))]
                parts.append(stream.take(own.nonzero()[0]))
        if parts:
            epochs = [at for part in parts if (at := part.positions("epoch")) is not None]
            yield max(parts, key=len), np.sort(np.concatenate([[], *epochs]))


def judge_line(stream: Stream, epochs: np.ndarray, series: Truth, guessable: bool) -> Verdict:
    if series["held_out"] not in (None, stream.held_out):
        return "wrong", f"shown as the split {stream.split}"
    if not len(epochs):
        missed = guessable and len(stream) >= ENOUGH_TO_GUESS
        return (
            ("missed" if missed else "unknown", "no epochs") if series["epochs"] else ("right", "")
        )
    for first, last, count in series["epochs"]:
        slack = series.get("slack", SLACK) + 1e-6
        if count == len(epochs) and (abs(epochs - np.linspace(first, last, count)) <= slack).all():
            return "right", ""
    source = stream.timeline.source
    grade = "wrong and inferred" if source == "inferred" else "wrong" if guessable else "misled"
    shown = f"{len(epochs)} points at epochs {epochs[0]:g} to {epochs[-1]:g}, {source}"
    return grade, f"{shown}; true (first, last, points): {series['epochs'] or 'no epochs'}"


def judge(logdir: Path, truth: Truth) -> Verdict:
    """Return the case's worst finding."""
    found = read(str(logdir), Given())
    lower = {metric.name.casefold(): metric.lower_is_better for metric in metrics_of(found)}
    verdicts, charts = [], defaultdict(set)
    for series in truth["series"]:
        own = list(lines(found, series))
        if not own:
            verdicts.append(("wrong", f"{series['tag']}: not shown"))
        for stream, epochs in own:
            grade, why = judge_line(stream, epochs, series, truth["guessable"])
            verdicts.append((grade, f"{series['tag']}: {why}"))
            metric = stream.metric.casefold()
            charts[series.get("chart", object())].add(metric)
            if series.get("best") == ("higher" if lower[metric] else "lower"):
                verdicts.append(("wrong", f"{series['tag']}: ranked the wrong way round"))
    verdicts += [
        ("wrong", f"one metric in {sorted(own)}") for own in charts.values() if len(own) > 1
    ]
    trainings = sum(not training.empty for training in found.by_name.values())
    if trainings != truth["trainings"]:
        verdicts.append(("wrong", f"{trainings} trainings, not {truth['trainings']}"))
    return max(verdicts, key=lambda verdict: GRADES.index(verdict[0]))


def main(clones: str, *files: str) -> None:
    """Print each case that is not right, and the score."""
    for file in files:
        score: Counter[str] = Counter()
        for line in Path(file).read_text(encoding="utf-8").splitlines():
            truth = json.loads(line)
            logdir = Path(clones, truth["repository"].replace("/", "+"), truth["path"])
            grade, why = judge(logdir, truth)
            score[grade] += 1
            if grade != "right":
                print(f"{grade}: {truth['repository']}: {why}")
        print(f"{file}, of {score.total()}:", ", ".join(f"{score[g]} {g}" for g in GRADES))


if __name__ == "__main__":
    main(*sys.argv[1:])
