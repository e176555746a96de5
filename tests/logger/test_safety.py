import errno
import fcntl
import gc
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
import tracemalloc
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tb_epochs_plugin import EpochLogger
from tb_epochs_plugin.logger.calls import backlog
from tb_epochs_plugin.logger.files import writer
from tb_epochs_plugin.logger.recording.recorder import Recorder
from tb_epochs_plugin.records import Close
from tests.logger.stored import epoch_ends, mapping, scalars, shown

ROOT = Path(__file__).parents[2]


@contextmanager
def python(source, *arguments):
    """Run a script in a process group of its own, and end the group afterwards."""
    source = "import os, sys, time\nfrom tb_epochs_plugin import EpochLogger\n" + source
    command = [sys.executable, "-c", source, *map(str, arguments)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, cwd=ROOT, start_new_session=True
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def disk_full_at(size):
    """Make the kernel cut short and then refuse any write past `size` bytes of a file."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def run_epochs(log, epochs):
    for _ in range(epochs):
        for _ in range(10):
            log.step({"loss": 1.0}, samples=2)
        log.eval({"loss": 2.0})
        log.end_epoch()


def test_a_step_reaches_the_file_without_any_further_call(tmp_path):
    assert backlog.PERIOD <= 1
    with EpochLogger(tmp_path) as log:
        log.step({"loss": 1.0})
        for _ in range(600):
            if found := scalars(tmp_path / "train", "batch/loss"):
                break
            time.sleep(0.1)
        assert found == [(1, 1.0)]


def test_after_kill_9_every_finished_epoch_is_whole_and_no_lock_is_stale(tmp_path):
    source = """
log = EpochLogger(sys.argv[1])
if os.fork() == 0:  # a data loader's worker, which outlives the training
    time.sleep(600)
while True:
    for _ in range(50):
        log.step({"loss": log.epoch}, samples=2)
    log.eval({"loss": -log.epoch})
    log.end_epoch()
    print(log.epoch, flush=True)
"""
    with python(source, tmp_path) as process:
        finished = [int(process.stdout.readline()) for _ in range(5)][-1]
        with pytest.raises(RuntimeError, match="another EpochLogger"):
            EpochLogger(tmp_path)
        process.kill()
        process.wait()
        EpochLogger(tmp_path).close()
    ends = epoch_ends(tmp_path / "train")
    assert len(ends) >= finished
    epochs = [(50 * (epoch + 1), epoch) for epoch in range(len(ends))]
    assert scalars(tmp_path / "train", "epoch/loss")[: len(ends)] == epochs
    assert scalars(tmp_path / "dev", "epoch/loss")[: len(ends)] == [(s, -e) for s, e in epochs]
    assert len(scalars(tmp_path / "train", "batch/loss")) >= 50 * len(ends)


def test_a_forked_worker_writes_nothing_and_leaves_the_lock_held(tmp_path):
    source = """
with EpochLogger(sys.argv[1]) as log:
    log.step({"loss": 1.0})
    if os.fork() == 0:
        for _ in range(3000):
            log.step({"loss": 9.0})
        log.end_epoch()
        sys.exit()
    assert os.wait()[1] == 0
    log.step({"loss": 2.0})
    try:
        EpochLogger(sys.argv[1])
    except RuntimeError:
        print("refused")
"""
    with python(source, tmp_path) as process:
        assert process.communicate()[0] == "refused\n"
    assert scalars(tmp_path / "train", "batch/loss") == [(1, 1.0), (2, 2.0)]
    assert epoch_ends(tmp_path / "train") == []


def test_a_logger_that_is_never_closed_still_writes_its_last_step(tmp_path):
    source = "log = EpochLogger(sys.argv[1], every=10)\nlog.step({'loss': 1.0})"
    with python(source, tmp_path) as process:
        assert process.wait() == 0
    assert scalars(tmp_path / "train", "batch/loss") == [(1, 1.0)]


TEST_AT_THE_END = """
def main(logdir):
    log = EpochLogger(logdir)
    log.step({"loss": 1.0})
    log.end_epoch()
    log.eval({"loss": 2.0}, split="test")
    log.eval({"loss": 4.0}, split="test")
    %s
kept = main(sys.argv[1])
"""


@pytest.mark.parametrize(
    ("last_line", "test_loss", "has_finished"),
    [
        ("return log", [3.0], False),
        ("return None", [3.0], False),
        ("sys.exit()", [3.0], False),
        ("log.close()", [3.0], True),
        ("1 / 0", [], False),
        ("raise KeyboardInterrupt", [], False),
    ],
)
def test_a_last_evaluation_is_logged_unless_the_script_fails(
    last_line, test_loss, has_finished, tmp_path
):
    with python(TEST_AT_THE_END % last_line, tmp_path) as process:
        assert (process.wait() == 0) == bool(test_loss)
    assert [value for _, value in scalars(tmp_path / "test", "epoch/loss")] == test_loss
    assert bool(mapping(tmp_path / "train", Close)) == has_finished


@pytest.mark.parametrize("closes", [False, True], ids=["dropped", "closed in finally"])
def test_a_failure_that_is_caught_leaves_no_half_evaluation(closes, tmp_path, caplog):
    def trial():
        log = EpochLogger(tmp_path)
        try:
            for batches_left in ([2, 1], [2, 0]):
                log.step({"loss": 1.0})
                for left in batches_left:
                    log.eval({"loss": 2 / left}, samples=8)
        finally:
            if closes:
                log.close()

    with suppress(ZeroDivisionError):
        trial()
    gc.collect()
    assert scalars(tmp_path / "dev", "epoch/loss") == [(1, 1.5)]
    assert (mapping(tmp_path / "train", Close), len(caplog.messages)) == ([], 1)


def test_a_dropped_logger_releases_its_directory(tmp_path):
    EpochLogger(tmp_path).step({"loss": 1.0})
    gc.collect()
    EpochLogger(tmp_path).close()
    assert scalars(tmp_path / "train", "batch/loss") == [(1, 1.0)]


def test_an_evaluation_that_an_exception_cuts_short_is_not_written(tmp_path, caplog):
    with pytest.raises(KeyboardInterrupt), EpochLogger(tmp_path) as log:
        log.step({"loss": 1.0})
        log.eval({"loss": 2.0})
        raise KeyboardInterrupt
    assert scalars(tmp_path / "train", "batch/loss") == [(1, 1.0)]
    assert scalars(tmp_path / "dev", "epoch/loss") == []
    assert "evaluation of dev" in caplog.text
    assert mapping(tmp_path / "train", Close) == []


@contextmanager
def refusing(directory):
    """Files in `directory` cannot be opened for writing, as while a virus scanner has them."""
    plain_open = Path.open

    def refuse(path, mode="r", *arguments, **named):
        if path.is_relative_to(directory) and mode != "rb":
            raise PermissionError(errno.EACCES, "Permission denied")
        return plain_open(path, mode, *arguments, **named)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Path, "open", refuse)
        yield


def test_a_disk_that_refused_once_is_still_a_disk(tmp_path):
    with EpochLogger(tmp_path) as log:
        [first] = (tmp_path / "train").iterdir()
        with refusing(first):
            run_epochs(log, 1)
        run_epochs(log, 30)
        assert len(epoch_ends(tmp_path / "train")) == 31  # at once, with no upload to wait for
    assert len(list((tmp_path / "train").iterdir())) == 2
    assert shown(tmp_path, "train", "loss", "batch")["step"] == list(range(1, 311))


def test_a_directory_that_is_read_only_fails_at_once_and_is_not_left_locked(tmp_path):
    with refusing(tmp_path), pytest.raises(PermissionError, match="cannot write a log") as failure:
        EpochLogger(tmp_path)
    assert str(tmp_path) in str(failure.value)
    EpochLogger(tmp_path).close()


def test_a_full_disk_warns_once_and_loses_nothing_if_room_returns(tmp_path, caplog):
    with EpochLogger(tmp_path) as log:
        with disk_full_at(1001):
            run_epochs(log, 3)
            assert log.state_dict()["step"] == 30
        run_epochs(log, 1)
    assert len(caplog.messages) == 1
    assert len(scalars(tmp_path / "train", "batch/loss")) == 40
    assert epoch_ends(tmp_path / "train") == [(n, 10 * n, 20 * n) for n in range(1, 5)]


def test_a_second_fault_warns_again_and_closing_says_what_was_lost(tmp_path, caplog):
    log = EpochLogger(tmp_path)
    with disk_full_at(0):
        run_epochs(log, 1)
    run_epochs(log, 1)
    with disk_full_at(0):
        run_epochs(log, 1)
        log.close()
    assert ["Cannot write" in message for message in caplog.messages] == [True, True, False]
    assert caplog.messages[-1].endswith("lacks train since step 20; dev since step 20.")


def test_a_long_outage_costs_batch_values_and_the_log_goes_on(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(writer, "MAX_UNWRITTEN", 5000)
    with EpochLogger(tmp_path) as log:
        with disk_full_at(0):
            run_epochs(log, 6)
        log.state_dict()
        run_epochs(log, 1)
    steps = {step for step, _ in scalars(tmp_path / "train", "batch/loss")}
    first, *_, last = lost = sorted(set(range(1, 71)) - steps)
    assert lost == list(range(first, 61))
    assert epoch_ends(tmp_path / "train") == [(n, 10 * n, 20 * n) for n in range(1, 8)]
    assert len(scalars(tmp_path / "dev", "epoch/loss")) == 7
    assert f"From step {first}, batch values are lost" in caplog.messages[1]
    assert caplog.messages[2].endswith(f"lacks batch values of steps {first} to {last}.")


def test_an_endless_outage_holds_a_bounded_number_of_bytes(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(writer, "MAX_UNWRITTEN", 5000)
    with EpochLogger(tmp_path) as log:
        with disk_full_at(0):
            run_epochs(log, 100)
        log.state_dict()
        assert sum(path.stat().st_size for path in tmp_path.glob("*/*")) < 3 * 5000
    assert "epoch values of steps" in caplog.messages[-1]


def test_a_disk_that_is_full_from_the_start_does_not_stop_the_training(tmp_path, caplog):
    with disk_full_at(0), EpochLogger(tmp_path) as log:
        run_epochs(log, 2)
    assert (log.epoch, len(caplog.messages)) == (2, 2)
    assert not list(tmp_path.glob("*/*"))


def test_a_vanished_directory_warns_once_and_stays_gone(tmp_path, caplog):
    with EpochLogger(tmp_path / "log") as log:
        log.step(samples=1)
        log.end_epoch()
        shutil.rmtree(tmp_path / "log")
        run_epochs(log, 2)
    assert ["Training goes on" in message for message in caplog.messages] == [True, False]
    assert not (tmp_path / "log").exists()


def test_a_directory_that_was_away_for_a_while_loses_nothing(tmp_path):
    with EpochLogger(tmp_path / "log") as log:
        run_epochs(log, 1)
        (tmp_path / "log").rename(tmp_path / "away")
        run_epochs(log, 1)
        (tmp_path / "away").rename(tmp_path / "log")
    assert len(scalars(tmp_path / "log" / "train", "batch/loss")) == 20


@pytest.mark.parametrize(("removed", "kept"), [("dev", "train"), ("train", "dev")])
def test_a_removed_split_goes_on_and_leaves_the_others_whole(removed, kept, tmp_path, caplog):
    with EpochLogger(tmp_path) as log:
        run_epochs(log, 2)
        shutil.rmtree(tmp_path / removed)
        run_epochs(log, 2)
    assert shown(tmp_path, removed, "loss")["epoch"] == [3, 4]
    assert shown(tmp_path, kept, "loss")["epoch"] == [1, 2, 3, 4]
    assert caplog.messages[-1].endswith(f"lacks {removed} up to step 20 (deleted).")


def test_a_fault_of_the_logger_warns_once_and_stops_nothing(tmp_path, caplog, monkeypatch):
    with EpochLogger(tmp_path) as log:
        with monkeypatch.context() as patch:
            patch.setattr(Recorder, "_evaluate", lambda *_: 1 / 0)
            run_epochs(log, 2)
        run_epochs(log, 1)
    assert ["ZeroDivisionError" in message for message in caplog.messages] == [True]
    assert len(epoch_ends(tmp_path / "train")) == 3


def test_a_path_that_cannot_be_a_directory_fails_at_once(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(NotADirectoryError):
        EpochLogger(tmp_path / "file" / "log")


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_file_system_without_locks_does_not_stop_the_training(tmp_path, monkeypatch, code):
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(fcntl, "flock", refuse)
    with EpochLogger(tmp_path) as log:
        run_epochs(log, 1)
    assert epoch_ends(tmp_path / "train") == [(1, 10, 20)]


def test_a_change_of_working_directory_does_not_move_the_log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with EpochLogger("log") as log:
        monkeypatch.chdir(tmp_path.parent)
        run_epochs(log, 1)
    assert scalars(tmp_path / "log" / "dev", "epoch/loss") == [(10, 2.0)]


def test_memory_does_not_grow_with_the_steps(tmp_path):
    def held_after(log, steps):
        for step in range(steps):
            log.step({"loss": step / 2}, samples=1)
        log.state_dict()
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        with EpochLogger(tmp_path) as log:
            early, late = held_after(log, 2000), held_after(log, 20_000)
    finally:
        tracemalloc.stop()
    assert late - early < 4 * 20_000  # half a pointer per step


def test_the_logger_loads_no_trainer_and_no_server_and_needs_nothing_unix_only(tmp_path):
    source = """
import sys
for name in ("fcntl", "resource", "pwd", "grp", "termios"):
    sys.modules[name] = None
from tb_epochs_plugin import EpochLogger
with EpochLogger(sys.argv[1]) as log:
    log.step({"loss": 1.0})
print(*sys.modules)
"""
    command = [sys.executable, "-W", "ignore", "-c", source, tmp_path]
    loaded = subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout
    heavy = {"torch", "tensorflow", "jax", "keras", "lightning", "transformers", "werkzeug", "grpc"}
    assert not heavy & set(loaded.split())
    assert scalars(tmp_path / "train", "batch/loss") == [(1, 1.0)]
