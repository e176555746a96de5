"""`tb-epochs map --view` and `--unset`: corrections are saved, and taken back."""

import json
import subprocess
from urllib.parse import quote

import pytest

from tb_epochs_plugin import plot
from tb_epochs_plugin.cli import main
from tb_epochs_plugin.plugin.arguments import quoted
from tests.logs import Log, trainings
from tests.model.test_joins import parts, train


def link(**choices):
    saved = (f"&p.epochs.{key}={quote(json.dumps(value))}" for key, value in choices.items())
    return f"http://localhost:6006/#epochs{''.join(saved)}"


def save(logdir, given):
    return main(["map", str(logdir), "--view", link(given=list(given.items()))])


def by_step(logdir, *names):
    for name in names:
        log = Log(logdir)
        for step in range(1, 61):
            log.add("train/loss", 1 / step, step, name)


def given(logdir):
    return {name: one.given.to_dict() for name, one in trainings(logdir).items()}


def hydra(logdir):
    """Two trainings, each resumed on the next day."""
    log, runs = Log(logdir), [f"2024-05-0{day}/{hour}-00-00" for day in (1, 2) for hour in (10, 11)]
    for run, epochs, level in zip(
        runs, [range(1, 5)] * 2 + [range(5, 7)] * 2, (0, 1) * 2, strict=True
    ):
        log = train(log, run, epochs, level)
    return runs


def test_a_correction_is_saved_for_its_training_and_for_none_inside_it(tmp_path):
    by_step(tmp_path, "exp", "exp/probe", "other")
    assert save(tmp_path, {"exp": {"steps_per_epoch": 20}, "other": {"batch_size": 8}}) == 0
    expected = {"exp": {"steps_per_epoch": 20}, "exp/probe": {}, "other": {"batch_size": 8}}
    assert given(tmp_path) == expected


def test_two_joins_across_date_folders_are_saved_at_once(tmp_path):
    a, b, c, d = hydra(tmp_path)
    assert save(tmp_path, {c: {"join": a}, d: {"join": b}}) == 0
    assert parts(trainings(tmp_path)) == {a: [c], b: [d]}
    assert save(tmp_path, {c: {"join": False}}) == 0
    assert parts(trainings(tmp_path)) == {a: [], b: [d], c: []}


def test_a_flag_joins_across_date_folders_too(tmp_path):
    a, b, c, d = hydra(tmp_path)
    assert main(["map", str(tmp_path / d), "--join-to", b]) == 0
    assert parts(trainings(tmp_path)) == {a: [], b: [d], c: []}


def test_a_null_takes_a_saved_setting_or_rule_back(tmp_path):
    by_step(tmp_path, "exp")
    rules = {"a": {"best": "lower"}, "b": {"best": "higher"}}
    file = tmp_path / "exp" / "epochs.json"
    file.write_text(json.dumps({"steps_per_epoch": 20, "tags": rules}))
    taken = {"exp": {"steps_per_epoch": None, "tags": {"a": None}}}
    assert plot(tmp_path).axes[0].get_xlabel() == "Epoch"
    assert plot(tmp_path, view=link(given=list(taken.items()))).axes[0].get_xlabel() == "Step"
    assert save(tmp_path, taken) == 0
    assert json.loads(file.read_text()) == {"tags": {"b": {"best": "higher"}}}


def test_a_shared_setting_is_taken_back_only_for_all(tmp_path, capsys):
    by_step(tmp_path, "a", "b")
    (tmp_path / "epochs.json").write_text('{"batch_size": 8}')
    assert save(tmp_path, {"a": {"batch_size": None}}) == 1
    assert "also saved for b" in capsys.readouterr().err
    assert given(tmp_path) == {"a": {"batch_size": 8}, "b": {"batch_size": 8}}
    assert save(tmp_path, {name: {"batch_size": None} for name in "ab"}) == 0
    assert not (tmp_path / "epochs.json").exists()


def test_an_invalid_field_is_named_and_leaves_the_valid_ones(tmp_path, capsys):
    by_step(tmp_path, "exp")
    assert save(tmp_path, {"exp": {"steps_per_epoch": 20, "batch_size": 0}}) == 0
    assert "batch_size must be" in capsys.readouterr().err
    assert given(tmp_path) == {"exp": {"steps_per_epoch": 20}}


def test_nothing_is_saved_for_another_logdir_or_beside_a_broken_file(tmp_path, capsys):
    by_step(tmp_path, "a", "b")
    (tmp_path / "b" / "epochs.json").write_text("{")
    both = {name: {"batch_size": 8} for name in "ab"}
    assert (save(tmp_path / "a", both), save(tmp_path, both)) == (1, 1)
    said = capsys.readouterr().err
    assert "Give the tab's logdir" in said and "is left as it is" in said
    assert [path.read_text() for path in tmp_path.rglob("epochs.json")] == ["{"]


def test_a_logdir_spec_serves_as_the_logdir(tmp_path):
    by_step(tmp_path, "x/exp", "y/exp")
    assert save(f"one:{tmp_path}/x,two:{tmp_path}/y", {"two/exp": {"batch_size": 8}}) == 0
    assert given(tmp_path) == {"x/exp": {}, "y/exp": {"batch_size": 8}}


def test_unset_removes_keys_and_at_last_the_file(tmp_path, capsys):
    by_step(tmp_path, "exp")
    folder = str(tmp_path / "exp")
    assert main(["map", folder, "--batch-size=8", "--dataset-size=80"]) == 0
    assert save(tmp_path, {"exp": {"steps_per_epoch": 10}}) == 0
    assert main(["map", folder, "--unset", "steps-per-epoch", "dataset_size"]) == 0
    assert given(tmp_path) == {"exp": {"batch_size": 8}}
    for key, said in (("dataset_size", "holds no dataset_size"), ("size", "is no setting")):
        assert main(["map", folder, "--unset", key]) == 1
        assert said in capsys.readouterr().err
    assert main(["map", folder, "--unset", "batch_size"]) == 0
    assert not list(tmp_path.rglob("epochs.json*"))


def test_arguments_are_quoted_for_the_machines_shell():
    words = ["/it's $here/a b", '--tags={"a": 1}']
    echo = f"printf '%s\\n' {quoted(words, windows=False)}"
    assert subprocess.check_output(echo, shell=True, text=True).splitlines() == words
    assert quoted(["C:\\a & b\\", '{"a"}'], windows=True) == r'"C:\a & b\\" "{\"a\"}"'


@pytest.mark.parametrize("command", ["best", "plot", "map"])
def test_the_usage_line_has_one_word_for_the_settings(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    usage, _, rest = capsys.readouterr().out.partition("\n\n")
    assert "[GIVEN]" in usage and "--batch-size" not in usage
    assert "--batch-size" in rest.partition("\nGIVEN")[2]
