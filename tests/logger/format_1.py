"""The training that wrote format_1_log/. That log stays as it is: every release must read it.

An epoch is 10 samples in batches of 4, 4 and 2. A step's loss is its number, plus 100 in the
first attempt. That attempt runs to step 8, and the second resumes it from step 4.
"""

import json
import sys

from tb_epochs_plugin import EpochLogger
from tb_epochs_plugin.logger import PerSample


def train(log, steps, offset):
    states = {}
    for step in steps:
        log.step({"loss": offset + step}, samples=4 if step % 3 else 2)
        if step % 3 == 0 or step == 5:
            log.eval({"loss": PerSample([offset + step] * 3)}, samples=3)
            log.eval({"loss": PerSample([offset + step + 4])}, samples=1)
        if step % 3 == 0:
            log.end_epoch()
        states[step] = log.state_dict()
    return states


def write(logdir):
    """Write the log, and return the state that was resumed."""
    settings = {"epochs": 4, "dataset_size": 10, "eval_batches": True}
    with EpochLogger(logdir, **settings) as log:
        state = train(log, range(1, 9), 100)[4]
    with EpochLogger(logdir, resume=state, **settings) as log:
        train(log, range(5, 11), 0)
    return state


if __name__ == "__main__":
    print(json.dumps(write(sys.argv[1]), indent=1))
