/** The points under the pointer. Places are in pixels within the plot's area. */

import type { Axis, Position } from "../api";
import type { Box } from "./annotate";
import type { Figure, Trace } from "./figure";
import { share } from "./ranges";

export interface Point {
  trace: Trace;
  /** Into the line's columns; null for NaN and Inf. */
  index: number | null;
  x: number;
  value: number | string;
  at: Position;
  left: number;
  top: number;
}

/** A faint point must be this much nearer than a line in front, to be picked before it. */
const FAINT_HANDICAP = 14;
/** A line that ends this far from the picked point is left out of the tooltip. */
const REACH = 10;

function pointsOf(trace: Trace, figure: Figure, box: Box): Point[] {
  const { line } = trace;
  const across = (x: number) => share(figure.x, x) * box.width;
  const finite = line.x.map((x, index) => {
    const on = (axis: Axis) => line.at[axis]?.[index] ?? null;
    const up = share(figure.y, trace.y[index] as number) || 0;
    return {
      trace,
      index,
      x,
      value: line.y[index] as number,
      at: { epoch: on("epoch"), step: on("step"), samples: on("samples"), time: on("time") },
      left: across(x),
      top: (1 - Math.min(Math.max(up, 0), 1)) * box.height,
    };
  });
  const marks = line.marks.map((mark) => {
    const top = mark.value === "-Inf" ? box.height - 5 : 5;
    return { ...mark, trace, index: null, left: across(mark.x), top };
  });
  return [...finite, ...marks]
    .filter(({ left }) => left >= -0.5 && left <= box.width + 0.5)
    .sort((a, b) => a.x - b.x);
}

/** The points in sight, by trace, from front to back. */
export function pointsInSight(figure: Figure, box: Box): Point[][] {
  return figure.traces
    .toReversed()
    .map((trace) => pointsOf(trace, figure, box))
    .filter(({ length }) => length > 0);
}

function least(points: Point[], cost: (point: Point) => number): Point | undefined {
  let [found, lowest]: [Point | undefined, number] = [undefined, Infinity];
  for (const point of points) {
    const own = cost(point);
    if (own < lowest) [found, lowest] = [point, own];
  }
  return found;
}

export function nearestAcross(points: Point[], left: number): Point | undefined {
  return least(points, (point) => Math.abs(point.left - left));
}

export function nearest(all: Point[][], left: number, top: number): Point | undefined {
  const distance = (point: Point) => Math.hypot(point.left - left, point.top - top);
  const candidates = all.flatMap((points) => {
    const close = least(points, distance);
    // Far from a line, it is its value at the pointer's place that is asked for.
    return (close && distance(close) <= REACH ? close : nearestAcross(points, left)) ?? [];
  });
  return least(candidates, (point) => {
    if (!point.trace.faint) return distance(point);
    const isTouched = distance(point) <= REACH;
    const isPlain = point.index !== null && point.top > 0;
    return distance(point) + (isTouched ? Number(isPlain) * FAINT_HANDICAP : 1000);
  });
}

/** The picked point, and the like point of each other line there; the highest first. */
export function alongside(all: Point[][], picked: Point): Point[] {
  const others = all.flatMap((points) => {
    const [first, last] = [points[0] as Point, points.at(-1) as Point];
    if (first.trace === picked.trace || first.trace.faint !== picked.trace.faint) return [];
    if (picked.left < first.left - REACH || picked.left > last.left + REACH) return [];
    return nearestAcross(points, picked.left) ?? [];
  });
  const height = ({ value }: Point) =>
    typeof value === "number" ? value : Number.MAX_VALUE * (value === "-Inf" ? -1 : 1);
  return [picked, ...others].sort((a, b) => height(b) - height(a));
}
