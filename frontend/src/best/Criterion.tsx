/** What the table ranks by. */

import { batch } from "@preact/signals";
import { isFound } from "../metrics/Sections";
import { view } from "../view";
import { candidates, rankBy } from "./question";
import type { Best } from "./reply";

/** More metrics than this are reached through the metric filter. */
const MAX_OPTIONS = 200;

export function Options({ names }: { names: string[] }) {
  return [...new Set(names)].map((name) => (
    <option key={name} value={name}>
      {name}
    </option>
  ));
}

export function Criterion({ metric, split, splits, lower_is_better, select_on }: Best) {
  const found = candidates.value.filter(isFound);
  const options = found.slice(0, MAX_OPTIONS).map(({ name }) => name);
  return (
    <div class="criterion">
      <select
        aria-label="Split to rank by"
        value={split}
        onChange={({ currentTarget }) =>
          batch(() => {
            view.bestSplit.value = currentTarget.value;
            view.selectOn.value = null;
          })
        }
      >
        <Options names={[...splits, split]} />
      </select>
      <select
        aria-label="Metric to rank by"
        value={metric}
        onChange={({ currentTarget }) => rankBy(currentTarget.value)}
      >
        <Options names={options.includes(metric) ? options : [metric, ...options]} />
        {found.length > MAX_OPTIONS && <option disabled>Filter the metrics for more</option>}
      </select>
      <button
        type="button"
        class="link"
        title="Flip"
        onClick={() =>
          batch(() => {
            rankBy(metric);
            view.lowerIsBetter.value = !lower_is_better;
          })
        }
      >
        {lower_is_better ? "lower" : "higher"} is better
      </button>
      {(select_on !== split || view.selectOn.value !== null) && (
        <label class="live">
          at the best epoch on{" "}
          <select
            aria-label="Split to choose the epoch on"
            value={select_on}
            onChange={({ currentTarget }) => {
              view.selectOn.value = currentTarget.value;
            }}
          >
            <Options names={[...splits, select_on]} />
          </select>
        </label>
      )}
    </div>
  );
}
