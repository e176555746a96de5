import pytest

from tests.logs import Log, only, trainings

STAMP = "2024-01-31-12-00-00"


def lines(directory, runs):
    log = Log(directory)
    for step in (100, 200):
        for run, tags in runs.items():
            for tag in tags.split(","):
                log.add(tag, step, step, run)
    return {
        name: sorted(f"{s.split}:{s.metric}" for s in training.streams)
        for name, training in trainings(directory).items()
    }


BOTH = ["train:loss", "val:loss"]


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ({"a/train": "loss", "a/val": "loss"}, {"a": BOTH}),
        ({"train": "loss", "val": "loss"}, {".": BOTH}),
        ({"a": "loss", "a/val": "loss"}, {"a": BOTH}),
        ({"a": "loss", "a/1706702400.25": "val/loss"}, {"a": BOTH}),
        ({"train/a": "loss", "val/a": "loss"}, {"a": BOTH}),
        ({"a_train": "loss", "a_val": "loss"}, {"a": BOTH}),
        ({"a/loss_train": "loss", "a/loss_val": "loss"}, {"a": BOTH}),
        ({"a/loss/train": "loss", "a/loss/val": "loss"}, {"a": BOTH}),
        (
            {"a/gan_loss_train": "gan/loss", "a/gan_loss_val": "gan/loss"},
            {"a": ["train:gan/loss", "val:gan/loss"]},
        ),
        (
            {"a": "lr", "a/loss_g": "loss", "a/loss_d": "loss"},
            {"a": ["train:loss/d", "train:loss/g", "train:lr"]},
        ),
        (
            {"a/train": "wer", "a/dev-clean": "wer", "a/dev-other": "wer"},
            {"a": ["dev-clean:wer", "dev-other:wer", "train:wer"]},
        ),
    ],
)
def test_runs_of_one_training_come_together(runs, expected, tmp_path):
    assert lines(tmp_path, runs) == expected


@pytest.mark.parametrize("tags", ["loss", "train/loss,val/loss"])
@pytest.mark.parametrize(
    "names",
    [
        ["test-1", "test-2", "train_small"],
        ["train_small", "train_large"],
        ["test", "baseline"],
        ["loss_small", "loss_large"],
        [f"train-{STAMP}", "train-2024-02-01-12-00-00"],
        [f"resnet-50-{STAMP}", f"resnet-101-{STAMP}"],
    ],
)
def test_sibling_experiments_stay_apart(names, tags, tmp_path):
    assert set(lines(tmp_path, dict.fromkeys(names, tags))) == set(names)


def test_two_tags_for_one_line_both_stay(tmp_path):
    found = lines(tmp_path, {"a": "val/loss,val_loss,Loss,loss"})["a"]
    assert found == ["train:loss", "train:loss (Loss)", "val:loss", "val:loss (val_loss)"]


def test_a_stream_tells_its_run_and_tag(tmp_path):
    lines(tmp_path, {"a/train": "Loss"})
    assert [origin[1:] for origin in only(tmp_path).streams[0].origins] == [("a/train", "Loss")]
