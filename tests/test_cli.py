import csv
import io
import json
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from tb_epochs_plugin import load
from tb_epochs_plugin.cli import demo, main
from tests.logs import CORPUS, Log


def run(capsys, *arguments):
    status = main([str(argument) for argument in arguments])
    return status, *capsys.readouterr()


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_export_has_the_documented_columns_and_leaves_the_unknown_empty(tmp_path, capsys):
    Log(tmp_path, time=100.0).train([1], length=3)
    _, out, _ = run(capsys, "export", tmp_path)
    header, *lines = out.splitlines()
    (first,) = (line for line in lines if line.endswith("train/loss"))
    assert header == (
        "training,split,metric,epoch,step,samples,wall_time,value,kind,source,estimated,run,tag"
    )
    cells = first.split(",")
    assert float(cells.pop(6)) == pytest.approx(100.03)
    assert ",".join(cells) == "exp,train,loss,1.0,3,,2.0,mean,inferred,,exp,train/loss"


def test_load_gives_what_export_gives(capsys):
    _, out, _ = run(capsys, "export", CORPUS / "loop-nan", "--per", "batch", "--batch-size", 32)
    exported = pd.read_csv(io.StringIO(out)).fillna({"estimated": ""})
    loaded = pd.DataFrame(load(CORPUS / "loop-nan", "batch", batch_size=32))
    pd.testing.assert_frame_equal(loaded, exported, check_dtype=False, rtol=1e-6)


def test_abandoned_points_are_exported_on_request(capsys):
    arguments = "export", CORPUS / "loop-crash", "--per", "batch"
    assert {row["kind"] for row in rows(run(capsys, *arguments)[1])} == {"logged"}
    everything = rows(run(capsys, *arguments, "--abandoned")[1])
    assert [int(r["step"]) for r in everything if r["kind"] == "abandoned"] == list(range(49, 72))


def test_export_says_where_points_without_epochs_are(capsys):
    status, out, err = run(capsys, "export", CORPUS / "gpflow")
    assert (status, rows(out)) == (0, [])
    assert "--steps-per-epoch" in err
    assert "--per batch" in err


@pytest.mark.parametrize("start", ["=", "+", "-", "@", " ="])
def test_names_never_become_formulas_and_numbers_stay_numbers(start, tmp_path, capsys):
    Log(tmp_path).add(f'{start}cmd,"x"', -1.5, -7, f"{start}run")
    (row,) = rows(run(capsys, "export", tmp_path, "--per", "batch")[1])
    assert (row["training"], row["run"]) == (f"'{start}run",) * 2
    assert (row["tag"], row["value"], row["step"]) == (f'\'{start}cmd,"x"', "-1.5", "-7")


def test_names_cannot_steer_the_terminal(tmp_path, capsys):
    Log(tmp_path).train([1, 2], run="\x1b[2Jexp").add("val/\x1b]0;loss", 1, 24, "\x1b[2Jexp")
    _, out, err = run(capsys, "show", tmp_path)
    assert "\x1b" not in out + err
    assert r"\x1b[2Jexp" in out


def test_show_has_a_table_per_training_and_the_best_epochs(tmp_path, capsys):
    Log(tmp_path).train([1, 2])
    _, out, _ = run(capsys, "show", tmp_path, "--best", "higher")
    lines = [line.split() for line in out.splitlines()]
    assert out.startswith("exp (inferred): Epochs come from the `epoch` scalar")
    assert ["2", "24", "18.5", "2"] in lines
    assert ["exp", "2", "2", "24", "still", "improving", "-16.5"] in lines


def test_show_names_who_is_left_out_of_its_ranking(tmp_path, capsys):
    log = Log(tmp_path).train([1, 2])
    for step in range(1, 9):
        log.add("train/loss", 1, step, "unjudged")
    _, out, _ = run(capsys, "show", tmp_path)
    assert out.splitlines()[-1] == "Not ranked, with no dev value of loss: unjudged"


def test_map_saves_settings_and_keeps_earlier_ones(tmp_path, capsys):
    shutil.copytree(CORPUS / "gpflow" / "svgp", tmp_path / "svgp")
    run(capsys, "map", tmp_path, "--steps-per-epoch", 20)
    run(capsys, "map", tmp_path, "--batch-size", 5)
    saved = json.loads((tmp_path / "epochs.json").read_text())
    assert saved == {"steps_per_epoch": 20, "batch_size": 5}
    assert set(load(tmp_path)["source"]) == {"given"}


def test_map_keeps_a_join(tmp_path, capsys):
    shutil.copytree(CORPUS / "lightning-resume" / "lightning_logs", tmp_path / "logs")
    run(capsys, "map", tmp_path / "logs" / "version_1", "--join")
    assert set(load(tmp_path)["training"]) == {"logs/version_0"}


def test_map_leaves_a_broken_file_alone(tmp_path, capsys):
    (tmp_path / "epochs.json").write_text("{oops")
    status, _, err = run(capsys, "map", tmp_path, "--batch-size", 5)
    assert (status, (tmp_path / "epochs.json").read_text()) == (1, "{oops")
    assert "epochs.json" in err


@pytest.mark.parametrize("value", ["0", "-4", "2.5", "many"])
def test_a_bad_number_is_named(value, capsys):
    with pytest.raises(SystemExit):
        run(capsys, "show", CORPUS / "gpflow", "--batch-size", value)
    assert "--batch-size: batch_size must be a whole number" in capsys.readouterr().err


@pytest.mark.parametrize("command", [["show"], ["export"], ["map", "--join"]])
def test_a_missing_logdir_is_named(command, tmp_path, capsys):
    status, _, err = run(capsys, *command, tmp_path / "nowhere")
    assert status == 1
    assert "nowhere" in err


def test_what_was_skipped_is_named_on_standard_error(tmp_path, capsys):
    Log(tmp_path).train([1])
    (tmp_path / "notes.tfevents.txt").write_text("no records in here at all")
    status, out, err = run(capsys, "export", tmp_path)
    assert (status, len(rows(out))) == (0, 3)
    assert "notes.tfevents.txt" in err


def test_the_demos_trainings_end_together_on_epochs_and_samples_only(tmp_path):
    demo.train_all(tmp_path)
    table = pd.DataFrame(load(tmp_path, abandoned=True))
    ends = table.groupby("training")[["epoch", "samples", "step"]].max()
    assert set(ends.epoch) == {demo.EPOCHS}
    assert set(ends.samples) == {demo.EPOCHS * demo.TRAIN_SIZE}
    assert set(ends.step) == {demo.EPOCHS * demo.TRAIN_SIZE / size for size in demo.BATCH_SIZES}
    assert table[table.kind == "abandoned"].training.nunique() == 1


@pytest.mark.parametrize(
    ("statement", "absent"),
    [
        ("from tb_epochs_plugin import EpochLogger", ["werkzeug", "torch", "tensorflow", "keras"]),
        (
            "import tb_epochs_plugin.plugin.loader",
            ["tb_epochs_plugin.reading", "fsspec", "msgspec"],
        ),
    ],
)
def test_importing_loads_only_what_is_needed(statement, absent):
    code = f"import sys; {statement}; print([name for name in {absent} if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
