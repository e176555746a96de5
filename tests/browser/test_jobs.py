"""States in the sidebar, and a logdir that has no event file."""

import time

from playwright.sync_api import expect

from tests.sweeps import write_training


def test_the_tab_opens_on_a_logdir_of_tables_and_follows_them(browse, serve, tmp_path):
    path = tmp_path / "exp" / "history.csv"
    path.parent.mkdir()
    path.write_text("epoch,loss,val_loss\n0,9,9.5\n1,8,8.5\n")
    tab = browse(serve(f"--logdir={tmp_path}"))
    chart = tab.chart()
    assert chart.press("End")["Epoch"] == "2"
    expect(tab.trainings.locator(".state")).to_have_count(0)
    with path.open("a") as file:
        file.write("2,nan,nan\n")
    expect(tab.trainings.locator(".state")).to_have_text("diverged")


def test_a_training_goes_silent_while_its_data_stays_as_it_is(browse, serve, tmp_path):
    write_training(tmp_path / "done", [3, 2], max_epochs=2)
    tab = browse(serve(f"--logdir={tmp_path}"))
    expect(tab.trainings.locator(".state")).to_have_text("finished")
    # Its 50 seconds ended 160 seconds ago, and its rhythm explains 168.
    write_training(tmp_path / "hung", [3, 2], start=time.time() - 210)
    expect(tab.trainings.locator(".state.silent")).to_contain_text("silent 3m", timeout=60_000)
