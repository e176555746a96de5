/** What a drag over a plot selects. Places are in pixels within the plot's area. */

import type { Range } from "../view";
import type { Size } from "./draw";

export interface Spot {
  left: number;
  top: number;
}

/** Null stands for all of that direction. */
export interface Selection {
  across: Range | null;
  down: Range | null;
}

const MIN_DRAG = 5;
/** A hand strays this far from a level drag, and this far from an upright one. */
const [STRAY_DOWN, STRAY_ACROSS] = [30, 10];

/** A level drag selects an x range, an upright one a y range, and a slanted one both. */
export function selected(from: Spot, to: Spot): Selection | null {
  const span = (a: number, b: number, least: number): Range | null =>
    Math.abs(a - b) < least ? null : [Math.min(a, b), Math.max(a, b)];
  const down = span(from.top, to.top, STRAY_DOWN);
  const across = span(from.left, to.left, down ? STRAY_ACROSS : MIN_DRAG);
  return across || down ? { across, down } : null;
}

/** A selection as CSS's `inset`. */
export function insetOf({ across, down }: Selection, { width, height }: Size): string {
  const [[left, right], [top, bottom]] = [across ?? [0, width], down ?? [0, height]];
  return `${top}px ${width - right}px ${height - bottom}px ${left}px`;
}
