/** What the keys do in a chart. */

import type { Range } from "../view";
import { nearestAcross, type Point } from "./pick";
import { type Scale, share, valueAt } from "./ranges";

/** Left and right go along a line; up and down go to the next line. Undefined for other keys. */
export function pointAfter(key: string, all: Point[][], from?: Point): Point | undefined {
  const row = Math.max(
    0,
    all.findIndex(([first]) => first?.trace === from?.trace),
  );
  const points = all[row] ?? [];
  const along = (by: number) => (from ? (points[points.indexOf(from) + by] ?? from) : points[0]);
  const over = (by: number) =>
    nearestAcross(all.at((row + by) % all.length) ?? [], from?.left ?? 0);
  switch (key) {
    case "ArrowLeft":
      return along(-1);
    case "ArrowRight":
      return along(1);
    case "ArrowUp":
      return over(-1);
    case "ArrowDown":
      return over(1);
    case "Home":
      return points[0];
    case "End":
      return points.at(-1);
  }
  return undefined;
}

/** Plus and minus zoom around a place, and 0 resets. Undefined for other keys. */
export function zoomAfter(key: string, scale: Scale, around?: number): Range | null | undefined {
  const centre = around === undefined ? 0.5 : share(scale, around);
  const by = (factor: number): Range => [
    valueAt(scale, centre - centre * factor),
    valueAt(scale, centre + (1 - centre) * factor),
  ];
  if (key === "+" || key === "=") return by(0.5);
  if (key === "-") return by(2);
  return key === "0" ? null : undefined;
}
