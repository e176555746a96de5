/** What the user tells about a training, and the command that keeps it. */

import type { Given, Training } from "../api";
import { view } from "../view";

export function givenInTab(training: string): Given {
  return view.given.value.find(([name]) => name === training)?.[1] ?? {};
}

/** What holds for a training, whether it was given or read from the log. */
export function inForce({ given, steps_per_epoch }: Training): Given {
  return { steps_per_epoch: steps_per_epoch ?? undefined, ...given };
}

/** A field set to undefined is taken back. */
export function give(trainings: string[], change: Given): void {
  const all = new Map(view.given.value);
  for (const name of trainings) {
    const fields = Object.entries({ ...all.get(name), ...change }).filter(
      ([, value]) => value !== undefined,
    );
    if (fields.length > 0) all.set(name, Object.fromEntries(fields));
    else all.delete(name);
  }
  view.given.value = [...all];
}

function quoted(word: string): string {
  return /^[\w./:@%+=,-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

export function mapCommand(directory: string, given: Given): string {
  const flags = Object.entries(given).flatMap(([field, value]) => {
    const flag = field.replaceAll("_", "-");
    if (typeof value === "boolean") return value ? `--${flag}` : `--no-${flag}`;
    return [`--${flag}`, String(value)];
  });
  return ["tb-epochs", "map", directory, ...flags].map(quoted).join(" ");
}
