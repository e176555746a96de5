/** What a chart's axes span. */

import type { Limits, Range } from "../view";

export interface Scale {
  range: Range;
  log: boolean;
}

/** Where a value lies on a scale, from 0 to 1. */
export function share({ range: [low, high], log }: Scale, value: number): number {
  return log ? Math.log(value / low) / Math.log(high / low) : (value - low) / (high - low);
}

export function holds({ range: [low, high] }: Scale, value: number): boolean {
  return value >= low && value <= high;
}

export function valueAt({ range: [low, high], log }: Scale, share: number): number {
  return log ? low * (high / low) ** share : low + (high - low) * share;
}

export function padded([low, high]: Range, log: boolean, margin: number): Range {
  if (high - low <= Math.abs(high) * 1e-12) {
    const half = Math.abs(high) / 10 || 1;
    return [low - half, high + half];
  }
  const scale: Scale = { range: [low, high], log };
  return [valueAt(scale, -margin), valueAt(scale, 1 + margin)];
}

/** Takes in a target, unless that would squeeze the lines into less than half the height. */
export function withTarget(scale: Scale, target: number | null): Scale {
  if (target === null) return scale;
  const at = share(scale, target);
  if (!(at > -1 && at < 2)) return scale;
  const range: Range = [
    valueAt(scale, Math.min(at - 0.07, 0)),
    valueAt(scale, Math.max(at + 0.07, 1)),
  ];
  return { ...scale, range };
}

/** The user's ends replace the scale's own. An end that is left to the data gives way to them. */
export function limited(scale: Scale, limits: Limits | null): Scale {
  const [low, high] = (limits ?? []).map((end) => (scale.log && Number(end) <= 0 ? null : end));
  const [from, to] = [low ?? scale.range[0], high ?? scale.range[1]];
  if (from < to) return { ...scale, range: [from, to] };
  const moved = (end: number, by: number) => valueAt(scale, share(scale, end) + by);
  return {
    ...scale,
    range: typeof low === "number" ? [from, moved(from, 1)] : [moved(to, -1), to],
  };
}

/** Holds the lines, and zero too unless they start far from it. */
export function xScale(extent: Range | null, log: boolean): Scale {
  if (!extent) return { range: [log ? 0.1 : 0, 1], log };
  const [low, high] = extent;
  if (log) return { range: padded([low, high], log, 0.02), log };
  const start = low === high || low <= high / 2 ? Math.min(low, 0) : low;
  return { range: padded([start, high], log, 0.02), log };
}
