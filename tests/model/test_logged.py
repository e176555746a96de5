"""Our logger's logs, as the model reads them."""

import random
import shutil

import pytest

from tb_epochs_plugin import EpochLogger
from tests.logs import Log, at, only, stream, trainings


def epoch(log, sizes=(4, 4, 2), value=1.0):
    for size in sizes:
        log.step({"loss": value}, samples=size)
    log.eval({"loss": value}, samples=5)
    log.end_epoch()


def test_batches_stand_by_their_samples_and_an_open_epoch_is_estimated(tmp_path):
    with EpochLogger(tmp_path) as log:
        epoch(log)
        log.step({"loss": 1}, samples=4)
    batches = stream(only(tmp_path), per="batch")
    assert (at(batches), at(batches, "samples")) == ([0.4, 0.8, 1, 1.4], [4, 8, 10, 14])
    assert batches.estimated("epoch").tolist() == [False, False, False, True]


@pytest.mark.parametrize(
    ("settings", "epochs"),
    [({}, None), ({"dataset_size": 10}, [0.4]), ({"steps_per_epoch": 4}, [0.25])],
)
def test_the_first_epoch_has_a_length_only_if_it_was_given(settings, epochs, tmp_path):
    with EpochLogger(tmp_path, **settings) as log:
        log.step({"loss": 1}, samples=4)
    assert at(stream(only(tmp_path), per="batch")) == epochs


def test_a_logger_that_only_ends_epochs_has_epochs_and_no_steps(tmp_path):
    with EpochLogger(tmp_path) as log:
        for value in (3, 2, 1):
            log.eval({"loss": value + 1})
            log.end_epoch({"loss": value})
    training = only(tmp_path)
    assert at(stream(training)) == at(stream(training, "dev")) == [1, 2, 3]
    assert at(stream(training), "step") is None


