/** What trainings are called on the page: "version_5 · lr 0.01 · batch 64". */

import { computed } from "@preact/signals";
import type { Difference } from "../api";
import { looks, overview, readable } from "../state";
import { view } from "../view";

/** A difference, with its place in each training's `hparams`. */
export type Setting = Difference & { index: number };

export const settings = computed<Setting[]>(() =>
  (overview.value?.differences ?? []).map((difference, index) => ({ ...difference, index })),
);

export const hasLabels = computed(() => settings.value.some(({ in_names }) => !in_names));

/** The name of a training or a group, without its settings. */
export const nameOf = (name: string) => looks.value.get(name)?.name ?? readable(name);
export const titleOf = (name: string) => looks.value.get(name)?.title ?? readable(name);

/** An empty text gives the training its own name back. */
export function rename(name: string, text: string): void {
  if (text === nameOf(name)) return;
  const others = view.renamed.value.filter(([other]) => other !== name);
  view.renamed.value = text ? [...others, [name, text]] : others;
}
