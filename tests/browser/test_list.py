"""The list of trainings: ticking, filtering, renaming and colours."""

import json
import shutil
import time
from urllib.parse import parse_qs

from playwright.sync_api import expect

from tests.browser.tab import address
from tests.sweeps import write_training


def test_the_top_checkbox_leaves_filtered_out_trainings_as_they_are(visit, study):
    tab = visit(study, trainingFilter="model-[0-2]")
    tab.checkbox("All trainings").uncheck()
    expect(tab.best).to_contain_text("No listed training is ticked.")
    tab.field("Filter trainings").fill("")
    expect(tab.text("7 of 10 trainings")).to_be_visible()
    tab.button("Show only model-9").click()
    tab.field("Filter trainings").fill("model-[0-2]")
    tab.checkbox("All trainings").check()
    tab.field("Filter trainings").fill("")
    expect(tab.text("4 of 10 trainings")).to_be_visible()


def test_the_filter_finds_a_joined_trainings_second_part(visit, corpus):
    joined = [["lightning_logs/version_1", {"join": True}]]
    tab = visit(corpus("lightning-resume"), given=joined, trainingFilter="version_1")
    expect(tab.trainings).to_contain_text(["version_0 + version_1"])


def test_a_new_name_shows_everywhere_lives_in_the_url_and_can_be_undone(visit, study):
    tab, name = visit(study), "<b>ours</b> & co"
    tab.button("Rename model-3").click()
    tab.page.keyboard.type(f"{name}\n")
    tab.page.wait_for_url("**renamed**")
    tab = visit(study, renamed=json.loads(parse_qs(tab.page.url)["p.epochs.renamed"][0]))
    expect(tab.best).to_contain_text(f"{name} has the lowest dev loss")
    tab.field("Filter trainings").fill("ours")
    tab.chart().expect_lines(2)
    assert tab.chart().press("Home")["Training"] == name
    tab.field("Filter trainings").fill("")
    tab.button("Rename model-3").click()
    tab.page.keyboard.press("Delete")
    tab.page.keyboard.press("Enter")
    expect(tab.best).to_contain_text("model-3 has the lowest dev loss")


def test_a_link_keeps_its_colours_once_a_training_was_added(serve, browse, tmp_path):
    for name in "bc":
        write_training(tmp_path / name, [1])
    tab = browse(serve(f"--logdir={tmp_path}"))
    tab.page.wait_for_url("**colours**")
    link, colours = tab.page.url, [tab.colour(name) for name in "bc"]
    write_training(tmp_path / "a", [1])
    expect(tab.trainings).to_have_count(3)
    colleague = browse(link)
    assert [colleague.colour(name) for name in "bc"] == colours
    assert colleague.colour("a") not in colours


def test_only_a_deleted_training_says_so_and_a_running_one_tells_its_end(serve, browse, tmp_path):
    write_training(tmp_path / "doomed", [3], lr=1)
    hours = {"step_seconds": 180, "start": time.time() - 2 * 3605}
    write_training(tmp_path / "running", [3, 2], lr=2, max_epochs=5, **hours)
    tab = browse(address(serve(f"--logdir={tmp_path}")))
    tab.button("Show only doomed").click()
    shutil.rmtree(tmp_path / "doomed")
    expect(tab.best).to_contain_text("Only doomed is ticked, and is no longer in the logdir.")
    tab.button("Show every training").click()
    expect(tab.best).to_contain_text("running has its lowest val loss")
    assert tab.trainings.locator(".state").inner_text() in ("≈3h left", "≈2h 59m left")
