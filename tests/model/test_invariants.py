"""Whatever else happens to a log, its points keep their epochs, or at most lose certainty."""

import random
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from tensorboard.compat.proto.event_pb2 import Event

from tb_epochs_plugin.model import sharing
from tb_epochs_plugin.model.catalog import Catalog
from tb_epochs_plugin.reading.logdir import Reader
from tb_epochs_plugin.reading.snapshot import Points
from tests.logs import Log, at
from tests.model import simulator

TESTS = Path(__file__).parents[1]
REAL = sorted(truth.parent for truth in TESTS.glob("*/*/truth.json"))
NAMES = [
    *("foo", "lr", "reward", "epoch_time", "sparsity/epoch", "std_dev", "grad_norm", "best_epoch"),
    *("dev_ratio", "episode_length", "temperature", "batch_size", "val_time", "epochs", "step"),
]


@cache
def snapshot_of(directory):
    return Reader({"": str(directory)}).refresh()


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    """Real trainers' logs, and simulated ones that log a few batches in each epoch."""
    root, found = tmp_path_factory.mktemp("simulated"), list(REAL)
    for seed in range(150):
        plan = simulator.plan(random.Random(seed))
        plan.cut, plan.interval = 1, min(plan.interval, plan.lengths[0] // 4)
        if not plan.crash and simulator.simulate(plan, root / str(seed)):
            found.append(root / str(seed))
    return found


def epochs(snapshot):
    """Return each point's epoch, and whether it is exact, by its run's name, tag and time."""
    found = {}
    for training in Catalog().trainings(snapshot).by_name.values():
        assert not any("fault in tb-epochs" in notice for notice in training.notices)
        for stream in training.streams:
            for axis in ("epoch", "step"):
                at = stream.positions(axis)
                assert at is None or at.min() >= 0
            if (at := stream.positions("epoch")) is None or stream.histogram:
                continue
            assert (np.diff(at) >= 0).all()
            exact = ~stream.estimated("epoch") & (stream.timeline.source == "inferred")
            sources = stream.origin_index(np.arange(len(stream)))
            for source, time, epoch, sure in zip(sources, stream.wall_time, at, exact, strict=True):
                found[stream.origins[source].tag, time] = epoch, sure
    return found


def moved(before, after, tags=None):
    """Return the points that stand elsewhere: an estimate by most of an epoch, others at all."""
    return [
        (key, before[key], (epoch, sure))
        for key, (epoch, sure) in after.items()
        if key in before and (tags is None or key[0] in tags)
        if abs(epoch - before[key][0]) > (0.26 if sure and before[key][1] else 0.999)
    ]


def changed(snapshot, change):
    files = (replace(file, scalars=change(file)) for file in snapshot.files)
    return replace(snapshot, files=tuple(files))


def taken(points, index):
    return Points(*(getattr(points, column)[index] for column in Points.__slots__))


def until(file, time):
    kept = {tag: taken(points, points.wall_time <= time) for tag, points in file.scalars.items()}
    return {tag: points for tag, points in kept.items() if len(points.step)}


def times(snapshot):
    return np.sort(
        np.concatenate([p.wall_time for f in snapshot.files for p in f.scalars.values()])
    )


def test_a_log_may_be_cut_off_at_any_record(logs):
    rng, faults = random.Random(0), []
    for directory in logs:
        snapshot = snapshot_of(directory)
        whole = epochs(snapshot)
        for time in rng.sample(list(times(snapshot)), 4):
            cut = changed(snapshot, lambda file, time=time: until(file, time))
            faults += [(directory.name, time, *fault) for fault in moved(whole, epochs(cut))[:1]]
    assert faults == []


def test_an_unrelated_metric_moves_nothing_whatever_its_name(logs):
    rng, faults = random.Random(0), []
    for directory in logs:
        snapshot = snapshot_of(directory)
        before, tags = epochs(snapshot), {tag for file in snapshot.files for tag in file.scalars}
        partners = sorted(tag for tag in tags if not tag.startswith("hparams/"))
        for name in rng.sample(sorted(set(NAMES) - tags), 3):
            partner, every = rng.choice(partners), rng.choice([1, 1, 3, 7])

            def add(file, name=name, partner=partner, every=every):
                if partner not in file.scalars:
                    return file.scalars
                points = taken(file.scalars[partner], slice(None, None, every))
                noise = np.array([rng.random() for _ in points.step])
                return {**file.scalars, name: replace(points, value=noise)}

            after = epochs(changed(snapshot, add))
            gained = [key for key in after if key[0] in tags and key not in before]
            for fault in (moved(before, after, tags) + gained)[:1]:
                faults.append((directory.name, name, partner, every, fault))
    assert faults == []


@pytest.mark.parametrize("held_out", [False, True])
def test_one_run_may_lack_its_later_part(held_out, logs):
    rng, faults = random.Random(0), []
    for directory in logs:
        snapshot = snapshot_of(directory)
        time = rng.choice(list(times(snapshot)))

        def shorten(file, time=time):
            own = file.run.endswith(("dev", "validation") if held_out else "train")
            return until(file, time) if own else file.scalars

        after = epochs(changed(snapshot, shorten))
        faults += [(directory.name, time, *one) for one in moved(epochs(snapshot), after)[:1]]
    assert faults == []


@pytest.mark.parametrize("name", ["version_0", "lightning_logs/version_3", "test", "epoch_10"])
def test_the_directory_may_have_any_name(name, logs):
    for directory in logs[::2]:
        snapshot = snapshot_of(directory)
        runs = (
            f"{name}/{file.run}" if directory in REAL else name + file.run[3:]
            for file in snapshot.files
        )
        files = (replace(file, run=run) for file, run in zip(snapshot.files, runs, strict=True))
        before, after = epochs(snapshot), epochs(replace(snapshot, files=tuple(files)))
        # With nothing to tell otherwise, a lone `test` is taken for a split.
        assert moved(before, after) == [] if name == "test" else after == before, directory.name


def rewritten(snapshot, change):
    """`change(tag, points)` returns a dict of what takes the place of each series."""

    def each(file):
        return {
            k: v for pair in file.scalars.items() for k, v in change(*pair).items() if len(v.step)
        }

    return changed(snapshot, each)


def unrelated(tag):
    return tag.endswith(("learning_rate", "lr", "grad_norm", "_per_second", "/fps"))


@pytest.mark.parametrize("new_name", [None, "foo", "temperature"])
def test_an_unrelated_metric_may_be_removed_or_renamed(new_name, logs):
    rng, faults = random.Random(0), []
    for directory in logs:
        snapshot = snapshot_of(directory)
        tags = sorted({tag for file in snapshot.files for tag in file.scalars if unrelated(tag)})
        for old in rng.sample(tags, min(len(tags), 2)):

            def rename(tag, points, old=old):
                return {tag: points} if tag != old else {new_name: points} if new_name else {}

            after = epochs(rewritten(snapshot, rename))
            faults += [(directory.name, old, *one) for one in moved(epochs(snapshot), after)[:1]]
    assert faults == []


def test_one_evaluation_may_be_missing(logs):
    rng, faults = random.Random(0), []
    for directory in logs:
        snapshot = snapshot_of(directory)
        found = Catalog().trainings(snapshot).by_name.values()
        lines = [s for t in found for s in t.streams if s.held_out and s.per == "epoch"]
        if not lines or len(line := rng.choice(lines)) < 4:
            continue
        index = rng.randrange(len(line))
        tick = line.tick[index]
        gone = [s.wall_time[s.tick == tick] for s in lines if s.timeline is line.timeline]
        tags = {origin.tag for one in lines for origin in one.origins}

        def drop(tag, points, gone=gone, tags=tags):
            is_gone = np.isin(points.wall_time, np.concatenate(gone)) & (tag in tags)
            return {tag: taken(points, ~is_gone)}

        after = epochs(rewritten(snapshot, drop))
        faults += [(directory.name, index, *one) for one in moved(epochs(snapshot), after)[:1]]
    assert faults == []


@pytest.mark.parametrize("kind", ["test", "test at the step", "add_hparams"])
def test_a_final_test_or_add_hparams_may_be_added(kind, logs):
    faults = []
    for directory in logs:
        snapshot = snapshot_of(directory)
        ends = [
            (p.wall_time[-1], p.step[-1], f) for f in snapshot.files for p in f.scalars.values()
        ]
        time, _, last = max(ends, key=lambda end: end[0])
        step = max(step for _, step, file in ends if file is last) * (kind == "test at the step")
        point = Points(
            np.array([step]), np.array([time + 1]), np.array([2**31], np.uint32), np.ones(1)
        )
        if kind == "add_hparams":
            final = replace(
                last,
                run=f"{last.run}/{time + 1:.3f}".removeprefix("./"),
                histograms={},
                hparams=(),
                args=None,
            )
            files = (
                *snapshot.files,
                replace(final, scalars={"hparam/loss": point}, opened=time + 1),
            )
        else:
            final = replace(last, scalars={**last.scalars, "final_test/f1": point})
            files = tuple(final if file is last else file for file in snapshot.files)
        after = epochs(replace(snapshot, files=files))
        faults += [(directory.name, *one) for one in moved(epochs(snapshot), after)[:1]]
    assert faults == []


def test_the_clock_may_tick_only_every_16_ms(logs):
    faults = []
    for directory in logs:
        snapshot = snapshot_of(directory)

        def coarse(tag, points):
            return {tag: replace(points, wall_time=points.wall_time // 0.016 * 0.016)}

        before, after = (by_value(one) for one in (snapshot, rewritten(snapshot, coarse)))
        faults += [(directory.name, *one) for one in moved(before, after)[:1]]
    assert faults == []


def by_value(snapshot):
    """Like `epochs`, but by each point's place in its line, since times may be equal."""
    found = {}
    for name, training in Catalog().trainings(snapshot).by_name.items():
        for stream in training.streams:
            if (at := stream.positions("epoch")) is not None and not stream.histogram:
                exact = ~stream.estimated("epoch") & (stream.timeline.source == "inferred")
                for index, place in enumerate(zip(at, exact, strict=True)):
                    found[name, stream.origins[0], len(stream), index] = place
    return found


def test_a_shared_plan_gives_what_a_plan_of_its_own_would(logs, monkeypatch):
    rng, reused, like = np.random.default_rng(0), [], sharing._like
    monkeypatch.setattr(sharing, "_like", lambda *all: reused.append(all) or like(*all))

    def trial(snapshot, number):
        """The same steps with other values, at another speed, or with uneven times."""
        speed, is_noisy, is_uneven = rng.choice([1, 1, 50, 5000]), *rng.integers(2, size=2)
        times = np.unique(np.concatenate([p.wall_time for p in snapshot.files[0].scalars.values()]))
        waits = np.diff(times, prepend=times[0]) * (rng.exponential(size=len(times)) ** is_uneven)

        def vary(tag, points):
            time = times[0] + speed * waits.cumsum()[times.searchsorted(points.wall_time)]
            noise = rng.random(len(time)) if is_noisy and not tag.endswith("epoch") else 1
            return {tag: replace(points, wall_time=time, value=points.value * noise)}

        (file,) = rewritten(snapshot, vary).files
        return replace(snapshot, files=(replace(file, run=f"trial{number}"),))

    def told(snapshot):
        return {
            name: [
                (one.timeline.evidence, one.notices, one.span, list(one.read_accounts())),
                *(
                    (s.origins, s.per, s.wall_time.tobytes(), s.value.tobytes())
                    for s in one.streams
                ),
                *((at(s), at(s, "step"), s.estimated("epoch").tolist()) for s in one.streams),
            ]
            for name, one in Catalog().trainings(snapshot).by_name.items()
        }

    for snapshot in map(snapshot_of, logs):
        if len(snapshot.files) == 1:
            trials = [trial(snapshot, number) for number in range(5)]
            together = told(replace(snapshot, files=tuple(one.files[0] for one in trials)))
            assert together == {name: own for one in trials for name, own in told(one).items()}
    assert len(reused) > 50


def test_a_training_may_be_ten_times_as_long(tmp_path):
    for seed in range(25):
        plan = simulator.plan(random.Random(seed))
        plan.cut, plan.crash, plan.again = 1, None, False
        plan.lengths, plan.interval = [min(plan.lengths[0], 12)] * 4, min(plan.interval, 2)
        simulator.simulate(plan, tmp_path / f"{seed}-short")
        plan.lengths *= 10
        simulator.simulate(plan, tmp_path / f"{seed}-long")
        short, long = (epochs(snapshot_of(tmp_path / f"{seed}-{one}")) for one in ("short", "long"))
        assert moved(short, long) == [], seed


def test_images_graphs_and_text_change_nothing(tmp_path):
    for seed in range(25):
        plan = simulator.plan(random.Random(seed))
        for name in ("plain", "rich"):
            simulator.simulate(plan, tmp_path / f"{seed}-{name}")
        for step, run in enumerate(["exp", "exp/train", "exp/images"]):
            log, event = Log(tmp_path / f"{seed}-rich", name="9"), Event(step=step, graph_def=b"g")
            log.write(event, run)
            event.summary.value.add(tag="sample").image.encoded_image_string = b"png"
            event.summary.value.add(tag="notes").tensor.string_val.append(b"epoch 3")
            log.write(event, run)
        plain, rich = (snapshot_of(tmp_path / f"{seed}-{name}") for name in ("plain", "rich"))
        assert epochs(rich) == epochs(plain), seed
