"""One small log for each kind that other people's logs have shown."""

import random

import pytest

from tb_epochs_plugin.api.load import read
from tb_epochs_plugin.settings.given import Given
from tb_epochs_plugin.views.values.metrics import metrics_of
from tests.logs import Log, at, only, stream, trainings


def falling(step):
    return 0.3 + 2 / (1 + step / 40) + random.Random(step).uniform(-0.02, 0.02)


def batches(log, steps, tag="train/loss", every=1, done=0):
    for step in steps:
        if step % every == 0:
            log.add(tag, falling(done + step), step)


def metrics(directory):
    return {metric.name: metric for metric in metrics_of(read(str(directory), Given()))}


def splits(training):
    return {one.origins[0].tag: one.split for one in training.streams}


@pytest.mark.parametrize(("rate", "first"), [("x/lr0", 0), ("lr/pg0", 1)])
def test_yolos_scores_are_held_out_and_the_last_one_again_is_no_epochs(rate, first, tmp_path):
    log = Log(tmp_path)
    for epoch in range(first, first + 4):
        for tag in ("train/box_loss", rate, "metrics/recall", "val/box_loss"):
            log.add(tag, epoch + 1, epoch)
    log.add("metrics/recall", 99, epoch)
    training = only(tmp_path)
    scores = stream(training, "val", metric="metrics/recall")
    assert (training.timeline.source, at(scores)) == ("inferred", [1, 2, 3, 4])
    assert [one.value.tolist() for one in training.abandoned] == [[99]]


@pytest.mark.parametrize(
    ("each_batch", "each_epoch", "split"),
    [
        (["train/loss"], ["val/loss", "accuracy"], "val"),
        ([], ["train_loss", "eval_loss", "accuracy"], "eval"),
        (["loss"], ["accuracy"], "eval"),
        (["loss", "accuracy"], ["val_loss"], "train"),
        ([], ["loss", "accuracy", "val_loss", "val_accuracy"], "train"),
        (["loss"], ["epoch_loss", "accuracy"], "train"),
    ],
)
def test_a_score_without_a_split_goes_with_what_it_is_written_with(
    each_batch, each_epoch, split, tmp_path
):
    log = Log(tmp_path)
    for step in range(1, 37):
        for tag in each_batch + each_epoch * (step % 12 == 0):
            log.add(tag, falling(step), step)
    assert splits(only(tmp_path))["accuracy"] == split


def test_names_that_say_the_same_share_a_chart(tmp_path):
    log = Log(tmp_path)
    for tag in ("Loss/train", "Loss/val_total", "avg_train_acc", "val_accuracy", "val_kl_loss"):
        log.add(tag, 1, 1)
    shared = {name for name, metric in metrics(tmp_path).items() if len(metric.splits) == 2}
    assert shared == {"loss", "avg_acc"}


@pytest.mark.parametrize("name", ["spearman", "kappa", "exact_match", "goodness"])
def test_a_score_that_rises_is_better_when_higher(name, tmp_path):
    log = Log(tmp_path)
    for epoch in range(1, 6):
        log.add(f"val/{name}", epoch / 10, epoch)
        log.add("val/badness", 1 / epoch, epoch)
    found = metrics(tmp_path)
    assert (found[name].lower_is_better, found["badness"].lower_is_better) == (False, True)


def keras_fit(log, epochs, updates, *, train=True):
    for count, epoch in enumerate(epochs, 1):
        loss = falling(updates + 20 * count)
        log.add("evaluation_loss_vs_iterations", loss, updates + 20 * count, "exp/validation")
        if train:
            log.add("epoch_loss", loss, epoch, "exp/train")
        log.add("epoch_loss", loss, epoch, "exp/validation")
    return log.next_process()


def test_keras_states_its_epochs_whatever_file_is_missing(tmp_path):
    keras_fit(keras_fit(Log(tmp_path), range(5), 0), range(5, 29), 100, train=False)
    training = only(tmp_path)
    assert at(stream(training)) == [1, 2, 3, 4, 5]
    assert at(stream(training, "validation")) == list(range(1, 30))


