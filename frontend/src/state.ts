/** What the server told, and what follows from it and the view. */

import { batch, computed, signal } from "@preact/signals";
import type { Axis, Best, Overview } from "./api";
import { AXES, type Range, view } from "./view";

export const overview = signal<Overview | null>(null);
export const best = signal<(Best & { metric: string }) | null>(null);

/** The place on the axis that the pointer or the keyboard is at, in any chart. */
export const cursor = signal<number | null>(null);
/** The training that is pointed at in the list or the table. */
export const stressed = signal<string | null>(null);
/** The training whose timeline is open in the sidebar. */
export const inspected = signal<string | null>(null);

export const given = computed(() => Object.fromEntries(view.given.value));
export const trainings = computed(() => overview.value?.trainings ?? []);
export const trainingNamed = computed(() => new Map(trainings.value.map((t) => [t.name, t])));
export const metrics = computed(() => overview.value?.metrics ?? []);
export const splits = computed(() => overview.value?.splits ?? []);

/** A training's name for a reader: `.` and `.#2` are called after the logdir's folder. */
export function readable(name: string): string {
  const folder = overview.value?.folder;
  if (!folder || !/^\.(#\d+)?$/.test(name)) return name;
  const called = folder + name.slice(1);
  return trainingNamed.value.has(called) ? `../${called}` : called;
}

export const axes = computed(() => [...AXES, ...(overview.value?.axes ?? [])]);

/** Epochs; but tokens for language models that see their data once, and else steps. */
const usualAxis = computed<Axis>(() => {
  const withData = trainings.value.filter(({ empty }) => !empty);
  const isShort = withData.every(({ end }) => (end.epoch ?? 0) < 1);
  if (isShort && withData.length > 0 && withData.every(({ end }) => end.tokens)) return "tokens";
  return withData.some(({ missing }) => !missing.epoch) ? "epoch" : "step";
});

export const axis = computed<Axis>(() => {
  const chosen = view.axis.value;
  return chosen !== null && axes.value.includes(chosen) ? chosen : usualAxis.value;
});

/** A zoom is in axis units, so it fixes an axis that was left to the data. */
export function zoomTo(range: Range | null): void {
  batch(() => {
    if (range) view.axis.value = axis.value;
    view.zoom.value = range;
  });
}
