/** The marks and labels on top of a chart's lines, as shapes for a canvas or an SVG. */

import { exact } from "../format";
import { FONT_FAMILY, type Ink } from "../palette";
import type { Figure, Trace } from "./figure";
import { share } from "./ranges";

/** The plot's area in CSS pixels. */
export interface Box {
  left: number;
  top: number;
  width: number;
  height: number;
}

export interface Path {
  path: string;
  fill?: string;
  stroke?: string;
  width?: number;
  dash?: number[];
}

/** Centred on its place, with a rim of paper around it. */
export interface Label {
  text: string;
  x: number;
  y: number;
  fill: string;
}

export const LABEL_SIZE = 11;
/** The pixels between a line's crosses, lest they make a bar. */
const CROSS_GAP = 16;

const ruler = document.createElement("canvas").getContext("2d") as CanvasRenderingContext2D;

export function widthOf(text: string, size: number, family = FONT_FAMILY): number {
  ruler.font = `${size}px ${family}`;
  return ruler.measureText(text).width;
}

/** The first of each kind. */
function firsts<Item>(items: Item[], kindOf: (item: Item) => unknown): Item[] {
  return [...Map.groupBy(items, kindOf).values()].map(([first]) => first as Item);
}

/** Where a group is down to fewer members. A count that it returns to is not said again. */
function dropsOf({ line: { x, group }, y }: Trace) {
  if (!group) return [];
  return group.members.flatMap((left, i) =>
    left < (group.members[i - 1] ?? group.size)
      ? { x: x[i] as number, y: y[i] as number, text: `${left} of ${group.size}` }
      : [],
  );
}

/** In the area's own coordinates. The labels lie on top of the paths. */
export function annotate(figure: Figure, { width, height }: Box, ink: Ink) {
  const across = (x: number) => share(figure.x, x) * width;
  const down = (y: number) => (1 - share(figure.y, y)) * height;
  const within = (y: number) => Math.min(Math.max(y, 6), height - 6);
  const inSight = <Mark extends { x: number }>(marks: Mark[]) =>
    marks.filter(({ x }) => across(x) >= 0 && across(x) <= width);

  const paths: Path[] = [];
  const labels: (Label & { half: number })[] = [];
  /** A label gives way to those before it; the result tells whether it found room. */
  function label(text: string, near: number, y: number, fill = ink.faint) {
    const half = widthOf(text, LABEL_SIZE) / 2 + 2;
    const x = Math.min(Math.max(near, half), width + 8 - half);
    const isFree = labels.every(
      (other) => Math.abs(other.x - x) >= other.half + half || Math.abs(other.y - y) >= LABEL_SIZE,
    );
    if (isFree) labels.push({ text, x, y, fill, half });
    return isFree;
  }

  if (figure.target !== null) {
    const y = figure.y.log && figure.target <= 0 ? Infinity : down(figure.target);
    const beyond = y < 0 ? " ↑" : y > height ? " ↓" : "";
    if (!beyond) paths.push({ path: `M0 ${y}H${width}`, stroke: ink.text, width: 1 });
    // Lines start far from their target, so there is room at the left.
    const text = `target ${exact(figure.target)}${beyond}`;
    label(text, widthOf(text, LABEL_SIZE) / 2 + 6, within(y < 16 ? y + 9 : y - 8), ink.text);
  }
  for (const { line, colour } of figure.traces.toReversed()) {
    const marks = inSight(line.marks);
    let last = -Infinity;
    for (const { x, value } of marks) {
      if (across(x) - last < CROSS_GAP) continue;
      last = across(x);
      const y = value === "-Inf" ? height - 8.5 : 1.5;
      paths.push({ path: `M${across(x) - 3.5} ${y}l7 7m0 -7l-7 7`, stroke: colour, width: 1.8 });
    }
    for (const { x, value } of firsts(marks, ({ value }) => value)) {
      label(value, across(x), value === "-Inf" ? height - 16 : -7, ink.text);
    }
  }
  for (const { x, above, far, trace } of figure.outliers) {
    const [tip, half, length] = far ? [-1, 4, 7] : [0, 2, 4];
    const [y, base] = above ? [tip, length] : [height - tip, -length];
    paths.push({ path: `M${across(x)} ${y}l${half} ${base}h${-2 * half}z`, fill: trace.colour });
  }
  let bestAt: number | null = null;
  for (const { x, y, colour, winner } of inSight(figure.bests).toReversed()) {
    if (!(down(y) >= 0 && down(y) <= height)) continue;
    if (winner) {
      paths.push({ path: `M${across(x)} 0V${down(y)}`, stroke: ink.faint, width: 0.5 });
      bestAt = across(x);
    }
    const r = winner ? 7 : 5;
    const path = `M${across(x)} ${down(y) - r}l${r} ${r}l${-r} ${r}l${-r} ${-r}z`;
    paths.push({ path, stroke: winner ? ink.text : ink.paper, width: winner ? 3 : 2.5 });
    paths.push({ path, fill: colour });
  }
  for (const { x, colour } of inSight(figure.restarts)) {
    paths.push({ path: `M${across(x)} 0V${height}`, stroke: colour, width: 1, dash: [2, 3] });
    label("restart", across(x), -7);
  }
  for (const trace of figure.traces.filter(({ faint }) => !faint)) {
    for (const { x, y, text } of firsts(inSight(dropsOf(trace)), ({ text }) => text)) {
      label(text, across(x), within(down(y) - 11));
    }
  }
  for (const [i, { x, epoch }] of inSight(figure.boundaries).entries()) {
    paths.push({ path: `M${Math.round(across(x)) + 0.5} 0V${height}`, stroke: ink.rule, width: 1 });
    label(i === 0 ? `epoch ${epoch}` : ` ${epoch} `, across(x), -7);
  }
  // Above the plot, clear of the lines; just inside it where another label is there.
  if (bestAt !== null && !label("best", bestAt, -9, ink.text)) label("best", bestAt, 7, ink.text);
  return { paths, labels: labels as Label[] };
}
