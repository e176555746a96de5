/** A report's scene, as its reader narrows it. Names, colours and groups stay as recorded. */

import { signal } from "@preact/signals";
import type { Scene, Training } from "../api";
import { chartName } from "../metrics/arrange";
import { condition, wordsOf } from "../trainings/filter";
import { isTicked } from "../trainings/selection";
import { view } from "../view";
import type { Recording } from "./recording";

export const isGrouped = signal(false);

const contains = (texts: string[], word: string) =>
  texts.some((text) => text.toLowerCase().includes(word.toLowerCase()));

/** Without a server, a filter takes words of a name, and whole settings such as `lr=0.01`. */
export function sceneFrom({ scene, overview }: Recording): Scene {
  const looks = new Map(scene.looks);
  for (const [training, name] of view.renamed.value) {
    const look = looks.get(training);
    if (look) looks.set(training, { ...look, name, title: name });
  }
  const words = wordsOf(view.trainingFilter.value.toLowerCase());
  const passes = ({ name, hparams, state }: Training) => {
    const own = overview.differences.map((one, i) => condition(one.name, hparams[i] ?? ""));
    const settings = [...own, `state=${state}`].map((text) => text.toLowerCase());
    const names = [name, looks.get(name)?.name ?? ""];
    return words.every((word) => settings.includes(word) || contains(names, word));
  };
  const listed = overview.trainings.filter(passes);
  const shown = new Set(listed.filter(isTicked.value).map(({ name }) => name));
  // It holds the means of whole groups only.
  const groups = scene.groups.filter(
    ([, all]) => isGrouped.value && all.every((m) => shown.has(m)),
  );
  const members = new Set(groups.flatMap(([, all]) => all));
  const alone = [...new Set([...scene.lines, ...shown])].filter(
    (name) => shown.has(name) && !members.has(name),
  );
  const wanted = view.metricFilter.value.trim();
  const found = overview.metrics.filter(({ name, tags }) => contains([name, ...tags], wanted));
  return {
    ...scene,
    looks: [...looks],
    listed: listed.map(({ name }) => name),
    shown: [...shown],
    groups,
    lines: [...groups.map(([name]) => name), ...alone],
    charts: wanted ? found.map(chartName) : null,
  };
}
