"""`tb-epochs best` and `best()`, on a sweep whose numbers follow from arithmetic."""

import io
import math
import time

import pandas as pd
import pytest

from tb_epochs_plugin import EpochLogger, best
from tests.logs import Log
from tests.sweeps import DATASET, EPOCHS, SWEEP, val_loss, write_sweep, write_training
from tests.test_cli import rows, run

FIXED = "training,split,metric,value,epoch,step,samples,elapsed"
TARGET = "target_epoch,target_step,target_samples,target_elapsed"


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    return write_sweep(tmp_path_factory.mktemp("sweep"))


def table(logdir, **options):
    return pd.DataFrame(best(logdir, **options))


def said(capsys, logdir, *flags):
    """Return the terminal's text, wherever its lines break."""
    return " ".join(run(capsys, "best", logdir, *flags)[1].split())


def line_of(text, start):
    (line,) = (line for line in text.split("\n\n")[1].splitlines() if line.startswith(start))
    return " ".join(line.split())


def test_csv_has_the_documented_columns_and_the_best_first(sweep, capsys):
    _, out, err = run(capsys, "best", sweep, "--csv")
    assert out.startswith(f"{FIXED},hparams.")
    found = rows(out)
    expected = sorted(val_loss(lr, batch, seed, EPOCHS) for lr, batch, seed in SWEEP)
    assert [float(row["value"]) for row in found] == pytest.approx(expected)
    winner = [found[0][key] for key in ("hparams.learning_rate", "step", "samples", "elapsed")]
    assert winner == ["0.1", str(EPOCHS * DATASET // 32), str(EPOCHS * DATASET), "300.0"]
    assert "estimates in samples" in err


def test_the_function_gives_what_the_csv_gives(sweep, capsys):
    flags = "--target", 0.76, "--group-by", "batch_size", "--add", "members,deviation"
    written = pd.read_csv(io.StringIO(run(capsys, "best", sweep, "--csv", *flags)[1]), dtype=str)
    returned = table(sweep, target=0.76, group_by="batch_size", add=["members", "deviation"])
    assert ",".join(returned).startswith(f"{FIXED},{TARGET},members,deviation,hparams.")
    for name, column in returned.items():
        if column.dtype == float:
            assert written[name].astype(float).tolist() == pytest.approx(column, nan_ok=True)
        else:
            assert written[name].fillna("").tolist() == column.fillna("").tolist()


def test_a_target_tells_where_each_first_reached_it(sweep):
    found = table(sweep, target=0.76, where={"batch_size": 32, "seed": 0})
    # 0.5 + 1 / (40 lr epoch) <= 0.76, at 25 seconds and 640 samples an epoch.
    assert found.target_epoch.tolist() == pytest.approx([1, 10, math.nan], nan_ok=True)
    assert found.target_samples.tolist()[:2] == [DATASET, 10 * DATASET]
    assert found.target_elapsed.tolist()[:2] == [25, 250]


def test_the_terminal_says_how_much_sooner_or_never(sweep, capsys):
    where = "--where", "batch=32", "--where", "seed=0"
    _, out, _ = run(capsys, "best", sweep, "--target", 0.76, *where)
    assert "version_8 · lr 0.1 reaches 0.76 first, at epoch 1" in out
    assert "0.1 10.0\N{MULTIPLICATION SIGN} sooner 1 " in line_of(
        out.replace("runs/", ""), "version_8"
    )
    assert "0.01 last 10 " in line_of(out.replace("runs/", ""), "version_4")
    assert "0.001 never" in line_of(out.replace("runs/", ""), "version_0")


def test_the_terminal_names_who_is_first_on_another_axis(tmp_path, capsys):
    write_training(tmp_path / "few-epochs", [2, 1, 1, 1], step_seconds=10)
    write_training(tmp_path / "quick", [2, 2, 2, 1])
    assert "By time, quick is first." in said(capsys, tmp_path, "--target", 1)


@pytest.mark.parametrize(
    "until", ["epoch=2", {"step": 40}, ("samples", 2 * DATASET), "time=50", "time = 74.9"]
)
def test_a_long_training_does_not_win_a_budget_by_its_length(until, tmp_path):
    write_training(tmp_path / "long", [3, 2.5, 2, 1])
    write_training(tmp_path / "short", [3, 2])
    assert table(tmp_path).training.tolist() == ["long", "short"]
    within = table(tmp_path, until=until)
    assert (within.training.tolist(), within.value.tolist()) == (["short", "long"], [2, 2.5])


def test_models_that_end_no_epoch_are_compared_by_tokens(tmp_path, capsys):
    for name, size, scale in (("frugal", 100, 30), ("hungry", 1000, 10)):
        with EpochLogger(tmp_path / name) as log:
            for step in range(1, 31):
                log.step({"loss": 1}, tokens=size)
                log.eval({"loss": scale / step})
    out = run(capsys, "best", tmp_path, "--target", 2)[1]
    assert line_of(out, "frugal").startswith("frugal 3.3\N{MULTIPLICATION SIGN} sooner 1,500")
    within = table(tmp_path, until="tokens=2e3", target=2, add="tokens")
    assert (within.value.tolist(), within.tokens.tolist()) == ([1.5, 5], [2000, 2000])
    assert within.target_tokens.tolist() == pytest.approx([1500, math.nan], nan_ok=True)


def test_seeds_are_grouped_and_named_by_their_settings(sweep):
    winner, *others = table(sweep, group_seeds=True, add="members,deviation").to_dict("records")
    assert (winner["training"], winner["members"], len(others)) == ("lr 0.1 · batch 32", 2, 5)
    assert winner["value"] == pytest.approx(val_loss(0.1, 32, 0, EPOCHS) + 0.001)
    assert winner["deviation"] == pytest.approx(0.002 / math.sqrt(2), rel=1e-3)
    assert (winner["hparams.learning_rate"], pd.isna(winner["hparams.seed"])) == ("0.1", True)


@pytest.mark.parametrize(
    ("where", "count"),
    [("learning_rate=1e-2", 4), (["lr=0.1", "lr=0.01", "seed=1"], 4), ({"batch": [32.0]}, 6)],
)
def test_where_compares_numbers_as_numbers_and_takes_the_names_in_labels(sweep, where, count):
    assert len(table(sweep, where=where)) == count


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--where", "depth=3"], "'depth'; there are learning_rate, batch_size,"),
        (["--group-by", "depth"], "'depth'; there are learning_rate, batch_size,"),
        (["--where", "lr=5"], "there are 0.001, 0.01, 0.1"),
        (["--where", "lr"], "KEY=VALUE"),
        (["--metric", "bleu"], "choose from loss, acc"),
        (["--split", "test"], "choose from train, val"),
        (["--select-on", "test"], "choose from train, val"),
        (["--show", "test/acc"], "choose from train/loss, val/loss, val/acc"),
        (["--show", "acc"], "choose from train/loss, val/loss, val/acc"),
        (["--baseline", "nobody"], "choose from lr 0.001 · batch 32,"),
        (["--axis", "hours"], "choose from epoch, step, samples, time"),
        (["--until", "5"], "AXIS=N"),
        (["--until", "epoch=nan"], "AXIS=N"),
        (["--until", "hours=5"], "choose from epoch, step, samples, time"),
        (["--until", "tokens=5"], "tokens"),
        (["--target", "inf"], "finite"),
        (["--csv", "--add", "colour"], "choose from tokens,"),
    ],
)
def test_a_wrong_choice_lists_the_right_ones(sweep, flags, message, capsys):
    status, out, err = run(capsys, "best", sweep, *flags)
    assert (status, out) == (1, "")
    assert message in err


