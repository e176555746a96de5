import json
from pathlib import Path

import pytest

from tb_epochs_plugin.settings.link import choices_of, view_in

CASES = json.loads((Path(__file__).parents[1] / "cases" / "links.json").read_text("utf-8"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["about"])
def test_a_link_is_read_as_the_tab_reads_it(case):
    view = view_in(f"http://localhost:6006/{case['hash']}")
    assert json.loads(json.dumps(choices_of(view))) == case["choices"]


def test_what_is_no_link_is_refused():
    with pytest.raises(ValueError, match="the tab's whole URL"):
        view_in("logs/exp")
