"""Logs with no event file, as trainers write them and as people save them."""

import json
import math
import os
import pickle
import re
import time
import zipfile
from random import Random

import fsspec
import pytest

from tb_epochs_plugin import load
from tb_epochs_plugin.api.load import read
from tb_epochs_plugin.model.catalog import Catalog
from tb_epochs_plugin.reading.logdir import Reader
from tb_epochs_plugin.reading.tables import following
from tb_epochs_plugin.settings.given import NOTHING
from tb_epochs_plugin.views.trainings.states import activity
from tests.logs import Log, at, only, stream, trainings

KERAS = "epoch,accuracy,loss,val_accuracy,val_loss\n0,0.5,0.9,0.4,1.0\n1,0.6,0.7,0.5,0.8\n"
CLEAN = {"train": [(1, 0.9), (2, 0.7)], "val": [(1, 1.0), (2, 0.8)]}
YOLO = "epoch,time,train/box_loss,metrics/mAP50-95(B),val/box_loss,lr/pg0\n"


def save(path, content, age=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    os.utime(path, (time.time() - age,) * 2)
    return path


def lines(training, metric="loss"):
    found = {split: stream(training, split, metric=metric) for split in ("train", "val", "eval")}
    return {
        split: list(zip(at(one), one.value.astype(float).round(6).tolist(), strict=True))
        for split, one in found.items()
        if one
    }


def notices(logdir):
    return read(str(logdir), NOTHING).notices


@pytest.mark.parametrize(
    "content",
    [
        KERAS,
        "\ufeff" + KERAS.replace("\n", "\r\n"),
        KERAS.replace("\n", "\r"),
        KERAS.replace("\n", "\r\r\n"),
        KERAS.replace(",", ";").replace(".", ","),
        KERAS.replace(",", "\t").encode("utf-16"),
        KERAS.replace(",", " ,   ").replace("epoch", "  Epoch"),
        KERAS.replace("\n", ",,\n\n,,,,\n"),
        "sep=;\nMy results\n\n" + KERAS.replace(",", ";"),
        '"epoch","loss","val_loss"\n"0","0.9","1.0"\n"1","0.7","0.8"\n',
        ",epoch,loss,val_loss\n0,0.0,0.9,1.0\n1,1.0,0.7,0.8\n",
        "epoch,train_loss,val_loss\n1,0.9,1.0\n2,0.7,0.8\n",
        "epoch,train_loss,val_loss\n1,0.9,1.0\nepoch,val_loss,train_loss\n2,0.8,0.7\n",
        "epoch,train_loss,val_loss\n1,0.9,\n1,,1.0\n2,0.7,\n2,,0.8\n",
        "epoch,phase,loss\n0,train,0.9\n0,val,1.0\n1,train,0.7\n1,val,0.8\n",
        "epoch,step,train_loss,val_loss\n1,50,0.9,1.0\n2,100,0.7,0.8\n",
        "epoch,step,train_loss,val_loss\n1,1,1,\n1,2,0.8,1.0\n2,3,0.8,\n2,4,0.6,0.8\n",
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, content):
    save(tmp_path / "exp/history.csv", content)
    training = only(tmp_path)
    assert (training.name, training.timeline.source) == ("exp", "inferred")
    assert lines(training) == CLEAN
    assert not notices(tmp_path)


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ("2,0.7,0.5,0.6,0.7", "no line end after its last row"),
        ("2,0.7,0.5\n", "do not fit its header: skipped 1, the first in line 4"),
        ("mean,0.5,0.8,0.4,0.9\n", "the first in line 4 ('mean' as epoch)"),
        ("2,NA,tensor(0.5),NA,NA\n", "('tensor(0.5)' as loss)"),
    ],
)
def test_what_is_skipped_is_named(tmp_path, more, cause):
    save(tmp_path / "log.csv", KERAS + more)
    assert lines(only(tmp_path)) == CLEAN
    (notice,) = notices(tmp_path)
    assert notice.startswith("log.csv has") and cause in notice


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("epoch,model,loss\n1,a,3\n1,b,4\n2,a,2\n2,b,1\n", "several rows for an epoch"),
        ("epoch,loss\n4,1\n3,2\n2,3\n1,4\n", "not in the order of their epochs"),
    ],
)
def test_an_ambiguous_file_is_skipped_and_hides_no_other(tmp_path, content, cause):
    save(tmp_path / "bad/log.csv", content)
    save(tmp_path / "good/log.csv", KERAS)
    assert only(tmp_path).name == "good"
    assert cause in notices(tmp_path)[0]


def test_a_growing_file_is_followed_and_a_half_written_row_waits(tmp_path):
    path, reader, catalog = tmp_path / "log.csv", Reader({"": str(tmp_path)}), Catalog()
    for end in range(len(KERAS) + 1):
        save(path, KERAS[:end])
        found = catalog.trainings(reader.refresh()).by_name
        rows = max(KERAS[:end].count("\n") - 1, 0)
        assert [lines(one)["val"] for one in found.values()] == [CLEAN["val"][:rows]] * (rows > 0)
    save(path, "epoch,loss\n0,5\n1,4\n2,3\n" + "\n" * 100)
    (training,) = catalog.trainings(reader.refresh()).by_name.values()
    assert lines(training) == {"train": [(1, 5), (2, 4), (3, 3)]}
    time.sleep(0.06)
    assert reader.refresh() is reader.refresh()