def test_a_tag_names_its_metric_and_its_split(sweep):
    assert set(table(sweep, metric="train_loss").split) == {"train"}
    scores = table(sweep, metric="val_acc")
    assert scores.value.is_monotonic_decreasing
    assert table(sweep, metric="acc", best="lower").value.is_monotonic_increasing


def test_whoever_is_left_out_is_named_with_the_reason(tmp_path):
    write_training(tmp_path / "sound", [2, 1])
    write_training(tmp_path / "diverged", [math.nan] * 2)
    Log(tmp_path).train([1, 2], run="untested", dev=False)
    with pytest.warns(UserWarning, match="not ranked") as caught:
        assert table(tmp_path).training.tolist() == ["sound"]
    assert [str(warning.message) for warning in caught][:2] == [
        "not ranked, with only NaN or Inf: diverged",
        "not ranked, with no val value of loss: untested",
    ]


def test_an_estimate_never_passes_for_exact(tmp_path, capsys):
    write_training(tmp_path / "exp", [2, 1], devices=None)
    assert "~1,280" in said(capsys, tmp_path, "--axis", "samples")
    with pytest.warns(UserWarning, match="estimates in samples"):
        best(tmp_path, axis="samples")
    assert "estimates in samples" in run(capsys, "best", tmp_path, "--csv")[2]
    assert table(tmp_path, target=2, add="estimated").estimated[0] == "samples target_samples"


def test_only_a_running_training_has_an_end(tmp_path, capsys):
    write_training(tmp_path / "running", [3, 2, 1], start=time.time() - 75, max_epochs=7)
    write_training(tmp_path / "stopped", [3, 3, 2], max_epochs=7)
    found = table(tmp_path, add="seconds_per_epoch,seconds_left")
    assert found.seconds_per_epoch.tolist() == pytest.approx([25, 25])
    assert 70 < found.seconds_left[0] <= 100
    assert math.isnan(found.seconds_left[1])
    assert "Ends in" in run(capsys, "best", tmp_path)[1]


@pytest.mark.parametrize("width", [50, 80, 120])
@pytest.mark.parametrize("flags", [[], ["--target", 1.5]])
def test_it_fits_the_terminal_and_keeps_where_names_differ(
    width, flags, tmp_path, capsys, monkeypatch
):
    for size in (32, 64):
        name = (
            f"resnet50_imagenet_adamw_cosine_warmup5_mixup_bs{size}_augment_strong_ema_fp16_final"
        )
        settings = {f"setting_{letter}": f"{letter * 30}{size}" for letter in "abcdefg"}
        write_training(tmp_path / "experiments" / name, [2, 1], **settings)
    monkeypatch.setenv("COLUMNS", str(width))
    _, out, _ = run(capsys, "best", tmp_path, *flags)
    assert max(map(len, out.splitlines())) <= width
    assert "bs32" in out
    assert "bs64" in out


def test_settings_stay_text_in_a_terminal_and_a_spreadsheet(tmp_path, capsys):
    write_training(tmp_path / "a", [1], note='"=1+1"', shift=-1)
    write_training(tmp_path / "b", [2], note='"\\e[2J"', shift=1)
    assert "\x1b" not in run(capsys, "best", tmp_path)[1]
    first, _ = rows(run(capsys, "best", tmp_path, "--csv")[1])
    assert (first["hparams.note"], first["hparams.shift"]) == ("'=1+1", "-1")
