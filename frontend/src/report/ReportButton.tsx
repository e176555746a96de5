/** Downloads the current view as a report. */

import { useState } from "preact/hooks";
import type { ViewQuery } from "../api";
import { save } from "../chart/download";
import { Icon } from "../controls/Icon";
import { request } from "../routes";
import { given, overview } from "../state";
import { chosen } from "../view";

export function ReportButton() {
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState("");
  async function download() {
    const query: ViewQuery = { given: given.value, view: chosen(["given"]) };
    const response = await request("report", JSON.stringify(query));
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
