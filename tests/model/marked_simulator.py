"""Simulates loops that call `mark_epoch`, with random habits. Each value holds its true epoch."""

from dataclasses import dataclass
from itertools import accumulate

from tensorboard.compat.proto.event_pb2 import Event

from tests.logs import Log

BATCH_STEPS = ["from 0", "from 0", "from 1", "from 1", "samples", "index", "epoch", "none"]
EPOCH_STEPS = ["epoch from 0", "epoch from 1", "step", "counted up", "none"]


@dataclass
class Loop:
    lengths: list
    interval: int | None  # between logged batches; None logs none
    by_index: bool  # the interval starts again in each epoch
    batch_steps: str
    epoch_steps: str
    train_mean: str | None  # when it is logged: before or after the mark
    evaluation: str | None  # likewise
    every: int
    schedule: str | int | None  # it also evaluates halfway, or only every so many steps
    val_batches: int
    val_run: str
    initial: bool
    rate_at_start: bool
    first_mark: int  # what it calls the first epoch
    resume: tuple | None  # the checkpoint's epoch, and the updates done after it
    marks_added: bool  # only at the resume
    stop: int  # updates into an epoch that it never finishes
    closing: str | None
    folds: int
    cut: float
    tick: float  # of the clock


def loop(rng):
    length, epochs = rng.choice([4, 7, 12, 20, 33, 50]), rng.randint(1, 6)
    uneven = rng.random() < 0.25 and length > 10
    steps = rng.choice(BATCH_STEPS)
    interval = rng.choice([1, 1, 1, 2, 5, 10, 25, None])
    by_index = steps == "index" or rng.random() < 0.3
    if interval and (steps in ("epoch", "none", "index") or epochs == 1):
        # One batch in each epoch, at its number or at step 0, is just what its value looks like.
        interval = min(interval, (length - 2) // 2)
    resumes = epochs > 2 and rng.random() < 0.25
    marks_added = resumes and rng.random() < 0.3
    schedule = rng.choice([None] * 6 + ["halfway", 10, 25])
    return Loop(
        lengths=[length + uneven * rng.randint(-2, 2) for _ in range(epochs)],
        interval=interval,
        by_index=by_index,
        batch_steps=steps,
        epoch_steps=rng.choice(EPOCH_STEPS),
        train_mean=rng.choice([None, None, "before", "before", "after"]),
        evaluation=rng.choice(["before", "before", "before", "after", None]),
        every=1 if schedule else rng.choice([1, 1, 1, 2]),
        schedule=schedule,
        val_batches=rng.choice([0, 0, 0, 0, 4]),
        val_run=rng.choice(["", "", "/val"]),
        initial=rng.random() < 0.15,
        rate_at_start=rng.random() < 0.15,
        first_mark=1 if marks_added else rng.choice([1] * 7 + [0]),
        resume=(rng.randint(1, epochs - 1), rng.randint(0, 2 * length)) if resumes else None,
        marks_added=marks_added,
        stop=rng.randint(interval, length - 2) if interval in (1, 2) and rng.random() < 0.2 else 0,
        closing=rng.choice([None, None, "test", "test at the step", "hparams", "checkpoints"]),
        folds=1 if resumes else rng.choice([1, 1, 1, 1, 2]),
        cut=rng.choice([1, 1, 1, rng.random()]),
        tick=rng.choice([0, 0, 0.016]),
    )


class Writer:
    """Collects (seconds before it, tag, run, value, step). A mark has the tag None."""

    def __init__(self, loop):
        self.loop, self.records, self.seconds = loop, [], 0
        self.ends = [0, *accumulate(loop.lengths)]
        self.val_batches = 0

    def add(self, tag, value, step, run=""):
        self.records.append((self.seconds + 1e-4, tag, run, value, step))
        self.seconds = 0

    def step_of(self, epoch, done, *, closing=True):
        """The step of what is logged once `done` updates and `epoch` whole epochs are over."""
        kind = self.loop.epoch_steps if closing else "step"
        size, first = (
            16 if self.loop.batch_steps == "samples" else 1,
            self.loop.batch_steps != "from 0",
        )
        return {
            "epoch from 0": max(epoch - 1, 0),
            "epoch from 1": epoch,
            "step": max(size * done - 1 + first, 0),
            "counted up": size * done,
            "none": 0,
        }[kind]

    def evaluate(self, now, step):
        for _ in range(self.loop.val_batches):
            self.seconds, self.val_batches = self.seconds + 0.03, self.val_batches + 1
            self.add("val/batch_error", now, self.val_batches, self.loop.val_run)
        self.seconds += 0.1
        self.add("val/loss", now, step, self.loop.val_run)

    def batches(self, epoch, length, count):
        loop = self.loop
        if loop.rate_at_start:
            self.add("lr", epoch, epoch)
        for index in range(count):
            done, now = self.ends[epoch] + index + 1, epoch + (index + 1) / length
            self.seconds += 0.05
            steps = {"from 0": done - 1, "from 1": done, "samples": 16 * done, "index": index}
            counted = index if loop.by_index else done - (loop.batch_steps == "from 0")
            if loop.interval and counted % loop.interval == 0:
                self.add("train/loss", now, (steps | {"epoch": epoch, "none": 0})[loop.batch_steps])
            halfway = loop.schedule == "halfway" and index + 1 == length // 2
            if loop.evaluation and (
                halfway or (loop.schedule in (10, 25) and done % loop.schedule == 0)
            ):
                self.evaluate(now, self.step_of(epoch, done, closing=False))

    def results(self, when, epoch):
        loop, done = self.loop, self.ends[epoch]
        if loop.train_mean == when:
            self.add("train/accuracy", epoch, self.step_of(epoch, done))
        if loop.evaluation == when and epoch % loop.every == 0 and loop.schedule not in (10, 25):
            self.evaluate(epoch, self.step_of(epoch, done, closing=not loop.schedule))

    def train(self, first=0, until=None, *, marked=True):
        loop = self.loop
        if loop.initial and loop.evaluation and not first:
            self.evaluate(0, 0)
        for epoch, length in list(enumerate(loop.lengths))[first:]:
            if until is not None and until < self.ends[epoch + 1]:
                return self.batches(epoch, length, until - self.ends[epoch])
            self.batches(epoch, length, length)
            self.results("before", epoch + 1)
            if marked:
                self.add(None, epoch + loop.first_mark, 16 * length)
            self.results("after", epoch + 1)
        return self.close() if until is None else None

    def close(self):
        loop, epochs = self.loop, len(self.loop.lengths)
        if loop.stop:
            self.batches(epochs, loop.lengths[-1], loop.stop)
        now, done = epochs + loop.stop / loop.lengths[-1], self.ends[-1] + loop.stop
        self.seconds += 0.5
        if loop.closing == "checkpoints":
            for epoch in range(1, epochs + 1) if loop.epoch_steps != "none" else ():
                self.seconds += 0.5
                self.add("test/loss", epoch, self.step_of(epoch, self.ends[epoch]), loop.val_run)
        elif loop.closing == "hparams":
            self.add(
                "hparam/loss",
                now,
                0,
                "/1700000999.123" if not loop.val_run else "/train/1700000999.123",
            )
        elif loop.closing:
            self.add(
                "test/loss",
                now,
                0 if loop.closing == "test" else self.step_of(epochs, done),
                loop.val_run,
            )


def simulate(loop, directory):
    """Write the log."""
    processes = [Writer(loop)]
    if loop.resume:
        checkpoint, more = loop.resume
        until = processes[0].ends[checkpoint] + more
        processes[0].train(until=until, marked=not loop.marks_added)
        processes.append(Writer(loop))
        processes[1].train(checkpoint)
    else:
        for _ in range(loop.folds):
            processes[0].train()
    budget = max(round(loop.cut * sum(len(one.records) for one in processes)), 1)
    log = Log(directory)
    now, home = log.time, "exp/train" if loop.val_run else "exp"
    for process in processes:
        log.write(Event(wall_time=now, file_version="brain.Event:2"), home)
        for seconds, tag, run, value, step in process.records[:budget]:
            now += seconds
            log.time = now // loop.tick * loop.tick if loop.tick else now
            if tag is None:
                log.time -= 0.01
                log.mark(value, step, home)
            else:
                log.add(tag, value, step, f"exp{run}" if run else home, seconds=0)
        budget, now, log = max(budget - len(process.records), 0), now + 600, log.next_process()
