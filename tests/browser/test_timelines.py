"""Where epochs come from, and what the user can tell about them."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.conftest import CORPUS
from tests.browser.tab import number


def enter(place, label: str, value: object) -> None:
    field = place.get_by_label(label)
    field.fill(str(value))
    field.press("Enter")


def run_shown_command(tab, training: str) -> None:
    program, *arguments = shlex.split(tab.timeline(training).locator("pre").inner_text())
    subprocess.run([Path(sys.executable).with_name(program), *arguments], check=True)


def test_timeline_gives_its_source_and_evidence(visit, corpus):
    tab = visit(corpus("loop-crash"))
    tab.button("inferred: timeline of exp").click()
    expect(tab.timeline("exp")).to_contain_text("scalar")
    expect(tab.timeline("exp")).to_contain_text("Restarted from epoch 3")


def test_without_epochs_the_tab_opens_on_steps_and_asks(visit, corpus, truth):
    tab = visit(corpus("gpflow"))
    expect(tab.option("Step")).to_be_checked()
    request = tab.frame.get_by_role("region", name="Missing for svgp")
    per_epoch = truth("gpflow")["svgp"]["steps_per_epoch"]
    enter(request, "Steps per epoch", per_epoch)
    expect(tab.option("Epoch")).to_be_checked()
    expect(tab.trainings).to_contain_text("given")
    expect(request).to_be_hidden()
    tab.option("Per batch").check()
    end = tab.chart().press("End")
    assert abs(number(end["Epoch"]) * per_epoch - number(end["Step"])) <= 1


def test_training_without_the_axis_is_named_beside_the_field_that_supplies_it(visit, corpus, truth):
    tab = visit(corpus("loop-crash"), axis="samples")
    request = tab.frame.get_by_role("region", name="Missing for exp")
    expect(request).to_contain_text("exp is not on this axis")
    expect(tab.chart().card).to_contain_text("Not on this axis: exp")
    known = truth("loop-crash")["exp"]
    enter(request, "Dataset size", known["dataset_size"])
    end = tab.chart().press("End")
    assert number(end["Samples"]) == known["dataset_size"] * len(known["epochs"])


def test_chart_says_that_epochs_are_assumed_and_offers_the_correction(visit, oddities):
    tab = visit(oddities, only=["unproven"], metricFilter="guess", bestMetric="guess_loss")
    chart = tab.chart("guess_loss")
    expect(chart.card).to_contain_text("Epochs are assumed for unproven")
    expect(tab.best).to_contain_text("at epoch 5 (assumed)")
    chart.button("Correct").click()
    enter(tab.timeline("unproven"), "Steps per epoch", 185)
    expect(chart.card).not_to_contain_text("assumed")
    assert number(chart.press("End")["Epoch"]) == 1


def test_zero_gets_a_message_that_names_it(visit, corpus):
    tab = visit(corpus("gpflow"))
    enter(tab.frame.get_by_role("region", name="Missing for svgp"), "Steps per epoch", 0)
    expect(tab.timeline("svgp").get_by_role("alert")).to_contain_text("0")
    expect(tab.option("Step")).to_be_checked()


def test_shown_command_keeps_what_was_given(browse, serve, tmp_path):
    logdir = shutil.copytree(CORPUS / "gpflow", tmp_path / "it's here")
    url = serve(f"--logdir={logdir}")
    tab = browse(url)
    tab.button("timeline of svgp").click()
    enter(tab.timeline("svgp"), "Steps per epoch", 20)
    enter(tab.timeline("svgp"), "Batch size", 10)
    expect(tab.timeline("svgp")).to_contain_text("--steps-per-epoch 20 --batch-size 10")
    run_shown_command(tab, "svgp")
    expect(browse(url).trainings).to_contain_text("given")


def test_resumed_training_is_offered_a_join_that_can_be_kept_and_undone(browse, serve, tmp_path):
    logdir = shutil.copytree(CORPUS / "lightning-resume", tmp_path / "logs")
    url, first = serve(f"--logdir={logdir}"), "lightning_logs/version_0"
    tab = browse(url)
    expect(tab.trainings).to_have_count(2)
    tab.button("Join into one line").click()
    expect(tab.trainings).to_have_count(1)
    assert [point["Epoch"] for point in tab.chart().walk()] == list("123456")
    run_shown_command(tab, first)

    tab = browse(url)
    expect(tab.trainings).to_have_count(1)
    tab.button(f"timeline of {first}").click()
    tab.button("Separate").click()
    expect(tab.trainings).to_have_count(2)
