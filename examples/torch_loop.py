"""A plain torch loop. Interrupt it and run it again, and it resumes from its checkpoint.

Afterwards: tensorboard --logdir logs
"""

from pathlib import Path

import torch
from torch.nn.functional import cross_entropy
from torch.utils.data import DataLoader, TensorDataset

from tb_epochs_plugin import EpochLogger
from tb_epochs_plugin.integrations.torch import Statistics
from tb_epochs_plugin.logger import PerSample

EPOCHS = 5
CHECKPOINT = Path("checkpoint.pt")

torch.manual_seed(0)
inputs = torch.randn(1200, 8)
labels = (inputs[:, 0] * inputs[:, 1] > 0).long()
train_batches = DataLoader(TensorDataset(inputs[:1000], labels[:1000]), 32, shuffle=True)
dev_batches = DataLoader(TensorDataset(inputs[1000:], labels[1000:]), 64)

model = torch.nn.Sequential(torch.nn.Linear(8, 32), torch.nn.ReLU(), torch.nn.Linear(32, 2))
optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
statistics = Statistics(model, optimizer, every=10)

checkpoint = torch.load(CHECKPOINT) if CHECKPOINT.exists() else {}
if checkpoint:
    model.load_state_dict(checkpoint["model"])
    optimizer.load_state_dict(checkpoint["optimizer"])

with EpochLogger("logs/torch", resume=checkpoint.get("log"), epochs=EPOCHS, console=True) as log:
    for _ in range(log.epoch, EPOCHS):
        for x, y in train_batches:
            optimizer.zero_grad()
            loss = cross_entropy(model(x), y)
            loss.backward()
            optimizer.step()
            log.step({"loss": loss, **statistics()}, samples=len(x))
        with torch.no_grad():
            for x, y in dev_batches:
                losses = cross_entropy(model(x), y, reduction="none")
                log.eval({"loss": PerSample(losses)}, samples=len(x))
        log.end_epoch()
        parts = {"model": model, "optimizer": optimizer, "log": log}
        torch.save({name: part.state_dict() for name, part in parts.items()}, CHECKPOINT)
