import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tb_epochs_plugin import EpochLogger, records
from tests.logger.stored import counts, epoch_ends, scalars, shown, values

LOOPBACK = "lo0" if sys.platform == "darwin" else "lo"


def run_two_processes(module, root):
    """Return what they write to standard error, which is in `root` too."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with (root / "stderr").open("w") as stderr:
        processes = [
            subprocess.Popen(
                [sys.executable, "-m", module, str(rank), str(port), root],
                cwd=Path(__file__).parents[2],
                env={**os.environ, "GLOO_SOCKET_IFNAME": LOOPBACK},
                stderr=stderr,
            )
            for rank in range(2)
        ]
        try:
            codes = [process.wait(300) for process in processes]
        finally:
            for process in processes:
                process.kill()
    assert codes == [0, 0], (root / "stderr").read_text()
    return (root / "stderr").read_text()


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """The logs of two_ranks.py. Rank 0 has batches of 3, and rank 1 of 1 with a loss 4 higher."""
    root = tmp_path_factory.mktemp("ranks")
    run_two_processes("tests.logger.two_ranks", root)
    return root


@pytest.mark.slow
def test_samples_and_means_cover_all_ranks_across_a_resume(root):
    batches = shown(root / "all", "train", "loss", "batch")
    assert batches["value"] == [2, 3, 4, 5]
    assert batches["samples"] == [4, 8, 12, 16]
    assert shown(root / "all", "train", "loss")["value"] == [2.5, 4.5]


@pytest.mark.slow
def test_ranks_may_evaluate_different_numbers_of_batches(root):
    assert scalars(root / "all" / "dev", "epoch/loss") == [(2, 3.0)]
    assert scalars(root / "all" / "dev", "epoch/bleu") == [(4, 30)]
    ((_, value),) = values(root / "all" / "dev", "epoch/iou/histogram")
    assert (value.histo.num, value.histo.sum) == (4, 3)


def test_ranks_may_take_different_numbers_of_steps(root):
    train = root / "uneven" / "train"
    assert scalars(train, "batch/loss") == [(1, 1.5), (2, 3), (3, 1.5), (4, 3)]
    assert scalars(train, "epoch/loss") == [(2, 2), (4, 2)]
    assert counts(train) == [(1, 4), (2, 6), (3, 10), (4, 12)]


def test_a_batch_that_is_too_large_for_the_store_arrives_whole(root):
    ((_, value),) = values(root / "large" / "train", "epoch/iou/histogram")
    assert (value.histo.num, value.histo.sum) == (2_400_000, 1_200_000)


def test_tokens_are_summed_and_nobody_waits_for_a_rank_that_was_cut_short(root):
    assert counts(root / "cut" / "train", records.TOKENS_TAG) == [(1, 21), (2, 31)]
    assert "leave out rank 1: its logger was cut short" in (root / "stderr").read_text()


def test_a_last_evaluation_covers_all_ranks_without_close(root):
    assert scalars(root / "unclosed" / "test", "epoch/loss") == [(1, 1.0)]


def test_a_rank_whose_logger_is_dropped_early_is_named(root):
    assert (root / "stderr").read_text().count("leave out rank 1: its logger was cut short") == 2


def test_one_rank_writes(root):
    assert sorted(p.parent.name for p in (root / "all").glob("*/*")) == ["dev"] * 2 + ["train"] * 2


def test_a_step_runs_no_collective(root):
    assert (root / "collectives").read_text() == "2"  # the training's own, in two steps


def test_a_logger_on_rank_0_alone_never_hangs(root):
    for name in ("alone", "mistaken"):
        assert epoch_ends(root / name / "train") == [(1, 1, 3)]
    assert (root / "stderr").read_text().count("leave out rank 1: it made no") == 1


def test_without_a_process_group_there_is_one_rank(tmp_path):
    with EpochLogger(tmp_path, distributed=True) as log:
        log.step(samples=3)
        log.end_epoch()
    assert epoch_ends(tmp_path / "train") == [(1, 1, 3)]
