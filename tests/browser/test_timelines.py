"""Where epochs come from, and what the user can tell about them."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.conftest import CORPUS
from tests.browser.tab import Tab, address, number
from tests.logs import Log, only, trainings
from tests.model.test_corrections import last_epochs, twice
from tests.model.test_joins import train


def enter(place, label: str, value: object) -> None:
    field = place.get_by_label(label)
    field.fill(str(value))
    field.press("Enter")


def run_commands(text: str) -> None:
    for program, *arguments in map(shlex.split, text.splitlines()):
        subprocess.run([Path(sys.executable).with_name(program), *arguments], check=True)


def run_shown_command(tab, training: str) -> None:
    run_commands(tab.timeline(training).locator("pre").inner_text())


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
    expect(tab.best).to_contain_text("The values are epoch means")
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
    chart.button("Set the epoch length").click()
    enter(chart.card, "Steps per epoch", 185)
    expect(chart.card).not_to_contain_text("assumed")
    assert number(chart.press("End")["Epoch"]) == 1


def test_each_assumed_training_is_settled_at_the_chart(visit, loops):
    tab = visit(loops, trainingFilter="unproven")
    chart = tab.chart().drawn()
    expect(chart.card).to_contain_text("Epochs are assumed for 2 trainings")
    chart.button("Set the epoch length").click()
    for length in (37, 41):
        place = chart.card.get_by_role("group", name=f"unproven-{length}")
        expect(place.get_by_role("code")).to_have_text("Loss/val")
        expect(place.get_by_label("Steps per epoch")).to_have_attribute("placeholder", str(length))
        enter(place, "Steps per epoch", length)
        expect(tab.button(f"given: timeline of unproven-{length}")).to_be_visible()
    expect(tab.text("assumed")).to_have_count(0)


def test_one_batch_size_is_offered_only_where_epochs_are_equally_long(visit, loops):
    tab = visit(loops, axis="samples", trainingFilter="bs8")
    request = tab.frame.get_by_role("region", name="Missing for")
    expect(request.locator("label")).to_have_text(["Dataset size", "Batch size"])
    tab.field("Filter trainings").fill("bs")
    expect(request.locator("label")).to_have_text(["Dataset size"])


def test_what_was_entered_for_many_is_undone_at_once(visit, loops):
    tab = visit(loops, axis="samples", trainingFilter="bs")
    request = tab.frame.get_by_role("region", name="Missing for")
    enter(request, "Dataset size", 296)
    expect(request).to_be_hidden()
    assert [row["Samples"] for row in tab.table()] == [str(3 * 296)] * 3
    expect(tab.text("Dataset size: 296, entered for 3 trainings")).to_be_visible()
    tab.button("Undo").click()
    expect(request).to_contain_text("holds for 3 trainings")


def test_best_epoch_gives_the_number_of_a_log_that_counts_from_zero(visit, loops):
    tab = visit(loops, only=["bs16"])
    expect(tab.best).to_contain_text("at epoch 3 (logged as epoch 2).")
    expect(tab.best.get_by_title("logged as epoch 2")).to_have_text("3")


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
    expect(tab.timeline("svgp")).to_contain_text("Only this URL holds the changes to svgp.")
    run_shown_command(tab, "svgp")
    expect(browse(url).trainings).to_contain_text("given")


def test_resumed_training_is_offered_a_join_that_can_be_kept_and_undone(browse, serve, tmp_path):
    logdir = shutil.copytree(CORPUS / "lightning-resume", tmp_path / "logs")
    url, first = serve(f"--logdir={logdir}"), "lightning_logs/version_0"
    tab = browse(url)
    expect(tab.trainings).to_have_count(2)
    tab.button("Join into one line").click()
    expect(tab.trainings).to_have_count(1)
    expect(tab.checkbox(f"{first} + version_1")).to_be_checked()
    expect(tab.best.get_by_role("rowheader")).to_have_text(f"{first} + version_1")
    assert [point["Epoch"] for point in tab.chart().walk()] == list("123456")
    run_shown_command(tab, first)

    tab = browse(url)
    expect(tab.trainings).to_have_count(1)
    tab.button(f"timeline of {first}").click()
    tab.button("Separate").click()
    expect(tab.trainings).to_have_count(2)


def test_one_click_takes_a_rival_and_the_command_keeps_it(browse, serve, tmp_path):
    Log(tmp_path).train([1, 2, 3], length=37, epoch_tag=False)
    url = serve(f"--logdir={tmp_path}")
    tab = browse(url)
    tab.button("assumed: timeline of exp").click()
    panel = tab.timeline("exp")
    expect(panel.get_by_title("For it").filter(has_text="37 steps")).to_be_visible()
    panel.get_by_text("Other readings").click()
    panel.get_by_role("group", name="counted from 1").get_by_role("button").click()
    tab.chart().wait_for_end("111")
    command = panel.locator("pre").inner_text()
    panel.get_by_role("button", name="Back to the likeliest").click()
    tab.chart().wait_for_end("3")
    run_commands(command)
    tab.chart().wait_for_end("111")
    assert only(tmp_path).timeline.evidence.startswith("As given: The steps")


def test_rules_and_having_no_epochs_are_set_in_the_tab_and_kept(browse, serve, tmp_path):
    Log(tmp_path).train([1, 2, 3], length=37, epoch_tag=False)
    tab = browse(serve(f"--logdir={tmp_path}"))
    tab.button("timeline of exp").click()
    panel = tab.timeline("exp")
    panel.get_by_text("Rules per tag").click()
    panel.get_by_label("Tags").fill("dev/*")
    panel.get_by_label("Split").fill("it's ood")
    panel.get_by_role("button", name="Add the rule").click()
    expect(tab.best).to_contain_text("it's ood")
    panel.get_by_label("It has no epochs").check()
    expect(tab.option("Step")).to_be_checked()
    expect(tab.frame.get_by_role("region", name="Missing for")).to_have_count(0)
    run_shown_command(tab, "exp")
    kept = only(tmp_path)
    assert "epoch" not in kept.timeline.ramps
    assert {one.split for one in kept.streams} == {"train", "it's ood"}


def test_a_tie_is_joined_only_to_the_partner_that_the_user_picks(browse, serve, tmp_path):
    train(train(train(Log(tmp_path), "a", range(1, 5)), "b", range(1, 5)), "c", range(5, 7))
    tab = browse(serve(f"--logdir={tmp_path}"))
    expect(tab.button("Join into one line")).to_have_count(0)
    tab.text("do not tell from which").get_by_role("button", name="b").click()
    expect(tab.checkbox("b + c")).to_be_checked()
    run_shown_command(tab, "b")
    assert list(trainings(tmp_path)) == ["a", "b"]


def test_the_commands_keep_a_number_for_just_the_trainings_that_got_it(browse, serve, tmp_path):
    twice(tmp_path)
    for run in ("other", "third"):
        for step in range(1, 76):
            Log(tmp_path).add("loss", 1, step, run)
    tab = browse(address(serve(f"--logdir={tmp_path}"), only=["exp#2", "other"]))
    enter(tab.frame.get_by_role("region", name="Missing for"), "Steps per epoch", 25)
    entered = tab.frame.get_by_role("region", name="Entered for several")
    entered.get_by_text("Keep it with the logs").click()
    run_commands(entered.locator("pre").inner_text())
    assert last_epochs(tmp_path) == {"exp": None, "exp#2": 2, "other": 3, "third": None}


def test_trainings_in_the_root_are_called_after_its_folder(browse, serve, tmp_path):
    twice(tmp_path)
    tab = browse(serve(f"--logdir={tmp_path}/exp/"))
    expect(tab.frame.get_by_role("region", name="Missing for")).to_contain_text("exp and exp#2 are")
    tab.field("Filter trainings").fill("exp#2")
    expect(tab.trainings).to_have_count(1)
    tab.button("timeline of exp#2").click()
    enter(tab.timeline("exp#2"), "Steps per epoch", 25)
    expect(tab.best.get_by_role("rowheader")).to_have_text("exp#2")
    run_shown_command(tab, "exp#2")
    assert last_epochs(tmp_path / "exp") == {".": None, ".#2": 2}
    with tab.page.expect_download() as started:
        tab.button("Report").click()
    started.value.save_as(tmp_path / "report.html")
    tab.page.goto((tmp_path / "report.html").as_uri())
    expect(Tab(tab.page).checkbox("exp#2")).to_be_checked()


def test_the_name_and_what_came_of_an_entry_stay_in_sight_in_a_low_window(visit, corpus):
    tab = visit(corpus("loop-crash"), height=600)
    tab.button("timeline of exp").click()
    panel = tab.timeline("exp")
    panel.get_by_text("Other readings").click()
    enter(panel, "Batch size", 8)
    expect(panel.locator("pre")).to_be_in_viewport()
    expect(panel.get_by_role("heading")).to_be_in_viewport()
    enter(panel, "Batch size", 0)
    expect(panel.get_by_role("alert")).to_be_in_viewport()
