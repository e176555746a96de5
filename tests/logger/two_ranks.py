"""One of two gloo processes. Arguments: the rank, rank 0's port, and a directory for the logs."""

import json
import sys
from contextlib import suppress
from pathlib import Path

import torch
from torch import distributed

from tb_epochs_plugin import EpochLogger
from tb_epochs_plugin.logger import PerSample
from tb_epochs_plugin.logger.calls import ranks


def train(log, rank, steps):
    for step in steps:
        distributed.all_reduce(torch.ones(1))  # the training's own collective
        log.step({"loss": step + 4 * rank}, samples=3 - 2 * rank)


def main(rank, port, root):
    address = f"tcp://127.0.0.1:{port}"
    distributed.init_process_group("gloo", init_method=address, rank=rank, world_size=2)
    group = distributed.group.WORLD

    with EpochLogger(root / "all", distributed=True) as log:
        before = group._get_sequence_number_for_group()
        train(log, rank, [1, 2])
        collectives = group._get_sequence_number_for_group() - before
        for _ in range(1 + 2 * rank):
            log.eval({"loss": 4 * rank, "iou": PerSample([rank])}, samples=1)
        log.end_epoch()
        train(log, rank, [3])
        if rank == 0:
            (root / "state.json").write_text(json.dumps(log.state_dict()))
            (root / "collectives").write_text(str(collectives))
        distributed.barrier()
        train(log, rank, [99])

    state = json.loads((root / "state.json").read_text())
    with EpochLogger(root / "all", resume=state, distributed=True) as log:
        train(log, rank, [4])
        if rank == 0:
            log.end_eval({"bleu": 30})
        log.end_epoch()

    with EpochLogger(root / "uneven", distributed=True) as log:
        for _ in range(2):
            for _ in range(1 + rank):
                log.accumulate({"loss": 3 * rank}, samples=1)
                log.step({"loss": 3 * rank}, samples=1)
            log.end_epoch()

    with EpochLogger(root / "large", distributed=True) as log:
        log.step({"iou": PerSample(torch.full([1_200_000], rank))})  # 9 MiB
        log.end_epoch()
    store = distributed.group.WORLD.get_group_store()
    store.set(f"alive/{rank}", "yes")
    store.wait(["alive/0", "alive/1"])

    with suppress(KeyError), EpochLogger(root / "cut", distributed=True) as log:
        for step in (1, 2):
            log.step({"loss": 4 * rank}, samples=1, tokens=10 + rank)
            if rank == 1:
                raise KeyError(step)
        log.end_epoch()

    log = EpochLogger(root / "dropped", distributed=True)
    log.step({"loss": 1.0})
    if rank == 0:
        log.step({"loss": 1.0})
        log.end_epoch()
    del log

    unclosed = EpochLogger(root / "unclosed", distributed=True)
    train(unclosed, rank, [1])
    unclosed.eval({"loss": 4 * rank}, samples=3 - 2 * rank, split="test")

    ranks.JOIN_SECONDS = 0.2
    if rank == 0:
        for name, asked in [("alone", False), ("mistaken", True)]:
            with EpochLogger(root / name, distributed=asked) as log:
                log.step({"loss": 1.0}, samples=3)
                log.end_epoch()
    distributed.barrier()
    distributed.destroy_process_group()


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3]))
