/** The tab's rules, on the cases that the figure's run too. */

import assert from "node:assert/strict";
import { test } from "node:test";
import cases from "../../tests/cases/charts.json";
import { figureOf } from "../src/chart/figure";
import { caption } from "../src/chart/notes";

function lineOf(brief) {
  const { y, low, high, members, nan = [], member = null } = brief;
  return {
    ...{ training: "a", split: "train", per: "epoch", abandoned: false, estimated: [] },
    ...{ points: y.length, smooth: null, percentiles: null, ...brief },
    x: y.map((_, i) => i + 1),
    group: members ? { low, high, members } : null,
    breaks: members ? [] : nan,
    marks: nan.map((x) => ({ x, member })),
  };
}

function figureFor(one) {
  const lines = one.lines.map(lineOf);
  const extent = [1, Math.max(...lines.flatMap(({ x, breaks }) => [...x, ...breaks]))];
  const figure = figureOf(
    { lines, extent, unplaced: one.unplaced ?? [], boundaries: [] },
    {
      query: { axis: one.axis ?? "epoch", band: one.band, smoothing: one.smoothing },
      zoom: one.zoom ?? null,
      yLimits: one.limits ?? null,
      target: one.target ?? null,
      logY: one.log ?? false,
      fitOutliers: one.everything ?? false,
      isLoss: one.is_loss ?? false,
      colourOf: () => "",
      dashOf: () => [],
      restartsOf: () => [],
      best: null,
    },
  );
  return { lines, figure };
}

function withMargin(holds, log) {
  const [low, high] = log ? holds.map(Math.log) : holds;
  const ends = [low - 0.07 * (high - low), high + 0.07 * (high - low)];
  return log ? ends.map(Math.exp) : ends;
}

const rounded = (ends) => ends.map((end) => end.toPrecision(9));

for (const one of cases) {
  test(one.about, () => {
    const { lines, figure } = figureFor(one);
    const range = one.holds ? withMargin(one.holds, one.log) : one.range;
    if (range) assert.deepEqual(rounded(figure.y.range), rounded(range));
    if (one.faint) {
      const faint = figure.traces.filter(({ faint, line }) => faint && !line.abandoned);
      assert.deepEqual(
        faint.map(({ line }) => lines.indexOf(line)),
        one.faint,
      );
    }
    if (one.caption) {
      const titleOf = (name) => name.toUpperCase();
      const assumedIn = (name) => (one.assumed?.includes(name) ? [name] : []);
      assert.deepEqual(caption({ ...figure, titleOf, assumedIn }), one.caption);
    }
  });
}

test("triangles of many outliers keep their distance, and the highest has one", () => {
  const y = Array.from({ length: 1000 }, (_, i) => (i % 2) + (i % 20 === 7 ? 1000 + i : 0));
  const { outliers } = figureFor({ lines: [{ per: "batch", y }] }).figure;
  const places = outliers.map(({ x }) => x).sort((a, b) => a - b);
  assert.equal(places.at(-1), 988);
  assert.ok(places.length > 10 && places.every((x, i) => i === 0 || x - places[i - 1] >= 40));
});
