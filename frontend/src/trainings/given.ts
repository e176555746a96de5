/** What the user tells about a training. */

import type { Entered, Given, Rule, Saved, Training } from "../api";
import { view } from "../view";

export function givenInTab(training: string): Entered {
  return view.given.value.find(([name]) => name === training)?.[1] ?? {};
}

/** What holds for a training, whether it was given or read from the log. */
export function inForce({ given, steps_per_epoch }: Training): Given {
  return { steps_per_epoch: steps_per_epoch ?? undefined, ...given };
}

/** Without its undefined fields; and undefined itself if it has no other. */
function tidied<Fields extends object>(fields: Fields): Fields | undefined {
  const kept = Object.entries(fields).filter(([, value]) => value !== undefined);
  return kept.length > 0 ? (Object.fromEntries(kept) as Fields) : undefined;
}

/** Undefined clears what was entered, and null also takes back what is saved. Rules add up. */
export function give(trainings: string[], change: Entered): void {
  const all = new Map(view.given.value);
  for (const name of trainings) {
    const before = all.get(name);
    const tags = new Map<string, Rule | null | undefined>(Object.entries(before?.tags ?? {}));
    for (const [pattern, rule] of Object.entries(change.tags ?? {})) {
      tags.set(pattern, rule && { ...tags.get(pattern), ...rule });
    }
    const after = tidied({ ...before, ...change, tags: tidied(Object.fromEntries(tags)) });
    if (after) all.set(name, after);
    else all.delete(name);
  }
  view.given.value = [...all];
}

/** One setting, or one rule per tag. */
export type Key = Exclude<keyof Given, "tags"> | { pattern: string };

export function changeOf(key: Key, to: null | undefined): Entered {
  return typeof key === "string" ? { [key]: to } : { tags: { [key.pattern]: to } };
}

export function settingIn(given: Entered, key: Key): unknown {
  return typeof key === "string"
    ? given[key]
    : new Map(Object.entries(given.tags ?? {})).get(key.pattern);
}

/** The trainings for which a setting is saved together with this one's. */
export function sharing(saved: Saved[], key: Key): string[] {
  return saved.flatMap(({ given, trainings }) =>
    settingIn(given, key) === undefined ? [] : trainings,
  );
}

/** Take a setting back, whether it was entered or saved. */
export function takeBack(training: string, saved: Saved[], key: Key): void {
  const all = sharing(saved, key);
  if (all.length > 0) give(all, changeOf(key, null));
  else give([training], changeOf(key, undefined));
}
