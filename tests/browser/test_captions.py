"""What a chart and its picture say of themselves."""

import struct

from playwright.sync_api import expect

from tests.browser.tab import number


def test_picture_has_the_chart_and_its_legend(visit, study):
    chart = visit(study, only=["model-1", "model-2"]).chart()
    chart.wait_for_word("best")
    assert {"train", "dev", "model-1", "model-2", "Epoch", "loss", "best", "50"} <= set(
        chart.pictured()
    )
    file = chart.download("PNG")
    assert file.suggested_filename == "loss_by_epoch.png"
    width, height = struct.unpack(">II", file.path().read_bytes()[16:24])
    assert width > 1000
    assert height > 600


def test_smoothing_and_bands_are_explained(visit, oddities):
    chart = visit(oddities, trainingFilter="wide", groupSeeds=True, smoothing=2).chart()
    said = (
        "Smoothed by a centred mean over 2 epochs. "
        "Lines are means of 2 to 3 trainings; bands are ± one standard deviation."
    )
    expect(chart.card).to_contain_text(said)
    assert said in " ".join(chart.pictured())


def test_picture_names_assumed_epochs_and_trainings_left_off(visit, loops):
    chart = visit(loops, only=["bs16", "unproven-37"], axis="epoch").chart()
    assert "Epochs are assumed for unproven-37." in " ".join(chart.pictured())
    given = [["bs16", {"batch_size": 16}]]
    chart = visit(loops, only=["bs16", "bs8-a"], axis="samples", given=given).chart()
    assert "Not on this axis: bs8-a." in " ".join(chart.pictured())


def test_diverged_seed_leaves_the_mean_of_the_others_and_one_label(visit, quirks):
    chart = visit(quirks, trainingFilter="diverging", groupSeeds=True, per="epoch").chart()
    assert [chart.words().count(label) for label in ("NaN", "2 of 3")] == [1, 1]
    expect(chart.card).to_contain_text("Left out of the mean where NaN or Inf: diverging-seed2.")
    columns = chart.coloured().any(axis=0)
    assert columns[len(columns) // 10 : -len(columns) // 10].all()
    assert number(chart.press("End")["Value"]) == (0 + 1) / 2 + 1 / 40
    expect(chart.tooltip).to_contain_text("2 of 3 members")
