from tb_epochs_plugin.model.catalog import Catalog
from tb_epochs_plugin.reading.logdir import Reader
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
