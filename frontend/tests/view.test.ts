import assert from "node:assert/strict";
import { test } from "node:test";
import links from "../../tests/cases/links.json";
import { choicesIn, choose, chosen, linkTo } from "../src/view";

const PAGE = "http://localhost:6006/";

for (const { about, hash, choices } of links) {
  test(`a link is read, and written so that it reads the same: ${about}`, () => {
    choose(choicesIn(PAGE + hash));
    assert.deepEqual(chosen(), choices);
    const link = linkTo(PAGE, chosen());
    assert.doesNotMatch(link, /["$`!\\ ]/);
    choose(choicesIn(link));
    assert.deepEqual(chosen(), choices);
  });
}

test("a link keeps the keys of other tabs", () => {
  const link = linkTo(`${PAGE}#scalars&tagFilter=a&p.epochs.axis=time`, { logX: true });
  assert.equal(link, `${PAGE}#scalars&tagFilter=a&p.epochs.logX=true`);
});
