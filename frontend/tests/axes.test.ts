import assert from "node:assert/strict";
import { test } from "node:test";
import { selected } from "../src/chart/drag";
import { xTicks } from "../src/chart/ticks";

const labels = (axis, range, log = false) => xTicks(axis, { range, log }, 1000).labels;

function assertHolds(found, wanted) {
  assert.deepEqual(
    wanted.filter((label) => found.includes(label)),
    wanted,
  );
}

test("time ticks keep the units of a clock in any zoom", () => {
  assertHolds(labels("time", [0, 200_000]), ["1d", "1d 12h", "2d"]);
  assertHolds(labels("time", [156_000, 156_400]), ["1d 19h 21m", "1d 19h 22m"]);
  assertHolds(labels("time", [100, 200_000], true), ["10m", "1h", "1d"]);
});

test("epoch ticks are whole, and sample ticks short", () => {
  assert.deepEqual(labels("epoch", [0, 3.1]), ["0", "1", "2", "3"]);
  assertHolds(labels("samples", [0, 2.1e6]), ["400K", "1.2M", "2M"]);
});

test("a label that the edge would cut is left out", () => {
  assert.equal(labels("epoch", [10.99, 11.0025]).at(-1), "11.002");
  assert.equal(labels("epoch", [10.99, 11.00201]).at(-1), "11.001");
});

test("a drag selects across, down, or a box however narrow", () => {
  const from = { left: 100, top: 100 };
  assert.deepEqual(selected(from, { left: 200, top: 110 }), { across: [100, 200], down: null });
  assert.deepEqual(selected(from, { left: 104, top: 20 }), { across: null, down: [20, 100] });
  assert.deepEqual(selected(from, { left: 114, top: 20 }), { across: [100, 114], down: [20, 100] });
  assert.equal(selected(from, { left: 102, top: 103 }), null);
});
