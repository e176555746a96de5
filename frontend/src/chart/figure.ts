/** A chart's reply as what is to be drawn. No drawing happens here. */

import type { Axis, BestRow, Chart, Line } from "../api";
import type { Range } from "../view";
import { type Scale, share, xScale, yScale } from "./ranges";

export interface Trace {
  line: Line;
  colour: string;
  dash: number[];
  /** Batches behind their epoch values, and abandoned points. */
  faint: boolean;
  /** The values that the eye follows: the smoothed ones, if any. */
  y: number[];
}

export interface Mark {
  x: number;
  y: number;
  colour: string;
}

export interface Figure {
  axis: Axis;
  x: Scale;
  y: Scale;
  /** From back to front. */
  traces: Trace[];
  boundaries: Chart["boundaries"];
  restarts: Omit<Mark, "y">[];
  bests: (Mark & { winner: boolean })[];
  /** Peaks that lie off the y scale. */
  outliers: Mark[];
  /** Some points are zero or less on a log scale. */
  hasNonPositive: boolean;
}

export interface Setting {
  axis: Axis;
  zoom: Range | null;
  logX: boolean;
  logY: boolean;
  fitOutliers: boolean;
  colourOf: (training: string) => string;
  dashOf: (split: string) => number[];
  restartsOf: (training: string) => (number | null)[];
  best: { rows: BestRow[] } | null;
}

function tracesOf(lines: Line[], { colourOf, dashOf, best }: Setting): Trace[] {
  const key = ({ training, split }: Line) => JSON.stringify([training, split]);
  const withEpochs = new Set(lines.filter((l) => l.per === "epoch" && !l.abandoned).map(key));
  const depth = ({ faint, line }: Trace) => (faint ? 0 : line.split === "train" ? 1 : 2);
  const wins = ({ line }: Trace) => Number(line.training === best?.rows[0]?.training);
  return lines
    .map((line) => ({
      line,
      colour: colourOf(line.training),
      dash: dashOf(line.split),
      faint: line.abandoned || (line.per === "batch" && withEpochs.has(key(line))),
      y: line.smooth ?? line.y,
    }))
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

/** Batches that just graze the edge are no news; those far beyond it are. */
function outliersOf({ line, colour, faint }: Trace, xs: Scale, ys: Scale): Mark[] {
  const slack = faint || line.smooth ? 0.5 : 0;
  const beyond = (i: number) => Math.abs(share(ys, line.y[i] ?? NaN) - 0.5) - 0.5 || 0;
  return line.x.flatMap((x, i) => {
    const isPeak = beyond(i) > slack && beyond(i) > beyond(i - 1) && beyond(i) >= beyond(i + 1);
    const y = line.y[i] as number;
    return isPeak && x >= xs.range[0] && x <= xs.range[1] && !(ys.log && y <= 0)
      ? [{ x, y, colour }]
      : [];
  });
}

export function figureOf({ lines, boundaries }: Chart, setting: Setting): Figure {
  const { axis, zoom, logX, logY, best, colourOf } = setting;
  const traces = tracesOf(lines, setting);
  const places = lines.flatMap((line) => [line.x, line.marks.map(({ x }) => x)]);
  const whole = xScale(places, logX);
  const start = zoom && (logX && zoom[0] <= 0 ? Math.min(whole.range[0], zoom[1] / 10) : zoom[0]);
  const x: Scale = zoom && start !== null ? { range: [start, zoom[1]], log: logX } : whole;

  const within = (some: Trace[]) => some.flatMap((trace) => valuesWithin(x.range, trace));
  const raw = traces.filter(({ line }) => line.smooth).map((t) => ({ ...t, y: t.line.y }));
  const main = traces.filter(({ faint, line }) => !faint || line.abandoned);
  const y = yScale(
    {
      main: within(main),
      epochs: within(main.filter(({ line }) => line.per === "epoch")),
      faint: within([...traces.filter(({ faint }) => faint), ...raw]),
    },
    logY,
    setting.fitOutliers,
  );

  const own = Map.groupBy(
    lines.filter(({ group }) => !group),
    ({ training }) => training,
  );
  return {
    axis,
    x,
    y,
    traces,
    boundaries: axis === "epoch" ? [] : boundaries,
    restarts: [...own.keys()].flatMap((name) =>
      setting.restartsOf(name).flatMap((x) => (x === null ? [] : { x, colour: colourOf(name) })),
    ),
    bests: (best?.rows ?? []).flatMap(({ training, split, at, value }, rank) => {
      const x = at[axis];
      if (x === null || !own.get(training)?.some((line) => line.split === split)) return [];
      return { x, y: value, colour: colourOf(training), winner: rank === 0 };
    }),
    outliers: traces.flatMap((trace) => outliersOf(trace, x, y)),
    hasNonPositive: lines.some(
      (line) => (logY && line.y.some((y) => y <= 0)) || (logX && line.x.some((x) => x < 0)),
    ),
  };
}
