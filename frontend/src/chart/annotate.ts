/** The marks on top of a chart's lines. They are on the canvas, so that a PNG has them too. */

import { FONT_FAMILY, type Ink } from "../palette";
import type { Figure } from "./figure";
import { share } from "./ranges";

/** The plot's area in CSS pixels. */
export interface Box {
  left: number;
  top: number;
  width: number;
  height: number;
}

/** Draws in the area's own coordinates. */
export function annotate(pen: CanvasRenderingContext2D, figure: Figure, box: Box, ink: Ink): void {
  const { width, height } = box;
  const across = (x: number) => share(figure.x, x) * width;
  const down = (y: number) => (1 - share(figure.y, y)) * height;
  const inSight = <Mark extends { x: number }>(marks: Mark[]) =>
    marks.filter(({ x }) => across(x) >= 0 && across(x) <= width);

  const taken: [left: number, right: number, y: number][] = [];
  /** A label gives way to those before it; the result tells whether it was drawn. */
  function label(text: string, x: number, y: number, colour = ink.faint) {
    const half = pen.measureText(text).width / 2 + 2;
    const centre = Math.min(Math.max(x, half), width + 8 - half);
    const [left, right] = [centre - half, centre + half];
    if (taken.some(([l, r, at]) => l < right && left < r && Math.abs(at - y) < 11)) return false;
    taken.push([left, right, y]);
    stroke(ink.paper, 3, () => pen.strokeText(text, centre, y));
    pen.fillStyle = colour;
    pen.fillText(text, centre, y);
    return true;
  }
  function stroke(colour: string, lineWidth: number, shape: string | (() => void)) {
    Object.assign(pen, { strokeStyle: colour, lineWidth });
    if (typeof shape === "string") pen.stroke(new Path2D(shape));
    else shape();
  }
  function fill(colour: string, shape: string) {
    pen.fillStyle = colour;
    pen.fill(new Path2D(shape));
  }
  Object.assign(pen, { font: `11px ${FONT_FAMILY}`, textAlign: "center", textBaseline: "middle" });
  pen.lineJoin = "round";
  pen.setLineDash([]);

  for (const { line, colour } of figure.traces.toReversed()) {
    for (const { x, value } of inSight(line.marks)) {
      const [y, labelY] = value === "-Inf" ? [height - 5, height - 16] : [5, -7];
      stroke(colour, 1.8, `M${across(x) - 3.5} ${y - 3.5}l7 7m0 -7l-7 7`);
      label(value, across(x), labelY, ink.text);
    }
  }
  for (const { x, y, colour } of figure.outliers) {
    const shape = down(y) < 0 ? "-1l4 7h-8z" : `${height + 1}l4 -7h-8z`;
    fill(colour, `M${across(x)} ${shape}`);
  }
  let bestAt: number | null = null;
  for (const { x, y, colour, winner } of inSight(figure.bests).toReversed()) {
    if (!(down(y) >= 0 && down(y) <= height)) continue;
    if (winner) {
      stroke(ink.faint, 0.5, `M${across(x)} 0V${down(y)}`);
      bestAt = across(x);
    }
    const r = winner ? 7 : 5;
    const diamond = `M${across(x)} ${down(y) - r}l${r} ${r}l${-r} ${r}l${-r} ${-r}z`;
    stroke(winner ? ink.text : ink.paper, winner ? 3 : 2.5, diamond);
    fill(colour, diamond);
  }
  for (const { x, colour } of inSight(figure.restarts)) {
    pen.setLineDash([2, 3]);
    stroke(colour, 1, `M${across(x)} 0V${height}`);
    pen.setLineDash([]);
    label("restart", across(x), -7);
  }
  for (const { line, y, faint } of figure.traces) {
    if (!line.group || faint) continue;
    const { members, size } = line.group;
    const drops = line.x
      .map((x, i) => ({ x, y: y[i] as number, left: members[i] as number, before: members[i - 1] }))
      .filter(({ left, before }) => left < (before ?? size));
    for (const { x, y, left } of inSight(drops)) {
      label(`${left} of ${size}`, across(x), Math.min(Math.max(down(y) - 11, 6), height - 6));
    }
  }
  for (const [i, { x, epoch }] of inSight(figure.boundaries).entries()) {
    stroke(ink.rule, 1, `M${Math.round(across(x)) + 0.5} 0V${height}`);
    label(i === 0 ? `epoch ${epoch}` : ` ${epoch} `, across(x), -7);
  }
  // Above the plot, clear of the lines; just inside it where another label is there.
  if (bestAt !== null && !label("best", bestAt, -9, ink.text)) label("best", bestAt, 7, ink.text);
}
