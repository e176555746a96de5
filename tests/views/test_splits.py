"""One loader is `val-1` in Lightning's own log and `val_1` in our callback's."""

import pytest

from tb_epochs_plugin import EpochLogger, load
from tb_epochs_plugin.api.load import read
from tb_epochs_plugin.cli import main
from tb_epochs_plugin.settings.given import Given
from tb_epochs_plugin.views.charts.chart import ChartView, chart
from tb_epochs_plugin.views.charts.decimation import Window
from tb_epochs_plugin.views.ranking.question import Choices
from tb_epochs_plugin.views.ranking.ranking import rank
from tb_epochs_plugin.views.values.metrics import metrics_of
from tests.logs import Log

SPELLINGS = ["val-1", "val_1"]


@pytest.fixture(scope="module")
def logdir(tmp_path_factory):
    logdir = tmp_path_factory.mktemp("splits")
    plain = Log(logdir)
    with EpochLogger(logdir / "ours") as log:
        for epoch in range(3):
            log.step({"loss": 1.0}, updates=10)
            for index in range(2):
                log.end_eval({"loss": 10 * index + 4 - epoch}, split=f"val_{index}")
                tag = f"val_loss/dataloader_idx_{index}"
                plain.add(tag, 10 * index + 3 - epoch, 10 * epoch + 9, "version_0")
            log.end_epoch()
            plain.add("epoch", epoch, 10 * epoch + 9, "version_0")
    return logdir


@pytest.fixture(scope="module")
def found(logdir):
    return read(str(logdir), Given())


def test_the_table_keeps_both_spellings_and_the_tab_lists_one(logdir, found):
    assert set(load(logdir)["split"]) == {"train", "val-0", "val-1", "val_0", "val_1"}
    assert metrics_of(found)[0].splits == ["train", "val-0", "val-1"]


@pytest.mark.parametrize("split", SPELLINGS)
def test_either_spelling_ranks_both(found, split):
    metrics = metrics_of(found)
    rows = rank(found, list(found.by_name.values()), {}, Choices(split=split), 0, metrics).rows
    assert [(row.name, row.value) for row in rows] == [("version_0", 11), ("ours", 12)]


@pytest.mark.parametrize("split", SPELLINGS)
def test_either_spelling_hides_both(found, split):
    trainings, hidden = list(found.by_name.values()), frozenset([split])
    view = ChartView(("loss", False), "epoch", Window(100), trainings, hidden_splits=hidden)
    assert {line["split"] for line in chart(view)["lines"]} == {"train", "val-0", "val_0"}


def test_a_group_has_one_line_for_both(found):
    groups = {"both": list(found.by_name.values())}
    lines = chart(ChartView(("loss", False), "epoch", Window(100), [], groups))["lines"]
    assert [line["y"][-1] for line in lines if line["split"] in SPELLINGS] == [11.5]


@pytest.mark.parametrize("split", SPELLINGS)
def test_show_takes_either_spelling(logdir, capsys, split):
    main(["show", str(logdir), "--split", split])
    ranking = capsys.readouterr().out.partition("Best epochs")[2]
    assert ranking.index("version_0") < ranking.index("ours")
