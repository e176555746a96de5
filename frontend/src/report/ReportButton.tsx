/** Downloads the current view as a report. */

import { useState } from "preact/hooks";
import type { ReportQuery } from "../api";
import { budget, rankedMetric } from "../best/question";
import { save } from "../chart/download";
import { Icon } from "../controls/Icon";
import { chartName } from "../metrics/arrange";
import { isFound } from "../metrics/Sections";
import { shownMetrics } from "../metrics/shown";
import { request } from "../routes";
import { axis, given, overview } from "../state";
import { groups, shownNames } from "../trainings/selection";
import { chosen, view } from "../view";

/** No choice goes along that names what the report leaves out, such as a filter. */
const PASSED_ON = new Set<string>([
  ...["per", "zoom", "logX", "abandoned", "hiddenSplits", "colours"],
  ...["pinned", "enlarged", "logY", "yRange", "outliers", "flipped"],
  ...["bestSplit", "lowerIsBetter", "directions", "sortBy", "descending"],
]);

function reportQuery(): ReportQuery {
  const shown = new Set(shownNames.value);
  const renamed = view.renamed.value.filter(([name]) => shown.has(name));
  const ranked = rankedMetric.value;
  return {
    given: given.value,
    trainings: shownNames.value,
    groups: Object.fromEntries(groups.value),
    charts: shownMetrics.value.filter((one) => isFound(one) || one === ranked).map(chartName),
    axis: axis.value,
    band: view.band.value,
    smoothing: view.smoothing.value,
    range: view.zoom.value,
    log_x: view.logX.value,
    ranked_by: ranked?.name,
    target: view.target.value,
    until: budget.value,
    view: [
      ...Object.entries(chosen())
        .filter(([key]) => PASSED_ON.has(key))
        .map(([key, value]): [string, string] => [key, JSON.stringify(value)]),
      ["renamed", JSON.stringify(renamed)],
    ],
  };
}

export function ReportButton() {
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState("");
  async function download() {
    const response = await request("report", JSON.stringify(reportQuery()));
    const folder = overview.value?.folder.replace(/^\.+/, "") || "epochs";
    save(await response.blob(), `${folder}-report`, "html");
  }
  return (
    <>
      <button
        type="button"
        class="link with-icon live"
        title="Download this view as one HTML file, which opens offline"
        aria-busy={busy}
        onClick={() => {
          if (busy) return;
          setBusy(true);
          setProblem("");
          download()
            .catch((error: Error) => setProblem(error.message))
            .finally(() => setBusy(false));
        }}
      >
        <Icon name="download" />
        {busy ? "Making…" : "Report"}
      </button>
      {problem && (
        <p class="status failure" role="alert">
          No report: {problem}
          <button type="button" aria-label="Close" onClick={() => setProblem("")}>
            <Icon name="close" />
          </button>
        </p>
      )}
    </>
  );
}
