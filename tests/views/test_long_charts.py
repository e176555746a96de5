"""Charts of streams that are longer than a block, and so are never copied whole."""

import tracemalloc

import numpy as np
import pytest

from tb_epochs_plugin.model.timeline import IDENTITY, Ramp, Timeline
from tb_epochs_plugin.model.training import Origin, Stream, Training
from tb_epochs_plugin.views.charts.chart import ChartView, chart
from tb_epochs_plugin.views.charts.decimation import Window, extremes, not_finite
from tb_epochs_plugin.views.values.long_columns import BLOCK, finite_means, search

LOSS = ("loss", False)
POINTS, EPOCH = 4_000_000, 100_000
SPIKES = {BLOCK - 1: 9, BLOCK: -9, 2_345_678: 7}


@pytest.fixture(scope="module")
def long() -> Training:
    ramps = {"step": IDENTITY, "epoch": Ramp.line(0, EPOCH, 1, exact=True)}
    timeline = Timeline("given", "", ramps, (0, POINTS / EPOCH))
    value = (np.arange(POINTS) % 2).astype(np.float32)
    value[list(SPIKES)] = list(SPIKES.values())
    value[3_000_000:] = np.nan
    tick = np.arange(1, POINTS + 1)
    stream = Stream("train", "loss", "batch", timeline, tick, value, tick, (Origin(0, ".", "l"),))
    return Training(timeline, (stream,), (1, POINTS), name="long")


@pytest.mark.parametrize("grouped", [False, True])
def test_a_chart_takes_less_memory_than_one_column(long, grouped):
    alone, groups = ([], {"twins": [long, long]}) if grouped else ([long], {})
    tracemalloc.start()
    lines = chart(ChartView(LOSS, "epoch", Window(500), alone, groups, smoothing=2))["lines"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < long.streams[0].value.nbytes
    assert [line["per"] for line in lines] == ["batch", "epoch"]
    for line in lines:
        assert line["smooth"] == pytest.approx(0.5, abs=0.002)


def test_every_spike_and_the_divergence_show(long):
    line, _ = chart(ChartView(LOSS, "epoch", Window(500), [long]))["lines"]
    drawn = dict(zip((line["at"]["step"] - 1).tolist(), line["y"].tolist(), strict=True))
    assert SPIKES.items() <= drawn.items()
    assert max(drawn) + 1 == line["marks"][0]["at"]["step"] - 1 == 3_000_000


@pytest.mark.parametrize("seed", range(3))
def test_blocks_give_what_the_whole_column_gives(seed):
    random = np.random.default_rng(seed)
    x = np.sort(random.integers(1, BLOCK, 3 * BLOCK + 5))
    y = random.normal(size=len(x))
    y[random.integers(len(x), size=40)] = random.choice([np.nan, np.inf, -np.inf], 40)
    values = np.sort(random.integers(-9, BLOCK + 9, 50)).astype(float)
    for side in ("left", "right"):
        assert (search(x, values, side) == np.searchsorted(x, values, side)).all()

    window = Window(60, (values[5], values[-5]))
    part = window.visible(x)
    starts = window.column_starts(x, part)
    ends = np.append(starts[1:], part.stop)
    columns = [np.ma.masked_invalid(y[start:end]) for start, end in zip(starts, ends, strict=True)]
    peaks = {
        start + at
        for start, c in zip(starts, columns, strict=True)
        for at in (c.argmin(), c.argmax())
    }
    assert set(extremes(x, y, window)) == peaks | {part.start, part.stop - 1}
    assert finite_means(y, starts, ends) == pytest.approx([column.mean() for column in columns])
    assert not_finite(x, y, Window(60)).tolist() == np.flatnonzero(~np.isfinite(y)).tolist()
