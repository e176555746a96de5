/** What a chart must say about itself. */

import type { Chart } from "../api";
import { listed } from "../format";
import { inspected, trainingNamed } from "../state";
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

function About({ trainings, text, action }: { trainings: string[]; text: string; action: string }) {
  const [first] = trainings;
  if (first === undefined) return null;
  const inspect = () => {
    inspected.value = first;
  };
  return (
    <p class="doubt">
      {text} {listed(trainings)}.{" "}
      <button type="button" class="link" onClick={inspect}>
        {action}
      </button>
    </p>
  );
}

export function Caveats({ name, chart, figure }: { name: string; chart: Chart; figure: Figure }) {
  const fitted = view.outliers.value.includes(name);
  return (
    <>
      <About trainings={assumedIn(figure)} text="Epochs are assumed for" action="Correct" />
      <About trainings={chart.unplaced} text="Not on this axis:" action="Supply it" />
      {figure.hasNonPositive && <p>A log scale cannot show values of zero or less.</p>}
      {(fitted || figure.outliers.length > 0) && (
        <button type="button" class="link" onClick={() => toggle(view.outliers, name)}>
          {fitted ? "Ignore outliers" : "Fit outliers"}
        </button>
      )}
    </>
  );
}
