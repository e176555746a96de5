/** A report's script: the tab, with a recording in place of TensorBoard. */

import { effect } from "@preact/signals";
import { render } from "preact";
import { App } from "../App";
import { fixedWidths } from "../controls/Smoothing";
import { showTheme } from "../host";
import { replyWith } from "../routes";
import { axis, overview } from "../state";
import { rememberColours } from "../trainings/colours";
import { fixedGroups } from "../trainings/selection";
import { choose, view } from "../view";
import { bestFrom } from "./best";
import { chartFrom } from "./chart";
import { Heading } from "./Heading";
import { type Recording, unpacked } from "./recording";

/** The bundled style sheet; the build fills it in. */
declare const STYLES: string;

function openView(recording: Recording): void {
  choose(Object.fromEntries(recording.view.map(([key, text]) => [key, JSON.parse(text)])));
  fixedGroups.value = new Map(recording.grouped ? recording.groups : []);
  fixedWidths.value = new Map(recording.smoothing);
  view.axis.value = recording.axis;
  view.band.value = recording.band;
  view.smoothing.value = fixedWidths.value.get(recording.axis) ?? 0;
  view.bestMetric.value = recording.ranked_by;

  // The target and the budget hold only while the reader asks what they were recorded for.
  const until = recording.rankings.find(({ until }) => until)?.until;
  effect(() => {
    view.target.value = view.bestMetric.value === recording.ranked_by ? recording.target : null;
    view.followZoom.value = until?.[0] === axis.value && until[1] === view.zoom.value?.[1];
  });
}

const recording = await unpacked(document.getElementById("recording")?.textContent ?? "");
document.head.appendChild(document.createElement("style")).textContent = STYLES;
const darkness = matchMedia("(prefers-color-scheme: dark)");
darkness.addEventListener("change", ({ matches }) => showTheme(matches));
showTheme(darkness.matches);

replyWith((route, body) => (route === "best" ? bestFrom : chartFrom)(recording, JSON.parse(body)));
overview.value = recording.overview;
openView(recording);
rememberColours(null);
render(
  <div class="report">
    <Heading recording={recording} />
    <App />
  </div>,
  document.body.appendChild(document.createElement("div")),
);
