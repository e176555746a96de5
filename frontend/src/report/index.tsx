/** A report's script: the tab, with a recording in place of TensorBoard. */

import { effect } from "@preact/signals";
import { render } from "preact";
import { App } from "../App";
import { fixedWidths } from "../controls/Smoothing";
import { showTheme } from "../host";
import { replyWith } from "../routes";
import { overview, scene } from "../state";
import { choose, view } from "../view";
import { bestFrom } from "./best";
import { chartFrom } from "./chart";
import { Heading } from "./Heading";
import { type Recording, unpacked } from "./recording";
import { isGrouped, sceneFrom } from "./scene";

/** The bundled style sheet; the build fills it in. */
declare const STYLES: string;

function openView(recording: Recording): void {
  choose(recording.view);
  isGrouped.value = recording.grouped;
  fixedWidths.value = new Map(recording.smoothing);
  effect(() => {
    scene.value = sceneFrom(recording);
  });
  // The target holds only while the reader ranks by its metric.
  const target = view.target.value;
  effect(() => {
    const isItsMetric = (view.bestMetric.value ?? recording.ranked_by) === recording.ranked_by;
    view.target.value = isItsMetric ? target : null;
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
render(
  <div class="report">
    <Heading recording={recording} />
    <App />
  </div>,
  document.body.appendChild(document.createElement("div")),
);
