/** Numbers and counts as people read them. */

import type { Axis } from "./api";

export const UNKNOWN = "–";

const numbers = (options: Intl.NumberFormatOptions) => new Intl.NumberFormat("en", options).format;
export const whole = numbers({ maximumFractionDigits: 0 });
export const exact = numbers({ maximumSignificantDigits: 12 });
export const compact = numbers({ notation: "compact", maximumSignificantDigits: 4 });

/** Whichever keeps more: these decimals, or these significant digits. */
const atLeast = (decimals: number, digits: number): Intl.NumberFormatOptions => ({
  maximumFractionDigits: decimals,
  maximumSignificantDigits: digits,
  roundingPriority: "morePrecision",
});
const fine = numbers(atLeast(3, 2));
const roundedDown = numbers({ ...atLeast(1, 2), roundingMode: "floor" });

/** A metric's value. NaN and Inf come as text. */
export function formatValue(value: number | string | null): string {
  if (value === null) return UNKNOWN;
  if (typeof value === "string") return value;
  const size = Math.abs(value);
  if (size >= 1e9 || (size > 0 && size < 1e-3)) return value.toExponential(3);
  return Number.isInteger(value) || size >= 100 ? fine(value) : value.toPrecision(5);
}

/** The largest `units`, such as "2h 5m". With all four, it is exact to the millisecond. */
export function formatDuration(seconds: number, units = 2): string {
  if (seconds < 0) return `-${formatDuration(-seconds, units)}`;
  if (seconds > 0 && seconds < 0.9995 && units < 4) {
    return `${exact(Number((1000 * seconds).toPrecision(3)))}ms`;
  }
  if (seconds < 59.95 && units < 4) return `${exact(Number(seconds.toPrecision(3)))}s`;
  const total = units < 4 ? Math.round(seconds) : Number(seconds.toFixed(3));
  const amounts = [total / 86400, (total / 3600) % 24, (total / 60) % 60].map(Math.floor);
  const parts = [...amounts, total % 60].map((amount, i) =>
    amount > 0 ? fine(amount) + "dhms".charAt(i) : "",
  );
  const first = parts.findIndex(Boolean);
  return first < 0
    ? "0s"
    : parts
        .slice(first, first + units)
        .filter(Boolean)
        .join(" ");
}

/** The epochs done, never rounded up to one that is not finished. */
export function formatProgress(epoch: number): string {
  return roundedDown(epoch * (1 + 1e-9));
}

const POSITIONS = new Map<string, (at: number) => string>([
  ["epoch", fine],
  ["step", whole],
  ["samples", whole],
  ["tokens", whole],
  ["time", formatDuration],
]);

export function formatPosition(axis: Axis, at: number | null, estimated: Axis[] = []): string {
  if (at === null) return UNKNOWN;
  return (estimated.includes(axis) ? "≈" : "") + (POSITIONS.get(axis) ?? formatValue)(at);
}

/** The place of one point. A time keeps its seconds, or neighbours would read alike. */
export function formatPoint(axis: Axis, at: number | null, estimated: Axis[] = []): string {
  if (axis !== "time" || at === null || at < 60) return formatPosition(axis, at, estimated);
  return (estimated.includes(axis) ? "≈" : "") + formatDuration(Number(at.toFixed(1)), 4);
}

/** A length on an axis, such as "0.5 epochs". */
export function formatSpan(axis: Axis, length: number): string {
  if (axis === "time") return formatDuration(length);
  return axis === "epoch" || axis === "step" ? count(length, axis) : `${compact(length)} ${axis}`;
}

/** A logged counter is named by its tag. */
export function axisName(axis: Axis): string {
  return POSITIONS.has(axis) ? axis.charAt(0).toUpperCase() + axis.slice(1) : axis;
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
