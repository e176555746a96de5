/** What a reader must be told of a figure. Each is a sentence, or "" where it does not apply. */

import { count, formatSpan, listed, whole } from "../format";
import { trainingNamed } from "../state";
import { drawn, groups, shown } from "../trainings/selection";
import { titleOf } from "../trainings/titles";
import type { Figure, Trace } from "./figure";

const distinct = <Item>(items: Item[]) => [...new Set(items)];
const titles = (names: string[]) => listed(distinct(names).map(titleOf));

/** The drawn trainings whose epochs are assumed, where the chart shows epochs. */
export function assumedIn({ axis, traces, boundaries }: Figure): string[] {
  if (axis !== "epoch" && boundaries.length === 0) return [];
  const names = traces.flatMap(({ line }) =>
    line.group ? (groups.value.get(line.training) ?? []) : line.training,
  );
  return distinct(names).filter((name) => trainingNamed.value.get(name)?.source === "assumed");
}

export function unplaced({ unplaced }: Figure): string {
  return unplaced.length > 0 ? `Not on this axis: ${titles(unplaced)}.` : "";
}

function smoothing({ axis, smoothing }: Figure): string {
  return smoothing > 0 ? `Smoothed by a centred mean over ${formatSpan(axis, smoothing)}.` : "";
}

function groupBands({ traces, band }: Figure): string {
  const sizes = traces.flatMap(({ line }) => line.group?.size ?? []);
  if (sizes.length === 0) return "";
  const [least, most] = [Math.min(...sizes), Math.max(...sizes)];
  const members = (least < most ? `${least} to ` : "") + count(most, "training");
  const which = sizes.length < traces.length ? "Lines with a band" : "Lines";
  const bands =
    band === "range" ? "span the lowest to the highest" : "are ± one standard deviation";
  return `${which} are means of ${members}; bands ${bands}.`;
}

function diverged({ traces }: Figure): string {
  const names = traces.flatMap(({ line }) => line.marks.flatMap(({ member }) => member ?? []));
  return names.length > 0 ? `Left out of the mean where NaN or Inf: ${titles(names)}.` : "";
}

function percentiles({ traces }: Figure): string {
  return traces.some(({ line }) => line.percentiles)
    ? "The line is the median; bands are percentiles, from minimum to maximum."
    : "";
}

/** How the lines were made. It stands under the chart in the tab, and under its picture. */
export function method(figure: Figure): string[] {
  const cut = figure.hasNonPositive ? "A log scale cannot show values of zero or less." : "";
  return [smoothing(figure), groupBands(figure), diverged(figure), percentiles(figure), cut];
}

/** All that a picture must say, since it has no tooltip and no page around it. */
export function caption(figure: Figure): string {
  const { axis, traces, outliers } = figure;
  const assumed = assumedIn(figure);
  const isEstimated = ({ line, faint }: Trace) =>
    !faint &&
    line.estimated.includes(axis) &&
    !(
      axis === "epoch" &&
      (groups.value.get(line.training) ?? [line.training]).some((name) => assumed.includes(name))
    );
  const estimated = traces.filter(isEstimated).map(({ line }) => line.training);
  const [some, all] = [drawn.value.members.length, shown.value.length];
  return [
    ...method(figure),
    traces.some(({ faint, line }) => faint && !line.abandoned) && "Faint lines are batches.",
    outliers.length > 0 && "Triangles mark values beyond the y range.",
    figure.bests.length > 0 && "Diamonds mark best values.",
    assumed.length > 0 && `Epochs are assumed for ${titles(assumed)}.`,
    estimated.length > 0 && `Positions on this axis are estimated for ${titles(estimated)}.`,
    unplaced(figure),
    some < all && `Only the first ${whole(some)} of ${whole(all)} trainings are drawn.`,
  ]
    .filter(Boolean)
    .join(" ");
}