@pytest.mark.parametrize(
    ("epochs", "kept"),
    [([0, 1, 2, 3, 2, 3, 4], [9, 8, 5, 4, 3]), ([1, 2, 3, 3, 4], [9, 8, 6, 5])],
)
def test_an_appended_resume_is_a_restart(tmp_path, epochs, kept):
    rows = (f"{epoch},{9 - row}\n" for row, epoch in enumerate(epochs))
    save(tmp_path / "log.csv", "epoch,loss\n" + "".join(rows))
    training = only(tmp_path)
    assert lines(training) == {"train": list(enumerate(kept, 1))}
    assert len(training.restarts) == 1


def test_an_appended_new_start_is_another_training(tmp_path):
    save(tmp_path / "exp/log.csv", KERAS + KERAS.partition("\n")[2])
    found = trainings(tmp_path)
    assert {name: lines(one) for name, one in found.items()} == {"exp": CLEAN, "exp#2": CLEAN}


def test_several_logs_of_a_folder_go_by_their_names(tmp_path):
    for name in range(12):
        save(tmp_path / f"lr{name}.csv", KERAS)
    assert list(trainings(tmp_path)) == [f"lr{name}" for name in range(12)]


def test_yolov5_counts_from_0(tmp_path):
    header = "     epoch,  train/box_loss, metrics/mAP_0.5:0.95,  val/box_loss,  x/lr0\n"
    save(
        tmp_path / "exp/results.csv", header + "  0, 0.9, 0.1, 1.0, 0.1\n  1, 0.7, 0.2, 0.8, 0.1\n"
    )
    save(tmp_path / "exp/opt.yaml", "epochs: 2\nweights: yolov5s.pt\n")
    training = only(tmp_path)
    assert lines(training, "box_loss") == CLEAN
    assert lines(training, "metrics/map_0.5:0.95") == {"val": [(1, 0.1), (2, 0.2)]}
    assert activity(training, time.time()).state == "finished"


def test_ultralytics_tells_elapsed_time_also_over_a_resume(tmp_path):
    save(tmp_path / "results.csv", YOLO + "1,60,3,.1,3,.1\n2,110,2,.2,2,.1\n3,55,1,.3,1,.1\n")
    table = load(tmp_path, add="elapsed")
    assert set(zip(table["epoch"], table["elapsed"], strict=True)) == {(1, 60), (2, 110), (3, 165)}
    assert all(map(math.isnan, table["wall_time"]))


def test_no_time_is_invented(tmp_path):
    save(tmp_path / "log.csv", KERAS)
    table = load(tmp_path, add="elapsed")
    assert all(map(math.isnan, [*table["wall_time"], *table["elapsed"], *table["step"]]))
    assert vars(activity(only(tmp_path), time.time())) == dict.fromkeys(
        ["state", "seconds_silent", "seconds_left"]
    )


def test_a_column_of_unix_times_is_the_wall_time(tmp_path):
    save(tmp_path / "log.csv", "epoch,loss,timestamp\n1,2,1700000000\n2,1,1700000060\n")
    assert load(tmp_path)["wall_time"].tolist() == [1_700_000_000, 1_700_000_060]
    assert activity(only(tmp_path), time.time()).state == "silent"


@pytest.mark.parametrize(
    ("settings_age", "age", "state"),
    [(125, 5, "running"), (3720, 3600, "silent"), (0, 0, None), (3600, 3600, "silent")],
)
def test_the_times_of_the_files_tell_a_state_unless_they_may_be_a_copys(
    tmp_path, settings_age, age, state
):
    save(tmp_path / "args.yaml", "epochs: 10\n", settings_age)
    save(tmp_path / "results.csv", YOLO + "1,60,3,.1,3,.1\n2,120,2,.2,2,.1\n", age)
    found = activity(only(tmp_path), time.time())
    assert found.state == state
    assert found.seconds_left == (pytest.approx(475, abs=20) if state == "running" else None)


def test_a_table_that_is_seen_to_grow_is_running(tmp_path):
    reader, states = Reader({"": str(tmp_path)}), []
    for content, age in ((KERAS, 60), (KERAS + "2,0.7,0.5,0.6,0.7\n", 0)):
        save(tmp_path / "log.csv", content, age)
        (training,) = Catalog().trainings(reader.refresh()).by_name.values()
        states.append([activity(training, time.time() + later).state for later in (0, 3600)])
    assert states == [[None, None], ["running", "silent"]]


def state(steps, first=9.0):
    history = [{"epoch": step / 2, "step": step, "eval_loss": first - step} for step in steps]
    return json.dumps({"log_history": history, "num_train_epochs": 5, "max_steps": 10})


