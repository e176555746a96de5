/** A chart's reply as what is to be drawn. No drawing happens here. */

import type { Axis, Chart, ChartQuery, Line } from "../api";
import type { Best } from "../best/reply";
import type { Limits, Range } from "../view";
import { holds, limited, type Scale, share, withTarget, xScale, yScale } from "./ranges";

export interface Trace {
  line: Line;
  colour: string;
  dash: number[];
  /** Batches behind their epoch values, and abandoned points. */
  faint: boolean;
  /** The batches of one evaluation share a place, and make no line. */
  stacked: boolean;
  /** The values that the eye follows: the smoothed ones, if any. */
  y: number[];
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
  colourOf: (training: string) => string;
  dashOf: (split: string) => number[];
  restartsOf: (training: string) => (number | null)[];
  best: Best | null;
}

function tracesOf(lines: Line[], { colourOf, dashOf, best }: Setting): Trace[] {
  const key = ({ training, split }: Line) => JSON.stringify([training, split]);
  const withEpochs = new Set(lines.filter((l) => l.per === "epoch" && !l.abandoned).map(key));
  const depth = ({ faint, line }: Trace) => (faint ? 0 : line.split === "train" ? 1 : 2);
  const wins = ({ line }: Trace) => Number(line.training === best?.rows[0]?.training);
  return lines
    .map((line) => {
      const stacked = line.split !== "train" && line.x.some((x, i) => x === line.x[i + 1]);
      return {
        line,
        colour: colourOf(line.training),
        dash: dashOf(line.split),
        faint: line.abandoned || (line.per === "batch" && withEpochs.has(key(line))),
        stacked,
        y: (!stacked && line.smooth) || line.y,
      };
    })
    .sort((a, b) => depth(a) - depth(b) || wins(a) - wins(b));
}

/** A trace's values within the x range. Where it only passes through, the points at each side. */
function valuesWithin([low, high]: Range, { line, y }: Trace): number[][] {
  const [first, last] = [line.x.findIndex((x) => x >= low), line.x.findLastIndex((x) => x <= high)];
  if (first < 0 || last < 0) return [];
  const [from, to] = first > last ? [last, first] : [first, last];
  const band = line.group ? [line.group.low, line.group.high] : (line.percentiles ?? []);
  return [y, ...band].map((column) => column.slice(from, to + 1));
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

  const within = (some: Trace[]) => some.flatMap((trace) => valuesWithin(x.range, trace));
  const raw = traces.filter(({ line }) => line.smooth).map((t) => ({ ...t, y: t.line.y }));
  const main = traces.filter(({ faint, line }) => !faint || line.abandoned);
  const fitted = yScale(
    {
      main: within(main),
      epochs: within(main.filter(({ line }) => line.per === "epoch")),
      faint: within([...traces.filter(({ faint }) => faint), ...raw]),
    },
    logY,
    setting.fitOutliers,
  );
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
    outliers: traces.flatMap((trace) => outliersOf(trace, x, y)),
    hasNonPositive: lines.some(
      (line) => (logY && line.y.some((y) => y <= 0)) || (logX && line.x.some((x) => x < 0)),
    ),
  };
}
