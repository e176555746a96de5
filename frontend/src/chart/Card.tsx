import type { Metric } from "../api";
import { IconButton } from "../controls/Icon";
import { dark } from "../host";
import { chartName, whyFolded } from "../metrics/arrange";
import { inkOf } from "../palette";
import { toggle, view } from "../view";
import { assumedIn, Caveats } from "./Caveats";
import { saveCsv, savePng } from "./download";
import { Menu } from "./Menu";
import { Plot } from "./Plot";
import { useFigure } from "./useFigure";
import { useSight } from "./useSight";

/** One metric's chart. It is fetched and drawn only while on screen. */
export function Card({ metric }: { metric: Metric }) {
  const name = chartName(metric);
  const { ref, size, onScreen } = useSight();
  const width = onScreen && size ? size.width : null;
  const inUse = ref.current?.matches(":focus-within") === true;
  const { figure, answer, error, busy } = useFigure(metric, width, inUse);
  const enlarged = view.enlarged.value.includes(name);
  const hasLines = figure !== null && figure.traces.length > 0;

  async function png() {
    if (!figure || !hasLines) throw new Error("There is nothing to draw.");
    const caveat = assumedIn(figure).length > 0 ? " (epochs are assumed)" : "";
    await savePng(name, caveat, figure, inkOf(dark.value));
  }

  async function csv() {
    if (answer) await saveCsv(answer.query);
  }

  return (
    <article class={enlarged ? "card enlarged" : "card"} aria-label={name} aria-busy={busy}>
      <header>
        <h3 title={name}>{name}</h3>
        <small>{whyFolded(metric)}</small>
        <button
          type="button"
          class="tool"
          aria-pressed={view.logY.value.includes(name)}
          onClick={() => toggle(view.logY, name)}
        >
          log y
        </button>
        <IconButton
          icon="pin"
          label="Pin"
          pressed={view.pinned.value.includes(name)}
          onClick={() => toggle(view.pinned, name)}
        />
        <IconButton
          icon="enlarge"
          label="Enlarge"
          pressed={enlarged}
          onClick={() => toggle(view.enlarged, name)}
        />
        <Menu lines={answer?.reply.lines ?? []} onPng={png} onCsv={csv} />
      </header>
      <div class="plot" ref={ref}>
        {hasLines && size && <Plot name={name} figure={figure} size={size} onScreen={onScreen} />}
        {figure && !hasLines && <p>Nothing to draw for the shown trainings and splits.</p>}
      </div>
      <footer>
        {error && <p class="problem">{error}</p>}
        {figure && answer && <Caveats name={name} chart={answer.reply} figure={figure} />}
        {hasLines && <span class="axis">{figure.axis}</span>}
      </footer>
    </article>
  );
}
