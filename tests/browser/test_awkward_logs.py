"""Huge logdirs, damaged files, and names or patterns that could do harm."""

import pytest
from playwright.sync_api import expect

from tests.browser.logs import scalars, write_events

NAMES = ["__proto__", "constructor", "<img src=x onerror=alert(1)>", "=cmd", "模型 1", "a" * 60]


@pytest.fixture(scope="module")
def awkward(shared, tmp_path_factory) -> str:
    logdir = tmp_path_factory.mktemp("awkward")
    for name in NAMES:
        values = ({tag: step * (i + 1) for i, tag in enumerate(NAMES)} for step in range(1, 9))
        path = write_events(logdir / name, map(scalars, range(1, 9), values))
    damaged = bytearray(path.read_bytes())
    damaged[len(damaged) // 2 + 30] ^= 0xFF
    path.write_bytes(damaged)
    (logdir / "epochs.json").write_text("{")
    return shared(logdir)


@pytest.mark.parametrize("name", NAMES[:4])
def test_names_stay_text(visit, awkward, name):
    tab = visit(awkward, metricFilter=name)
    tab.button(f"Show only {name}").click()
    tab.button(f"timeline of {name}").click()
    field = tab.timeline(name).get_by_label("Steps per epoch")
    field.fill("4")
    field.press("Enter")
    expect(tab.option("Epoch")).to_be_checked()
    end = tab.chart(name).press("End")
    assert (end["Training"], end["Epoch"]) == (name, "2")
    expect(tab.frame.locator("img")).to_have_count(0)


def test_skipped_data_and_broken_settings_are_named(visit, awkward):
    notices = visit(awkward).frame.get_by_role("region", name="Notices")
    expect(notices).to_contain_text("epochs.json")
    expect(notices).to_contain_text(f"{NAMES[-1]}/events.out.tfevents")


def test_pattern_cannot_hang_the_page(visit, awkward):
    tab = visit(awkward)
    field = tab.field("Filter trainings")
    field.fill("^(a+)+b$|cmd")
    expect(tab.trainings).to_contain_text(["=cmd"])
    expect(tab.trainings).to_have_count(1)
    field.fill("(.?){1000}" * 20)
    expect(tab.text("This pattern repeats too much")).to_be_visible()
    expect(visit(awkward, groupBy="a" * 201).text("at most 200 characters")).to_be_visible()


def test_of_2000_trainings_100_are_drawn_and_all_are_ranked(browse, serve, tmp_path):
    for i in range(2000):
        write_events(tmp_path / f"t{i}", [scalars(s, {"loss": 3000 - i - s}) for s in (1, 2)])
    tab = browse(serve(f"--logdir={tmp_path}", "--reload_interval=0"))
    expect(tab.text("The charts draw the best 100 of 2,000 trainings")).to_be_visible()
    tab.chart().expect_lines(100)
    expect(tab.best).to_contain_text("t1999 has the lowest train loss, 999,")
    assert tab.trainings.count() < 60
    assert len(tab.table()) < 60
    tab.frame.locator(".list").evaluate("list => list.scrollTop = list.scrollHeight")
    tab.button("Show only t1999").click()
    tab.chart().expect_lines(1)


def test_of_5000_metrics_only_those_on_screen_are_fetched(browse, serve, tmp_path):
    events = (scalars(s, {f"m{i}": s * s + i for i in range(5000)}) for s in (1, 2, 3))
    write_events(tmp_path / "exp", events)
    tab = browse(serve(f"--logdir={tmp_path}"))
    tab.chart("m0").drawn()
    fetched = "() => performance.getEntries().filter(e => e.name.endsWith('/chart')).length"
    assert tab.frame.locator("body").evaluate(fetched) <= 8
    assert tab.frame.locator("canvas").count() <= 8
    tab.button("Show more charts").click()
    assert tab.chart("m60").press("End")["Value"] == "69"
    tab.field("Filter metrics").fill("m4999")
    assert tab.chart("m4999").press("End")["Value"] == "5,008"
