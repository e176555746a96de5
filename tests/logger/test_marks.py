"""What `mark_epoch` writes. test_marked.py has what the tab makes of it."""

import numpy as np
import pytest
import tensorboardX
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch.utils.tensorboard import SummaryWriter

from tb_epochs_plugin import mark_epoch
from tb_epochs_plugin.conventions.logger import marks_of, written_by_logger
from tests.logger.test_ranks import run_two_processes
from tests.reading.writing import load

each_writer = pytest.mark.parametrize(
    "open_writer", [SummaryWriter, tensorboardX.SummaryWriter], ids=["torch", "tensorboardX"]
)


def marks(logdir):
    files = load(logdir).files
    assert not any(map(written_by_logger, files))
    return [(m.completed, m.samples, m.tokens) for file in files for m in marks_of(file)]


@each_writer
def test_marks_are_read_back_exactly(open_writer, tmp_path):
    with open_writer(str(tmp_path)) as writer:
        mark_epoch(writer, completed=0.5)
        mark_epoch(writer, completed=np.int64(1), samples=torch.tensor(10), tokens=2**40 + 1)
    assert marks(tmp_path) == [(0.5, None, None), (1, 10, 2**40 + 1)]


@each_writer
def test_stock_tensorboard_keeps_the_scalars_as_they_were(open_writer, tmp_path):
    with open_writer(str(tmp_path)) as writer:
        for epoch in range(2):
            writer.add_scalar("loss", epoch, 100 * epoch + 99)
            mark_epoch(writer, completed=epoch + 1)
    stock = EventAccumulator(str(tmp_path)).Reload()
    assert stock.Tags()["scalars"] == ["loss"]
    assert [(point.step, point.value) for point in stock.Scalars("loss")] == [(99, 0), (199, 1)]


@each_writer
def test_a_closed_writer_takes_a_mark_as_it_takes_a_scalar(open_writer, tmp_path):
    writer = open_writer(str(tmp_path))
    writer.close()
    mark_epoch(writer, completed=1)
    writer.close()
    assert marks(tmp_path) == [(1, None, None)]


def test_a_writer_that_fails_gives_one_warning_and_no_exception(tmp_path, caplog, monkeypatch):
    with SummaryWriter(tmp_path) as writer, monkeypatch.context() as patch:
        patch.setattr(writer.file_writer, "add_summary", lambda *_: 1 / 0)
        mark_epoch(writer, completed=1)
        mark_epoch(writer, completed=2)
    assert ["Cannot mark epoch 1" in message for message in caplog.messages] == [True]


@pytest.mark.slow
def test_a_logger_that_writes_no_event_files_is_refused(tmp_path):
    from lightning.fabric.loggers import CSVLogger

    with pytest.raises(TypeError, match="not CSVLogger"):
        mark_epoch(CSVLogger(tmp_path), completed=1)


@pytest.mark.slow
def test_a_script_for_one_process_runs_in_two_with_any_kind_of_writer(tmp_path):
    said = run_two_processes("tests.logger.two_marking_ranks", tmp_path)
    assert "Cannot mark" not in said
    kinds = [path.name for path in tmp_path.iterdir() if path.is_dir()]
    assert len(kinds) == 8
    for kind in kinds:
        assert marks(tmp_path / kind) == [(1, 8, None), (2, 8, None)], kind


@pytest.mark.parametrize(
    ("name", "value"),
    [("writer", "logs"), ("completed", -1), ("completed", "1"), ("samples", 1.5), ("tokens", -1)],
)
def test_a_wrong_argument_is_named(name, value, tmp_path):
    with SummaryWriter(tmp_path) as writer, pytest.raises((TypeError, ValueError), match=name):
        mark_epoch(**{"writer": writer, "completed": 1, name: value})
    assert marks(tmp_path) == []
