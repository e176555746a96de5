"""The traps in trainers' own logs, each written as the trainer's source writes it."""

import json
from pathlib import Path

import pytest
from tensorboard.compat.proto.event_pb2 import Event

from tests.logs import Log, at, only, stream

FIXTURES = Path(__file__).parents[1] / "trainers"


def test_composers_epoch_value_is_the_mean_of_its_batches():
    training = only(FIXTURES / "composer")
    batches = stream(training, per="batch", metric="metrics/multiclassaccuracy")
    epochs = stream(training, metric="metrics/multiclassaccuracy")
    assert len(batches) == 80
    assert epochs.value == pytest.approx(batches.value.reshape(4, 20).mean(axis=1))


def test_composers_repeat_may_have_a_file_of_its_own(tmp_path):
    log = Log(tmp_path)
    for epoch in range(2):
        log.add("time/epoch", epoch, 4 * epoch)
        for batch in range(4):
            log.add("time/batch_in_epoch", batch, 4 * epoch + batch)
            log.add("metrics/train/Accuracy", batch, 4 * epoch + batch)
        log = log.next_process(0)
        log.add("metrics/train/Accuracy", 3, 4 * epoch + 4)
        log = log.next_process(0)
    batches = stream(only(tmp_path), per="batch", metric="metrics/accuracy")
    assert batches.value.tolist() == [0, 1, 2, 3] * 2


def yolo_epoch(log, step, score, loss, rate="lr/pg0"):
    log.add("train/box_loss", 1 / (step + 1), step)
    log.add("metrics/recall", score, step)
    log.add("val/box_loss", loss, step)
    log.add(rate, 0.01, step)


@pytest.mark.parametrize("closing_steps", [[3], [3, 3], [4]])
def test_ultralytics_closing_scores_are_no_epochs(closing_steps, tmp_path):
    log = Log(tmp_path)
    for step in (1, 2, 3):
        yolo_epoch(log, step, score=step, loss=1)
    for step in closing_steps:
        log.add("metrics/recall", 99, step)
    training = only(tmp_path)
    scores = stream(training, "val", metric="metrics/recall")
    assert (at(scores), scores.value.tolist()) == ([1, 2, 3], [1, 2, 3])
    assert [one.value.tolist() for one in training.abandoned] == [[99] * len(closing_steps)]


def test_yolov5_may_close_with_its_losses_too(tmp_path):
    log = Log(tmp_path)
    for step, loss in ((0, 5), (1, 4), (2, 3), (2, 1)):
        yolo_epoch(log, step, score=0.5, loss=loss, rate="x/lr0")
    training = only(tmp_path)
    assert stream(training, "val", metric="box_loss").value.tolist() == [5, 4, 3]
    assert at(stream(training, metric="box_loss")) == [1, 2, 3]


def test_yolos_zeros_without_validation_are_no_values(tmp_path):
    log = Log(tmp_path)
    for step in (1, 2, 3):
        yolo_epoch(log, step, score=0, loss=0)
    assert not any(one.held_out for one in only(tmp_path).streams)
    yolo_epoch(log, 4, score=0, loss=2)
    held_out = {s.metric: (at(s), s.value.tolist()) for s in only(tmp_path).streams if s.held_out}
    assert held_out == {"box_loss": ([4], [2]), "metrics/recall": ([4], [0])}


def test_early_ultralytics_batches_are_running_means(tmp_path):
    log = Log(tmp_path)
    for epoch in (1, 2, 3):
        for mean in (9, 7, 6 - epoch):
            log.add("train/box_loss", mean, epoch)
        log.add("metrics/mAP50-95(B)", 0.5, epoch)
        log.add("val/box_loss", 1, epoch)
    assert stream(only(tmp_path), metric="box_loss").value.tolist() == [5, 4, 3]


