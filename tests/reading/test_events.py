"""What each kind of record means."""

from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_file_loader import EventFileLoader
from tensorboard.compat.proto import types_pb2 as types
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.distribution.compressor import compress_histogram
from tensorboard.util.tensor_util import make_ndarray

from tb_epochs_plugin.reading.snapshot import PERCENTILES, Payload
from tb_epochs_plugin.records import RECORD_TAG
from tests.reading.writing import event, framed, load, tensor_value, write

CORPUS = Path(__file__).parents[1] / "corpus"

pytestmark = pytest.mark.usefixtures("either_decoder")


def read_values(directory, *values):
    write(directory, framed(*(event(step, value) for step, value in enumerate(values, 1))))
    snapshot = load(directory)
    return snapshot.files[0], snapshot.notices


def number(tag, plugin, value):
    return tensor_value(tag, plugin, dtype=types.DT_FLOAT, float_val=[value])


def buckets(plugin, rows):
    shape = {"dim": [{"size": len(rows)}, {"size": 3}]}
    flat = [cell for row in rows for cell in row]
    return tensor_value("w", plugin, dtype=types.DT_DOUBLE, tensor_shape=shape, double_val=flat)


def stock_percentiles(tensor, shift):
    basis_points = [0, *(100 * percentile + shift for percentile in PERCENTILES[1:-1]), 10_000]
    return np.array([value for _, value in compress_histogram(tensor, basis_points)])


def test_the_corpus_reads_as_tensorboard_reads_it():
    snapshot = load(CORPUS)
    assert len(snapshot.files) == len(list(CORPUS.rglob("*tfevents*"))) > 0
    assert snapshot.notices == ()
    for file in snapshot.files:
        plugins, scalars, histograms = {}, {}, {}
        for one in EventFileLoader(str(CORPUS / file.run / file.name)).Load():
            for value in one.summary.value:
                plugin = plugins.setdefault(value.tag, value.metadata.plugin_data.plugin_name)
                if plugin == "scalars":
                    row = (one.step, one.wall_time, make_ndarray(value.tensor).item())
                    scalars.setdefault(value.tag, []).append(row)
                elif plugin == "histograms":
                    histograms.setdefault(value.tag, []).append(make_ndarray(value.tensor))
        assert (list(file.scalars), list(file.histograms)) == (list(scalars), list(histograms))
        for tag, points in file.scalars.items():
            found = np.column_stack((points.step, points.wall_time, points.value))
            np.testing.assert_array_equal(found, scalars[tag])
        for tag, points in file.histograms.items():
            for row, tensor in zip(points.value, histograms[tag], strict=True):
                # A percentile that falls between two buckets may stand at the edge of either.
                assert (stock_percentiles(tensor, -0.01) <= row + 1e-5).all()
                assert (stock_percentiles(tensor, 0.01) >= row - 1e-5).all()


def test_a_value_without_metadata_belongs_to_the_plugin_of_its_tag(tmp_path):
    first = [number("mine", "scalars", 1), number("other", "custom", 2)]
    later = [number(tag, None, 3) for tag in ("mine", "other", "bare")]

    file, notices = read_values(tmp_path, *first, *later)

    assert {tag: p.value.tolist() for tag, p in file.scalars.items()} == {
        "mine": [1, 3],
        "bare": [3],
    }
    assert notices == ()


def test_a_plugin_that_is_named_late_takes_only_later_values(tmp_path):
    plugins = (None, "custom", None, "scalars")
    file, _ = read_values(tmp_path, *(number("x", plugin, 7) for plugin in plugins))
    assert file.scalars["x"].step.tolist() == [1, 4]


def test_a_double_widens_the_values_of_its_tag(tmp_path, set_chunk_bytes):
    set_chunk_bytes(16)
    double = tensor_value("x", "scalars", dtype=types.DT_DOUBLE, double_val=[0.1])
    file, _ = read_values(tmp_path, number("x", None, 0.1), double, number("x", None, 2))
    assert file.scalars["x"].value.tolist() == [float(np.float32(0.1)), 0.1, 2]


