"""A step that goes back: only a restart abandons points."""

import shutil

import pytest

from tests.logs import CORPUS, Log, at, only, stream, trainings


def crash_and_resume(directory, wait=600.0):
    log = Log(directory).train([1, 2, 3])
    for step in range(37, 41):
        log.add("train/loss", step, step)
    return log.next_process(wait).train([3, 4])


@pytest.mark.parametrize("wait", [600, -0.3, -3600], ids=["later", "overlapping", "clock behind"])
def test_a_restart_gives_one_line_and_keeps_what_it_abandoned(wait, tmp_path):
    crash_and_resume(tmp_path, wait)
    training = only(tmp_path)
    assert stream(training, per="batch").value.tolist() == list(range(1, 49))
    assert at(stream(training, "dev")) == [1, 2, 3, 4]
    assert [training.position(tick, "epoch") for tick in training.restarts] == [2]
    left = {(s.split, s.metric): s for s in training.abandoned}
    assert at(left["train", "loss"], "step") == list(range(25, 41))
    assert at(left["dev", "loss"]) == [3]
    assert training.abandoned_points == 16 + 2


def test_elapsed_time_leaves_out_the_pause_and_the_abandoned_work(tmp_path):
    crash_and_resume(tmp_path)
    assert at(stream(only(tmp_path), per="batch"), "time")[-1] == pytest.approx(0.53, abs=0.05)


def test_a_clock_that_jumps_back_within_a_file_changes_no_epoch(tmp_path):
    log = Log(tmp_path).train([1, 2])
    log.time -= 3600
    log.train([3, 4])
    batches = stream(only(tmp_path), per="batch")
    assert at(batches) == pytest.approx([step / 12 for step in range(1, 49)])
    assert at(batches, "time") == sorted(at(batches, "time"))
    assert at(batches, "time")[-1] < 1


def test_an_evaluation_is_abandoned_before_it_is_done_again(tmp_path):
    Log(tmp_path).train([1, 2, 3]).next_process().add("train/loss", 13, 13)
    assert at(stream(only(tmp_path), "dev")) == [1]


def test_a_rollback_within_one_file_is_a_restart(tmp_path):
    Log(tmp_path).train([1, 2, 3]).train([2, 3, 4])
    training = only(tmp_path)
    assert at(stream(training, "dev")) == [1, 2, 3, 4]
    assert len(training.restarts) == 1


def test_starting_over_within_one_file_is_another_training(tmp_path):
    Log(tmp_path).train([1, 2, 3]).train([1, 2])
    found = trainings(tmp_path)
    assert {name: at(stream(t, "dev")) for name, t in found.items()} == {
        "exp": [1, 2, 3],
        "exp#2": [1, 2],
    }


def test_a_resume_goes_to_the_training_that_got_so_far(tmp_path):
    Log(tmp_path).train([1, 2, 3]).next_process().train([1]).next_process().train([4])
    assert [at(stream(t, "dev")) for t in trainings(tmp_path).values()] == [[1, 2, 3, 4], [1]]


