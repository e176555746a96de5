"""One of two gloo processes. Arguments: the rank, rank 0's port, and a directory for the logs."""

import os
import sys
from pathlib import Path


def main(rank, port, root):
    os.environ.update(MASTER_ADDR="127.0.0.1", MASTER_PORT=port, WORLD_SIZE="2")
    os.environ.update(RANK=rank, LOCAL_RANK=rank, LOCAL_WORLD_SIZE="2")
    from accelerate import Accelerator
    from lightning import fabric, pytorch
    from torch.utils.tensorboard import SummaryWriter

    from tb_epochs_plugin import mark_epoch

    def tracker(name, **how):
        accelerator = Accelerator(cpu=True, log_with="tensorboard", project_dir=root)
        assert accelerator.num_processes == 2
        accelerator.init_trackers(name)
        return accelerator.get_tracker("tensorboard", **how)

    writers = [
        SummaryWriter(root / "plain") if rank == "0" else None,
        rank == "0" and SummaryWriter(root / "and"),
        tracker("tracker"),
        tracker("unwrapped", unwrap=True),
        fabric.loggers.TensorBoardLogger(root, "fabric"),
        fabric.loggers.TensorBoardLogger(root, "fabric-experiment").experiment,
        pytorch.loggers.TensorBoardLogger(root, "lightning"),
        pytorch.loggers.TensorBoardLogger(root, "lightning-experiment").experiment,
        pytorch.loggers.logger.DummyLogger(),  # as with fast_dev_run
    ]
    for completed in (1, 2):
        for writer in writers:
            mark_epoch(writer, completed, samples=8)
        Accelerator(cpu=True).wait_for_everyone()


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
