"""A callback beside the trainer's own logger as it is by default, across a resume."""

import lightning
import pytest
import transformers
from torch.utils.data import DataLoader, TensorDataset

from tb_epochs_plugin.api.load import read
from tb_epochs_plugin.settings.given import Given
from tb_epochs_plugin.views.values.metrics import metrics_of
from tests.integrations.trainers import ForLightning, ForTransformers, Module, Network, X, Y
from tests.logs import at, only, stream


class BatchesOnly(Module):
    def training_step(self, batch):
        loss = self.network(*batch)["loss"]
        self.log("train_loss", loss)
        return loss

    def test_step(self, batch):
        self.log("test_loss", self.network(*batch)["loss"])


def check(logs, held_out):
    training = only(logs)
    assert (training.name, training.timeline.source) == ("exp", "logger")
    shown = [metric.name for metric in metrics_of(read(str(logs), Given())) if not metric.folded]
    assert [name for name in shown if name.startswith("loss")] == ["loss"]
    assert at(stream(training)) == at(stream(training, held_out)) == [1, 2, 3, 4]
    assert at(stream(training, "test")) == [4]


@pytest.mark.parametrize("accumulation", [1, 2])
def test_lightning_that_logs_a_batch_only_as_epochs_end(accumulation, tmp_path):
    data, last = DataLoader(TensorDataset(X, Y), batch_size=4), tmp_path / "last.ckpt"
    for epochs in (2, 4):
        trainer = lightning.Trainer(
            accelerator="cpu",
            max_epochs=epochs,
            default_root_dir=tmp_path / "logs/exp",
            callbacks=[ForLightning(tmp_path / "logs/exp")],
            accumulate_grad_batches=accumulation,
            log_every_n_steps=6 // accumulation,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        module = BatchesOnly(4)
        trainer.fit(module, data, data, ckpt_path=last if last.exists() else None)
        trainer.save_checkpoint(last)
    trainer.test(module, data, verbose=False)
    check(tmp_path / "logs", "val")


def test_transformers_with_its_output_dir(tmp_path):
    data = [{"x": x, "labels": y} for x, y in zip(X, Y, strict=True)]
    for epochs in (2, 4):
        arguments = transformers.TrainingArguments(
            str(tmp_path / "exp"),
            num_train_epochs=epochs,
            per_device_train_batch_size=4,
            logging_steps=2,
            eval_strategy="epoch",
            save_strategy="epoch",
            report_to="tensorboard",
            use_cpu=True,
            disable_tqdm=True,
        )
        callbacks = [ForTransformers(arguments.output_dir)]
        trainer = transformers.Trainer(
            Network(4), arguments, train_dataset=data, eval_dataset=data, callbacks=callbacks
        )
        trainer.train(resume_from_checkpoint=epochs > 2)
    trainer.evaluate(metric_key_prefix="test")
    check(tmp_path, "eval")