def test_the_states_of_checkpoints_are_one_training_and_a_broken_one_hides_none(tmp_path):
    for last in (2, 4):
        save(tmp_path / f"out/checkpoint-{last}/trainer_state.json", state(range(2, last + 1, 2)))
    save(tmp_path / "out/checkpoint-6/trainer_state.json", state([2, 4, 6])[:-20])
    assert lines(trainings(tmp_path)["out"]) == {"eval": [(1, 7), (2, 5)]}
    assert "checkpoint-6/trainer_state.json was skipped" in notices(tmp_path)[0]
    assert Reader({"": str(tmp_path)}).refresh().checkpoints[0] == "out/checkpoint-2"


def test_an_output_directory_that_was_used_again_holds_two_trainings(tmp_path):
    save(tmp_path / "out/checkpoint-6/trainer_state.json", state([2, 4, 6]), age=5000)
    save(tmp_path / "out/checkpoint-4/trainer_state.json", state([2, 4], first=10))
    shown = {name: lines(one)["eval"] for name, one in trainings(tmp_path).items()}
    assert shown == {"out": [(1, 7), (2, 5), (3, 3)], "out#2": [(1, 8), (2, 6)]}


def test_nothing_in_the_pickled_arguments_is_run(tmp_path):
    class Maker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"), 0o700)

    save(tmp_path / "trainer_state.json", state([2, 4]))
    with zipfile.ZipFile(tmp_path / "training_args.bin", "w") as archive:
        archive.writestr("args/data.pkl", pickle.dumps({"learning_rate": 0.01, "x": Maker()}, 2))
    assert dict(only(tmp_path).hparams) == {"learning_rate": "0.01"}
    assert not (tmp_path / "made").exists()


def test_event_files_win_in_the_same_directory_or_with_the_same_values(tmp_path):
    log = Log(tmp_path)
    for epoch, loss in enumerate([0.91234, 0.71234]):
        log.add("epoch_loss", loss, epoch, run="exp/train")
    save(tmp_path / "exp/history.csv", KERAS)
    save(tmp_path / "elsewhere/log.csv", "epoch,loss\n0,0.91234\n1,0.71234\n")
    save(tmp_path / "other/log.csv", "epoch,loss\n0,0.91234\n1,0.61234\n")
    found = trainings(tmp_path)
    assert {name: bool(one.table) for name, one in found.items()} == {"exp": False, "other": True}


def test_a_dataset_costs_a_few_looks_and_gives_no_notice(tmp_path, monkeypatch):
    for number in range(200):
        save(tmp_path / f"data/part-{number}.csv", "x,y\n1,2\n")
    save(tmp_path / "data/results.csv", b"\xff\x00" * 50_000)
    save(tmp_path / "data/history.csv", KERAS)
    looked, header_of = [], following.header_of
    monkeypatch.setattr(following, "header_of", lambda f: looked.append(f) or header_of(f))
    assert not notices(tmp_path)
    assert len(looked) == 4
    assert lines(only(tmp_path)) == CLEAN


def test_a_table_in_an_object_store(tmp_path):
    root = f"memory://{tmp_path.name}"
    fsspec.filesystem("memory").pipe(f"{root}/exp/log.csv", KERAS.encode())
    assert lines(only(root)) == CLEAN


SAMPLES = {
    "history.csv": KERAS + "2,0.7,0.5,0.6,0.7\n",
    "log.csv": "epoch,phase,step,loss,timestamp\n1,train,5,2,1700000000\n1,val,5,3,1700000001\n",
    "metrics.csv": "epoch,step,train_loss,val_loss\n0,4,2,\n0,4,,3\n1,9,1,\n1,9,,2\n",
    "results.csv": YOLO + "1,60,3,.1,3,.1\n2,120,2,.2,2,.1\n",
    "trainer_state.json": state([2, 4, 6]),
}
ODD = [
    "",
    "NaN",
    "Infinity",
    "-1",
    "0",
    "0.5",
    "1e300",
    "9" * 30,
    "null",
    '"',
    '"a"',
    "[]",
    "\n",
    ",",
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SAMPLES)
def test_no_odd_cell_hides_another_training(tmp_path, name):
    random = Random(0)
    for number in range(int(os.environ.get("FUZZ_SEEDS", 60))):
        parts = re.split(r"([\w.]+)", SAMPLES[name])
        for _ in range(random.randint(1, 3)):
            parts[random.randrange(1, len(parts), 2)] = random.choice(ODD)
        save(tmp_path / f"odd{number}" / name, "".join(parts))
    save(tmp_path / "good/log.csv", KERAS)
    found = read(str(tmp_path), NOTHING)
    assert lines(found.by_name["good"]) == CLEAN
    told = [*found.notices, *(text for one in found.by_name.values() for text in one.notices)]
    assert not [text for text in told if "fault" in text]
    for training in found.by_name.values():
        activity(training, time.time())


def test_a_secret_among_the_pickled_arguments_is_hidden(tmp_path):
    save(tmp_path / "trainer_state.json", state([2, 4]))
    with zipfile.ZipFile(tmp_path / "training_args.bin", "w") as archive:
        archive.writestr("args/data.pkl", pickle.dumps({"hub_token": "made-up", "seed": 1}, 2))
    assert load(tmp_path, add="hparams")["hparams.hub_token"][0] == "***"
