"""The figure's rules, on the cases that the tab's run too."""

import json
from pathlib import Path

import numpy as np
import pytest

from tb_epochs_plugin.plotting.caption import Facts, caption, span
from tb_epochs_plugin.plotting.traces import traces_of
from tb_epochs_plugin.plotting.y_range import Fit, y_range
from tb_epochs_plugin.views.text import digits

CHARTS, NUMBERS = (
    json.loads((Path(__file__).parents[1] / "cases" / name).read_text("utf-8"))
    for name in ("charts.json", "numbers.json")
)


def having(*keys):
    cases = [case for case in CHARTS if case.keys() & set(keys)]
    return pytest.mark.parametrize("case", cases, ids=lambda case: case["about"])


def line_of(brief):
    size, nans = len(brief["y"]), brief.get("nan", [])
    usual = {"training": "a", "split": "train", "per": "epoch", "abandoned": False, "estimated": []}
    band = {key: np.array(brief[key]) for key in ("low", "high", "members") if key in brief}
    return {
        **usual,
        "points": size,
        **brief,
        "x": np.arange(1, size + 1),
        "y": np.array(brief["y"], float),
        "smooth": np.array(brief["smooth"], float) if "smooth" in brief else None,
        "group": band or None,
        "percentiles": None,
        "breaks": [] if band else nans,
        "marks": [{"x": x, "member": brief.get("member")} for x in nans],
    }


def traces(case):
    return traces_of([line_of(brief) for brief in case["lines"]])


@having("holds", "range")
def test_the_y_range(case):
    fit = Fit(**{key: case[key] for key in vars(Fit()) if key in case})
    expected = case.get("range")
    if expected is None:
        low, high = np.log(case["holds"]) if fit.log else case["holds"]
        expected = low - 0.07 * (high - low), high + 0.07 * (high - low)
        expected = np.exp(expected) if fit.log else expected
    assert y_range(traces(case), case.get("zoom"), fit) == pytest.approx(tuple(expected))


@having("faint")
def test_which_lines_are_faint(case):
    assert [at for at, trace in enumerate(traces(case)) if trace.faint] == case["faint"]


@having("caption")
def test_the_caption(case):
    facts = Facts(
        axis=case.get("axis", "epoch"),
        smoothing=case.get("smoothing", 0),
        band=case.get("band", "deviation"),
        unplaced=case.get("unplaced", []),
        title_of=str.upper,
        assumed_in=lambda name: [name] * (name in case.get("assumed", [])),
    )
    assert list(caption(traces(case), facts)) == case["caption"]


@pytest.mark.parametrize(
    ("kind", "write"),
    [
        ("values", digits.value),
        ("places", digits.position),
        ("spans", span),
        ("lists", digits.listed),
    ],
)
def test_numbers_are_written_as_in_the_tab(kind, write):
    assert [[*case[:-1], write(*case[:-1])] for case in NUMBERS[kind]] == NUMBERS[kind]
