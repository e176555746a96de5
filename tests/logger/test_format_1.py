import json
import shutil
from pathlib import Path

import pytest

import tb_epochs_plugin
from tb_epochs_plugin import EpochLogger, records
from tests.logger import format_1
from tests.logger.stored import shown

KEPT = Path(__file__).with_name("format_1_log")


@pytest.fixture(params=["kept", "written now"])
def logdir(request, tmp_path):
    if request.param == "kept":
        return KEPT
    format_1.write(tmp_path)
    return tmp_path


def test_epoch_values_are_the_means_of_the_surviving_batches(logdir):
    table = shown(logdir, "train", "loss")
    losses = [(101, 102, 103), (104, 5, 6), (7, 8, 9)]
    assert table["value"] == pytest.approx([(4 * a + 4 * b + 2 * c) / 10 for a, b, c in losses])
    assert (table["epoch"], table["step"]) == ([1, 2, 3], [3, 6, 9])
    assert table["samples"] == [10, 20, 30]
    assert set(table["source"]) == {"logger"}


def test_batches_are_placed_by_their_samples(logdir):
    table = shown(logdir, "train", "loss", "batch")
    assert table["value"] == [101, 102, 103, 104, 5, 6, 7, 8, 9, 10]
    assert table["samples"] == [4, 8, 10, 14, 18, 20, 24, 28, 30, 34]
    assert table["epoch"] == pytest.approx([samples / 10 for samples in table["samples"]])


def test_evaluations_stand_at_and_inside_epochs(logdir):
    table = shown(logdir, "dev", "loss")
    assert table["value"] == [104, 6, 7, 10]
    assert table["epoch"] == pytest.approx([1, 1.8, 2, 3])
    assert shown(logdir, "dev", "loss", "batch")["value"] == [103, 107, 5, 9, 6, 10, 9, 13]


def test_a_kept_state_still_resumes(tmp_path):
    logdir = shutil.copytree(KEPT, tmp_path / "log")
    state = json.loads((KEPT / "state.json").read_text())
    with EpochLogger(logdir, resume=state) as log:
        log.step({"loss": 0.0}, samples=4)
        log.end_epoch()
    assert shown(logdir, "train", "loss")["value"] == pytest.approx([101.8, 52])


def test_a_log_of_a_newer_format_says_to_upgrade(tmp_path, monkeypatch):
    with monkeypatch.context() as newer:
        newer.setattr(records, "VERSION", records.VERSION + 1)
        with EpochLogger(tmp_path) as log:
            log.step({"loss": 1.0}, samples=4)
            log.end_epoch()
    with pytest.warns(Warning, match="upgrade tb-epochs-plugin"):
        tb_epochs_plugin.load(tmp_path)
