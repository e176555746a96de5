"""A Lightning fit with gradient accumulation.

Afterwards: tensorboard --logdir logs
"""

import lightning
import torch
from torch.nn.functional import cross_entropy
from torch.utils.data import DataLoader, TensorDataset

from tb_epochs_plugin.integrations.lightning import EpochsCallback


class Classifier(lightning.LightningModule):
    def __init__(self) -> None:
        super().__init__()
        layers = torch.nn.Linear(8, 32), torch.nn.ReLU(), torch.nn.Linear(32, 2)
        self.network = torch.nn.Sequential(*layers)

    def training_step(self, batch: list[torch.Tensor]) -> torch.Tensor:
        loss = cross_entropy(self.network(batch[0]), batch[1])
        self.log("train_loss", loss)
        return loss

    def validation_step(self, batch: list[torch.Tensor]) -> None:
        self.log("val_loss", cross_entropy(self.network(batch[0]), batch[1]))

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), lr=0.01)


if __name__ == "__main__":
    torch.manual_seed(0)
    inputs = torch.randn(1200, 8)
    labels = (inputs[:, 0] * inputs[:, 1] > 0).long()
    trainer = lightning.Trainer(
        max_epochs=5,
        accumulate_grad_batches=2,
        logger=False,
        callbacks=[EpochsCallback("logs/lightning")],
    )
    trainer.fit(
        Classifier(),
        DataLoader(TensorDataset(inputs[:1000], labels[:1000]), 32, shuffle=True),
        DataLoader(TensorDataset(inputs[1000:], labels[1000:]), 64),
    )
