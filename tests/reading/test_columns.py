"""Tags share their places for as long as they stand in the same records."""

import random

import numpy as np
import pytest
from tensorboard.compat.proto.summary_pb2 import Summary

from tb_epochs_plugin.reading.logdir import Reader
from tests.reading.writing import append, event, framed, load, write


def together(step, tags):
    return framed(event(step, *(Summary.Value(tag=tag, simple_value=step) for tag in tags)))


def test_tags_of_the_same_records_share_their_steps(tmp_path, set_chunk_bytes):
    set_chunk_bytes(2000)
    write(tmp_path, *(together(step, "ab") for step in range(500)))
    a, b = load(tmp_path).files[0].scalars.values()
    assert np.shares_memory(a.step, b.step)
    assert a.step.tolist() == b.step.tolist() == list(range(500))


@pytest.mark.parametrize("seed", range(10))
def test_tags_that_part_keep_their_own_steps_in_every_snapshot(seed, tmp_path):
    rng, tags_by_step, snapshots = random.Random(seed), [], []
    path, reader = write(tmp_path), Reader({"": str(tmp_path)})
    for _ in range(30):
        for _ in range(rng.randint(1, 3)):
            tags = "abcd" if len(snapshots) < 2 or rng.random() < 0.7 else rng.choices("abcd", k=4)
            append(path, together(len(tags_by_step), tags))
            tags_by_step.append(tags)
        snapshots.append((len(tags_by_step), reader.refresh()))

    for count, snapshot in snapshots:
        for tag in "abcd":
            steps = [n for n in range(count) for other in tags_by_step[n] if other == tag]
            points = snapshot.files[0].scalars[tag]
            assert points.step.tolist() == points.order.tolist() == points.value.tolist() == steps
