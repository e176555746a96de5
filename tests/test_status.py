import math
import signal
import subprocess
import sys
import time

import pytest
from rich.cells import cell_len

from tb_epochs_plugin import status
from tests.logs import Log
from tests.sweeps import write_training
from tests.test_cli import rows, run

HEADER = (
    "training,state,epoch,planned_epochs,step,split,metric,latest,best,seconds_silent,seconds_left"
)


@pytest.fixture
def logdir(tmp_path):
    now = time.time()
    write_training(tmp_path / "done", [3, 0.1, 0.3], start=now - 80, max_epochs=3, lr=1)
    write_training(tmp_path / "going", [3, 2], start=now - 55, max_epochs=30, lr=1)
    write_training(tmp_path / "hung", [3, 2, 2.5], start=now - 3675, max_epochs=30, lr=2)
    log = Log(tmp_path, time=now - 9)
    for epoch, loss in enumerate([2, 1, math.nan, math.nan], 1):
        log.add("train/loss", loss, epoch, run="wild")
        log.add("epoch", epoch, epoch, run="wild")
    return tmp_path


def test_the_csv_and_the_function_agree_and_begin_with_those_that_need_attention(logdir, capsys):
    out = run(capsys, "status", logdir, "--csv")[1]
    assert out.splitlines()[0] == HEADER
    wild, hung, going, done = (list(row.values()) for row in rows(out))
    assert [wild[:2], wild[5:9], wild[10]] == [
        ["wild", "diverged"],
        ["train", "loss", "nan", "1.0"],
        "",
    ]
    assert hung[:9] == ["hung", "silent", "3.0", "30", "60", "val", "loss", "2.5", "2.0"]
    assert (int(hung[9]), hung[10]) == (pytest.approx(3600, abs=60), "")
    assert (going[1], int(going[10])) == ("running", pytest.approx(28 * 25, abs=60))
    assert [done[1], *done[7:9], done[10]] == ["finished", "0.3", "0.1", ""]
    table = status(logdir)
    assert ",".join(table) == HEADER
    assert table["state"].tolist() == ["diverged", "silent", "running", "finished"]
    assert status(logdir, where={"lr": 1})["training"].tolist() == ["going", "done"]


def test_a_pipe_gets_plain_lines_of_80_columns_with_distinct_names(logdir, capsys):
    for seed in (0, 1):
        write_training(logdir / f"{'长' * 20}-seed{seed}-[red]\x1b[31m{'x' * 40}", [2, 1])
    out = run(capsys, "status", logdir)[1]
    _, *lines, legend = out.splitlines()
    assert len(lines) == 6 and "\x1b" not in out and max(map(cell_len, lines)) <= 80
    assert lines[1].split() == ["hung", "silent", "3/30", "2.500", "2", "█▁▅", "1h"]
    assert "NaN*" in lines[0] and "█▁!!" in lines[0]
    assert legend == "Values: val loss, train loss*."
    assert len({line.split()[0] for line in lines}) == 6


def test_watching_follows_the_logdir_and_ends_on_ctrl_c(tmp_path):
    main = "import sys, tb_epochs_plugin.cli as cli; sys.exit(cli.main())"
    command = [sys.executable, "-c", main, "status", str(tmp_path / "logs"), "--watch"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    restore = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(command, **pipes, **restore) as process:
        try:
            assert "does not exist yet" in process.stderr.readline()
            write_training(tmp_path / "made/exp", [2, 1], start=time.time() - 50)
            (tmp_path / "made").rename(tmp_path / "logs")
            assert [process.stdout.readline() for _ in range(3)][2].split()[:2] == [
                "exp",
                "running",
            ]
        finally:
            process.send_signal(signal.SIGINT)
        assert process.communicate()[1] == ""
    assert process.returncode == 0


def test_show_shortens_a_long_table_in_a_terminal_and_keeps_its_best_row(
    tmp_path, capsys, monkeypatch
):
    write_training(tmp_path, [abs(epoch - 17) + 1 for epoch in range(1, 41)])

    def first_cells():
        table = run(capsys, "show", tmp_path)[1].split("\n\n")[0]
        return [line.split()[0] for line in table.splitlines()[3:]]

    assert first_cells() == [str(epoch) for epoch in range(1, 41)]
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert first_cells() == ["1", "2", "…", "17", "…", "37", "38", "39", "40", "33"]
