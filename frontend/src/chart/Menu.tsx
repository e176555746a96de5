import { useId, useState } from "preact/hooks";
import type { ChartQuery } from "../api";
import { Command } from "../controls/Command";
import { Icon } from "../controls/Icon";
import { titleOf } from "../trainings/titles";
import { chosen } from "../view";
import { fileName, saveCsv, savePng, saveSvg } from "./download";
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
  const looks = figure.traces.map(({ line: { training }, colour }): [string, string, string] => [
    training,
    titleOf(training),
    colour,
  ]);
  const asDrawn = "Also smoothed values, each group's mean and band, and the names and colours";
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
      {offer("CSV as drawn", asDrawn, () => saveCsv({ ...query, drawn: true, looks }), "link live")}
      {problem && <p class="problem">{problem}</p>}
    </div>
  );
}

/** A figure has a chart for each pinned metric. */
function FigureCommand({ name }: Shown) {
  const choices = { ...chosen(["enlarged", "flipped"]), pinned: [name] };
  return (
    <details class="live">
      <summary>Command for a paper's figure</summary>
      <Command name="plot" flags={`-o ./${fileName(name)}.pdf`} choices={choices} />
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
            <FigureCommand {...shown} />
            <Origins {...shown} />
          </>
        )}
      </div>
    </>
  );
}