@pytest.mark.parametrize("by_epoch", [True, False])
def test_mmengines_validation_is_told_by_where_it_is_written(by_epoch, tmp_path):
    scores = ["coco/AR", "PCK", "NME", "icdar/hmean", "coco/train_precision"]
    log = Log(tmp_path)
    for step in range(5, 65, 5):
        for tag in ["lr", "data_time", "loss", *["loss_l1"] * (step > 40), "time"]:
            log.add(tag, 1 / step, step, "exp/vis_data")
        log.add("iter", step, step, "exp/vis_data")
        log.add("memory", 9, step, "exp/vis_data")
        for tag in scores * (step % 20 == 0):
            log.add(tag, step, step // 20 if by_epoch else step, "exp/vis_data")
    assert [one.metric for one in only(tmp_path).streams if one.split == "val"] == scores


def write_args(log, **args):
    tensor = {"dtype": "DT_STRING", "string_val": [json.dumps(args, indent=2).encode()]}
    metadata = {"plugin_data": {"plugin_name": "text"}}
    value = {"tag": "args/text_summary", "tensor": tensor, "metadata": metadata}
    log.write(Event(wall_time=log.time, summary={"value": [value]}))


def transformers_fit(log, epoch_at, steps=600):
    for step in range(10, steps + 1, 10):
        log.add("train/loss", 1 / step, step)
        log.add("train/epoch", epoch_at(step), step)
        if step % 100 == 0:
            log.add("eval/loss", 1 / step, step)
            log.add("eval/samples_per_second", 9, step)
            log.add("train/epoch", epoch_at(step), step)


@pytest.mark.parametrize("digits", [2, 9])
def test_transformers_on_an_endless_stream_has_no_epochs(digits, tmp_path):
    log = Log(tmp_path)
    write_args(log, max_steps=600, num_train_epochs=3.0)
    transformers_fit(log, lambda step: round(step / 600, digits))
    later = log.next_process(1)
    later.add("test/loss", 1, 600)
    later.add("train/epoch", 1, 600)
    assert at(stream(only(tmp_path), "eval")) is None
    assert at(stream(only(tmp_path, steps_per_epoch=100), "eval")) == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize("has_args", [True, False])
def test_a_pass_over_a_stream_is_an_epoch(has_args, tmp_path):
    log = Log(tmp_path)
    if has_args:
        write_args(log, max_steps=600)
    transformers_fit(log, lambda step: (step - 1) // 250 + ((step - 1) % 250 + 1) / 600)
    assert at(stream(only(tmp_path), "eval")) == pytest.approx([0.4, 0.8, 1.2, 1.6, 2, 2.4])


@pytest.mark.parametrize("length", [200, 550, 1500])
def test_max_steps_alone_makes_no_stream(length, tmp_path):
    log = Log(tmp_path)
    write_args(log, max_steps=600)
    transformers_fit(log, lambda step: step / length)
    expected = [step / length for step in range(100, 601, 100)]
    assert at(stream(only(tmp_path), "eval")) == pytest.approx(expected, abs=1e-5)


def test_megatrons_twins_are_axes_and_no_metrics(tmp_path):
    log, samples = Log(tmp_path), [160, 480, 960, 1600]  # the batch size ramps up
    for step, seen in zip((10, 20, 30, 40), samples, strict=True):
        log.add("lm loss", 1 / step, step)
        log.add("lm loss vs samples", 1 / step, seen)
        log.add("lm loss vs tokens", 1 / step, seen * 2**20)
    training = only(tmp_path)
    (loss,) = (one for one in training.streams if "loss" in one.metric)
    assert at(loss, "samples") == samples
    assert at(loss, "tokens") == [seen * 2**20 for seen in samples]


def test_add_scalars_under_a_tag_with_a_slash_is_one_training(tmp_path):
    log = Log(tmp_path)
    for step in range(1, 13):
        log.add("stats/batch_metrics", 1 / step, step, "stats/batch_metrics/loss")
        if step % 4 == 0:
            log.add("stats/test_metrics", step, step, "stats/test_metrics/acc")
    assert [one.split for one in only(tmp_path).streams] == ["train", "test"]