@pytest.mark.parametrize(
    ("epochs", "updates"), [(range(3), 60), (range(3, 6), 0), (range(3, 6), 60)]
)
def test_fits_of_one_keras_model_are_one_line_in_one_chart(epochs, updates, tmp_path):
    keras_fit(keras_fit(Log(tmp_path), range(3), 0), epochs, updates)
    values = stream(only(tmp_path), "validation")
    assert (at(values), at(values, "step")[-1]) == ([1, 2, 3, 4, 5, 6], 120)
    assert [name for name, metric in metrics(tmp_path).items() if not metric.folded] == ["loss"]


def test_keras_first_evaluation_ends_its_first_epoch_among_many_metrics(tmp_path):
    log = Log(tmp_path)
    for tag, step in (("evaluation_{}_vs_iterations", 2368), ("epoch_{}", 0)):
        for metric in ("loss", *(f"top{number}_accuracy" for number in range(9))):
            log.add(tag.format(metric), 1, step, "exp/validation")
    assert {(*at(one), *at(one, "step")) for one in only(tmp_path).streams} == {(1, 2368)}


def test_an_evaluation_that_was_left_out_moves_no_later_one(tmp_path):
    log = Log(tmp_path)
    for epoch in range(1, 10):
        log.train([epoch], length=27, epoch_tag=False, dev=epoch != 7)
    assert at(stream(only(tmp_path), "dev")) == [1, 2, 3, 4, 5, 6, 8, 9]