@pytest.mark.parametrize("copy", ["{} (1)", ".{}.Xy12Zq", "{}.cut", "link.{}"])
def test_a_copy_of_a_file_doubles_nothing(copy, tmp_path):
    with EpochLogger(tmp_path) as log:
        epoch(log)
        epoch(log)
    for path in list(tmp_path.glob("*/*tfevents*")):
        other, content = path.with_name(copy.format(path.name)), path.read_bytes()
        if copy.startswith("link"):
            other.symlink_to(path)
        else:
            other.write_bytes(content[: len(content) // 2] if copy.endswith("cut") else content)
    training = only(tmp_path)
    assert at(stream(training)) == at(stream(training, "dev")) == [1, 2]
    assert at(stream(training, per="batch"), "step") == [1, 2, 3, 4, 5, 6]


def test_a_logger_is_writing_until_it_is_closed_and_again_once_it_is_resumed(tmp_path):
    state = None
    for _ in range(2):
        with EpochLogger(tmp_path, resume=state) as log:
            epoch(log)
            state = log.state_dict()
            assert not only(tmp_path).closed
        assert only(tmp_path).closed


def test_a_log_without_epochs_says_why(tmp_path):
    with EpochLogger(tmp_path / "open") as log:
        log.step({"loss": 1})
        log.state_dict()
        assert "has not finished its first epoch" in only(tmp_path).timeline.evidence
    assert "closed before any `end_epoch`" in only(tmp_path).timeline.evidence
    with EpochLogger(tmp_path / "cut") as log:
        epoch(log)
    shutil.rmtree(tmp_path / "cut" / "train")
    assert "`train`, whose files are missing" in only(tmp_path / "cut").timeline.evidence


def test_tokens_are_exact_across_micro_batches_and_a_resume(tmp_path):
    with EpochLogger(tmp_path) as log:
        log.step({"loss": 1}, samples=1, tokens=2**33)
        log.accumulate({"loss": 1}, samples=1, tokens=5)
        state = log.state_dict()
        log.step({"loss": 1}, samples=1, tokens=1000)
    with EpochLogger(tmp_path, resume=state) as log:
        log.step({"loss": 1}, samples=1, tokens=7)
        log.eval({"loss": 1})
        log.end_epoch()
    training = only(tmp_path)
    assert at(stream(training, per="batch"), "tokens") == [2**33, 2**33 + 12]
    assert at(stream(training, "dev"), "tokens") == [2**33 + 12]
    assert not stream(training, per="batch").estimated("tokens").any()


def test_a_training_that_adopted_the_logger_joins_its_earlier_log(tmp_path):
    Log(tmp_path).train([1, 2], length=3)
    with EpochLogger(tmp_path / "exp", resume={"epoch": 2, "step": 6}) as log:
        epoch(log)
        epoch(log)
    assert trainings(tmp_path)["exp#2"].continues == "exp"
    assert at(stream(only(tmp_path, join=True), "dev")) == [1, 2, 3, 4]


def test_a_resume_into_another_directory_joins_exactly(tmp_path):
    with EpochLogger(tmp_path / "a") as log:
        epoch(log)
        state = log.state_dict()
        log.step({"loss": 9}, samples=4)
    with EpochLogger(tmp_path / "b", resume=state) as log:
        epoch(log)
    whole = only(tmp_path, join=True)
    assert (whole.timeline.source, at(stream(whole, "dev"))) == ("logger", [1, 2])
    assert stream(whole, per="batch").value.tolist() == [1] * 6


def test_a_deleted_first_attempt_leaves_the_rest_in_place(tmp_path):
    with EpochLogger(tmp_path / "exp") as log:
        epoch(log)
        state = log.state_dict()
    shutil.rmtree(tmp_path / "exp")
    with EpochLogger(tmp_path / "exp", resume=state) as log:
        log.step({"loss": 1}, samples=4)
    assert at(stream(only(tmp_path), per="batch")) == [1.4]


@pytest.mark.parametrize("seed", range(12))
def test_any_chain_of_resumes_shows_the_last_ones_history(seed, tmp_path):
    rng, value = random.Random(seed), 0
    checkpoints = [(None, [], [])]
    for _ in range(4):
        state, batches, evaluations = rng.choice(checkpoints[1:] or checkpoints)
        batches, evaluations = list(batches), list(evaluations)
        with EpochLogger(tmp_path, resume=state) as log:
            for _ in range(rng.randint(4, 9)):
                log.step({"loss": (value := value + 1)}, samples=2)
                batches.append(value)
                if len(batches) % 4 == 0:
                    log.eval({"loss": value})
                    log.end_epoch()
                    evaluations.append(value)
                checkpoints.append((log.state_dict(), list(batches), list(evaluations)))
    training = only(tmp_path)
    shown = stream(training, per="batch")
    assert shown.value.tolist() == batches
    assert at(shown) == [step / 4 for step in range(1, len(batches) + 1)]
    assert stream(training, "dev").value.tolist() == evaluations
    left = [s for s in training.abandoned if (s.metric, s.per) == ("loss", "batch")]
    assert sorted([*batches, *(v for s in left for v in s.value)]) == list(range(1, value + 1))


@pytest.mark.parametrize("method", ["eval", "end_eval"])
@pytest.mark.parametrize("evaluates_first", [False, True])
@pytest.mark.parametrize("sub_epochs", [1, 2])
def test_without_steps_evaluations_keep_their_epochs(method, evaluates_first, sub_epochs, tmp_path):
    state = None
    for epochs in (3, 4):
        with EpochLogger(tmp_path, resume=state, sub_epochs=sub_epochs, eval_batches=True) as log:
            for number in range(log.epoch + 1, epochs + 1):
                calls = [log.end_epoch, getattr(log, method)]
                for call in reversed(calls) if evaluates_first else calls:
                    call({"loss": number})
                state = log.state_dict() if number == 2 else state
    training = only(tmp_path)
    streams = [stream(training), stream(training, "dev")]
    for found in streams + [stream(training, "dev", "batch")] * (method == "eval"):
        assert found.value.tolist() == [1, 2, 3, 4]
        assert at(found) == [number / sub_epochs for number in (1, 2, 3, 4)]
    assert [training.position(tick, "epoch") for tick in training.restarts] == [2 / sub_epochs]


def test_an_epoch_without_steps_stands_at_step_0_once_steps_follow(tmp_path):
    with EpochLogger(tmp_path) as log:
        epoch(log, sizes=())
        epoch(log)
    dev = stream(only(tmp_path), "dev")
    assert (at(dev), at(dev, "step")) == ([1, 2], [0, 3])


@pytest.mark.parametrize("sizes", [(4, 4, 2), ()])
def test_a_resume_that_only_evaluates_abandons_nothing(sizes, tmp_path):
    states = []
    with EpochLogger(tmp_path) as log:
        for value in (1, 2, 3):
            epoch(log, sizes, value)
            states.append(log.state_dict())
    for index in (1, 0):
        with EpochLogger(tmp_path, resume=states[index]) as log:
            log.eval({"loss": 7 + index}, split="test")
    training = only(tmp_path)
    test = stream(training, "test")
    assert (at(test), test.value.tolist()) == ([1, 2], [7, 8])
    assert at(stream(training, "dev")) == [1, 2, 3]
    assert (training.restarts, training.abandoned_points) == ((), 0)

    with EpochLogger(tmp_path, resume=states[0]) as log:
        epoch(log, sizes)
    training = only(tmp_path)
    assert stream(training, "test").value.tolist() == [7]
    assert [s.value.tolist() for s in training.abandoned if s.split == "test"] == [[8]]


def test_a_resume_that_only_evaluates_neither_counts_an_epoch_nor_repeats_a_value(tmp_path):
    state = None
    with EpochLogger(tmp_path, steps_per_epoch=1) as log:
        for value in (1, 2, 3):
            log.step({"loss": value})
            log.eval({"loss": value})
            state = state or log.state_dict()
    with EpochLogger(tmp_path, resume=state, steps_per_epoch=1) as log:
        log.eval({"loss": 7}, split="test")
    training = only(tmp_path)
    assert at(stream(training)) == at(stream(training, "dev")) == [1, 2, 3]
    assert at(stream(training, "test")) == [1]
