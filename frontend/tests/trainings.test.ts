import assert from "node:assert/strict";
import { beforeEach, test } from "node:test";
import { narrowTo } from "../src/trainings/filter";
import { give, givenInTab, takeBack } from "../src/trainings/given";
import { choose, view } from "../src/view";

beforeEach(() => choose({}));

test("showing only one value replaces the others of its setting", () => {
  view.trainingFilter.value = 'cnn LR = 0.01 lr=0.3 lr<1 note="a b" ';
  narrowTo("lr", "0.3");
  assert.equal(view.trainingFilter.value, 'cnn lr<1 note="a b" lr=0.3');
  narrowTo("note", "c d");
  assert.equal(view.trainingFilter.value, 'cnn lr<1 lr=0.3 note="c d"');
});

test("a second rule for a tag adds to the first", () => {
  give(["a"], { tags: { kl: { split: "dev" } } });
  give(["a"], { tags: { kl: { best: "lower" } }, batch_size: 8 });
  assert.deepEqual(givenInTab("a"), {
    batch_size: 8,
    tags: { kl: { split: "dev", best: "lower" } },
  });
});

test("what was only entered is cleared, and leaves nothing in the URL", () => {
  give(["a"], { tags: { kl: { best: "lower" } }, reading: "steps" });
  takeBack("a", [], { pattern: "kl" });
  takeBack("a", [], "reading");
  assert.deepEqual(view.given.value, []);
});

test("what is saved is taken back for all that share it", () => {
  const saved = [{ file: "epochs.json", given: { batch_size: 8 }, trainings: ["a", "b"] }];
  takeBack("a", saved, "batch_size");
  assert.deepEqual(["a", "b", "c"].map(givenInTab), [
    { batch_size: null },
    { batch_size: null },
    {},
  ]);
});
