"""The user can see why a log is read as it is, and correct it. Nothing given is lost in silence."""

import shlex

import pytest

from tb_epochs_plugin.api.load import read
from tb_epochs_plugin.cli import main
from tb_epochs_plugin.settings.given import Given
from tb_epochs_plugin.views.values.metrics import metrics_of
from tests.logs import Log, at, only, stream, trainings


@pytest.fixture
def doubtful(tmp_path):
    Log(tmp_path).train([1, 2, 3], length=37, epoch_tag=False)
    return tmp_path


def test_show_why_gives_evidence_and_rivals_that_can_be_taken(doubtful, capsys):
    assert main(["show", str(doubtful), "--why"]) == 0
    first, *lines = capsys.readouterr().out.splitlines()
    assert first == "exp (assumed): Each value of `dev/loss` ends an epoch."
    assert any(line.startswith("  + ") and "37 steps" in line for line in lines)
    rivals = [shlex.split(line.split(": ")[0])[-1] for line in lines if "Rival" in line]
    ends = {}
    for name in rivals:
        training = only(doubtful, reading=name)
        assert training.timeline.source == "given"
        ends[name] = training.position(training.span[1], "epoch")
    assert ends == {"none": None, "steps-from-1": 111, "steps-from-0": 112}


def test_a_training_may_be_said_to_have_no_epochs(doubtful):
    (doubtful / "epochs.json").write_text('{"has_epochs": false}')
    training = only(doubtful)
    assert (training.timeline.source, at(stream(training, "dev"))) == ("given", None)
    assert at(stream(training, "dev"), "step") == [37, 74, 111]


def test_a_round_schedule_may_be_said_to_be_epochs(tmp_path):
    Log(tmp_path).train([1, 2, 3], length=100, epoch_tag=False)
    assert at(stream(only(tmp_path), "dev")) is None
    assert at(stream(only(tmp_path, has_epochs=True), "dev")) == [1, 2, 3]


def test_rules_give_tags_their_counter_split_chart_and_direction(tmp_path):
    log = Log(tmp_path)
    for step in range(1, 91):
        log.add("loss", 1, step)
        if step % 30 == 0:
            log.add("probe/a", 1, step // 30 * 7)
            log.add("loss/ood", 2, step)
            log.add("wer", step, step)
    rules = {
        "probe/*": {"counts": "epochs"},
        "loss/ood": {"split": "ood", "metric": "loss"},
        "wer": {"best": "higher"},
    }
    found = read(str(tmp_path), Given.parse({"tags": rules}))
    training = found.by_name["exp"]
    assert at(stream(training, metric="probe/a")) == at(stream(training, "ood")) == [7, 14, 21]
    assert {m.name: m.lower_is_better for m in metrics_of(found)}["wer"] is False


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ({"reading": "rhythm"}, "has only"),
        ({"tags": {"nothing/*": {"split": "x"}}}, "no tag fits"),
        ({"has_epochs": False, "steps_per_epoch": 5}, "having no epochs"),
        ({"has_epochs": False, "sub_epochs": 5}, "sub-epochs are not used"),
        ({"has_epochs": False, "dataset_size": 5}, "having no epochs"),
        ({"tags": {"dev/*": {"counts": "samples"}}}, "give the batch size"),
    ],
)
def test_what_cannot_take_effect_is_refused_with_the_reason(given, reason, doubtful):
    assert reason in " ".join(only(doubtful, **given).notices)


@pytest.mark.parametrize(
    "typed",
    [
        {"step_counts": "Updates", "dataset_size": "50000", "has_epochs": "False"},
        {"step_counts": " updates ", "dataset_size": " 5e4", "Has-Epochs": False},
    ],
)
def test_what_has_one_meaning_is_understood(typed):
    assert Given.parse(typed) == Given(dataset_size=50000, step_counts="updates", has_epochs=False)


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"tags": ["val/*"]}, "tags must be"),
        ({"tags": {"a": {"colour": "red"}}}, "'colour'"),
        ({"tags": {"a": {"best": "largest"}}}, "lower or higher"),
        ({"has_epochs": 2}, "true or false"),
        ({"join": 3}, "join must be"),
    ],
)
def test_a_wrong_setting_is_named(settings, named):
    with pytest.raises(ValueError, match=named):
        Given.parse(settings)


def twice(directory):
    log = Log(directory)
    for steps in (100, 50):
        for step in range(1, steps + 1):
            log.add("loss", 1 / step, step)
        log = log.next_process()


def last_epochs(directory):
    return {name: one.position(one.span[1], "epoch") for name, one in trainings(directory).items()}


@pytest.mark.parametrize("second", [["exp#2"], ["exp", "--training", "2"]])
def test_a_number_for_one_training_of_a_directory_leaves_the_other_alone(second, tmp_path):
    twice(tmp_path)
    assert main(["map", str(tmp_path / second[0]), *second[1:], "--steps-per-epoch=25"]) == 0
    assert last_epochs(tmp_path) == {"exp": None, "exp#2": 2}
    assert main(["map", str(tmp_path / "exp"), "--training=1", "--steps-per-epoch=50"]) == 0
    assert last_epochs(tmp_path) == {"exp": 2, "exp#2": 2}
    assert main(["map", str(tmp_path / "exp"), "--training=3", "--steps-per-epoch=50"]) == 1


def test_a_directory_may_be_named_like_a_second_training(tmp_path):
    twice(tmp_path)
    for step in range(1, 31):
        Log(tmp_path).add("loss", 1, step, "exp#2")
    for name, steps in (("exp#2", 10), ("exp#3", 25)):
        assert main(["map", str(tmp_path / name), f"--steps-per-epoch={steps}"]) == 0
    assert last_epochs(tmp_path) == {"exp": None, "exp#2": 3, "exp#3": 2}


def test_no_evidence_is_shown_for_a_reading_that_a_given_number_has_replaced(tmp_path):
    Log(tmp_path).train([1, 2, 3], length=94, epoch_tag=False)
    taken, *rivals = only(tmp_path, steps_per_epoch=47).read_accounts()
    assert (taken.evidence, taken.against) == ([], [])
    assert rivals[0].name == "each:dev/loss"
