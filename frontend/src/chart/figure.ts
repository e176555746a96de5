/** A chart's reply as what is to be drawn. No drawing happens here. */

import type { Axis, Chart, ChartQuery, Line } from "../api";
import type { Best } from "../best/reply";
import type { Limits, Range } from "../view";
import { holds, limited, type Scale, share, withTarget, xScale } from "./ranges";
import { type Standing, standings } from "./traces";
import { yScale } from "./yScale";

/** Triangles stand this share of the width apart, lest they make a bar. */
const TRIANGLE_GAP = 0.04;

export interface Trace extends Standing {
  colour: string;
  dash: number[];
}

export interface Mark {
  x: number;
  y: number;
  colour: string;
}

/** The peak of a stretch that lies off the y scale. */
export interface Outlier {
  trace: Trace;
  index: number;
  x: number;
  above: boolean;
  /** Not just a batch that grazes the edge. */
  far: boolean;
}

export interface Figure {
  axis: Axis;
  x: Scale;
  y: Scale;
  /** The first and last place of the lines, and the x scale that holds them. */
  extent: Range | null;
  whole: Scale;
  /** The scale that was zoomed to where no point is. */
  vacant: "x" | "y" | null;
  smoothing: number;
  band: ChartQuery["band"];
  unplaced: string[];
  target: number | null;
  /** From back to front. */
  traces: Trace[];
  boundaries: Chart["boundaries"];
  restarts: Omit<Mark, "y">[];
  bests: (Mark & { winner: boolean })[];
  outliers: Outlier[];
  /** Some points are zero or less on a log scale. */
  hasNonPositive: boolean;
}

export interface Setting {
  query: ChartQuery;
  /** It may be ahead of the query's. */
  zoom: Range | null;
  yLimits: Limits | null;
  target: number | null;
  logY: boolean;
  fitOutliers: boolean;
  isLoss: boolean;
  colourOf: (training: string) => string;
  dashOf: (split: string) => number[];
  restartsOf: (training: string) => (number | null)[];
  best: Best | null;
}

function tracesOf(lines: Line[], { colourOf, dashOf, best }: Setting): Trace[] {
  const depth = ({ faint, line }: Trace) => (faint ? 0 : line.split === "train" ? 1 : 2);
  const wins = ({ line }: Trace) => Number(line.training === best?.rows[0]?.training);
  return standings(lines)
    .map((one) => ({ ...one, colour: colourOf(one.line.training), dash: dashOf(one.line.split) }))
    .sort((a, b) => depth(a) - depth(b) || wins(a) - wins(b));
}

function outliersOf(trace: Trace, xs: Scale, ys: Scale): Outlier[] {
  const { line, faint } = trace;
  const height = (i: number) => share(ys, line.y[i] ?? NaN);
  return line.x.flatMap((x, index) => {
    const above = height(index) > 1;
    const beyond = (i: number) => (above ? height(i) - 1 : -height(i)) || 0;
    const own = beyond(index);
    const isPeak = own > 0 && own < Infinity && own > beyond(index - 1) && own >= beyond(index + 1);
    const far = own > 0.5 || !(faint || line.smooth);
    return isPeak && holds(xs, x) ? { trace, index, x, above, far } : [];
  });
}

/** Of those that crowd together at an edge, the farthest out. */
function spaced(outliers: Outlier[], xs: Scale): Outlier[] {
  const reach = ({ trace, index, above }: Outlier) => (trace.line.y[index] ?? 0) * (above ? 1 : -1);
  const kept: Outlier[] = [];
  for (const one of outliers.toSorted((a, b) => reach(b) - reach(a))) {
    const isClear = ({ x, above }: Outlier) =>
      above !== one.above || Math.abs(share(xs, x) - share(xs, one.x)) >= TRIANGLE_GAP;
    if (kept.every(isClear)) kept.push(one);
  }
  return kept;
}

function vacancy(traces: Trace[], xs: Scale, ys: Scale): Figure["vacant"] {
  const hasMarks = traces.some(({ line }) => line.marks.some(({ x }) => holds(xs, x)));
  const hasPoint = (passes: (y: number) => boolean) =>
    traces.some(({ line, y }) => line.x.some((x, i) => holds(xs, x) && passes(y[i] as number)));
  if (!hasMarks && !hasPoint(() => true)) return "x";
  return hasMarks || hasPoint((y) => holds(ys, y)) ? null : "y";
}

export function figureOf(chart: Chart, setting: Setting): Figure {
  const { lines, boundaries, extent, unplaced } = chart;
  const { query, zoom, logY, yLimits, target, best, colourOf } = setting;
  const { axis, band, log_x: logX = false, smoothing = 0 } = query;
  const traces = tracesOf(lines, setting);
  const whole = xScale(extent, logX);
  const x = limited(whole, zoom);

  const { isLoss, fitOutliers: everything } = setting;
  const fitted = yScale(traces, x.range, { log: logY, isLoss, everything });
  const y = limited(withTarget(fitted, target), yLimits);
  const vacant = vacancy(traces, x, y);

  const own = Map.groupBy(
    lines.filter(({ group }) => !group),
    ({ training }) => training,
  );
  return {
    axis,
    x,
    y,
    extent,
    whole,
    vacant: (vacant === "x" ? zoom : yLimits) && vacant,
    smoothing,
    band,
    unplaced,
    target,
    traces,
    boundaries: axis === "epoch" ? [] : boundaries,
    restarts: [...own.keys()].flatMap((name) =>
      setting.restartsOf(name).flatMap((x) => (x === null ? [] : { x, colour: colourOf(name) })),
    ),
    bests: (best?.is_fit ? best.rows : []).flatMap(({ training, split, at, value }, rank) => {
      const x = at[axis] ?? null;
      if (x === null || value === null) return [];
      if (!own.get(training)?.some((line) => line.split === split)) return [];
      return { x, y: value, colour: colourOf(training), winner: rank === 0 };
    }),
    outliers: spaced(
      traces.flatMap((trace) => outliersOf(trace, x, y)),
      x,
    ),
    hasNonPositive: lines.some(
      (line) => (logY && line.y.some((y) => y <= 0)) || (logX && line.x.some((x) => x < 0)),
    ),
  };
}
