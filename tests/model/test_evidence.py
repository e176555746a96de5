"""What a log tells of its epochs, and above all what it does not."""

import os
import random

import pytest

from tests.logs import CORPUS, Log, at, only, stream, trainings


def loop(directory, steps, each_step, every=1):
    log = Log(directory)
    for step in range(1, steps + 1):
        if step % every == 0:
            log.add("train/loss", 1 / step, step)
        each_step(log, step)
    return only(directory)


@pytest.mark.parametrize("every", [20, 50, 250, 256, 500])
def test_evaluation_every_so_many_steps_stays_unknown(every, tmp_path):
    def evaluate(log, step):
        if step % every == 0 or step == 1600:
            log.add("val/loss", 1, step)

    training = loop(tmp_path, 1600, evaluate, every=10)
    assert training.timeline.source == "unknown"
    assert at(stream(training, "val"), "step")[0] == every


def test_evaluation_by_the_clock_stays_unknown(tmp_path):
    log, rng, due = Log(tmp_path, time=0.0), random.Random(0), 60
    for step in range(1, 700):
        log.add("train/loss", 1, step, seconds=rng.uniform(0.2, 0.8) * (1 + step / 4000))
        if log.time > due:
            log.add("val/loss", 1, step, seconds=0)
            due += 60
    assert only(tmp_path).timeline.source == "unknown"


@pytest.mark.parametrize("lengths", [[37] * 6, [12, 40, 23, 67, 31]])
def test_episodes_are_no_epochs(lengths, tmp_path):
    log, step = Log(tmp_path), 0
    for episode, length in enumerate(lengths):
        for step in range(step + 1, step + length + 1):  # noqa: B020
            log.add("loss", 1, step)
        log.add("episode_reward", 1, episode)
        log.add("eval/reward", 1, step)
    training = only(tmp_path)
    assert training.timeline.source == "unknown"
    rewards = stream(training, per="batch", metric="episode_reward")
    assert at(rewards, "step") == list(range(len(lengths)))


