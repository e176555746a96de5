/** What a reader must be told of a chart's lines. plotting/caption.py is its twin. */

import type { Axis, Per } from "../api";
import { count, formatSpan, listed, whole } from "../format";
import type { Standing } from "./traces";

/** All that a caption needs. Each sentence is "" where it does not apply. */
export interface Facts {
  traces: Standing[];
  axis: Axis;
  smoothing: number;
  band?: string;
  unplaced: string[];
  titleOf: (name: string) => string;
  /** A line's trainings whose epochs are assumed. */
  assumedIn: (name: string) => string[];
}

function naming(words: string, names: string[], { titleOf }: Facts): string {
  return names.length > 0 ? `${words} ${listed([...new Set(names)].map(titleOf))}.` : "";
}

function hasFaint(traces: Standing[], per: Per): boolean {
  return traces.some(({ faint, line }) => faint && line.per === per && !line.abandoned);
}

function bands({ traces, band }: Facts): string {
  const groups = traces.filter(({ line }) => line.group);
  // Members' first batches lie at different places, which says nothing of the group.
  const byEpoch = groups.filter(({ line }) => line.per === "epoch");
  const counted = byEpoch.length > 0 ? byEpoch : groups;
  const sizes = new Set(counted.flatMap(({ line }) => line.group?.members ?? []));
  if (sizes.size === 0) return "";
  const [least, most] = [Math.min(...sizes), Math.max(...sizes)];
  const members = (least < most ? `${whole(least)} to ` : "") + count(most, "training");
  const subject = groups.length < traces.length ? "Lines with a band" : "Lines";
  const spread =
    band === "range" ? "span the lowest to the highest" : "are ± one standard deviation";
  return `${subject} are means of ${members}; bands ${spread}.`;
}

export const unplaced = (facts: Facts) => naming("Not on this axis:", facts.unplaced, facts);

/** How the lines were made. It stands under the chart in the tab too. */
export function method(facts: Facts): string[] {
  const { traces, axis, smoothing } = facts;
  const diverged = traces.flatMap(({ line }) => line.marks.flatMap(({ member }) => member ?? []));
  return [
    smoothing > 0 ? `Smoothed by a centred mean over ${formatSpan(axis, smoothing)}.` : "",
    bands(facts),
    naming("Left out of the mean where NaN or Inf:", diverged, facts),
    traces.some(({ line }) => line.percentiles)
      ? "The line is the median; bands are percentiles, from minimum to maximum."
      : "",
    hasFaint(traces, "epoch") ? "Loose dots are the train values of whole epochs." : "",
  ].filter(Boolean);
}

/** All that a picture must say of its lines, since it has no tooltip and no page around it. */
export function caption(facts: Facts): string[] {
  const { traces, axis, smoothing } = facts;
  const faint = traces.filter(({ faint, line }) => faint && !line.abandoned);
  const assumedIn = ({ line }: Standing) =>
    axis === "epoch" ? facts.assumedIn(line.training) : [];
  const estimated = traces
    .filter((one) => one.line.estimated.includes(axis) && !faint.includes(one))
    // Where in its epoch a batch stands is often an estimate, and of no concern to a reader.
    .filter((one) => (axis !== "epoch" || one.line.per === "epoch") && assumedIn(one).length === 0)
    .map(({ line }) => line.training);
  return [
    ...method(facts),
    smoothing > 0 && "Faint lines are the values before smoothing.",
    smoothing === 0 && hasFaint(traces, "batch") && "Faint lines are batches.",
    traces.some(({ line }) => line.abandoned) && "Dotted lines were abandoned at a restart.",
    naming("Epochs are assumed for", traces.flatMap(assumedIn), facts),
    naming("Positions on this axis are estimated for", estimated, facts),
    unplaced(facts),
  ].flatMap((sentence) => sentence || []);
}
