import pytest

from tb_epochs_plugin.conventions.tags import label_of


@pytest.mark.parametrize(
    ("tag", "split", "metric", "rate"),
    [
        ("loss", "train", "loss", None),
        ("train/loss", "train", "loss", None),
        ("Loss/train", "train", "loss", None),
        ("val_loss", "val", "loss", None),
        ("loss_val", "val", "loss", None),
        ("Validation loss", "validation", "loss", None),
        ("Loss (test)", "test", "loss", None),
        ("Loss/train_loss", "train", "loss", None),
        ("Loss/valid_acc", "valid", "acc", None),
        ("loss/ctc", "train", "loss/ctc", None),
        ("Vaild_score", "vaild", "score", None),
        ("std_dev", "train", "std_dev", None),
        ("Metrics/Test Loss/small", "test", "metrics/loss/small", None),
        ("valLoss", "val", "loss", None),
        ("train.loss", "train", "loss", None),
        ("batch_loss", "train", "loss", "batch"),
        ("Loss/batch", "train", "loss", "batch"),
        ("Loss/epoch", "train", "loss", "epoch"),
        ("loss_per_epoch", "train", "loss", "epoch"),
        ("train_loss_epoch", "train", "loss", "epoch"),
        ("epoch/val_acc", "val", "acc", "epoch"),
        ("val_epoch/loss", "val", "loss", "epoch"),
        ("dev-clean/wer", "dev-clean", "wer", None),
        ("val_loss/dataloader_idx_1", "val", "loss/dataloader_idx_1", None),
        ("metrics/test/BLEU", "test", "metrics/BLEU", None),
        ("val_точность", "val", "точность", None),
        ("train/train_loss", "train", "loss", None),
        ("valid/val_loss", "valid", "loss", None),
        ("Train/valid_loss", "valid", "loss", None),
        ("train/val/loss", "val", "loss", None),
        ("eval/test_acc", "test", "acc", None),
        ("val/train_loss", "val", "train_loss", None),
        ("train/eval_steps", "train", "eval_steps", None),
        ("train_vs_val_loss/train", "train", "train_vs_val_loss", None),
        ("valloss", "val", "loss", None),
        ("acctest", "test", "acc", None),
        ("epochloss", "train", "loss", "epoch"),
        ("val2/loss", "val2", "loss", None),
        ("trainable", "train", "trainable", None),
        ("interval", "train", "interval", None),
        ("value_loss", "train", "value_loss", None),
        ("epoch_time", "train", "epoch_time", None),
        ("steps_per_epoch", "train", "steps_per_epoch", None),
        ("gradients/test_head.weight", "train", "gradients/test_head.weight", None),
    ],
)
def test_a_tag_gives_split_metric_and_rate(tag, split, metric, rate):
    label = label_of(tag)
    assert (label.split, label.metric, label.rate, label.role) == (split, metric, rate, "value")


@pytest.mark.parametrize("tag", ["epoch", "Epoch", "train/epoch", "trainer/current_epoch"])
def test_the_epoch_scalar_goes_by_several_names(tag):
    assert label_of(tag).role == "epoch"


@pytest.mark.parametrize("tag", ["time/epoch", "best_epoch", "max_epochs", "hparams/epochs"])
def test_other_tags_about_epochs_are_plain_values(tag):
    assert label_of(tag).role == "value"


def test_a_held_out_run_decides_the_split():
    assert label_of("val_loss", "validation") == label_of("loss", "validation")
    assert label_of("test_loss", "validation").metric == "test_loss"