def test_a_node_name_stands_in_for_a_missing_tag(tmp_path):
    file, _ = read_values(tmp_path, Summary.Value(node_name="old", simple_value=2))
    assert file.scalars["old"].value.tolist() == [2]


@pytest.mark.parametrize(
    "value",
    [
        tensor_value("w", "scalars", dtype=types.DT_FLOAT),
        tensor_value("w", "scalars", dtype=types.DT_FLOAT, float_val=[1, 2]),
        tensor_value("w", "scalars", dtype=types.DT_FLOAT, tensor_content=bytes(3)),
        tensor_value("w", "scalars", dtype=types.DT_FLOAT, tensor_content=bytes(8)),
        tensor_value("w", "scalars", dtype=types.DT_DOUBLE, float_val=[1]),
        tensor_value("w", "scalars", dtype=types.DT_STRING, string_val=[b"1"]),
        buckets("scalars", [[0, 1, 2]]),
        buckets("histograms", [[0, 1, -2]]),
        buckets("histograms", [[0, 1, np.nan]]),
        number("w", "histograms", 1),
        Summary.Value(tag="w", histo={"bucket": [1, 2], "bucket_limit": [1]}),
    ],
)
def test_a_malformed_value_is_skipped_and_named(tmp_path, value):
    file, notices = read_values(tmp_path, value, number("good", None, 1))
    assert (list(file.scalars), list(file.histograms)) == (["good"], [])
    assert "malformed values: skipped 1, the first with the tag 'w'" in notices[0]


def test_even_histograms_of_both_kinds_give_the_percentiles_themselves(tmp_path):
    histo = {"min": 0, "max": 100, "bucket": [0, 1, 3, 0], "bucket_limit": [-5, 25, 1e308, 1.1e308]}
    rows = [[-9, 0, 0], [0, 25, 1], [25, 100, 3], [100, 200, 0]]

    file, _ = read_values(
        tmp_path,
        Summary.Value(tag="w", histo=histo),
        buckets("histograms", rows),
        buckets(None, rows),
        buckets(None, []),
    )

    np.testing.assert_allclose(file.histograms["w"].value, [PERCENTILES] * 3)
    assert file.histograms["w"].step.tolist() == [1, 2, 3]


def test_mapping_records_are_handed_on_undecoded(tmp_path):
    value = tensor_value(RECORD_TAG, "epochs", dtype=types.DT_STRING, string_val=[b"\xff{"])
    file, notices = read_values(tmp_path, value)
    assert (file.payloads, dict(file.scalars), notices) == ((Payload(1001.5, b"\xff{", 0),), {}, ())


@pytest.mark.parametrize(("first", "opened"), [(7.5, 7.5), (0, None), (np.nan, None)])
def test_a_file_was_opened_at_its_first_records_time(tmp_path, first, opened):
    later = event(1, number("x", None, 1))
    write(tmp_path, framed(Event(wall_time=first, file_version="brain.Event:2"), later))
    assert load(tmp_path).files[0].opened == opened


@pytest.mark.parametrize("tensor", [None, {"dtype": types.DT_FLOAT, "float_val": [0]}])
def test_hyperparameters_are_handed_on_undecoded(tmp_path, tensor):
    metadata = {"plugin_data": {"plugin_name": "hparams", "content": b"\xff"}}
    session = Summary.Value(tag="_hparams_/session_start_info", metadata=metadata, tensor=tensor)
    args = tensor_value("args/text_summary", "text", dtype=types.DT_STRING, string_val=[b"{}"])
    file, notices = read_values(tmp_path, session, args)
    assert (file.hparams, file.args, dict(file.scalars), notices) == ((b"\xff",), "{}", {}, ())
