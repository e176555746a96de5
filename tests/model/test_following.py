"""A catalog that follows a directory finds what a new one finds, whatever happens to the files."""

import random

import numpy as np
import pytest
from tensorboard.compat.proto.event_pb2 import Event

from tb_epochs_plugin.model.catalog import Catalog
from tb_epochs_plugin.model.restarts.histories import History
from tb_epochs_plugin.reading.logdir import Reader
from tests.reading.writing import framed


def records(first_step, began, *, placeholder=False):
    """Return those of 12 steps, in epochs of 4."""
    values = [(0, 0, "hp_metric", -1)] * placeholder
    for index, step in enumerate(range(first_step, first_step + 12)):
        values += [(index, step, "loss", 1 / (1 + step)), (index, step, "epoch", step // 4)]
        values += [(index + 0.5, step, "val_loss", 2 / (1 + step))] * (step % 4 == 3)
    return [
        framed(
            Event(
                wall_time=began + seconds,
                step=step,
                summary={"value": [{"tag": tag, "simple_value": value}]},
            )
        )
        for seconds, step, tag, value in values
    ]


def found(catalog, snapshot):
    trainings = catalog.trainings(snapshot)
    assert trainings.notices == ()
    return [
        (
            (name, one.notices, one.restarts, one.abandoned_points, one.timeline.evidence),
            [(s.metric, s.origins, s.tick.tolist(), s.wall_time.tolist()) for s in one.streams],
        )
        for name, one in trainings.by_name.items()
    ]


@pytest.mark.parametrize("seed", range(12))
def test_following_gives_what_a_fresh_start_gives(tmp_path, seed):
    rng, reader, catalog = random.Random(seed), Reader({"": str(tmp_path)}), Catalog()
    unwritten, starts = {}, [(0, 1000.0)]
    for number in range(40):
        act = rng.choice(["open"] * 6 + ["grow"] * 4 + ["beside", "late", "delete"])
        if not unwritten or act in ("open", "beside", "late"):
            step, began = starts[-1]
            if act == "open":  # it goes on, goes back to a checkpoint, or trains anew
                starts.append((rng.choice((step + 12, step + 8, step + 4, 0)), began + 20))
            step, began = starts[-1] if act == "open" else rng.choice(starts[-4:])
            began += rng.choice((-3, 6, 14)) if act == "late" else 0.1 * (act == "beside")
            path = tmp_path / f"events.out.tfevents.{began:.0f}.host.{number}"
            unwritten[path] = records(step, began, placeholder=seed % 2)
        else:
            path = rng.choice(list(unwritten)[-rng.choice((1, 1, 4)) :])
        count = rng.choice((1, 5, 99, 99))
        with path.open("ab") as file:
            file.writelines(unwritten[path][:count])
        del unwritten[path][:count]
        if act == "delete":
            path.unlink()
            del unwritten[path]

        snapshot = reader.refresh()

        assert found(catalog, snapshot) == found(Catalog(), snapshot)


@pytest.mark.parametrize("placeholder", [False, True])
def test_a_new_point_does_not_redo_the_earlier_restarts(tmp_path, monkeypatch, placeholder):
    for attempt in range(30):
        *most, last = records(8 * attempt, 1000 + 20 * attempt, placeholder=placeholder)
        path = tmp_path / f"events.out.tfevents.{1000 + 20 * attempt}.host"
        path.write_bytes(b"".join(most))
    reader, catalog = Reader({"": str(tmp_path)}), Catalog()
    catalog.trainings(reader.refresh())
    path.write_bytes(b"".join([*most, last]))
    appended, append = [], History.followed_by
    monkeypatch.setattr(History, "followed_by", lambda *a: appended.append(a) or append(*a))

    [training] = catalog.trainings(reader.refresh()).by_name.values()

    assert (len(training.restarts), len(appended)) == (29, 1)


def test_a_joined_chain_follows_its_parts(tmp_path):
    (tmp_path / "epochs.json").write_text('{"join": true}')
    reader, catalog, unwritten = Reader({"": str(tmp_path)}), Catalog(), {}
    for version in (0, 1, 2, 2, 3, 1, 3):
        path = tmp_path / f"version_{version}" / "events.out.tfevents.1"
        path.parent.mkdir(exist_ok=True)
        *most, last = records(12 * version, 1000 + 20 * version)
        path.write_bytes(b"".join(most) + unwritten.get(version, b""))
        unwritten[version] = last
        if version:
            snapshot = reader.refresh()
            [whole] = found(catalog, snapshot)
            assert [whole] == found(Catalog(), snapshot)


def test_a_long_training_that_was_restarted_grows_without_being_copied(tmp_path):
    def batches(steps, began):
        value = {"value": [{"tag": "loss", "simple_value": 1}]}
        return framed(*(Event(wall_time=began + s, step=s, summary=value) for s in steps))

    (tmp_path / "events.out.tfevents.1").write_bytes(batches(range(5000), 1000))
    path = tmp_path / "events.out.tfevents.2"
    reader, catalog, ticks = Reader({"": str(tmp_path)}), Catalog(), []
    for end in (9000, 9001, 9002):
        path.write_bytes(batches(range(4000, end), 9000))
        [training] = catalog.trainings(reader.refresh()).by_name.values()
        ticks.append(training.streams[0].tick)
    assert [tick.tolist() for tick in ticks] == [list(range(end)) for end in (9000, 9001, 9002)]
    assert np.shares_memory(ticks[1], ticks[2])
