"""Corrections in the tab are saved, listed with their file, and taken back."""

import json

from playwright.sync_api import expect

from tests.browser.tab import address
from tests.browser.test_timelines import enter, run_shown_command
from tests.logs import Log, trainings
from tests.model.test_joins import parts, train
from tests.test_map import by_step, given


def test_a_saved_rule_and_reading_are_named_and_taken_back(browse, serve, tmp_path):
    Log(tmp_path).train([1, 2, 3], length=37, epoch_tag=False)
    tab, file = browse(serve(f"--logdir={tmp_path}")), tmp_path / "exp" / "epochs.json"
    tab.button("timeline of exp").click()
    panel = tab.timeline("exp")
    panel.get_by_text("Other readings").click()
    panel.get_by_role("group", name="counted from 1").get_by_role("button").click()
    panel.get_by_text("Rules per tag").click()
    for field, text in (("Split", "ood"), ("Metric", "error")):
        panel.get_by_label("Tags").fill("dev/*")
        panel.get_by_label(field).fill(text)
        panel.get_by_role("button", name="Add the rule").click()
        expect(panel.get_by_label("Tags")).not_to_be_focused()
    expect(panel).to_contain_text("split ood, metric error")
    run_shown_command(tab, "exp")
    saved = panel.get_by_role("region", name=f"Saved in {file}")
    expect(saved).to_contain_text("dev/*: split ood, metric error")
    expect(panel).not_to_contain_text("Only this URL")
    tab.chart("loss").wait_for_end("111")

    panel.get_by_role("button", name="Back to the likeliest").click()
    tab.chart("loss").wait_for_end("3")
    saved.get_by_role("button", name="Take back dev/*").click()
    expect(tab.checkbox("dev")).to_be_visible()
    expect(saved.get_by_role("button", name="Restore")).to_have_count(2)
    assert file.exists()
    run_shown_command(tab, "exp")
    expect(saved).to_have_count(0)
    assert not file.exists()


def test_a_correction_goes_to_all_shown_and_a_wrong_field_spoils_no_other(browse, serve, tmp_path):
    by_step(tmp_path, "a", "b", "c")
    tab = browse(address(serve(f"--logdir={tmp_path}"), hidden=["c"]))
    tab.button("timeline of a").click()
    panel = tab.timeline("a")
    enter(panel, "Steps per epoch", 20)
    panel.get_by_role("button", name="Apply to all 2 shown trainings").click()
    enter(panel, "Batch size", 0)
    expect(panel.get_by_role("alert")).to_contain_text("batch_size must be")
    expect(tab.trainings.locator(".source")).to_have_text(["given", "given", "unknown"])
    run_shown_command(tab, "a")
    assert given(tmp_path) == {"a": {"steps_per_epoch": 20}, "b": {"steps_per_epoch": 20}, "c": {}}


def test_a_join_keeps_the_ticked_training_and_a_saved_one_is_separated(browse, serve, tmp_path):
    train(train(train(Log(tmp_path), "a", range(1, 5)), "b", range(5, 7)), "c", range(5, 7))
    tab = browse(serve(f"--logdir={tmp_path}"))
    tab.button("Show only b").click()
    expect(tab.text("c continues")).to_have_count(0)
    tab.button("Join into one line").click()
    expect(tab.checkbox("a + b")).to_be_checked()
    tab.chart().wait_for_end("6")
    run_shown_command(tab, "a")
    assert json.loads((tmp_path / "b" / "epochs.json").read_text()) == {
        "trainings": {"#1": {"join": True}}
    }

    tab = browse(tab.page.url.partition("#")[0])
    expect(tab.trainings).to_have_count(2)
    expect(tab.button("Join into one line")).to_have_count(0)
    tab.button("timeline of a").click()
    tab.button("Separate").click()
    run_shown_command(tab, "a")
    assert parts(trainings(tmp_path)) == {"a": [], "b": [], "c": []}
