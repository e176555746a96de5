"""A training that was resumed into a new directory is joined to its own past, or to none."""

import json

import pytest

from tb_epochs_plugin import EpochLogger
from tb_epochs_plugin.cli import main
from tests.logs import Log, at, only, stream, trainings
from tests.model.test_wild_kinds import falling, lightning


def train(log, run, epochs, level=0):
    for epoch in epochs:
        for step in range(12 * epoch - 11, 12 * epoch + 1):
            log.add("train/loss", level + falling(step), step, run)
        log.add("epoch", epoch, step, run)
    return log.next_process()


def parts(found):
    return {name: [part.name for part in one.joined] for name, one in found.items()}


@pytest.mark.parametrize(
    ("names", "levels"),
    [("abcd", (0, 1)), (("big", "small", "big-resumed", "small-resumed"), (0, 0))],
)
def test_the_loss_or_the_name_tells_the_partner(names, levels, tmp_path):
    log = Log(tmp_path)
    for run, epochs, level in zip(
        names, [range(1, 5)] * 2 + [range(5, 7)] * 2, levels * 2, strict=True
    ):
        log = train(log, run, epochs, level)
    found = trainings(tmp_path)
    assert [found[name].continues for name in names] == [None, None, names[0], names[1]]
    assert parts(trainings(tmp_path, join=True)) == {names[0]: [names[2]], names[1]: [names[3]]}


def test_the_loggers_state_tells_the_partner(tmp_path):
    states = {}
    for run, state in (("a", None), ("b", None), ("c", "a"), ("d", "b")):
        with EpochLogger(tmp_path / run, resume=states.get(state)) as log:
            for _ in range(4):
                log.step({"loss": 1.0})
                log.end_epoch()
            states[run] = log.state_dict()
    assert parts(trainings(tmp_path, join=True)) == {"a": ["c"], "b": ["d"]}


@pytest.fixture
def tie(tmp_path):
    log = Log(tmp_path / "logs")
    train(train(train(log, "a", range(1, 5)), "b", range(1, 5)), "c", range(5, 7))
    return log.root


def test_on_a_tie_nothing_is_joined_until_the_user_names_the_partner(tie):
    later = trainings(tie, join=True)["c"]
    assert (later.continues, sorted(later.partners)) == (None, ["a", "b"])
    assert "not joined: it may continue" in later.notices[0]
    assert main(["map", str(tie / "c"), "--join-to", "a"]) == 0
    assert parts(trainings(tie)) == {"a": ["c"], "b": []}
    assert parts(trainings(tie.parent))[f"{tie.name}/a"] == [f"{tie.name}/c"]


@pytest.mark.parametrize(
    ("run", "flags", "reason"),
    [
        ("c", "--join", "may continue"),
        ("b", "--join", "no training has been"),
        ("c", "--join-to=x", "named x"),
        ("a", "--join-to=c", "did not begin before"),
    ],
)
def test_a_join_that_would_do_nothing_is_not_saved(run, flags, reason, tie, capsys):
    assert main(["map", str(tie / run), flags]) == 1
    assert reason in capsys.readouterr().err
    assert not (tie / run / "epochs.json").exists()


def test_a_resume_from_an_earlier_checkpoint_abandons_what_it_does_again(tmp_path):
    log = lightning(Log(tmp_path), range(8), 100, "version_0", until=750)
    lightning(log, range(5, 10), 100, "version_1")
    assert trainings(tmp_path)["version_1"].continues == "version_0"
    assert main(["map", str(tmp_path / "version_1"), "--join"]) == 0
    assert json.loads((tmp_path / "version_1" / "epochs.json").read_text()) == {"join": True}
    whole = only(tmp_path)
    assert at(stream(whole, "val")) == list(range(1, 11))
    left = {one.split: at(one) for one in whole.abandoned if one.metric == "loss"}
    assert left == {"train": [5.5, 6, 6.5, 7, 7.5], "val": [6, 7]}


def test_a_long_chain_of_resumes_is_one_line(tmp_path):
    log = Log(tmp_path)
    for number in range(12):
        log = train(log, f"{number}/logs", [2 * number + 1, 2 * number + 2])
    assert at(stream(only(tmp_path, join=True))) == list(range(1, 25))


def test_a_training_from_scratch_may_be_named_as_a_sequel(tmp_path):
    train(train(Log(tmp_path), "a", [1, 2]), "b", [1, 2])
    (tmp_path / "b" / "epochs.json").write_text('{"join": "a"}')
    assert at(stream(only(tmp_path))) == [1, 2, 3, 4]


def test_a_value_that_is_given_to_the_resumed_part_holds_for_the_whole(tmp_path):
    train(train(Log(tmp_path), "a", [1, 2]), "b", [3, 4])
    (tmp_path / "b" / "epochs.json").write_text('{"join": true, "dataset_size": 100}')
    assert at(stream(only(tmp_path)), "samples") == [100, 200, 300, 400]
    (tmp_path / "a" / "epochs.json").write_text('{"dataset_size": 50}')
    whole = only(tmp_path)
    assert at(stream(whole), "samples")[-1] == 200
    assert "dataset_size given for b is not used" in whole.notices[0]


def test_a_partner_that_is_taken_is_not_offered(tmp_path):
    train(train(train(Log(tmp_path), "a", [1, 2]), "b", [3]), "c", [3])
    assert trainings(tmp_path)["c"].partners == ("a",)
    (tmp_path / "b" / "epochs.json").write_text('{"join": true}')
    assert trainings(tmp_path)["c"].partners == ()
