/** The y scale, which no spike and no diverged training flattens. plotting/y_range.py is its twin. */

import type { Range } from "../view";
import { padded, type Scale, valueAt } from "./ranges";
import type { Standing } from "./traces";

/** A value is an outlier this many times the bulk's width beyond the bulk. */
const FENCE = 8;
/** The bulk is all but this share of the values at each end. */
const TAIL = 0.1;
/** An epoch value is an outlier only at this many times the size of the others, */
const GROSS = 10;
/** and in the fall that a line starts with, only at this many. */
const GROSS_AT_START = 1000;
/** Batches behind a line widen the range up to this share at each end. */
const BATCH_TAIL = 0.02;
/** A loss has blown up if it ends at this many times its start, or at NaN. */
const BLOWN_UP = 3;
/** Another has run away if it peaks at this many times what the usual training does. */
const RUNAWAY = 5;

export interface Fit {
  log: boolean;
  /** Trainings that diverge are left out. */
  isLoss: boolean;
  everything: boolean;
}

/** A trace's values within the x range. Where it only passes through, the points at each side. */
function valuesWithin([low, high]: Range, { line, y }: Standing): number[][] {
  const [first, last] = [line.x.findIndex((x) => x >= low), line.x.findLastIndex((x) => x <= high)];
  if (first < 0 || last < 0) return [];
  const [from, to] = first > last ? [last, first] : [first, last];
  const band = line.group ? [line.group.low, line.group.high] : (line.percentiles ?? []);
  return [y, ...band].map((column) => column.slice(from, to + 1));
}

function ascending(columns: number[][], log: boolean): Float64Array {
  const all = new Float64Array(columns.reduce((size, { length }) => size + length, 0));
  let size = 0;
  for (const column of columns) {
    for (const value of column) if (!log || value > 0) all[size++] = value;
  }
  return all.subarray(0, size).sort();
}

function inner(sorted: Float64Array, cut: number): number[] {
  return [sorted[cut], sorted.at(-1 - cut)].filter((value) => value !== undefined);
}

function withoutOutliers(sorted: Float64Array, log: boolean): number[] {
  const [low = 0, high = 0] = inner(sorted, Math.ceil(sorted.length * TAIL));
  if (sorted.length < 5 || low === high) return inner(sorted, 0);
  const bulk: Scale = { range: [low, high], log };
  const [least, most] = [valueAt(bulk, -FENCE), valueAt(bulk, 1 + FENCE)];
  return inner(
    sorted.filter((value) => value >= least && value <= most),
    0,
  );
}

/** The `ends`, and the values of epoch lines that are not grossly beyond them. */
function withEpochValues(ends: number[], epochs: number[][], log: boolean): number[] {
  const [least, most] = [Math.min(...ends), Math.max(...ends.map(Math.abs))];
  const ordinary = epochs.map((line) => {
    const firstRise = line.findIndex(
      (value, i) => Math.abs(value) > Math.abs(line[i - 1] ?? value),
    );
    return line.filter((value, i) => {
      const factor = firstRise < 0 || i < firstRise ? GROSS_AT_START : GROSS;
      return Math.abs(value) <= most * factor && (!log || value >= least / factor);
    });
  });
  return [...ends, ...inner(ascending(ordinary, log), 0)];
}

/** The highest value of the trainings that have not diverged, if any other goes far beyond it. */
function ceilingOf(main: Standing[], range: Range): number {
  const placed = main.filter((trace) => valuesWithin(range, trace).length > 0);
  const trainings = [...Map.groupBy(placed, ({ line }) => line.training).values()].map((traces) => {
    const columns = traces.map((trace) => valuesWithin(range, trace));
    const isLost = traces.some(({ line }) => line.breaks.some((x) => x >= (line.x.at(-1) ?? x)));
    const hasBlownUp = columns.every(
      ([y = []]) => Number(y.at(-1)) > BLOWN_UP * Math.abs(y[0] ?? 0),
    );
    return { peak: ascending(columns.flat(), false).at(-1) ?? 0, isSound: !isLost && !hasBlownUp };
  });
  const sound = ascending([trainings.flatMap(({ peak, isSound }) => (isSound ? peak : []))], false);
  const usual = sound[Math.floor(sound.length / 2)] ?? 0;
  const highest = sound.findLast((peak) => peak <= RUNAWAY * usual) ?? 0;
  return usual > 0 && trainings.some(({ peak }) => peak > BLOWN_UP * highest) ? highest : Infinity;
}

/** Holds the lines in front but for outliers, and most of the values behind them. */
export function yScale(traces: Standing[], range: Range, { log, isLoss, everything }: Fit): Scale {
  const main = traces.filter(({ faint, line }) => !faint || line.abandoned);
  const raw = traces.filter(({ line }) => line.smooth).map((one) => ({ ...one, y: one.line.y }));
  const ceiling = isLoss && !log && !everything ? ceilingOf(main, range) : Infinity;
  const held = (some: Standing[]) =>
    some.flatMap((trace) => valuesWithin(range, trace)).map((y) => y.filter((v) => v <= ceiling));

  const front = ascending(held(main), log);
  const back = ascending(held([...traces.filter(({ faint }) => faint), ...raw]), log);
  const epochs = held(main.filter(({ line }) => line.per === "epoch"));
  const ends = everything
    ? [...inner(front, 0), ...inner(back, 0)]
    : [
        ...withEpochValues(withoutOutliers(front, log), epochs, log),
        ...inner(back, Math.floor(back.length * BATCH_TAIL)),
      ];
  if (ends.length === 0) return { range: [log ? 0.1 : 0, 1], log };
  return { range: padded([Math.min(...ends), Math.max(...ends)], log, 0.07), log };
}
