/** What the server told, and what follows from it and the view. */

import { batch, computed, signal } from "@preact/signals";
import type { Axis, Overview, Scene } from "./api";
import type { Best } from "./best/reply";
import { AXES, type Range, view } from "./view";

export const overview = signal<Overview | null>(null);
export const scene = signal<Scene | null>(null);
/** The view has changed, and its scene is on the way. */
export const staging = signal(false);
export const best = signal<Best | null>(null);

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

export const looks = computed(() => new Map(scene.value?.looks));

/** A training's name for a reader: `.` and `.#2` are called after the logdir's folder. */
export function readable(name: string): string {
  return scene.value?.called.find(([own]) => own === name)?.[1] ?? name;
}

export const axes = computed(() => [...AXES, ...(overview.value?.axes ?? [])]);

export const axis = computed<Axis>(() => {
  const chosen = view.axis.value;
  if (chosen !== null && axes.value.includes(chosen)) return chosen;
  return scene.value?.usual_axis ?? "epoch";
});

/** A zoom is in axis units, so it fixes an axis that was left to the data. */
export function zoomTo(range: Range | null): void {
  batch(() => {
    if (range) view.axis.value = axis.value;
    view.zoom.value = range;
  });
}
