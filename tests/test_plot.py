"""`plot` and `tb-epochs plot`: what the figure draws, and what it tells its reader."""

import json
import math
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from tb_epochs_plugin import plot
from tb_epochs_plugin.cli import main
from tests.logs import CORPUS, Log


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    """Dev loss is `level / epoch`. Trainings 0 and 1 are two seeds of one setting."""
    logdir = tmp_path_factory.mktemp("sweep")
    for version, (lr, seed, level) in enumerate([(0.1, 0, 6), (0.1, 1, 12), (0.01, 0, 18)]):
        log, run = Log(logdir), f"logs/version_{version}"
        for step in range(1, 13):
            log.add("train/loss", step, step, run, seconds=600)
            if step % 4 == 0:
                log.add("dev/loss", level / (step // 4), step, run)
                log.add("dev/accuracy", step / 16, step, run)
                log.add("epoch", step // 4, step, run)
        (logdir / run / "params.json").write_text(json.dumps({"lr": lr, "seed": seed}))
    return logdir


def lines(figure, chart=0):
    """The points of each line that the eye follows."""
    drawn = [line for line in figure.axes[chart].lines if not line.get_label().startswith("_")]
    return {line.get_label(): line.get_xydata().tolist() for line in drawn}


def legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts() if text.get_text().strip()]


def test_a_figure_has_a_line_per_training_and_split_named_by_its_settings(sweep):
    figure = plot(sweep, where={"seed": 0})
    assert lines(figure) == {
        "version_0 · lr 0.1, train": [[1, 2.5], [2, 6.5], [3, 10.5]],
        "version_0 · lr 0.1, dev": [[1, 6], [2, 3], [3, 2]],
        "version_2 · lr 0.01, train": [[1, 2.5], [2, 6.5], [3, 10.5]],
        "version_2 · lr 0.01, dev": [[1, 18], [2, 9], [3, 6]],
    }
    assert legend(figure) == ["version_0 · lr 0.1", "version_2 · lr 0.01", "train", "dev"]
    assert (figure.axes[0].get_xlabel(), figure.axes[0].get_ylabel()) == ("Epoch", "loss")
    assert figure.get_supxlabel() == "Faint lines are batches."


@pytest.mark.parametrize(
    ("band", "edges", "said"),
    [
        ("range", (2, 12), "span the lowest to the highest"),
        ("deviation", (3 - 2**0.5, 9 + 18**0.5), "are ± one standard deviation"),
    ],
)
def test_a_group_is_a_mean_with_a_band_that_the_caption_explains(sweep, band, edges, said):
    figure = plot(sweep, where="lr=0.1", group_by="lr", split="dev", band=band)
    assert lines(figure) == {"lr 0.1, dev": [[1, 9], [2, 4.5], [3, 3]]}
    outline = figure.axes[0].collections[0].get_paths()[0].vertices[:, 1]
    assert (outline.min(), outline.max()) == pytest.approx(edges)
    assert figure.get_supxlabel() == f"Lines are means of 2 trainings; bands {said}."


def test_trainings_can_be_named_grouped_and_renamed_as_in_the_tab(sweep):
    pair = {"pair": ["logs/version_0", "logs/version_2"]}
    figure = plot(sweep, group=pair, training="logs/version_1/", rename={"logs/version_1": "ours"})
    assert legend(figure)[:2] == ["pair", "ours"]
    assert lines(figure)["pair, dev"][0] == [1, 12]
    assert "Lines with a band are means of 2 trainings" in figure.get_supxlabel()


def test_each_metric_has_a_chart_and_time_has_a_unit(sweep):
    figure = plot(sweep, metric=["Loss", "dev/accuracy"], axis="time", smoothing=1200, width=7)
    assert [axes.get_ylabel() for axes in figure.axes] == ["loss", "accuracy"]
    assert figure.axes[0].get_xlabel() == "Time (minutes)"
    (points, *_) = lines(figure, 1).values()
    assert [x for x, _ in points] == pytest.approx([40, 80, 120], abs=0.01)
    assert "Smoothed by a centred mean over 20m." in figure.get_supxlabel()


def test_the_caption_names_assumed_epochs_and_what_is_left_off(tmp_path):
    log = Log(tmp_path).train([1, 2], run="sure")
    for step in range(10):
        log.add("loss", 1 / (1 + step), step, "likely")
        log.add("val_loss", 2 / (1 + step), step, "likely")
    for step in range(3000):
        log.add("train/loss", 1, 7 * step, "steps")
    said = plot(tmp_path).get_supxlabel()
    assert "Epochs are assumed for likely." in said
    assert "Not on this axis: steps." in said


def test_a_spike_and_a_nan_are_marked_and_flatten_nothing(tmp_path):
    log, odd = Log(tmp_path), {1234: 1e9, 2000: math.nan}
    for step in range(3000):
        log.add("train/loss", odd.get(step, 1 + step % 7), step)
    figure = plot(tmp_path, axis="step")
    (axes,) = figure.axes
    marks = {line.get_marker(): line.get_xdata().tolist() for line in axes.lines[1:]}
    assert marks == {"^": [1234], "X": [2000]}
    assert 7 < axes.get_ylim()[1] < 8
    assert np.isnan(axes.lines[0].get_ydata()).sum() == 1
    assert "Triangles mark values beyond" in figure.get_supxlabel()
    assert "Crosses mark NaN" in figure.get_supxlabel()


def test_a_diverged_member_leaves_the_mean_and_is_named(tmp_path):
    for seed, losses in enumerate([(1, 1), (3, math.nan)]):
        for step, loss in enumerate(losses, 1):
            Log(tmp_path).add("train/loss", loss, step, f"net-seed{seed}")
    figure = plot(tmp_path, axis="step", group_seeds=True)
    assert lines(figure) == {"net, train": [[1, 2], [2, 1]]}
    assert "Left out of the mean where NaN or Inf: net-seed1." in figure.get_supxlabel()


def test_a_language_model_is_drawn_by_tokens(tmp_path):
    log = Log(tmp_path)
    for step in range(1, 9):
        log.add("train/loss", 1 / step, step)
        log.add("tokens_seen", 4096 * step, step)
    assert plot(tmp_path).axes[0].get_xlabel() == "Tokens"


def test_users_text_stays_text(tmp_path):
    name = r"_$\frac$ <b>&"
    Log(tmp_path / "logs").train([1], run=name).add("dev/$x^$\x07", 1, 12, name)
    plot(tmp_path / "logs", tmp_path / "figure.svg", metric="$x^$\x07")
    texts = set(ElementTree.parse(tmp_path / "figure.svg").getroot().itertext())
    assert {name, r"$x^$\x07"} <= texts


def test_long_names_stay_whole_and_on_the_sheet(tmp_path):
    for size in (32, 64):
        Log(tmp_path).train([1], run=f"{'wide_resnet_' * 8}bs{size}")
    figure = plot(tmp_path, smoothing=0.5, target=3)
    figure.draw_without_rendering()
    box = figure.get_tightbbox()
    assert 0 <= box.x0 < box.x1 <= 3.3
    assert 0 <= box.y0 < box.y1 <= figure.get_figheight()
    assert legend(figure)[1].replace("\n", "") == f"{'wide_resnet_' * 8}bs64"


def test_the_command_writes_each_format_at_column_width(sweep, tmp_path):
    for name in ("a.pdf", "a.PNG"):
        flags = ["--group-seeds", "--log-y", "--x-range", "1", "2", "--rename", "lr 0.1", "fast"]
        assert main(["plot", str(sweep), "-o", str(tmp_path / name), *flags]) == 0
    pdf = (tmp_path / "a.pdf").read_bytes()
    assert b"/MediaBox [ 0 0 237.6 " in pdf
    assert b"/Type3" not in pdf
    assert Image.open(tmp_path / "a.PNG").width == 990


def test_a_notebook_shows_the_figure_without_pyplot(sweep):
    assert plot(sweep)._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--metric", "bleu"], "choose from loss, accuracy"),
        (["--split", "test"], "choose from train, dev"),
        (["--training", "version_0"], "choose from logs/version_0"),
        (["--where", "depth=3"], "there are lr, seed"),
        (["--axis", "epochs"], "choose from epoch, step, samples, time"),
        (["--axis", "samples"], "Give the dataset size"),
        (["--group", "lonely"], "at least one training"),
        (["--x-range", "2", "1"], "the lower first"),
        (["--log-y", "--y-range", "0", "1"], "positive"),
        (["--x-range", "50", "60"], "nothing to draw"),
        (["--smoothing", "nan"], "smoothing"),
        (["--width", "1e6"], "inches"),
        (["-o", "figure.doc"], ".pdf, .svg, .png"),
    ],
)
def test_a_wrong_choice_is_named_and_writes_nothing(sweep, tmp_path, capsys, flags, said):
    assert main(["plot", str(sweep), "-o", str(tmp_path / "a.pdf"), *flags]) == 1
    assert said in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_without_matplotlib_the_command_names_the_extra(tmp_path):
    code = "import sys; sys.modules['matplotlib'] = None; from tb_epochs_plugin.cli import main; "
    command = [sys.executable, "-c", f"{code}sys.exit(main())", "plot", CORPUS, "-o", "a.pdf"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert "tb-epochs-plugin[plot]" in done.stderr


def test_a_training_in_the_root_is_called_after_its_folder(sweep, monkeypatch):
    monkeypatch.chdir(sweep / "logs" / "version_1")
    assert list(lines(plot(".", split="dev"))) == ["version_1, dev"]
    assert list(lines(plot(".", split="dev", rename={".": "mine"}))) == ["mine, dev"]
