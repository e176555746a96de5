/** What a chart must say about itself, each with the way to change it. */

import { count } from "../format";
import { inspected } from "../state";
import { Assumptions } from "../trainings/Assumptions";
import { titleOf } from "../trainings/titles";
import { toggle, view } from "../view";
import { factsOf, LOG_CUT } from "./facts";
import type { Figure } from "./figure";
import { method, unplaced } from "./notes";
import { limitY, yLimitsOf } from "./zoom";

function Assumed({ names }: { names: string[] }) {
  const [first] = names;
  if (first === undefined) return null;
  return (
    <div class="doubt">
      Epochs are assumed for {names.length === 1 ? titleOf(first) : count(names.length, "training")}
      . <Assumptions names={names} />
    </div>
  );
}

function Unplaced({ figure }: { figure: Figure }) {
  const [first, second] = figure.unplaced;
  if (first === undefined) return null;
  const inspect = () => {
    inspected.value = first;
  };
  return (
    <p class="doubt">
      {unplaced(factsOf(figure))}{" "}
      {second === undefined && (
        <button type="button" class="link live" onClick={inspect}>
          Supply it
        </button>
      )}
    </p>
  );
}

/** A way to see what the y range leaves out. */
function Beyond({ name, figure }: { name: string; figure: Figure }) {
  if (yLimitsOf(name)) {
    return (
      <button type="button" class="link" onClick={() => limitY(name, null)}>
        Reset y range
      </button>
    );
  }
  const fitted = view.outliers.value.includes(name);
  if (!fitted && !figure.outliers.some(({ far }) => far)) return null;
  return (
    <button type="button" class="link" onClick={() => toggle(view.outliers, name)}>
      {fitted ? "Ignore outliers" : "Fit outliers"}
    </button>
  );
}

export function Caveats({ name, figure }: { name: string; figure: Figure }) {
  const facts = factsOf(figure);
  const made = [...method(facts), ...(figure.hasNonPositive ? [LOG_CUT] : [])].join(" ");
  const showsEpochs = figure.axis === "epoch" || figure.boundaries.length > 0;
  const assumed = new Set(facts.traces.flatMap(({ line }) => facts.assumedIn(line.training)));
  return (
    <>
      <Assumed names={showsEpochs ? [...assumed] : []} />
      <Unplaced figure={figure} />
      {made && figure.traces.length > 0 && <p>{made}</p>}
      <Beyond name={name} figure={figure} />
    </>
  );
}
