"""Runs to trainings: which directories belong together, and what their names tell."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from tb_epochs_plugin.conventions import vocabulary as vocab
from tb_epochs_plugin.conventions.catalyst import OWN_RUNS
from tb_epochs_plugin.conventions.logger import written_by_logger
from tb_epochs_plugin.conventions.tags import take_split
from tb_epochs_plugin.conventions.vocabulary import TRAIN, Per
from tb_epochs_plugin.reading.snapshot import EventFile

FINAL_RESULTS = "hparams"  # the lane of what `add_hparams` wrote
_STAMP = r"-\d{4}(?:-\d\d){5}(?:-dryrun)?"
_STAMPED = re.compile(rf"(?P<set>.+?)(?:-(?P<epoch>\d+))?(?P<search>-search)?{_STAMP}")
_NUMBERED = re.compile(r"(?P<set>dev|val|valid|validation|eval)[-_](?:epoch[-_]?)?(?P<epoch>\d+)")
_TRAINERS_OWN_RUN = re.compile(  # of transformers, and of Lightning
    r"(?:(?P<home>.+?)/)??(?:runs/[A-Z][a-z]{2}\d\d_[\d-]{8}_[^/]*|(?:lightning_logs/)?version_\d+)"
)
_SPLIT_NAME = re.compile("|".join([*vocab.SPLIT_WORDS, *OWN_RUNS]))
_TOGETHER = 1.0  # seconds in which one process opens its writers
_SOON_AFTER = 30.0  # the same, if each writes the model's graph first
_LOG_WORDS = ("log", "logs", "summary", "summaries", "writer", "events", "tb", "board")


class Place(NamedTuple):
    """Where a run stands in its training."""

    training: str  # a directory
    lane: str = ""
    split: str | None = None
    rate: Per | None = None
    line: str | None = None  # the key that `add_scalars` made this run for
    evaluation: int | None = None
    shift: int | None = None  # added to `evaluation`, gives the epochs completed


def parent_of(run: str) -> str:
    return run.rpartition("/")[0] or "."


def places(files: Iterable[EventFile]) -> dict[str, Place]:
    """Return the place of each run."""
    by_run: dict[str, list[EventFile]] = defaultdict(list)
    for file in files:
        by_run[file.run].append(file)
    layout = _Layout(by_run)
    found = {run: layout.place(run) for run in by_run}
    earliest = {run: first for run in by_run if (first := _first_with_scalars(by_run[run]))}
    alone = [file for run, file in earliest.items() if found[run].training == run]
    found |= _writer_per_tag(alone, layout.tags)
    # Our logger makes one run per split, whatever the split is called.
    began: dict[str, float] = {}
    for run, own in by_run.items():
        if ours := [file for file in own if file.payloads and written_by_logger(file)]:
            found[run], home = found[run]._replace(training=parent_of(run)), parent_of(run)
            began[home] = min(began.get(home, math.inf), ours[0].payloads[0].wall_time)
    return found | _beside_our_callback(earliest, began) if began else found


def _first_with_scalars(files: list[EventFile]) -> EventFile | None:
    for file in files:
        if file.scalars:
            return file
    return None


def _beside_our_callback(
    earliest: Mapping[str, EventFile], began: Mapping[str, float]
) -> dict[str, Place]:
    """Given the same directory as our callback, a trainer's own logger writes into one below it.

    `began` tells when our logger first wrote into each directory.
    """
    found = {}
    for run, file in earliest.items():
        if match := _TRAINERS_OWN_RUN.fullmatch(run):
            home = match["home"] or "."
            written = max(points.wall_time[0] for points in file.scalars.values())
            if written >= began.get(home, math.inf):
                found[run] = Place(home)
    return found


def _writer_per_tag(files: list[EventFile], tags: Mapping[str, set[str]]) -> dict[str, Place]:
    """Siblings that were opened together and written together, and share no tag, are one."""
    families = defaultdict(list)
    for file in files:
        families[parent_of(file.run)].append(file)
    found: dict[str, Place] = {}
    for parent, family in families.items():
        if len(family) < 2 or any(file.run == "." or file.opened is None for file in family):
            continue
        opened = [file.opened or 0 for file in family]
        if max(opened) - min(opened) > _TOGETHER or tags.get(parent):
            continue
        own = [tags[file.run] for file in family]
        times = [next(iter(file.scalars.values())).wall_time for file in family]
        overlap = max(time[0] for time in times) < min(time[-1] for time in times)
        if overlap and sum(map(len, own)) == len(set().union(*own)) and max(map(len, own)) == 1:
            found |= {file.run: Place(parent, _name(file.run)) for file in family}
    return found


class _Layout:
    """A name alone proves little: `test` may be a split or an experiment. Siblings decide."""

    def __init__(self, files: Mapping[str, list[EventFile]]) -> None:
        self._files = files
        self.tags = tags = {
            run: {tag for file in own for tag in file.scalars} for run, own in files.items()
        }
        self._children: dict[str, list[str]] = defaultdict(list)
        for run in tags.keys() - {"."}:
            self._children[parent_of(run)].append(_name(run))
        self._trained = {
            parent
            for parent, names in self._children.items()
            if any(_trains(name) for name in names)
        }
        self._numbers: dict[tuple[str, str], set[int]] = defaultdict(set)
        for parent, names in self._children.items():
            for name in names:
                match = _STAMPED.fullmatch(name) or _NUMBERED.fullmatch(name)
                if match and match["epoch"]:
                    self._numbers[parent, match["set"]].add(int(match["epoch"]))
        self._evaluated = {parent for parent, _ in self._numbers}

    def place(self, run: str) -> Place:
        if run == ".":
            return Place(run)
        return (
            self._scalars_line(run)
            or self._final_results(run)
            or self._numbered(run)
            or self._named_for_split(run)
            or Place(run)
        )

    def _named_for_split(self, run: str) -> Place | None:
        if not _SPLIT_NAME.search(run.lower()):  # as for the thousands of runs of a search
            return None
        return self._split_directory(run) or self._split_above(run) or self._split_in_name(run)

    def _splits(self, run: str) -> set[str]:
        return {split for tag in self.tags.get(run, ()) if (split := take_split(tag)[0])}

    def _stands_alone(self, run: str) -> bool:
        """Tell whether `run` holds train and held-out values, as a whole training does."""
        splits = self._splits(run)
        return TRAIN in splits and len(splits) > 1

    def _scalars_line(self, run: str) -> Place | None:
        """`add_scalars(tag, {key: …})` writes to `tag_key/` (torch) or `tag/key/` (others)."""
        if len(self.tags.get(run, ())) != 1:
            return None
        (tag,) = self.tags[run]
        for prefix in (f"{tag.replace('/', '_')}_", f"{tag}/"):
            head, found, line = f"/{run}".rpartition(f"/{prefix}")
            home = head[1:] or "."
            # `loss/exp1` may be an experiment. A tag with a slash is no folder's name by chance.
            telling = home in self.tags or line.lower() in vocab.SPLIT_WORDS
            if found and line and (telling or prefix.count("/") > 1):
                place = self.place(home)
                return place._replace(lane=f"{place.lane}/{prefix}{line}", line=line)
        return None

    def _final_results(self, run: str) -> Place | None:
        """`add_hparams` writes to a directory of its own, by default named by the time."""
        parent, tags = parent_of(run), self.tags.get(run, ())
        if parent not in self.tags and parent not in self._trained:
            return None
        if tags:
            belongs = all(tag.startswith("hparam") for tag in tags)
        else:
            has_settings = any(file.hparams for file in self._files.get(run, ()))
            belongs = has_settings and run not in self._children
        belongs |= bool(re.fullmatch(r"\d{10}\.\d+", _name(run)))
        return self.place(parent)._replace(lane=FINAL_RESULTS) if belongs else None

    def _numbered(self, run: str) -> Place | None:
        """`train-<time>/` with `dev-<epoch>-<time>/`, or `train/` with `dev-<epoch>/`."""
        parent, name = parent_of(run), _name(run)
        together = parent in self._trained and parent in self._evaluated
        if match := _STAMPED.fullmatch(name):
            own_tags = any(tag.startswith("objective/") for tag in self.tags.get(run, ()))
            if not own_tags and (self._stands_alone(run) or not together):
                return None
            split = match["set"] + (match["search"] or "")
            if match["epoch"]:  # the train set may be evaluated too, and is held out then
                split = "train-eval" if split == TRAIN else split
                return Place(parent, split, split, "batch", None, int(match["epoch"]), 0)
            return Place(parent, TRAIN, TRAIN) if own_tags or _trains(name) else None
        match = _NUMBERED.fullmatch(name)
        if not match or not together or TRAIN in self._splits(run):
            return None
        split, numbers = match["set"], self._numbers[parent, match["set"]]
        if min(numbers) > 1 or max(numbers) - min(numbers) >= len(numbers):
            return Place(parent, split, split)  # these numbers are no epochs: steps, perhaps
        return Place(parent, split, split, "batch", None, int(match["epoch"]), 1 - min(numbers))

    def _split_directory(self, run: str) -> Place | None:
        """`train/`, `validation/`, `train_inner/`, `val_log/`, and `dev-clean/` beside `train/`."""
        parent, name = parent_of(run), _name(run)
        if name in OWN_RUNS and not {"train", "train_log"}.isdisjoint(self._children[parent]):
            return Place(parent, name)
        first, *rest = re.split("[-_]", name.lower())
        if first not in vocab.SPLIT_WORDS or self._stands_alone(run):
            return None
        split = vocab.split_of(first)
        beside_train = parent in self._trained or bool(self.tags.get(parent))
        if not rest:
            only_splits = all(n.lower() in vocab.SPLIT_WORDS for n in self._children[parent])
            # An experiment is often called `test`, and then its tags name other splits.
            own = self._splits(run) - {split} if split == "test" else self._splits(run) & {TRAIN}
            belongs = beside_train or (only_splits and not own)
            return Place(parent, name, split) if belongs else None
        if len(rest) == 1 and rest[0] in vocab.RATE_WORDS:
            return Place(parent, name, split, vocab.RATE_WORDS[rest[0]])
        if len(rest) == 1 and rest[0] in _LOG_WORDS and self._mirrored(*_around(run, first)):
            return Place(parent, name, split)
        named_set = split != TRAIN and not any(character.isdigit() for character in name)
        # Beside a run in the parent, only `eval_<set>` is a custom: `test_small` is a training.
        belongs = parent in self._trained or (beside_train and first == "eval")
        if named_set and belongs and TRAIN not in self._splits(run):
            return Place(parent, name, name.lower())
        return None

    def _split_above(self, run: str) -> Place | None:
        """`train/<name>/` with `val/<name>/`."""
        parts = run.split("/")
        for index, part in enumerate(parts[:-1]):
            head, tail = "".join(f"{p}/" for p in parts[:index]), "/".join(parts[index + 1 :])
            if self._mirrored(head, part, f"/{tail}"):
                return Place(head + tail, part, vocab.split_of(part))
        return None

    def _split_in_name(self, run: str) -> Place | None:
        """`<name>_train/` with `<name>_val/`, or `train <name>/` with `val <name>/`."""
        name = _name(run)
        folder = run.removesuffix(name)
        for _, start, end in vocab.spans(name):
            head, word, tail = name[:start], name[start:end], name[end:]
            twin = self._mirrored(folder + head, word, tail)
            # `train_1` and `test_1` may be two experiments, unless one process opened both.
            if twin and (not tail or self._opened_together(run, twin)):
                rest = (head + tail.lstrip("-_. ")).strip("-_. ")
                return Place(folder + rest, word, vocab.split_of(word)) if rest else None
        return None

    def _opened_together(self, *runs: str) -> bool:
        ones, others = ([f.opened for f in self._files[run][:20] if f.opened] for run in runs)
        return any(abs(one - other) <= _SOON_AFTER for one in ones for other in others)

    def _mirrored(self, head: str, word: str, tail: str) -> str | None:
        """Return the run on the other side that differs only in `word`, and shares a metric."""
        run = head + word + tail
        if word.lower() not in vocab.SPLIT_WORDS or self._stands_alone(run):
            return None
        others = vocab.HELD_OUT_WORDS if word.lower() in vocab.TRAIN_WORDS else vocab.TRAIN_WORDS
        twins = (head + (o.title() if word.istitle() else o) + tail for o in sorted(others))
        own = self._metrics(run)
        return next(
            (t for t in twins if own & self._metrics(t) and not self._stands_alone(t)), None
        )

    def _metrics(self, run: str) -> set[str]:
        return {take_split(tag)[1] for tag in self.tags.get(run, ())}


def _name(run: str) -> str:
    return run.rpartition("/")[2]


def _around(run: str, word: str) -> tuple[str, str, str]:
    """Return `run` in three parts, around the `word` that its name begins with."""
    start = len(run) - len(_name(run))
    return run[:start], word, run[start + len(word) :]


def _trains(name: str) -> bool:
    return re.sub(f"{_STAMP}$", "", name).lower() in vocab.TRAIN_WORDS
