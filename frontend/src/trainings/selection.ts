/** Which trainings are listed, shown and drawn. */

import { batch, computed } from "@preact/signals";
import type { Training } from "../api";
import { scene, trainingNamed, trainings } from "../state";
import { toggle, view } from "../view";

export const MAX_DRAWN = 100;

const named = (names: string[] = []) =>
  names.flatMap((name) => trainingNamed.value.get(name) ?? []);
/** A training also answers to the names of those that were joined to it. */
const partsOf = ({ name, joined }: Training) => [name, ...joined.map((part) => part.name)];

export const matching = computed(() => named(scene.value?.listed));
export const shown = computed(() => named(scene.value?.shown));
export const shownNames = computed(() => shown.value.map(({ name }) => name));
export const groups = computed(() => new Map(scene.value?.groups));

export const isTicked = computed(() => {
  const only = view.only.value;
  const names = new Set(only ?? view.hidden.value);
  return (training: Training) =>
    only ? partsOf(training).some((name) => names.has(name)) : !names.has(training.name);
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
  const lines = scene.value?.lines.slice(0, scene.value.most_lines) ?? [];
  const together = [...groups.value].filter(([name]) => lines.includes(name));
  const trainings = lines.filter((name) => !groups.value.has(name));
  return {
    trainings,
    groups: Object.fromEntries(together),
    members: [...trainings, ...together.flatMap(([, members]) => members)],
  };
});

export function tick(training: Training): void {
  const only = view.only.value;
  if (only === null) toggle(view.hidden, training.name);
  else if (!isTicked.value(training)) view.only.value = [...only, training.name];
  else view.only.value = only.filter((name) => !partsOf(training).includes(name));
}

/** Tick or untick the trainings that pass the filter, and leave the others as they are. */
export function tickListed(on: boolean): void {
  if (matching.value.length === trainings.value.length) {
    tickOnly(on ? null : []);
    return;
  }
  const listed = new Set(matching.value.flatMap(partsOf));
  const only = view.only.value;
  const others = (only ?? view.hidden.value).filter((name) => !listed.has(name));
  if (only === null) view.hidden.value = on ? others : [...others, ...listed];
  else view.only.value = on ? [...others, ...listed] : others;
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
