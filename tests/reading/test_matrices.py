"""Speed changes no value: bulk decoding equals protobuf."""

import random
from itertools import accumulate

import pytest
from tensorboard.compat.proto import types_pb2 as types
from tensorboard.compat.proto.summary_pb2 import Summary

from tb_epochs_plugin.reading import framing, matrices
from tests.reading import arbitrary
from tests.reading.writing import (
    event,
    framed,
    load,
    losses,
    plain_points,
    record,
    tensor_value,
    write,
)


def expected_points(made):
    rows = {}
    for order, (one, numbers) in enumerate(made):
        one = type(one).FromString(one.SerializeToString())
        for tag, number, single in numbers:
            rows.setdefault(tag, []).append((one.step, one.wall_time, order, number, single))
    expected = []
    for tag, points in rows.items():
        *columns, singles = map(list, zip(*points, strict=True))
        dtypes = ("int64", "float64", "uint32", "float32" if all(singles) else "float64")
        expected.append((tag, list(zip(dtypes, map(repr, columns), strict=True))))
    return expected


@pytest.mark.parametrize("seed", range(60))
def test_arbitrary_events_cut_at_any_byte_give_the_numbers_that_were_written(
    seed, tmp_path, monkeypatch, set_chunk_bytes
):
    rng = random.Random(seed)
    monkeypatch.setattr(matrices, "MIN_ROWS", rng.choice((1, 3, matrices.MIN_ROWS)))
    set_chunk_bytes(rng.choice((700, 20_000, 1 << 20)))
    made = arbitrary.events(rng, 400)
    parts = [framed(one) for one, _ in made]
    ends = list(accumulate(map(len, parts)))
    cut = rng.randint(ends[200], ends[-1])
    write(tmp_path, b"".join(parts)[:cut])

    snapshot = load(tmp_path)

    found = [(tag, plain_points(points)) for tag, points in snapshot.files[0].scalars.items()]
    assert found == expected_points(made[: sum(end <= cut for end in ends)])
    assert snapshot.notices == ()


def simple(tag, step):
    return Summary.Value(tag=tag, simple_value=step / 3)


def keras(tag, step):
    content = bytes([step % 256, 1, 2, 3])
    return tensor_value(tag, "scalars", dtype=types.DT_FLOAT, tensor_content=content)


def samples(step):
    return tensor_value("_epochs/samples", "epochs", dtype=types.DT_INT64, int64_val=[step * 100])


STYLES = {
    "torch": lambda step: [simple(("loss", "accuracy", "rate")[step % 3], step)],
    "keras": lambda step: [keras(("batch_loss", "batch_accuracy")[step % 2], step)],
    "a tag per record": lambda step: [simple(f"layer/{step}", step)],
    "wide records": lambda step: [simple(f"layer/{n}", step) for n in range(50)],
    "our logger": lambda step: [simple("batch/loss", step), simple("batch/a", step), samples(step)],
}


@pytest.mark.parametrize("style", STYLES)
def test_the_records_of_common_writers_are_all_decoded_in_bulk(style):
    data = framed(*(event(step, *STYLES[style](step)) for step in range(50, 400)))

    bulk = matrices.decode(framing.split(data), 0)

    assert bulk.left.tolist() == [False] * 350
    assert sum(len(piece.arrays[0]) for piece in bulk.pieces) == 350 * len(STYLES[style](0))


def test_a_tag_that_is_not_utf8_costs_only_its_own_record(tmp_path):
    parts = losses(range(1, 101))
    parts[50] = record(parts[50][12:-4].replace(b"loss", b"lo\xff\xfe"))
    write(tmp_path, *parts)

    snapshot = load(tmp_path)

    assert list(snapshot.files[0].scalars) == ["loss"]
    assert snapshot.files[0].scalars["loss"].step.tolist() == [*range(1, 51), *range(52, 101)]
    assert "no events: skipped 1." in snapshot.notices[0]
