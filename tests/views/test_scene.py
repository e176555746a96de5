"""What a view shows: its filter, groups, names and colours, in the tab and in the commands."""

import math
import time

import pytest

from tb_epochs_plugin import best, plot
from tb_epochs_plugin.api.load import read
from tb_epochs_plugin.settings.given import NOTHING, Given
from tb_epochs_plugin.settings.view import View
from tb_epochs_plugin.views.scene.colours import slots_of
from tb_epochs_plugin.views.scene.selection import select
from tb_epochs_plugin.views.scene.stage import Scene
from tests.logs import Log
from tests.model.test_joins import train
from tests.sweeps import write_training
from tests.test_map import link
from tests.test_plot import legend


@pytest.fixture(scope="module")
def logdir(tmp_path_factory):
    logdir = tmp_path_factory.mktemp("scene")
    write_training(logdir / "a", [3, 3], lr=0.01, optimizer="Adam", depth=2)
    write_training(logdir / "b", [2, 2], learning_rate=0.05, optimizer="SGD", depth=2)
    write_training(logdir / "c", [1, 1], lr=0.3, optimizer="Adam", depth=2)
    log = Log(logdir)
    for step in range(1, 41):
        log.add("train_loss", 1 if step < 10 else math.nan, step, "without")
    return logdir


def scene(logdir, given=NOTHING, **choices):
    return Scene(read(str(logdir), given), View(**choices), "logs", time.time())


def names(trainings):
    return [training.name for training in trainings]


@pytest.mark.parametrize(
    ("conditions", "passing"),
    [
        (["lr<=0.05"], ["a", "b"]),
        (["LR=1e-2"], ["a"]),
        (["learning_rate > 0.01"], ["b", "c"]),
        (["optimizer=adam"], ["a", "c"]),
        (['optimizer="adam"', "lr!=0.3"], ["a"]),
        (["lr=0.01", "lr=0.3"], ["a", "c"]),
        (["depth=2"], ["a", "b", "c"]),
        (["state=diverged"], ["without"]),
        (["state!=Diverged"], ["a", "b", "c"]),
    ],
)
def test_the_filter_and_where_agree(logdir, conditions, passing):
    filtered = scene(logdir, training_filter=f" {' '.join(conditions)} ")
    assert names(filtered.shown) == names(select(filtered.found, conditions).trainings) == passing


@pytest.mark.parametrize(
    ("text", "passing", "problem"),
    [
        ("B ", ["b"], ""),
        ("^[a-c]$ lr<0.1", ["a", "b"], ""),
        ("ours", ["c"], ""),
        ("(", [], "not a valid pattern"),
        ("(.?){1000}x", [], "repeats too much"),
        ("width=3", [], "width is none of the settings that differ: lr, optimizer."),
    ],
)
def test_the_rest_of_a_filter_finds_names(logdir, text, passing, problem):
    told = scene(logdir, training_filter=text, renamed=[("c", "Ours")]).told()
    assert told["shown"] == passing
    assert (
        problem in told["problems"]["trainingFilter"]
        if problem
        else not any(told["problems"].values())
    )


@pytest.mark.parametrize(
    ("choices", "groups"),
    [
        ({"group_keys": ["optimizer"]}, {"optimizer Adam": ["a", "c"], "optimizer SGD": ["b"]}),
        ({"group_by": "^[ab]"}, {"*": ["a", "b"]}),
        ({"group_by": "^(?:a|c)()$", "hidden": ["c"]}, {}),
    ],
)
def test_groups_are_of_the_shown_trainings(logdir, choices, groups):
    assert dict(scene(logdir, **choices).told()["groups"]) == groups


def test_one_member_of_a_sweep_keeps_its_settings(logdir):
    assert legend(plot(logdir, training="a"))[0] == "a · lr 0.01 · optimizer Adam"
    assert legend(plot(logdir, where="optimizer=adam"))[0] == "a · lr 0.01"


def test_a_ticked_training_stays_shown_once_it_is_joined(tmp_path):
    train(train(Log(tmp_path), "a", range(1, 5)), "b", range(5, 7))
    joined = scene(tmp_path, Given(join=True), only=["b"])
    assert [joined.looks[one.name].name for one in joined.shown] == ["a + b"]


def test_colours_stay_while_trainings_come_and_go():
    slots, remembered = slots_of("bcd", "")
    assert slots == {"b": 0, "c": 1, "d": 2}
    assert slots_of("ad", slots_of("d", remembered, complete=False)[1])[0] == {"a": 3, "d": 2}
    assert slots_of("ad", slots_of("d", remembered)[1])[0] == {"a": 0, "d": 2}
    # "a" is 97, which is 2p in base 36.
    assert slots_of("a", "0002p7") == ({"a": 7}, "0002p7")


def test_of_120_trainings_the_best_100_are_drawn(tmp_path):
    for number in range(120):
        write_training(tmp_path / f"t{number}", [200 - number], batch_size=320)
    assert names(scene(tmp_path).drawn.alone) == [f"t{number}" for number in range(20, 120)]
    assert names(scene(tmp_path, lower_is_better=False).drawn.alone)[0] == "t0"


def test_flags_change_the_view_of_a_link(logdir):
    url = link(
        trainingFilter="adam|a|b", hidden=["b"], renamed=[["a", "-dash"]], axis="step", zoom=[2, 9]
    )
    figure = plot(logdir, view=url)
    assert (legend(figure)[0], figure.axes[0].get_xlim()) == ("-dash", (2, 9))
    other = plot(logdir, view=url, axis="epoch", rename={"a": "mine"})
    assert legend(other)[0] == "mine" and other.axes[0].get_xlim()[1] < 3
    ranked = link(trainingFilter="lr<0.1", bestMetric="loss", lowerIsBetter=False)
    assert list(best(logdir, view=ranked)["value"]) == [3, 2]
    assert list(best(logdir, view=ranked, best="lower", where="optimizer=sgd")["value"]) == [2]
    assert list(best(logdir, view=ranked, metric="acc")["training"]) == ["b", "a"]


def test_a_link_to_another_logdir_is_not_passed_over(logdir):
    with pytest.raises(ValueError, match="shows none of these trainings"):
        plot(logdir, view=link(only=["elsewhere"]))
    with pytest.warns(UserWarning, match="a correction of elsewhere is ignored"):
        plot(logdir, view=link(given=[["elsewhere", {"batch_size": 8}]]))
