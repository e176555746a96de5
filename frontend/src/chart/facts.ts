import { trainingNamed } from "../state";
import { groups, orderOf } from "../trainings/selection";
import { titleOf } from "../trainings/titles";
import type { Figure } from "./figure";
import type { Facts } from "./notes";

export const LOG_CUT = "A log scale cannot show values of zero or less.";

/** A figure with what the page knows of its trainings, which are named in the list's order. */
export function factsOf(figure: Figure): Facts {
  const order = orderOf.value;
  return {
    ...figure,
    traces: figure.traces.toSorted((a, b) => order(a.line.training) - order(b.line.training)),
    titleOf,
    assumedIn: (line) =>
      (groups.value.get(line) ?? [line]).filter(
        (name) => trainingNamed.value.get(name)?.source === "assumed",
      ),
  };
}
