/** Numbers and counts as people read them. */

import type { Axis } from "./api";

export const AXIS_NAMES: Record<Axis, string> = {
  epoch: "Epoch",
  step: "Step",
  samples: "Samples",
  time: "Time",
};
export const UNKNOWN = "–";

const numbers = (options: Intl.NumberFormatOptions) => new Intl.NumberFormat("en", options).format;
export const whole = numbers({ maximumFractionDigits: 0 });
export const exact = numbers({ maximumSignificantDigits: 12 });
export const compact = numbers({ notation: "compact", maximumSignificantDigits: 4 });
export const tenths = numbers({ maximumFractionDigits: 1, roundingMode: "floor" });
const thousandths = numbers({ maximumFractionDigits: 3 });

/** A metric's value. NaN and Inf come as text. */
export function formatValue(value: number | string | null): string {
  if (value === null) return UNKNOWN;
  if (typeof value === "string") return value;
  const size = Math.abs(value);
  if (size >= 1e9 || (size > 0 && size < 1e-3)) return value.toExponential(3);
  return Number.isInteger(value) || size >= 1e4 ? whole(value) : value.toPrecision(5);
}

export function formatDeviation(value: number): string {
  return value > 0 && value < 1e-4 ? value.toExponential(1) : exact(Number(value.toPrecision(2)));
}

/** The two largest units, such as "2h 5m". */
export function formatDuration(seconds: number): string {
  if (seconds < 60) return `${Number(seconds.toPrecision(3))}s`;
  const total = Math.round(seconds);
  const parts = [
    `${Math.floor(total / 86400)}d`,
    `${Math.floor(total / 3600) % 24}h`,
    `${Math.floor(total / 60) % 60}m`,
    `${total % 60}s`,
  ];
  const isUsed = (part: string) => !part.startsWith("0");
  const first = parts.findIndex(isUsed);
  return parts
    .slice(first, first + 2)
    .filter(isUsed)
    .join(" ");
}

export function formatPosition(axis: Axis, at: number | null, estimated: Axis[] = []): string {
  if (at === null) return UNKNOWN;
  const format = { epoch: thousandths, step: whole, samples: whole, time: formatDuration }[axis];
  return (estimated.includes(axis) ? "≈" : "") + format(at);
}

export function count(amount: number, one: string, many = `${one}s`): string {
  return `${exact(amount)} ${amount === 1 ? one : many}`;
}

/** "a, b and c", or "a, b and 7 more". */
export function listed(names: string[]): string {
  const shown =
    names.length > 3 ? [...names.slice(0, 2), `${whole(names.length - 2)} more`] : names;
  return new Intl.ListFormat("en-GB").format(shown);
}
