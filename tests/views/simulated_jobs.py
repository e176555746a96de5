"""Healthy jobs of many rhythms, and how their logs stand at each moment.

`python -m tests.views.simulated_jobs 2000` prints the figures of docs/watching.md.
"""

import sys

import numpy as np

from tb_epochs_plugin.model.catalog import Catalog
from tb_epochs_plugin.reading.snapshot import EventFile, Points, Snapshot
from tb_epochs_plugin.views.trainings.states import activity

START = 1.7e9
TAGS = ("train/loss", "val/loss", "epoch")
UNREMARKABLE = 125  # seconds; a shorter quiet is not looked at, as another test covers it


class Job:
    """Rows of a wall time, a tag, a step and a value, and when each reaches the disk."""

    def __init__(self, seed):
        random = np.random.default_rng(seed)

        def between(low, high):
            return float(np.exp(random.uniform(np.log(low), np.log(high))))

        self.epoch_seconds, length = between(5, 4 * 3600), int(between(20, 600))
        logs_every = random.choice([1, 10, 20, length])
        evaluates_every = random.choice([1, 2, 5, 0], p=[0.7, 0.1, 0.1, 0.1])
        evaluation = self.epoch_seconds * between(0.02, 1.5)
        saves_every, saving = random.choice([1, 5, 10]), between(0.5, 60)
        logs_epoch, flush = random.random() < 0.6, random.choice([1e-3, 10, 120])
        rows, now = [], START + between(5, 300)
        for epoch in range(1, 13):
            pace = self.epoch_seconds / length * random.lognormal(0, 0.15)
            steps = np.arange((epoch - 1) * length + 1, epoch * length + 1)
            times = now + (pace * random.lognormal(0, 0.3, length)).cumsum()
            logged = steps % logs_every == 0
            rows += [
                (t, 0, s, 9 / s**0.3) for t, s in zip(times[logged], steps[logged], strict=True)
            ]
            now = times[-1]
            if evaluates_every and epoch % evaluates_every == 0:
                now += evaluation * random.lognormal(0, 0.2)
                rows.append((now, 1, steps[-1], 1 / epoch))
            if logs_epoch:
                rows.append((now, 2, steps[-1], epoch))
            if epoch == 1:  # an epoch is finished once it has been evaluated
                self.first_epoch_done = now
            now += saving * random.lognormal(0, 0.5) * (epoch % saves_every == 0)
        self.rows = np.array(rows)
        self.on_disk = np.ceil(self.rows[:, 0] / flush) * flush

    def training(self, count):
        """Return the training of its first `count` rows."""
        time, tag, step, value = self.rows[:count].T
        order = np.arange(count, dtype=np.uint32)
        scalars = {
            name: Points(step[own].astype(np.int64), time[own], order[own], value[own])
            for number, name in enumerate(TAGS)
            if (own := tag == number).any()
        }
        file = EventFile("exp", "events", scalars, {}, (), START)
        return Catalog().trainings(Snapshot((file,), {}, (), ())).by_name["exp"]

    def is_ever_silent(self):
        """Look at its log just before each write, once it has finished an epoch."""
        quiet = self.on_disk[1:] - self.rows[:-1, 0]
        is_new = self.on_disk[1:] > self.on_disk[:-1]
        is_new &= self.rows[1:, 0] > self.first_epoch_done
        moments = np.flatnonzero(is_new & (quiet > UNREMARKABLE))
        longest = moments[np.argsort(-quiet[moments])[:30]]
        return any(
            activity(self.training(row + 1), self.on_disk[row + 1]).state == "silent"
            for row in longest
        )

    def seconds_to_notice_a_hang(self):
        """It hangs after three quarters of its rows."""
        count = 3 * len(self.rows) // 4
        training, last = self.training(count), self.rows[count - 1, 0]
        waits = np.geomspace(1, 1e6, 400)
        return next(w for w in waits if activity(training, last + w).state == "silent")


if __name__ == "__main__":
    jobs = [Job(seed) for seed in range(10_000, 10_000 + int(sys.argv[1]))]
    print(f"ever called silent: {sum(job.is_ever_silent() for job in jobs)} of {len(jobs)}")
    delays = np.array([job.seconds_to_notice_a_hang() for job in jobs])
    print("minutes to notice a hang, median and 90%:", np.percentile(delays / 60, [50, 90]).round())