def test_a_counter_that_starts_again_after_a_crash_loses_only_the_unfinished_epoch(tmp_path):
    log = Log(tmp_path)
    for epochs, extra in (([0, 1], 3), ([2, 3], 0)):
        for step in range(1, 25 + extra):
            log.add("batch_loss", 1, step)
            if step % 12 == 0:
                log.add("epoch_loss", 1, epochs[step // 12 - 1])
        log = log.next_process()
    training = only(tmp_path)
    batches = stream(training, per="batch")
    assert at(batches) == pytest.approx([step / 12 for step in range(1, 49)])
    assert batches.estimated("step").tolist() == [False] * 24 + [True] * 24
    assert training.abandoned_points == 3


def test_steps_written_out_of_order_are_sorted_and_kept(tmp_path):
    log = Log(tmp_path)
    for step in (1, 2, 4, 3, 5, 7, 6, 8):
        log.add("loss", step, step)
    assert stream(only(tmp_path), per="batch").value.tolist() == list(range(1, 9))


@pytest.mark.parametrize(
    "case",
    ["loop-rerun", "keras3-resume", "loop-step-in-epoch", "loop-one-tag-zigzag", "loop-stuck-step"],
)
def test_the_other_causes_hide_no_point(case):
    assert [t.abandoned_points for t in trainings(CORPUS / case).values() if t.restarts] == []


def test_writers_side_by_side_give_their_mean_and_say_so(tmp_path):
    for rank in (0, 1):
        log = Log(tmp_path, name=str(rank))
        for step in range(1, 5 + rank):
            log.add("loss", 10 * rank + step, step)
    training = only(tmp_path)
    assert stream(training, per="batch").value.tolist() == [6, 7, 8, 9, 15]
    assert "2 writers" in training.notices[0]


def test_a_resume_into_a_new_directory_is_offered_and_joined():
    first, second = trainings(CORPUS / "lightning-resume").values()
    assert (first.continues, second.continues) == (None, first.name)
    whole = only(CORPUS / "lightning-resume", join=True)
    assert (whole.name, [part.name for part in whole.joined]) == (first.name, [second.name])
    assert at(stream(whole, "val")) == [1, 2, 3, 4, 5, 6]


def test_a_join_after_a_crash_abandons_the_unfinished_epoch(tmp_path):
    log = Log(tmp_path).train([1, 2], run="v0")
    log.add("train/loss", 25, 25, "v0")
    log.next_process().train([3, 4], run="v1")
    whole = only(tmp_path, join=True)
    assert stream(whole, per="batch").value.tolist() == list(range(1, 49))


def test_trainings_that_start_from_scratch_are_not_offered_a_join():
    assert [t.continues for t in trainings(CORPUS / "lightning").values()] == [None, None]


def test_a_returnn_epoch_that_is_done_again_has_one_dev_value(tmp_path):
    shutil.copytree(CORPUS / "returnn-tf" / "large", tmp_path / "exp")
    (stray,) = (tmp_path / "exp").glob("dev-4-*")
    shutil.copytree(stray, stray.with_name("dev-4-2026-12-25-11-36-18"))
    assert at(stream(only(tmp_path), "dev", metric="loss_output")) == [1, 2, 3, 4, 5]


def test_checkpoints_evaluated_out_of_order_are_one_line(tmp_path):
    log = Log(tmp_path).train([1, 2, 3, 4], dev=False).next_process()
    for step in (36, 12, 48, 24):
        log.add("loss", step, step, "exp/eval")
    values = stream(only(tmp_path), "eval")
    assert (at(values), values.value.tolist()) == ([1, 2, 3, 4], [12, 24, 36, 48])


def test_a_resume_from_an_epochs_end_is_marked_there_though_its_last_batch_is_not_logged(tmp_path):
    log = Log(tmp_path)
    for steps in (range(1, 171), range(142, 236)):
        for step in steps:
            for tag in ["train/loss"] * (step % 10 == 0) + ["val/loss"] * (step % 47 == 0):
                log.add(tag, 1, step)
        log = log.next_process()
    training = only(tmp_path)
    assert [training.position(tick, "epoch") for tick in training.restarts] == [3]


def test_abandoned_points_keep_the_epochs_that_they_had_then(tmp_path):
    log = Log(tmp_path).train([1, 2, 3]).next_process()
    for step in range(25, 73):  # resumed with half the batch size
        log.add("train/loss", step, step)
        if step % 24 == 0:
            log.add("epoch", 1 + step // 24, step)
    left = {one.split: at(one) for one in only(tmp_path).abandoned if one.metric == "loss"}
    assert left == {"train": pytest.approx([step / 12 for step in range(25, 37)]), "dev": [3]}


def test_a_loop_may_roll_back_within_an_epoch_in_one_file(tmp_path):
    log = Log(tmp_path)
    for step in (*range(1, 131), *range(112, 186)):
        log.add("train/loss", 2 / (1 + step / 40), step)
        if step % 37 == 0:
            log.add("val/loss", 1, step // 37)
    training = only(tmp_path)
    assert training.abandoned_points == 19
    assert at(stream(training, per="batch"), "step") == list(range(1, 186))


def test_a_resume_may_evaluate_at_step_0_and_then_go_on(tmp_path):
    log = Log(tmp_path)
    for steps in (range(1, 112), range(112, 223)):
        log.add("val/loss", 0, 0)
        for step in steps:
            log.add("train/loss", 2 / (1 + step / 40), step)
            if step % 37 == 0:
                log.add("val/loss", step, step)
        log = log.next_process()
    values = stream(only(tmp_path), "val")
    logged = values.value > 0
    assert values.positions("step")[logged].tolist() == list(range(37, 223, 37))
    assert not values.estimated("step")[logged].any()


def shortened(directory, first):
    """Two epochs of `first` steps, and then 20 of 47 with a larger batch."""
    log, step = Log(directory), 0
    for length in (first, first, *[47] * 20):
        for _ in range(length):
            log.add("batch_loss", 1, step := step + 1)
        log.add("epoch_loss", 1, step)
    return only(directory)


def test_epochs_count_from_1_though_a_larger_batch_shortens_the_later_ones(tmp_path):
    assert at(stream(shortened(tmp_path / "a", 60))) == list(range(1, 23))
    values = next(one for one in shortened(tmp_path / "b", 93).streams if len(one) == 22)
    assert at(values) in (None, list(range(1, 23)))  # a first epoch that long may be two


def test_epochs_of_just_twice_the_length_may_be_two_with_a_value_missing(tmp_path):
    assert shortened(tmp_path, 94).timeline.source == "assumed"
