/** Colours stay with a training while others come and go: the browser remembers them by logdir. */

import { computed, effect, signal } from "@preact/signals";
import { loading } from "../follow";
import { dark } from "../host";
import { colourAt } from "../palette";
import { overview } from "../state";
import { groupOf, groups } from "./selection";

const slots = signal(new Map<string, number>());

/** Known trainings keep their slots; new ones take the lowest that are free. */
function assigned(names: string[], known: Map<string, number>): Map<string, number> {
  const taken = new Set(names.map((name) => known.get(name)));
  const result = new Map<string, number>();
  let free = 0;
  for (const name of new Set(names)) {
    while (taken.has(free)) free++;
    result.set(name, known.get(name) ?? free++);
  }
  return result;
}

export function rememberColours(): void {
  effect(() => {
    if (!overview.value) return;
    const key = `epochs.colours:${overview.value.logdir}`;
    const known = new Map<string, number>(JSON.parse(localStorage.getItem(key) ?? "[]"));
    const names = overview.value.trainings.filter(({ empty }) => !empty).map(({ name }) => name);
    if (names.every((name) => slots.peek().has(name))) return;
    // During a load, a training that is absent may be yet to come.
    slots.value = assigned(loading.peek() ? [...known.keys(), ...names] : names, known);
    localStorage.setItem(key, JSON.stringify([...slots.peek()]));
  });
}

/** The colour of a training or a group. A group and its members have that of the first member. */
export const colourOf = computed(() => {
  const [slot, members, group, isDark] = [slots.value, groups.value, groupOf.value, dark.value];
  return (name: string) => {
    const first = members.get(group.get(name) ?? name)?.[0] ?? name;
    return colourAt(slot.get(first) ?? 0, isDark);
  };
});
