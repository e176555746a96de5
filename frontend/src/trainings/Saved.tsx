/** Which corrections are saved, and the command that saves the others. */

import type { Given, Rule, Saved } from "../api";
import { Command } from "../controls/Command";
import { IconButton } from "../controls/Icon";
import { count, exact } from "../format";
import { view } from "../view";
import { FIELDS } from "./GivenField";
import { changeOf, give, givenInTab, type Key, settingIn, sharing, takeBack } from "./given";

export function ruleInWords({ split, metric, counts, best }: Rule): string {
  const parts = [
    split && `split ${split}`,
    metric && `metric ${metric}`,
    counts && `counts ${counts}`,
    best && `${best} is better`,
  ];
  return parts.filter(Boolean).join(", ");
}

export function inWords(key: Key, value: unknown): string {
  if (typeof key !== "string") return `${key.pattern}: ${ruleInWords(value as Rule)}`;
  if (key === "has_epochs") return value ? "Has epochs" : "No epochs";
  if (key === "reading") return `Reading: ${value}`;
  if (key === "join") return `Continues ${value === true ? "another" : value || "nothing"}`;
  return `${FIELDS[key][0]}: ${typeof value === "number" ? exact(value) : value}`;
}

function keysOf({ tags, ...others }: Given): Key[] {
  return [
    ...(Object.keys(others) as Key[]),
    ...Object.keys(tags ?? {}).map((pattern) => ({ pattern })),
  ];
}

export function SavedFiles({ name, saved }: { name: string; saved: Saved[] }) {
  const entry = (given: Given, key: Key) => {
    const text = inWords(key, settingIn(given, key));
    const restore = () => give(sharing(saved, key), changeOf(key, undefined));
    return settingIn(givenInTab(name), key) === null ? (
      <p key={text} class="rule">
        <s>{text}</s>
        <button type="button" class="link" onClick={restore}>
          Restore
        </button>
      </p>
    ) : (
      <p key={text} class="rule">
        <span>{text}</span>
        <IconButton
          icon="close"
          label={`Take back ${text}`}
          onClick={() => takeBack(name, saved, key)}
        />
      </p>
    );
  };
  return saved.map(({ file, given, trainings }, at) => (
    <section key={at} class="saved" aria-label={`Saved in ${file}`}>
      <p>
        Saved{trainings.length > 1 && ` for ${count(trainings.length, "training")}`} in{" "}
        <code>{file}</code>
      </p>
      {keysOf(given).map((key) => entry(given, key))}
    </section>
  ));
}

export function SaveCommand() {
  return <Command name="map" choices={{ given: view.given.value }} />;
}
