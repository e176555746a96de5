"""A real Lightning sweep, as a newcomer meets it."""

import itertools
import warnings
from statistics import mean

import lightning
import pytest
import torch
from lightning.pytorch.loggers import TensorBoardLogger
from playwright.sync_api import expect
from torch.utils.data import DataLoader

from tb_epochs_plugin import best
from tests.browser.tab import number

SWEEP = list(itertools.product((0.003, 0.03, 0.1), (8, 16), (1, 2)))
TARGET = 0.5


class Line(lightning.LightningModule):
    def __init__(self, learning_rate, batch_size, seed, data_dir):
        super().__init__()
        self.save_hyperparameters()
        self.slope = torch.nn.Parameter(torch.tensor(0.1 * seed))
        self.losses = []

    def training_step(self, x):
        self.log("train_loss", loss := ((self.slope - 2) * x).square().mean())
        return loss

    def validation_step(self, x):
        self.log("val_loss", loss := (self.slope - 2).square())
        self.losses.append(loss.item())

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), self.hparams.learning_rate)


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    """The logdir, and the trainer's own val losses by learning rate, batch size and seed."""
    logdir, losses = tmp_path_factory.mktemp("lightning"), {}
    for job, settings in enumerate(SWEEP):
        model = Line(*settings, data_dir=f"/scratch/job-{job}")
        trainer = lightning.Trainer(
            logger=TensorBoardLogger(logdir),
            max_epochs=5,
            log_every_n_steps=1,
            num_sanity_val_steps=0,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            trainer.fit(model, DataLoader(torch.ones(48), settings[1]), DataLoader(torch.ones(1)))
        losses[settings] = model.losses
    return logdir, losses


@pytest.fixture
def sweep(shared, fitted):
    return shared(fitted[0])


def first_epoch(losses):
    return next((epoch for epoch, loss in enumerate(losses, 1) if loss <= TARGET), None)


def test_the_winning_settings_show_with_no_click(visit, sweep, fitted):
    tab, losses = visit(sweep), fitted[1]
    means = {own[:2]: mean(min(losses[own[0], own[1], seed]) for seed in (1, 2)) for own in SWEEP}
    lr, batch = min(means, key=means.get)
    expect(tab.text(f"lr {lr} · batch {batch} has the lowest val loss")).to_be_in_viewport(ratio=1)
    first = tab.table()[0]
    assert list(first)[:5] == ["Training", "lr", "batch", "seed", "Best"]
    assert first["Samples"] == "≈240"
    expect(tab.trainings.first).to_contain_text("lr 0.003 · batch 8 · seed 1")
    expect(tab.frame.locator(".tab")).not_to_contain_text("scratch")


def test_two_clicks_group_the_seeds_and_tell_who_reaches_a_target_first(visit, sweep, fitted):
    tab, (logdir, losses) = visit(sweep), fitted
    tab.button("Group seeds").click()
    tab.button("Set a target").click()
    tab.page.keyboard.type(f"{TARGET}\n")
    expect(tab.best).to_contain_text(f"lr 0.1 · batch 8 reaches {TARGET} first, at epoch 1")
    tab.chart().wait_for_word(f"target {TARGET}")
    rows = {row["Training"]: row for row in tab.table()}
    firsts = {
        f"lr {lr} · batch {batch}": [first_epoch(losses[lr, batch, seed]) for seed in (1, 2)]
        for lr, batch, _ in SWEEP
    }
    epochs = {name: mean(own) for name, own in firsts.items() if all(own)}
    assert {name: number(rows[name]["Epochs to target"]) for name in epochs} == epochs
    assert {rows[name]["Target"] for name in firsts if name not in epochs} == {"never"}
    lead = f"{max(epochs.values()):.1f}\N{MULTIPLICATION SIGN} sooner"
    assert rows["lr 0.1 · batch 8"]["Target"] == lead

    same = best(logdir, target=TARGET, group_seeds=True, add="estimated")
    for name, seconds in zip(same["training"], same["target_elapsed"], strict=True):
        if name in epochs:
            shown = rows[name]["Time to target"]
            unit = 0.001 if shown.endswith("ms") else 1
            assert number(shown.rstrip("ms")) * unit == pytest.approx(seconds, 0.01)


def test_settings_filter_and_group(visit, sweep):
    tab = visit(sweep)
    tab.field("Filter trainings").fill("lr>0.01 seed=1")
    expect(tab.trainings).to_have_count(4)
    tab.best.get_by_title("Show only batch=8").first.click()
    expect(tab.trainings.locator(".settings")).to_have_text(["lr 0.03", "lr 0.1"])
    tab.field("Filter trainings").fill("depth=3")
    expect(tab.text("depth is none of the settings that differ: lr, batch, seed.")).to_be_visible()
    tab.field("Filter trainings").fill("")
    tab.field("Group by settings").get_by_role("button", name="lr").click()
    expect(tab.best.get_by_role("rowheader")).to_have_text(["lr 0.1", "lr 0.03", "lr 0.003"])


def test_the_demo_is_a_sweep_with_seeds(visit, demo):
    tab = visit(demo)
    expect(tab.best).to_contain_text("over 3 trainings")
    tab.button("Group seeds").click()
    expect(tab.text("4 groups")).to_be_visible()
    assert all(" ± " in row["test accuracy"] for row in tab.table())
    colours = {tab.colour(f"trial-{trial}") for trial in range(12)}
    visit(demo)
    assert len(colours) == 4
    assert colours < {tab.colour(f"trial-{trial}") for trial in range(10)}


def test_a_logdir_without_settings_shows_none_of_this(visit, study):
    tab = visit(study)
    usual = ["Best", "Epoch", "accuracy", "At the end", "Gap to train", "Step", "Samples"]
    assert list(tab.table()[0]) == ["Training", *usual]
    expect(tab.field("Group by settings")).to_have_count(0)
    expect(tab.frame.locator(".settings")).to_have_count(0)
