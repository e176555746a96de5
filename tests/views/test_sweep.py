"""What tells trainings apart, and which of them are seeds of one another."""

import pytest

from tb_epochs_plugin.views.trainings.differences import differences, label
from tb_epochs_plugin.views.trainings.seeds import group_named, seed_groups
from tests.logs import trainings
from tests.sweeps import write_sweep, write_training


def written(logdir, settings):
    for name, own in settings.items():
        write_training(logdir / name, [1], **own)
    return list(trainings(logdir).values())


def labels(found):
    return {one.name: label(one.hparams, differences(found)) for one in found}


def groups(found):
    return {name: [one.name for one in members] for name, members in seed_groups(found).items()}


def test_a_label_holds_the_settings_that_differ_among_those_shown(tmp_path):
    found = list(trainings(write_sweep(tmp_path)).values())
    assert labels(found)["runs/version_6"] == "lr 0.01 · batch 64 · seed 0"
    assert labels(found[4:8:2])["runs/version_6"] == "batch 64"


@pytest.mark.parametrize(
    ("key", "values"),
    [
        ("save_dir", ("x", "y")),
        ("run_name", ("x", "y")),
        ("num_workers", (2, 4)),
        ("cache", ("/tmp/x", "/tmp/y")),
        ("cache", (r"C:\x", r"C:\y")),
        ("cache", ("out/a", "out/b")),
        ("launch", ("2024-05-01_10-00-00", "2024-05-01_11-30-00")),
        ("transform", ("<Crop object at 0x7f01>", "<Crop object at 0x7f02>")),
    ],
)
def test_paths_times_and_other_noise_stay_out(key, values, tmp_path):
    found = written(tmp_path, {"a": {key: values[0], "lr": 1}, "b": {key: values[1], "lr": 2}})
    assert labels(found) == {"a": "lr 1", "b": "lr 2"}


def test_a_label_rounds_a_number_that_a_search_drew(tmp_path):
    found = written(tmp_path, {"a": {"lr": 0.0037182736451827}, "b": {"lr": 0.1 + 0.2}})
    assert labels(found) == {"a": "lr 0.003718", "b": "lr 0.3"}
    assert found[0].hparams["lr"] == "0.0037182736451827"


def test_a_label_does_not_repeat_the_name(tmp_path):
    found = written(tmp_path, {"lr0.1": {"lr": 0.1, "depth": 2}, "lr0.2": {"lr": 0.2, "depth": 3}})
    assert labels(found)["lr0.1"] == "depth 2"


def test_trainings_that_differ_only_in_a_seed_setting_are_grouped(tmp_path):
    found = groups(list(trainings(write_sweep(tmp_path)).values()))
    assert len(found) == 6
    assert found["lr 0.01 · batch 64"] == ["runs/version_6", "runs/version_7"]


@pytest.mark.parametrize(
    "stamps",
    [
        ("20240501-101500", "20240501-113007"),
        ("2024-05-01_10-15-00", "2024-05-02_11-30-07"),
        ("May01_10-15-00", "May01_11-30-07"),
        ("1714558500", "1714563007"),
    ],
)
@pytest.mark.parametrize("form", ["{0}_seed{1}_{2}", "{2}_{0}_seed{1}", "{0}-s{1}/{2}"])
def test_seeds_are_grouped_where_names_also_hold_a_time(stamps, form, tmp_path):
    names = {m: [form.format(m, *pair) for pair in enumerate(stamps)] for m in ("cnn", "mlp")}
    found = written(tmp_path, {name: {} for own in names.values() for name in own})
    assert sorted(groups(found).values()) == sorted(names.values())


def test_models_that_only_their_names_tell_apart_are_no_seeds_of_each_other(tmp_path):
    names = {f"{m}/version_{seed}": {"seed": seed} for m in ("cnn", "mlp") for seed in (0, 1)}
    assert groups(written(tmp_path, names)) == {
        "cnn": ["cnn/version_0", "cnn/version_1"],
        "mlp": ["mlp/version_0", "mlp/version_1"],
    }


def test_trainings_without_a_seed_are_not_grouped(tmp_path):
    assert groups(written(tmp_path, {"version_0": {"lr": 1}, "version_1": {"lr": 1}})) == {}


@pytest.mark.parametrize(
    ("form", "name"),
    [
        ("{}/seed{}", "{}"),
        ("{}/fold_{}", "{}"),
        ("runs/{}-Fold{}", "runs/{}"),
        ("{}_seed{}_adam", "{}_adam"),
        ("seed{1}/{0}", "{}"),
        ("{}-{}", "{}"),
        ("{}-seed{}/lightning_logs/version_0", "{}"),
        ("{0}-seed{1}/runs/Dec30_02-21-5{1}_node{1}", "{}"),
    ],
)
def test_a_group_is_called_what_its_members_names_share(form, name, tmp_path):
    variants = {"baseline": 0, "dropped": 0.5}
    settings = {
        form.format(variant, seed): {
            "dropout": rate,
            "fold" if "old" in form else "seed": seed,
            "output_dir": "out",
        }
        for variant, rate in variants.items()
        for seed in (0, 1)
    }
    assert sorted(groups(written(tmp_path, settings))) == [name.format(one) for one in variants]


def test_a_group_also_answers_to_its_pattern_and_its_settings(tmp_path):
    names = {f"{m}/seed{seed}": {"depth": len(m)} for m in ("base", "large") for seed in (0, 1)}
    found = written(tmp_path, names)
    asked = ["base/* · depth 4", "large/*", "depth 5", "base/seed0"]
    meant = [group_named(name, seed_groups(found), found) for name in asked]
    assert meant == ["base", "large", "large", "base/seed0"]


def test_the_number_of_folds_is_no_fold(tmp_path):
    assert groups(written(tmp_path, {"a": {"num_folds": 5}, "b": {"num_folds": 10}})) == {}


def test_lr_and_learning_rate_are_one_setting_unless_they_disagree(tmp_path):
    found = written(tmp_path / "one", {"a": {"lr": 0.1}, "b": {"learning_rate": 0.2}})
    assert labels(found) == {"a": "lr 0.1", "b": "lr 0.2"}
    both = {name: {"lr": rate, "head.lr": 10 * rate} for name, rate in (("a", 1), ("b", 2))}
    assert len(differences(written(tmp_path / "two", both))) == 2