@pytest.mark.parametrize(
    ("tag", "value"),
    [
        ("epoch_time", lambda step: step / 7),
        ("time/epoch", lambda step: step // 7),
        ("epochs", lambda step: 10),
        ("num_epochs", lambda step: 10),
        ("epoch", lambda step: 0),
        ("best_epoch", lambda step: step // 30),
    ],
)
@pytest.mark.parametrize("every", [1, 13, 100])
def test_tags_that_only_mention_epochs_tell_none(tag, value, every, tmp_path):
    def mention(log, step):
        if step % every == 0:
            log.add(tag, value(step), step)

    training = loop(tmp_path, 130, mention)
    assert training.timeline.source == "unknown"


def test_an_epoch_scalar_that_does_not_rise_is_refused_with_a_notice(tmp_path):
    training = loop(tmp_path, 60, lambda log, step: log.add("epoch", step % 7, step))
    assert training.timeline.source == "unknown"
    assert "`epoch`" in training.notices[0]


def test_one_stray_epoch_value_gets_a_notice_and_no_claim(tmp_path):
    def epoch(log, step):
        log.add("epoch", 0 if step == 40 else (step - 1) // 12, step)

    training = loop(tmp_path, 60, epoch)
    assert training.timeline.source == "assumed"
    assert "step 40" in training.notices[0]


def test_a_counter_that_disagrees_with_the_epoch_scalar_gets_a_notice(tmp_path):
    def both(log, step):
        log.add("epoch", (step - 1) // 12, step)
        if step % 7 == 0:
            log.add("epoch_acc", 1, step // 7)

    assert "`epoch_acc`" in loop(tmp_path, 72, both).notices[0]


def test_evaluations_at_uneven_steps_are_assumed_to_end_epochs(tmp_path):
    Log(tmp_path).train([1, 2, 3], length=37, epoch_tag=False)
    training = only(tmp_path)
    assert (training.timeline.source, at(stream(training, "dev"))) == ("assumed", [1, 2, 3])


@pytest.mark.parametrize(("train_from", "dev_from"), [(0, 0), (1, 1), (0, 1), (1, 0)])
def test_train_and_dev_at_1_2_3_are_assumed_to_be_epochs(train_from, dev_from, tmp_path):
    log = Log(tmp_path)
    for epoch in range(4):
        log.add("train/loss", 1, epoch + train_from, seconds=10)
        log.add("dev/loss", 1, epoch + dev_from)
    training = only(tmp_path)
    assert training.timeline.source == "assumed"
    assert at(stream(training)) == at(stream(training, "dev")) == [1, 2, 3, 4]


def test_an_evaluation_inside_an_epoch_stands_inside_it(tmp_path):
    def each(log, step):
        log.add("epoch", (step - 1) // 12, step)
        if step % 6 == 0:
            log.add("val/loss", 1, step)

    assert at(stream(loop(tmp_path, 36, each), "val")) == [0.5, 1, 1.5, 2, 2.5, 3]


def test_an_unfinished_epoch_shows_its_batches_and_has_no_value(tmp_path):
    log = Log(tmp_path).train([1, 2])
    for step in range(25, 31):
        log.add("train/loss", step, step)
    training = only(tmp_path)
    batches = stream(training, per="batch")
    assert stream(training).value.tolist() == [6.5, 18.5]
    assert (at(batches)[-1], batches.estimated("epoch").sum()) == (2.5, 6)


def test_batches_logged_at_their_epochs_number_are_spread_over_it(tmp_path):
    log = Log(tmp_path)
    for epoch in range(3):
        for batch in range(4):
            log.add("loss", batch + epoch, epoch)
        log.add("val_loss", 1, epoch)
    training = only(tmp_path)
    assert at(stream(training, per="batch")) == [step / 4 for step in range(1, 13)]
    assert stream(training).value.tolist() == [1.5, 2.5, 3.5]


@pytest.mark.parametrize("counter", ["own", "index", "train step"])
def test_dev_batches_make_one_value_per_evaluation(counter, tmp_path):
    log = Log(tmp_path)
    for epoch in (1, 2, 3):
        log.train([epoch], dev=False)
        for batch in range(4):
            step = {"own": 4 * epoch - 4 + batch, "index": batch, "train step": 12 * epoch}[counter]
            log.add("val/loss", epoch + batch, step)
    dev = stream(only(tmp_path), "val")
    assert (at(dev), dev.value.tolist()) == ([1, 2, 3], [2.5, 3.5, 4.5])


def test_running_means_are_not_averaged_again():
    training = only(CORPUS / "keras3-every-10")
    assert at(stream(training)) == [5]


def test_an_epoch_that_the_trainer_never_reported_lies_past_the_last_one(tmp_path):
    log = Log(tmp_path)
    for step in range(1, 12 * 31 + 1):  # stopped early, before the twelfth epoch's values
        if step % 10 == 0:
            log.add("loss/loss_train", 1, step, "log/train")
        if step % 31 == 0 and step < 12 * 31:
            log.add("loss", 1, step // 31, "log/train")
    assert at(stream(only(tmp_path), per="batch"))[-1] == pytest.approx(370 / 31)


def test_a_logged_batch_size_gives_estimated_samples():
    values = stream(only(CORPUS / "allennlp-layout"))
    assert at(values, "samples") == [500 * epoch for epoch in range(1, 7)]
    assert values.estimated("samples").all()


def test_a_logged_sample_count_gives_samples(tmp_path):
    training = loop(tmp_path, 9, lambda log, step: log.add("samples_seen", 8 * step, step))
    assert at(stream(training, per="batch"), "samples") == list(range(8, 80, 8))


def test_each_timeline_says_what_it_rests_on():
    sentence = only(CORPUS / "loop-epoch-tag").timeline.evidence
    assert sentence == "Epochs come from the `epoch` scalar, which counts from 0."


@pytest.mark.parametrize("marks", [0, 0.15])
def test_any_jumble_of_points_loads_and_none_is_lost(marks, tmp_path):
    tags = ["loss", "val_loss", "epoch", "epoch_loss", "batch_size", "samples", "train/epoch"]
    tags += ["fold1/loss", "test/acc"]
    for seed in range(int(os.environ.get("FUZZ_SEEDS", "150"))):
        rng = random.Random(seed)
        log, count = Log(tmp_path / str(seed)), rng.randint(1, 60)
        steps, chosen, done = dict.fromkeys(tags, 0), rng.sample(tags, rng.randint(1, 4)), 0
        for _ in range(count):
            tag = rng.choice(chosen)
            steps[tag] += rng.choice([1, 1, 1, 1, 0, 5, -steps[tag], -3, 2**40 * (seed % 9 == 0)])
            value = rng.choice([steps[tag], steps[tag] // 3, rng.random(), float("nan"), 1e30])
            log.add(tag, value, steps[tag], rng.choice(["exp", "exp", "exp/validation"]))
            if rng.random() < marks:
                done = max(done + rng.choice([1, 1, 1, 1, 0, 0.5, 3, -1, -done]), 0)
                log.mark(done, rng.choice([None, 10, 0]))
            if rng.random() < 0.05:
                log = log.next_process()
        given = rng.choice([{}, {}, {"steps_per_epoch": 4}, {"step_counts": "epochs"}])
        found = trainings(tmp_path / str(seed), **given).values()
        left = [s for t in found for s in t.abandoned]
        streams = [*left, *(s for t in found for s in t.streams)]
        assert sum(map(len, streams)) == count, seed
        assert sum(map(len, left)) == sum(t.abandoned_points for t in found), seed
        assert all(
            list(t.read_accounts()) or t.timeline.source == "logger" or t.empty for t in found
        )
        for one in streams:
            assert (epochs := at(one)) is None or (epochs == sorted(epochs) and epochs[0] >= 0), (
                seed
            )


@pytest.mark.parametrize(
    ("case", "from_zero"),
    [("loop-epoch-tag", True), ("keras3-default", True), ("loop-crash", False)],
)
def test_a_timeline_knows_how_the_log_numbers_its_epochs(case, from_zero):
    assert only(CORPUS / case).timeline.counts_from_zero == from_zero


def test_keras_evaluations_state_the_steps_of_epochs_that_end_between_logged_batches():
    values = stream(only(CORPUS / "keras3-every-10"))
    assert (at(values, "step"), values.estimated("step").tolist()) == ([5 * 32], [False])


def test_keras_histograms_are_epoch_values():
    histograms = [one for one in only(CORPUS / "keras3-default").streams if one.histogram]
    places = {(one.per, *at(one), one.estimated("epoch").any()) for one in histograms}
    assert places == {("epoch", 1, 2, 3, 4, 5, 6, False)}


def test_the_totals_of_transformers_stand_at_its_last_epoch():
    flos = stream(only(CORPUS / "transformers"), metric="totals/total_flos")
    assert (at(flos), flos.mean) == ([5], False)
