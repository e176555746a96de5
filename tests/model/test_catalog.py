import gc
import weakref

import pytest

from tb_epochs_plugin import EpochLogger, records
from tb_epochs_plugin.model.catalog import Catalog
from tb_epochs_plugin.reading.logdir import Reader
from tb_epochs_plugin.settings.given import Given
from tb_epochs_plugin.views.trainings.sweep import sweep_of
from tb_epochs_plugin.views.values.epoch_values import streams_of
from tb_epochs_plugin.views.values.metrics import metrics_of
from tests.logs import Log, at, stream, trainings


def test_only_a_training_that_grew_is_built_again(tmp_path):
    log = Log(tmp_path).train([1, 2], run="a").train([1], run="b")
    reader, catalog = Reader({"": str(tmp_path)}), Catalog()
    before = catalog.trainings(reader.refresh()).by_name
    log.train([2], run="b")
    after = catalog.trainings(reader.refresh()).by_name
    assert after["a"] is before["a"]
    assert at(stream(after["b"], "dev")) == [1, 2]


def test_trainings_come_in_natural_order(tmp_path):
    for run in ("v10", "v2", "v1", "lr0.001", "lr0.0003"):
        Log(tmp_path).add("loss", 1, 1, run)
    assert list(trainings(tmp_path)) == ["lr0.0003", "lr0.001", "v1", "v2", "v10"]


def test_a_second_training_never_takes_the_name_of_a_directory(tmp_path):
    Log(tmp_path).train([1, 2]).next_process().train([1]).train([1, 2, 3], run="exp#2")
    ends = {name: at(stream(t, "dev"))[-1] for name, t in trainings(tmp_path).items()}
    assert ends == {"exp": 2, "exp#2": 3, "exp#3": 1}


def test_two_views_with_other_numbers_keep_their_trainings(tmp_path):
    Log(tmp_path).train([1, 2])
    snapshot, catalog = Reader({"": str(tmp_path)}).refresh(), Catalog()
    views = [{}, {"exp": Given(steps_per_epoch=6)}] * 2
    found = [catalog.trainings(snapshot, entered).by_name["exp"] for entered in views]
    assert [at(stream(one, "dev")) for one in found[:2]] == [[1, 2], [2, 4]]
    assert found[2:] == found[:2]


@pytest.mark.parametrize("join", [None, True])
def test_a_training_that_has_grown_is_freed_without_the_garbage_collector(join, tmp_path):
    log = Log(tmp_path).train([1, 2], run="a").next_process().train([3, 4], run="b")
    reader, catalog = Reader({"": str(tmp_path)}), Catalog(Given(join=join))

    def shown():
        found = catalog.trainings(reader.refresh())
        *_, last = found.by_name.values()
        assert last.joined or last.continues
        sweep_of(found), metrics_of(found), streams_of(last, ("loss", False))
        return [weakref.ref(one) for one in (last, *last.streams)]

    gc.disable()
    try:
        before = shown()
        log.train([5], run="b")
        after = shown()
        assert [one() for one in before] == [None] * len(before)
        assert None not in [one() for one in after]
    finally:
        gc.enable()


def test_a_refresh_decodes_only_the_new_records_of_our_logger(tmp_path, monkeypatch):
    reader, catalog, decoded = Reader({"": str(tmp_path)}), Catalog(), []
    with EpochLogger(tmp_path) as log:
        for _ in range(50):
            log.end_epoch({"loss": 1})
    (path,) = tmp_path.rglob("*tfevents*")
    whole = path.read_bytes()
    path.write_bytes(whole[:-1])
    catalog.trainings(reader.refresh())
    path.write_bytes(whole)
    decode = records.decode
    monkeypatch.setattr(records, "decode", lambda data: decoded.append(data) or decode(data))
    (training,) = catalog.trainings(reader.refresh()).by_name.values()
    assert at(stream(training))[-1] == 50
    assert 1 <= len(decoded) < 5
