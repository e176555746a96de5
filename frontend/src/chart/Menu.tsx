import { useId, useState } from "preact/hooks";
import type { Line } from "../api";
import { Icon } from "../controls/Icon";
import { origin } from "./Tooltip";

interface Props {
  lines: Line[];
  onPng: () => Promise<void>;
  onCsv: () => Promise<void>;
}

/** A chart's downloads, and the runs and tags that it was read from. */
export function Menu({ lines, onPng, onCsv }: Props) {
  const id = useId();
  const [open, setOpen] = useState(false);
  const [problem, setProblem] = useState("");
  const attempt = (download: () => Promise<void>) => () => {
    setProblem("");
    download().catch((error: Error) => setProblem(error.message));
  };
  const label = "Downloads, runs and tags";
  return (
    <>
      <button type="button" class="tool" title={label} aria-label={label} popovertarget={id}>
        <Icon name="more" />
      </button>
      <div class="menu" id={id} popover="auto" onToggle={(e) => setOpen(e.newState === "open")}>
        {open && (
          <>
            <button type="button" class="link" onClick={attempt(onPng)}>
              Download PNG
            </button>
            <button type="button" class="link" onClick={attempt(onCsv)}>
              Download CSV
            </button>
            {problem && <p class="problem">{problem}</p>}
            <dl aria-label="Runs and tags">
              {lines.map((line, i) => (
                <div key={i}>
                  <dt>
                    {line.training} {line.split}, per {line.per}
                  </dt>
                  <dd>{origin(line)}</dd>
                </div>
              ))}
            </dl>
          </>
        )}
      </div>
    </>
  );
}
