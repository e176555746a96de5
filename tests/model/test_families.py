"""Folds, models and phases that are logged through one writer, each under tags of its own."""

import pytest

from tests.logs import Log, at, only, stream, trainings


def train(log, pattern, epochs, *, done=0, length=37, at_epochs=True):
    for epoch in range(epochs):
        for step in range(epoch * length + 1, (epoch + 1) * length + 1):
            log.add(pattern.format("train"), 2 / (1 + (done + step) / 40), done + step)
            log.add("lr", 0.1, done + step)
        log.add(pattern.format("val"), 1, epoch if at_epochs else done + step)
    return log


@pytest.mark.parametrize("own_files", [False, True])
@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("NAME/{}/loss", ["fold0", "fold1"]),
        ("{}/NAME/loss", ["teacher", "student"]),
        ("NAME_{}_loss", ["fold_1", "fold_2"]),
        ("NAME_{}_loss", ["resnet", "vgg"]),
        ("{}_loss/NAME", ["fold0", "fold1"]),
    ],
)
def test_families_that_each_count_from_the_start_are_trainings(pattern, names, own_files, tmp_path):
    log = Log(tmp_path)
    for name, epochs in zip(names, (4, 3), strict=True):
        train(log, pattern.replace("NAME", name), epochs)
        log = log.next_process() if own_files else log
    found = trainings(tmp_path)
    assert {name: at(stream(one, "val")) for name, one in found.items()} == {
        f"exp/{names[0]}": [1, 2, 3, 4],
        f"exp/{names[1]}": [1, 2, 3],
    }
    assert [len(stream(one, per="batch", metric="lr")) for one in found.values()] == [148, 111]


def test_folds_that_are_run_twice_are_numbered(tmp_path):
    log = Log(tmp_path)
    for _ in range(2):
        log = train(train(log, "fold0/{}/loss", 3), "fold1/{}/loss", 3).next_process()
    assert list(trainings(tmp_path)) == ["exp/fold0", "exp/fold1", "exp/fold0#2", "exp/fold1#2"]


def test_a_fold_takes_its_own_numbers(tmp_path):
    train(train(Log(tmp_path), "fold0/{}/loss", 3), "fold1/{}/loss", 3)
    (tmp_path / "exp" / "epochs.json").write_text('{"trainings": {"#2": {"dataset_size": 10}}}')
    samples = [at(stream(one, "val"), "samples") for one in trainings(tmp_path).values()]
    assert samples == [None, [10, 20, 30]]


def test_families_that_are_written_side_by_side_stay_metrics(tmp_path):
    log = Log(tmp_path)
    for step in range(20):
        for name in ("generator", "discriminator"):
            log.add(f"{name}/loss", 1, step)
    assert {one.metric for one in only(tmp_path).streams} == {
        "generator/loss",
        "discriminator/loss",
    }


@pytest.mark.parametrize("at_epochs", [True, False])
def test_phases_whose_step_goes_on_are_one_training(at_epochs, tmp_path):
    log = train(Log(tmp_path), "pre/{}/loss", 3, at_epochs=at_epochs)
    train(log, "ft/{}/loss", 4, done=111, at_epochs=at_epochs)
    training = only(tmp_path)
    for name, steps, epochs in (("pre", (1, 112), [1, 2, 3]), ("ft", (112, 260), [4, 5, 6, 7])):
        batches = stream(training, per="batch", metric=f"{name}/loss")
        assert at(batches, "step") == list(range(*steps))
        assert not batches.estimated("step").any()
        assert at(stream(training, "val", metric=f"{name}/loss")) == epochs
