"""Ctrl-C, `sys.exit` and signal handlers can come between any two instructions of a training."""

import logging
import random
import signal
import sys
from contextlib import contextmanager, suppress

import pytest

from tb_epochs_plugin import EpochLogger
from tb_epochs_plugin.logger.calls import backlog
from tests.logger.stored import counts, epoch_ends, scalars, shown


@contextmanager
def at_instruction(number, action):
    """Run `action` before this thread's instruction `number`, as Python runs a signal handler."""
    left = [number]

    def trace(frame, event, _):
        frame.f_trace_opcodes = "tb_epochs_plugin" in frame.f_code.co_filename
        left[0] -= event == "opcode"
        if not left[0]:
            left[0] = -1
            action()
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        yield
    finally:
        sys.settrace(before)


@contextmanager
def after_cpu_time(seconds, action):
    """Run `action` in a real signal handler."""
    before = signal.signal(signal.SIGPROF, lambda *_: action())
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)


def interrupt():
    raise KeyboardInterrupt


class Loop:
    """Each call logs a number of its own, and is noted once it has returned."""

    def __init__(self, log):
        self.log, self.tried, self.steps, self.ends = log, 0, [], []

    def run(self, calls):
        for _ in range(calls):
            self.tried += 1
            if self.tried % 9:
                self.log.step({"call": self.tried}, samples=2)
                self.steps.append(self.tried)
            else:
                self.log.end_epoch({"end": self.tried})
                self.ends.append(self.tried)

    def check(self, logdir, interruptions):
        """A call that was interrupted may be in the log or not. No call is there twice."""
        train = logdir / "train"
        steps, ends = scalars(train, "batch/call"), scalars(train, "epoch/end")
        found = [call for _, call in steps + ends]
        assert len(set(found)) == len(found) <= len(self.steps + self.ends) + interruptions
        assert set(self.steps + self.ends) <= set(found)
        assert steps == list(enumerate(sorted(call for _, call in steps), 1))
        assert counts(train) == [(step, 2 * step) for step, _ in steps]
        assert [step for _, step, _ in epoch_ends(train)] == [step for step, _ in ends]


@pytest.fixture(autouse=True)
def short_backlog(monkeypatch):
    monkeypatch.setattr(backlog, "MAX_BATCHES", 5)


@pytest.mark.parametrize("seed", range(10))
def test_every_completed_call_is_logged_once_whatever_is_interrupted(seed, tmp_path):
    rng, states, fired = random.Random(seed), [], 0
    with EpochLogger(tmp_path) as log:
        loop = Loop(log)
        for _ in range(30):
            action = rng.choice([interrupt, lambda: states.append(log.state_dict())])
            try:
                with at_instruction(rng.randrange(1, 2500), action):
                    loop.run(rng.randrange(1, 12))
                    log.state_dict()
            except KeyboardInterrupt:
                fired += 1
    assert fired and states
    assert all(state["samples"] == 2 * state["step"] for state in states)
    loop.check(tmp_path, fired)


@pytest.mark.parametrize("seed", range(10))
def test_a_job_that_is_preempted_by_a_signal_resumes_without_a_gap(seed, tmp_path):
    rng, states = random.Random(seed), [None]

    def save_and_exit():
        states.append(log.state_dict())
        sys.exit()

    for _ in range(3):
        step = states[-1]["step"] if states[-1] else 0
        with (
            suppress(SystemExit),
            EpochLogger(tmp_path, resume=states[-1]) as log,
            after_cpu_time(rng.uniform(0.001, 0.02), save_and_exit),
        ):
            while True:
                log.step({"loss": (step := step + 1)}, samples=2)
    table = shown(tmp_path, "train", "loss", "batch")
    assert table["value"] == table["step"] == list(range(1, states[-1]["step"] + 1))


@pytest.mark.parametrize("handler", [interrupt, None], ids=["exception", "closing handler"])
def test_an_interrupted_close_is_finished_by_the_next(handler, tmp_path):
    for instruction in range(1, 400, 7):
        log = EpochLogger(tmp_path / str(instruction), every=10)
        log.step({"loss": 1.0})
        with suppress(KeyboardInterrupt), at_instruction(instruction, handler or log.close):
            log.close()
        log.close()
        assert scalars(tmp_path / str(instruction) / "train", "batch/loss") == [(1, 1.0)]


def test_a_handler_may_save_while_the_training_is_inside_logging(tmp_path, caplog):
    with EpochLogger(tmp_path, dataset_size=4) as log:
        caplog.handler.acquire()  # as `logging` does for each message
        try:
            log.step()  # gives a warning
            assert log.state_dict()["step"] == 1
        finally:
            caplog.handler.release()
    assert [record.levelno for record in caplog.records] == [logging.WARNING]
