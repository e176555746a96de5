/** Which trainings are listed, shown and drawn. */

import { batch, computed } from "@preact/signals";
import { compile, filterFor } from "../patterns";
import { trainings } from "../state";
import { toggle, view } from "../view";
import { grouped, SEED_PATTERN } from "./groups";

export const MAX_DRAWN = 100;

export const trainingFilter = computed(() => filterFor(view.trainingFilter.value));
export const groupPattern = computed(() => {
  const text = view.groupBy.value || (view.groupSeeds.value ? SEED_PATTERN : "");
  return text && compile(text);
});

export const matching = computed(() =>
  trainings.value.filter(({ name }) => trainingFilter.value.passes(name)),
);

export const isTicked = computed(() => {
  const only = view.only.value;
  const names = new Set(only ?? view.hidden.value);
  return (name: string) => names.has(name) === (only !== null);
});

export const shown = computed(() =>
  matching.value.filter(({ name, empty }) => !empty && isTicked.value(name)),
);
export const shownNames = computed(() => shown.value.map(({ name }) => name));

const NO_GROUPS = new Map<string, string[]>();

export const groups = computed(() => {
  const pattern = groupPattern.value;
  return typeof pattern === "string" ? NO_GROUPS : grouped(shownNames.value, pattern);
});

export const groupOf = computed(
  () => new Map([...groups.value].flatMap(([group, all]) => all.map((name) => [name, group]))),
);

/** Where a training or a group stands in the list, which the server sorts by name. */
export const orderOf = computed(() => {
  const [order, members] = [new Map(trainings.value.map(({ name }, i) => [name, i])), groups.value];
  return (name: string) => order.get(members.get(name)?.[0] ?? name) ?? 0;
});

/** The lines of every chart: groups, and the trainings outside them. */
export const drawn = computed(() => {
  const alone = shownNames.value.filter((name) => !groupOf.value.has(name));
  const together = [...groups.value].slice(0, MAX_DRAWN);
  const trainings = alone.slice(0, MAX_DRAWN - together.length);
  return {
    trainings,
    groups: Object.fromEntries(together),
    members: [...trainings, ...together.flatMap(([, members]) => members)],
  };
});

export function tick(name: string): void {
  const only = view.only.value;
  if (only === null) toggle(view.hidden, name);
  else view.only.value = only.includes(name) ? only.filter((n) => n !== name) : [...only, name];
}

/** Tick just these trainings; with null, all. */
export function tickOnly(names: string[] | null): void {
  batch(() => {
    view.only.value = names;
    view.hidden.value = [];
  });
}

export function isAlone(name: string): boolean {
  return view.only.value?.length === 1 && view.only.value[0] === name;
}