def test_epochs_may_be_shorter_than_the_logging_interval(tmp_path):
    log = Log(tmp_path)
    for samples in range(1, 32 * 20 + 1):
        batches(log, [samples], every=80)
        if samples % 32 == 0:
            log.add("test_acc", 1, samples // 32)
    assert at(stream(only(tmp_path), "test", metric="acc")) == list(range(1, 21))


def lightning(log, epochs, length, run="exp", *, validates=True, until=None):
    """As `self.log` writes with its defaults: every 50th batch, and each validation."""
    log.add("hp_metric", -1, 0, run)
    for step in range(epochs.start * length, until or epochs.stop * length):
        tags = ["train_loss"] * (step % 50 == 49)
        for tag in tags + ["val_loss"] * (validates and (step + 1) % length == 0):
            log.add(tag, falling(step), step, run)
            log.add("epoch", step // length, step, run)
    return log.next_process()


@pytest.mark.parametrize("validates", [True, False])
@pytest.mark.parametrize("length", [25, 7])
def test_batches_that_are_rarer_than_epochs_stay_batches(length, validates, tmp_path):
    lightning(Log(tmp_path), range(60), length, validates=validates)
    training = only(tmp_path)
    assert (training.timeline.source, stream(training)) == ("inferred", None)
    true = [step / length for step in range(50, 60 * length + 1, 50)]
    assert at(stream(training, per="batch")) == pytest.approx(true, abs=0.01)


def test_a_directorys_name_makes_no_trainer(tmp_path):
    Log(tmp_path).train([1, 2, 3], run="version_0")
    assert at(stream(only(tmp_path), "dev")) == [1, 2, 3]


def test_a_placeholder_has_no_negative_place(tmp_path):
    lightning(Log(tmp_path), range(5), 1)
    training = only(tmp_path)
    assert min(min(at(one, "step") + at(one)) for one in training.streams) == 0
    assert at(stream(training, "val")) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("rollbacks", [1, 2, 3, 5])
@pytest.mark.parametrize("evaluates", [True, False])
def test_any_number_of_rollbacks_in_one_file_leaves_one_line(rollbacks, evaluates, tmp_path):
    log, first = Log(tmp_path), 1
    for last in [50 * number + 70 for number in range(rollbacks)] + [400]:
        for step in range(first, last + 1):
            log.add("train/loss", falling(step), step)
            if evaluates and step % 50 == 0:
                log.add("val/loss", falling(step), step)
        first = last - 19
    training = only(tmp_path)
    assert at(stream(training, per="batch"), "step") == list(range(1, 401))
    assert (len(training.restarts), training.abandoned_points) == (rollbacks, 20 * rollbacks)


def test_a_last_evaluation_with_fewer_batches_shows_and_says_so(tmp_path):
    log = Log(tmp_path)
    for epoch, count in enumerate((5, 5, 4), 1):
        log.train([epoch], dev=False)
        for batch in range(count):
            log.add("val/loss", epoch, batch)
    values = stream(only(tmp_path), "val")
    assert (at(values), values.value.tolist()) == ([1, 2, 3], [1, 2, 3])
    assert "only 4" in values.note


@pytest.mark.parametrize("stray", [0, -1])
@pytest.mark.parametrize("after", [17, 36])
def test_a_stray_point_stays_in_its_line_with_a_notice(stray, after, tmp_path):
    log = Log(tmp_path)
    for step in range(1, 37):
        log.add("train/loss", step, step)
        if step == after:
            log.add("train/loss", step + 0.5, stray)
        if step % 12 == 0:
            log.add("epoch", step // 12, step)
    training = only(tmp_path)
    line = stream(training, per="batch")
    assert line.value.tolist() == sorted([*range(1, 37), after + 0.5])
    assert (at(line)[-1], min(at(line, "step"))) == (3, 1)
    assert f"stray step {stray}" in training.notices[0]


def test_the_number_of_epochs_makes_no_difference(tmp_path):
    for count in (2000, 2001):
        log = Log(tmp_path / str(count))
        for epoch in range(count):
            log.add("train/loss", falling(40 * epoch), epoch, seconds=0.5)
            log.add("val/loss", 1, epoch)
        assert at(stream(only(tmp_path / str(count)), "val"))[-1] == count


@pytest.mark.parametrize("at_epochs", [True, False])
@pytest.mark.parametrize("length", [600, 625])
def test_600_steps_are_an_epoch_like_625(length, at_epochs, tmp_path):
    log = Log(tmp_path)
    for epoch in range(1, 5):
        batches(log, range((epoch - 1) * length + 1, epoch * length + 1), every=25)
        log.add("val/loss", 1, epoch if at_epochs else epoch * length)
    training = only(tmp_path)
    assert (training.timeline.source, at(stream(training, "val"))) == ("assumed", [1, 2, 3, 4])


@pytest.mark.parametrize("first", [0, 1])
def test_a_round_epoch_keeps_its_numbering(first, tmp_path):
    log = Log(tmp_path)
    for epoch in range(3):
        batches(log, range(500 * epoch + 1, 500 * epoch + 501), every=100)
        log.add("val/loss", 1, epoch + first)
    assert at(stream(only(tmp_path), "val")) == [1, 2, 3]


def test_steps_that_count_samples_end_an_epoch_with_a_whole_batch(tmp_path):
    log = Log(tmp_path)
    for step in range(1, 6 * 37 + 1):
        log.add("train/loss", falling(step), 32 * step)
        if step % 37 == 0:
            log.add("val/loss", 1, step // 37)
    values = stream(only(tmp_path, step_counts="samples"), "val")
    assert at(values, "samples") == [1184 * epoch for epoch in range(1, 7)]


def test_a_logging_interval_that_starts_again_tells_the_epoch(tmp_path):
    log = Log(tmp_path)
    for epoch in range(4):
        for batch in range(0, 391, 100):
            log.add("loss", falling(391 * epoch + batch), 391 * epoch + batch)
    training = only(tmp_path)
    assert training.timeline.source == "inferred"
    assert at(stream(training, per="batch"))[4:6] == pytest.approx([392 / 391, 492 / 391])


@pytest.mark.parametrize(("seconds", "source"), [(120, "assumed"), (0.3, "unknown")])
def test_a_step_that_takes_minutes_is_taken_for_an_epoch(seconds, source, tmp_path):
    log = Log(tmp_path)
    for step in range(30):
        log.add("loss", falling(step), step, seconds=seconds)
    assert only(tmp_path).timeline.source == source


@pytest.mark.parametrize(("every", "train_every"), [(2, 2), (5, 1)])
def test_epochs_may_be_logged_or_evaluated_now_and_then(every, train_every, tmp_path):
    log = Log(tmp_path)
    for epoch in range(train_every, 21, train_every):
        log.add("train/loss", falling(40 * epoch), epoch, seconds=60)
        if epoch % every == 0:
            log.add("val/loss", 1, epoch)
    assert at(stream(only(tmp_path), "val")) == list(range(every, 21, every))


def test_epoch_values_without_any_step_are_taken_in_their_order(tmp_path):
    log = Log(tmp_path)
    for epoch in range(4):
        log.add("train/loss", falling(40 * epoch), 0, seconds=60)
        log.add("val/loss", 1, 0)
    assert at(stream(only(tmp_path), "val")) == [1, 2, 3, 4]


@pytest.mark.parametrize("tag", ["sparsity/epoch", "std_dev"])
def test_a_metric_may_be_named_like_a_counter_or_a_split(tag, tmp_path):
    log = Log(tmp_path)
    for epoch in range(4):
        batches(log, range(37 * epoch + 1, 37 * epoch + 38))
        log.add("val/loss", 1, epoch)
        log.add(tag, (epoch + 1) / 10, 37 * epoch + 37)
    training = only(tmp_path)
    assert (at(stream(training, "val")), splits(training)[tag]) == ([1, 2, 3, 4], "train")


def test_checkpoints_that_are_scored_afterwards_stand_at_their_epochs(tmp_path):
    log = Log(tmp_path).train(range(1, 9), dev=False).next_process()
    for epoch in (2, 4, 6, 8):
        log.add("val/loss", 1, epoch)
    assert at(stream(only(tmp_path), "val")) == [2, 4, 6, 8]


def test_validation_may_count_updates_while_train_counts_batches(tmp_path):
    log = Log(tmp_path)
    for epoch in range(1, 5):
        batches(log, range(148 * epoch - 147, 148 * epoch + 1))
        log.add("val/loss", 1, 37 * epoch)
    assert at(stream(only(tmp_path), "val")) == [1, 2, 3, 4]


def run_twice(directory, done):
    log = Log(directory)
    for before in (0, done):
        for epoch in range(4):
            batches(log, range(37 * epoch + 1, 37 * epoch + 38), done=before)
            log.add("val/loss", falling(before + 37 * epoch + 37), 37 * epoch + 37)
        log = log.next_process()


def test_a_loss_that_goes_on_tells_a_resume_and_the_user_may_know_better(tmp_path):
    run_twice(tmp_path, 148)
    training = only(tmp_path)
    assert (training.timeline.source, at(stream(training, "val"))[-1]) == ("assumed", 8)
    assert "its loss goes on" in training.notices[0]
    assert list(trainings(tmp_path, join=False)) == ["exp", "exp#2"]


def test_a_loss_that_goes_on_only_roughly_is_left_apart_and_offered_a_join(tmp_path):
    run_twice(tmp_path, 80)
    first, second = trainings(tmp_path).values()
    assert (second.partners, second.timeline.source) == ((first.name,), "unknown")
    assert list(trainings(tmp_path, join=first.name)) == [first.name]


def test_a_loss_that_returns_to_its_start_tells_a_second_training(tmp_path):
    run_twice(tmp_path, 0)
    assert [at(stream(one, "val"))[-1] for one in trainings(tmp_path).values()] == [4, 4]


def test_a_script_that_was_changed_and_run_again_is_a_second_training(tmp_path):
    batches(log := Log(tmp_path), range(1, 30), "loss")
    batches(log.next_process(), range(1, 30), "Loss/train")
    assert list(trainings(tmp_path)) == ["exp", "exp#2"]


def test_a_file_for_each_epoch_is_one_training(tmp_path):
    log = Log(tmp_path)
    for epoch in range(6):
        batches(log, range(37), done=37 * epoch)
        log.add("val/loss", 1, epoch)
        log = log.next_process(1)
    training = only(tmp_path)
    assert (training.timeline.source, at(stream(training, "val"))[-1]) == ("inferred", 6)
    assert at(stream(training, per="batch")) == pytest.approx([n / 37 for n in range(1, 223)])


def test_the_results_of_add_hparams_move_no_epoch(tmp_path):
    log = Log(tmp_path)
    for _ in range(2):
        for epoch in range(5):
            log.add("Loss/train", falling(40 * epoch), epoch)
            log.add("Loss/val", falling(40 * epoch), epoch)
        log.add("Loss/val", 0.5, 0, f"exp/{log.time:.3f}")
        log = log.next_process()
    assert [at(stream(one)) for one in trainings(tmp_path).values()] == [[1, 2, 3, 4, 5]] * 2


@pytest.mark.parametrize(
    "runs", [("train_log", "valid_log"), ("train_summaries", "eval_summaries"), ("G", "D")]
)
def test_the_writers_of_one_script_are_one_training(runs, tmp_path):
    log = Log(tmp_path)
    for step in range(1, 9):
        for run in runs:
            log.add("loss" if len(run) > 1 else f"loss_{run}", 1, step, f"exp/{run}")
    assert list(trainings(tmp_path)) == ["exp"]


@pytest.mark.parametrize("length", [15, 390])
def test_the_step_may_be_a_thousand_times_the_epoch(length, tmp_path):
    log = Log(tmp_path)
    for batch in range(4 * length):
        log.add("train_loss", falling(batch), 1000 * batch // length)
    true = [(batch + 1) / length for batch in range(4 * length)]
    assert at(stream(only(tmp_path), per="batch")) == pytest.approx(true, abs=1.01 / length)


def test_the_time_tells_where_between_two_logged_batches_an_epoch_ended(tmp_path):
    log = Log(tmp_path)
    for step in range(1, 1401):
        log.time += 0.1
        batches(log, [step], every=100)
        if step == 782:
            log.add("test_loss", 1, 0, seconds=5)
    assert at(stream(only(tmp_path), "test"), "step") == [782]


def test_epochs_are_as_long_as_the_steps_take_to_repeat(tmp_path):
    log = Log(tmp_path)
    for epoch in range(3):
        for batch in range(50, 463, 50):
            log.add("loss", 1, 462 * epoch + batch)
            log.add("epoch", epoch + 1, 462 * epoch + batch)
    assert at(stream(only(tmp_path), per="batch"))[-1] == pytest.approx(2 + 450 / 462)


def test_a_trainer_that_counts_fewer_epochs_at_a_later_step_began_again(tmp_path):
    log = Log(tmp_path)
    for length, steps in ((63, (63, 126, 189)), (5480, (500, 1000))):
        for step in steps:
            log.add("eval/samples_per_second" if length == 63 else "train/loss", 1, step)
            log.add("train/epoch", step / length, step)
        log = log.next_process()
    assert list(trainings(tmp_path)) == ["exp", "exp#2"]


@pytest.mark.parametrize("missing", [1, 2, 3, 6])
def test_few_epochs_may_lack_any_one_evaluation(missing, tmp_path):
    log = Log(tmp_path)
    for epoch in range(1, 7):
        batches(log, range(47 * epoch - 46, 47 * epoch + 1))
        if epoch != missing:
            log.add("val/loss", 1, 47 * epoch)
    assert at(stream(only(tmp_path), "val")) == [n for n in range(1, 7) if n != missing]


def test_an_evaluation_may_have_the_step_at_which_its_epoch_began(tmp_path):
    log = Log(tmp_path)
    for epoch in range(5):
        batches(log, range(37 * epoch, 37 * epoch + 37))
        log.add("val/loss", 1, 37 * epoch)
    assert at(stream(only(tmp_path), "val")) == [1, 2, 3, 4, 5]


def test_lightnings_test_after_a_stop_ends_no_epoch(tmp_path):
    log = lightning(Log(tmp_path), range(4), 390, until=1520)
    for tag, value in (("test_loss", 1), ("epoch", 3)):
        log.add(tag, value, 1520)
    training = only(tmp_path)
    assert at(stream(training, per="batch"))[-1] == pytest.approx(1500 / 390)
    assert at(stream(training)) == [1, 2, 3]


@pytest.mark.parametrize("step", [47, 48])
def test_an_epoch_that_lightning_never_began_is_not_counted(step, tmp_path):
    log = lightning(Log(tmp_path), range(4), 12)
    for tag, value in (("test_loss", 1), ("epoch", 4)):
        log.add(tag, value, step)
    training = only(tmp_path)
    assert (at(stream(training, "val")), at(stream(training, "test"))) == ([1, 2, 3, 4], [4])
    assert training.position(training.span[1], "epoch") == 4


@pytest.mark.parametrize("first_steps", [[14], [18], [19, 29]])
def test_a_start_that_was_stopped_at_once_is_resumed_by_no_other(first_steps, tmp_path):
    log = Log(tmp_path)
    for steps in (first_steps, range(19, 300, 20)):
        batches(log, steps)
        log = log.next_process()
    assert list(trainings(tmp_path)) == ["exp", "exp#2"]


@pytest.mark.parametrize(("steps", "val_loss"), [(2, falling(148)), (148, falling(0))])
def test_a_loss_alone_joins_nothing_on_a_point_or_two_or_against_another(steps, val_loss, tmp_path):
    log = Log(tmp_path)
    for epoch in range(4):
        log.add("val/loss", falling(37 * epoch), 37 * epoch)
        batches(log, range(37 * epoch + 1, 37 * epoch + 38))
    log = log.next_process()
    log.add("val/loss", val_loss, 0)
    batches(log, range(1, steps + 1), done=148)
    assert list(trainings(tmp_path)) == ["exp", "exp#2"]
