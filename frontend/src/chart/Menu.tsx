import { useId, useState } from "preact/hooks";
import type { ChartQuery } from "../api";
import { Icon } from "../controls/Icon";
import { trainingNamed } from "../state";
import { drawn } from "../trainings/selection";
import { titleOf } from "../trainings/titles";
import { view } from "../view";
import { plotCommand } from "./command";
import { saveCsv, savePng, saveSvg } from "./download";
import type { Figure } from "./figure";
import { originsOf } from "./Tooltip";
import { YRange } from "./YRange";

interface Shown {
  name: string;
  query: ChartQuery;
  figure: Figure;
}

function Downloads({ name, query, figure }: Shown) {
  const [problem, setProblem] = useState("");
  const offer = (kind: string, hint: string, save: () => Promise<void>, classes = "link") => (
    <button
      type="button"
      class={classes}
      title={hint}
      aria-label={`Download ${kind}`}
      onClick={() => {
        setProblem("");
        save().catch((error: Error) => setProblem(error.message));
      }}
    >
      {kind}
    </button>
  );
  const asDrawn = "Also elapsed time, smoothed values, and each group's mean and band";
  return (
    <div class="downloads">
      Download
      {figure.traces.length > 0 && (
        <>
          {offer("PNG", "A picture with a legend", () => savePng(name, figure))}
          {offer("SVG", "The same picture, to scale and edit", () => saveSvg(name, figure))}
        </>
      )}
      {offer("CSV", "Every point", () => saveCsv(query), "link live")}
      {offer("CSV as drawn", asDrawn, () => saveCsv({ ...query, drawn: true }), "link live")}
      {problem && <p class="problem">{problem}</p>}
    </div>
  );
}

function Command({ name, query, figure }: Shown) {
  const isGiven =
    view.given.value.length > 0 ||
    drawn.value.members.some((member) => trainingNamed.value.get(member)?.source === "given");
  return (
    <details class="live">
      <summary>Command for a paper's figure</summary>
      <pre>
        {plotCommand(name, query, figure).map((part, i) => [
          i > 0 && " ",
          <span key={i}>{part}</span>,
        ])}
      </pre>
      {isGiven && (
        <p>
          It takes its settings from <code>epochs.json</code>, so save yours first with{" "}
          <code>tb-epochs map</code>.
        </p>
      )}
    </details>
  );
}

function Origins({ figure }: Shown) {
  return (
    <details>
      <summary>Runs and tags</summary>
      <dl aria-label="Runs and tags">
        {figure.traces.toReversed().map(({ line }, i) => (
          <div key={i}>
            <dt>
              {titleOf(line.training)} {line.split}, per {line.per}
            </dt>
            <dd>{originsOf(line)}</dd>
          </div>
        ))}
      </dl>
    </details>
  );
}

/** A chart's y range, its downloads, and the runs and tags that it was read from. */
export function Menu({ shown }: { shown: Shown | null }) {
  const id = useId();
  const [open, setOpen] = useState(false);
  const label = "Downloads, y range, runs and tags";
  return (
    <>
      <button type="button" class="tool" title={label} aria-label={label} popovertarget={id}>
        <Icon name="more" />
      </button>
      <div class="menu" id={id} popover="auto" onToggle={(e) => setOpen(e.newState === "open")}>
        {open && shown && (
          <>
            <Downloads {...shown} />
            <YRange name={shown.name} scale={shown.figure.y} />
            <Command {...shown} />
            <Origins {...shown} />
          </>
        )}
      </div>
    </>
  );
}
