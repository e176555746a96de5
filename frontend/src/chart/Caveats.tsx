/** What a chart must say about itself. */

import type { Chart } from "../api";
import { count, listed } from "../format";
import { inspected, trainingNamed } from "../state";
import { Assumptions } from "../trainings/Assumptions";
import { groups } from "../trainings/selection";
import { toggle, view } from "../view";
import type { Figure } from "./figure";

/** The drawn trainings whose epochs are assumed, where the chart shows epochs. */
export function assumedIn({ axis, traces, boundaries }: Figure): string[] {
  if (axis !== "epoch" && boundaries.length === 0) return [];
  const names = traces.flatMap(({ line }) =>
    line.group ? (groups.value.get(line.training) ?? []) : line.training,
  );
  return [...new Set(names)].filter((name) => trainingNamed.value.get(name)?.source === "assumed");
}

function Assumed({ names }: { names: string[] }) {
  if (names.length === 0) return null;
  return (
    <div class="doubt">
      Epochs are assumed for {names.length === 1 ? names[0] : count(names.length, "training")}.{" "}
      <Assumptions names={names} />
    </div>
  );
}

function Unplaced({ names }: { names: string[] }) {
  const [first] = names;
  if (first === undefined) return null;
  const inspect = () => {
    inspected.value = first;
  };
  return (
    <p class="doubt">
      Not on this axis: {listed(names)}.{" "}
      {names.length === 1 && (
        <button type="button" class="link" onClick={inspect}>
          Supply it
        </button>
      )}
    </p>
  );
}

export function Caveats({ name, chart, figure }: { name: string; chart: Chart; figure: Figure }) {
  const fitted = view.outliers.value.includes(name);
  return (
    <>
      <Assumed names={assumedIn(figure)} />
      <Unplaced names={chart.unplaced} />
      {figure.hasNonPositive && <p>A log scale cannot show values of zero or less.</p>}
      {(fitted || figure.outliers.length > 0) && (
        <button type="button" class="link" onClick={() => toggle(view.outliers, name)}>
          {fitted ? "Ignore outliers" : "Fit outliers"}
        </button>
      )}
    </>
  );
}
