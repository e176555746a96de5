/** Everything that the user has chosen, as tb_epochs_plugin/settings/view.py describes it. */

import { batch, type Signal, signal } from "@preact/signals";
import type { Axis } from "./api";
import type { Check } from "./checks";
import { CHOICES, type View } from "./generated/view";

export type { Limits, Range } from "./checks";
export type { View };

export const AXES: Axis[] = ["epoch", "step", "samples", "time"];
/** The URL's hash is `#tab&key=value&…`, and TensorBoard's other tabs keep their keys in it too. */
const [TAB, PREFIX] = ["epochs", "p.epochs."];

type Choice<T> = Signal<T> & { initial: T; accepts: Check };

const choices = Object.entries(CHOICES).map(
  ([key, [initial, accepts]]): [string, Choice<unknown>] => [
    key,
    Object.assign(signal(initial), { initial, accepts }),
  ],
);

export const view = Object.fromEntries(choices) as { [Key in keyof View]: Choice<View[Key]> };

/** Add `item` to a list, or take it out. */
export function toggle(list: Signal<string[]>, item: string): void {
  const others = list.value.filter((other) => other !== item);
  list.value = others.length < list.value.length ? others : [...others, item];
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** JSON, but a text goes without quotes where it reads back the same. */
function written(value: unknown): string {
  return typeof value === "string" && parsed(value) === value ? value : JSON.stringify(value);
}

/** The choices that differ from their defaults, apart from those `without`. */
export function chosen(without: (keyof View)[] = []): Partial<View> {
  return Object.fromEntries(
    choices
      .filter(([key]) => !without.includes(key as keyof View))
      .filter(([, { value, initial }]) => written(value) !== written(initial))
      .map(([key, { value }]) => [key, value]),
  );
}

/** What is absent or malformed takes its default. */
export function choose(saved: Record<string, unknown>): void {
  batch(() => {
    for (const [key, choice] of choices) {
      const next = choice.accepts(saved[key]) ? saved[key] : choice.initial;
      if (written(next) !== written(choice.peek())) choice.value = next;
    }
  });
}

export function choicesIn(link: string): Record<string, unknown> {
  const saved = new URLSearchParams(new URL(link).hash.slice(1));
  return Object.fromEntries(
    choices.map(([key]) => [key, parsed(saved.get(PREFIX + key) ?? "null")]),
  );
}

/** `address` with these choices in place of its own. In double quotes, any shell passes it on. */
export function linkTo(address: string, some: Partial<View>): string {
  const url = new URL(address);
  const others = url.hash.slice(1).split("&");
  const [tab, ...kept] = others.filter((part) => !part.startsWith(PREFIX));
  const ours = Object.entries(some).map(
    ([key, value]) =>
      `${PREFIX}${key}=${encodeURIComponent(written(value)).replaceAll("!", "%21")}`,
  );
  url.hash = [tab || TAB, ...kept, ...ours].join("&");
  return url.href;
}
