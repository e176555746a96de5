import json

import numpy as np

from tb_epochs_plugin.views.text.json_text import to_json


def test_a_float32_is_short_and_reads_back_the_same():
    assert to_json(np.float32([0.1, 0, -2.5, np.nan])) == b"[0.1,0.0,-2.5,null]"
    values = np.random.default_rng(0).integers(0, 0x7F800000, 10_000, np.uint32).view(np.float32)
    assert (np.float32(json.loads(to_json(values))) == values).all()
