import assert from "node:assert/strict";
import { test } from "node:test";
import cases from "../../tests/cases/numbers.json";
import { formatPoint, formatPosition, formatSpan, formatValue, listed } from "../src/format";

const writers = { values: formatValue, places: formatPosition, spans: formatSpan, lists: listed };

for (const [kind, write] of Object.entries(writers)) {
  test(`${kind} are written as the commands write them`, () => {
    const given = cases[kind].map((one) => one.slice(0, -1));
    assert.deepEqual(
      given.map((one) => [...one, write(...one)]),
      cases[kind],
    );
  });
}

test("the tooltip tells apart two times of a long training", () => {
  assert.equal(formatPoint("time", 90_060), "1d 1h 1m");
  assert.equal(formatPoint("time", 90_612.5, ["time"]), "≈1d 1h 10m 12.5s");
});
