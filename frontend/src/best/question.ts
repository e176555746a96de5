/** What the table ranks by. The server fills in what the user has left open. */

import { batch, computed } from "@preact/signals";
import { shownMetrics } from "../metrics/shown";
import { axis, best, given, metrics } from "../state";
import { groups, shown, shownNames } from "../trainings/selection";
import { view } from "../view";
import type { BestQuery } from "./reply";

/** The metrics that can be ranked by. */
export const candidates = computed(() =>
  (shown.value.length > 0 ? shownMetrics : metrics).value.filter(({ histogram }) => !histogram),
);

export const question = computed<BestQuery>(() => ({
  given: given.value,
  trainings: shownNames.value,
  groups: Object.fromEntries(groups.value),
  metric: view.bestMetric.value,
  split: view.bestSplit.value,
  lower_is_better: view.lowerIsBetter.value,
  directions: Object.fromEntries(view.directions.value),
  select_on: view.selectOn.value,
  show: view.show.value,
  baseline: view.baseline.value,
  target: view.target.value,
  until: view.budget.value,
  axis: axis.value,
}));

/** Rank by a metric. The direction of the one before is kept for its return. */
export function rankBy(name: string): void {
  const before = view.bestMetric.value ?? best.value?.metric ?? name;
  const directions = new Map(view.directions.value);
  if (view.lowerIsBetter.value !== null) directions.set(before, view.lowerIsBetter.value);
  batch(() => {
    if (name !== before) view.target.value = null;
    view.bestMetric.value = name;
    view.lowerIsBetter.value = directions.get(name) ?? null;
    directions.delete(name);
    view.directions.value = [...directions];
    view.sortBy.value = null;
  });
}
