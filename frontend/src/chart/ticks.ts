/** The ticks of the axes. */

import { scaleLinear, scaleLog } from "d3-scale";
import type { Axis } from "../api";
import { compact, exact, formatDuration } from "../format";
import { holds, type Scale, share } from "./ranges";

export interface Ticks {
  at: number[];
  labels: string[];
}

/** The room beside a plot, into which its last label may reach. */
export const RIGHT = 12;
const DAY = 86400;
/** The spans that clocks are read by, from a second to a day. */
const CLOCK_SPANS = [1, 60]
  .flatMap((unit) => [1, 2, 5, 10, 15, 30].map((n) => n * unit))
  .concat([1, 2, 3, 6, 12, 24].map((hours) => hours * 3600));
const CLOCK_DECADES = [1, 10, 60, 600, 3600, 6 * 3600, DAY];
/** The room that a tick needs, besides that for each character of its label. */
const [TICK_ROOM, CHARACTER_ROOM] = [16, 6.4];

function round({ range, log }: Scale, wanted: number): number[] {
  if (!log) return scaleLinear(range, [0, 1]).ticks(wanted);
  const scale = scaleLog(range, [0, 1]);
  const label = scale.tickFormat(wanted);
  return scale.ticks(wanted).filter((tick) => label(tick) !== "");
}

/** Short, as 1.2M, unless that would round a tick. */
function labelled(at: number[]): Ticks {
  const isShort = at.every((tick) => Number(tick.toPrecision(4)) === Number(tick.toPrecision(12)));
  const label = (tick: number) => {
    const size = Math.abs(tick);
    if (size >= 1e15 || (size > 0 && size < 1e-4)) {
      return Number(tick.toPrecision(12)).toExponential();
    }
    return isShort ? compact(tick) : exact(tick);
  };
  return { at, labels: at.map(label) };
}

/** Whole numbers of the units of a clock; round days above those, and round seconds below. */
function roundTimes(scale: Scale, wanted: number): number[] {
  const [low, high] = scale.range;
  const inDays = (): number[] =>
    round({ ...scale, range: [low / DAY, high / DAY] }, wanted).map((days) => days * DAY);
  if (scale.log && high / low > 30) {
    const [short, long] = [round(scale, wanted), inDays()];
    const all = [...short.filter((t) => t < 1), ...CLOCK_DECADES, ...long.filter((t) => t > DAY)];
    return all.filter((time) => holds(scale, time));
  }
  const least = (high - low) / wanted / 1.4;
  const span = CLOCK_SPANS.find((span) => span >= least);
  if (span === undefined) return inDays();
  if (least < 0.5) return round(scale, wanted);
  const first = Math.ceil(low / span);
  return Array.from({ length: Math.floor(high / span) - first + 1 }, (_, i) => (first + i) * span);
}

function ticksOn(axis: Axis, scale: Scale, wanted: number): Ticks {
  if (axis === "time") {
    const at = roundTimes(scale, wanted);
    return { at, labels: at.map((time) => formatDuration(time, 4)) };
  }
  const all = round(scale, wanted);
  const wholes = all.filter(Number.isInteger);
  return labelled(wholes.length >= 2 && !scale.log ? wholes : all);
}

/** A tick whose label would touch the one before it, or be cut at the right, is left out. */
export function xTicks(axis: Axis, scale: Scale, pixels: number): Ticks {
  const { at, labels } = ticksOn(axis, scale, Math.max(2, pixels / 80));
  const room = TICK_ROOM + CHARACTER_ROOM * Math.max(...labels.map(({ length }) => length));
  let last = -Infinity;
  const isKept = at.map((tick, i) => {
    const place = share(scale, tick) * pixels;
    const end = place + (CHARACTER_ROOM * (labels[i]?.length ?? 0)) / 2;
    if (place - last < room || end > pixels + RIGHT) return false;
    last = place;
    return true;
  });
  return { at: at.filter((_, i) => isKept[i]), labels: labels.filter((_, i) => isKept[i]) };
}

export function yTicks(scale: Scale, pixels: number): Ticks {
  return labelled(round(scale, Math.max(3, pixels / 45)));
}
