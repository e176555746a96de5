/** Hands a figure to uPlot. */

import uPlot from "uplot";
import { FONT_FAMILY, type Ink } from "../palette";
import { annotate, type Box, LABEL_SIZE } from "./annotate";
import type { Figure } from "./figure";
import { type Layer, layers } from "./layers";
import type { Scale } from "./ranges";
import { RIGHT, type Ticks, xTicks, yTicks } from "./ticks";

export interface Size {
  width: number;
  height: number;
}

const [TOP, BOTTOM] = [16, 24];
const DIGIT_WIDTH = 6.4;
const FONT = `${LABEL_SIZE}px ${FONT_FAMILY}`;

/** The area inside the axes. */
export function boxOf(figure: Figure, size: Size): Box {
  const height = size.height - TOP - BOTTOM;
  const digits = Math.max(4, ...yTicks(figure.y, height).labels.map(({ length }) => length));
  const left = Math.ceil(digits * DIGIT_WIDTH) + 14;
  return { left, top: TOP, width: size.width - left - RIGHT, height };
}

function scale({ range, log }: Scale): uPlot.Scale {
  return { time: false, auto: false, range: () => range, distr: log ? 3 : 1 };
}

function ruler({ at, labels }: Ticks, size: number, ink: Ink, grid: boolean): uPlot.Axis {
  return {
    size,
    space: 1,
    splits: () => at,
    filter: (_, splits) => splits,
    values: () => labels,
    font: FONT,
    stroke: ink.faint,
    gap: 3,
    grid: { show: grid, stroke: ink.grid, width: 1 },
    ticks: { stroke: ink.rule, width: 1, size: 4 },
    border: { show: true, stroke: ink.rule, width: 1 },
  };
}

/** Fills the outline that a series' points make. */
const outline: uPlot.Series.PathBuilder = (plot, index) => {
  const [xs, ys] = plot.data[index] as unknown as [number[], number[]];
  const fill = new Path2D();
  for (const [i, x] of xs.entries()) {
    fill.lineTo(plot.valToPos(x, "x", true), plot.valToPos(ys[i] as number, "y", true));
  }
  return { fill };
};
const dots = uPlot.paths.points?.();

function seriesOf({ kind, colour, alpha, size, dash }: Layer): uPlot.Series {
  if (kind === "band") return { paths: outline, fill: colour, alpha, width: 0 };
  if (kind === "dots") {
    return { paths: dots, fill: colour, alpha, width: 0, points: { size, width: 0, show: false } };
  }
  return { stroke: colour, width: size, alpha, dash: dash.map((part) => part * uPlot.pxRatio) };
}

function paintMarks(pen: CanvasRenderingContext2D, figure: Figure, box: Box, ink: Ink): void {
  const { paths, labels } = annotate(figure, box, ink);
  pen.save();
  pen.scale(uPlot.pxRatio, uPlot.pxRatio);
  pen.translate(box.left, box.top);
  Object.assign(pen, {
    font: FONT,
    textAlign: "center",
    textBaseline: "middle",
    lineJoin: "round",
  });
  for (const { path, fill, stroke, width, dash } of paths) {
    Object.assign(pen, { fillStyle: fill, strokeStyle: stroke, lineWidth: width });
    pen.setLineDash(dash ?? []);
    if (fill) pen.fill(new Path2D(path));
    else pen.stroke(new Path2D(path));
  }
  pen.setLineDash([]);
  for (const { text, x, y, fill } of labels) {
    Object.assign(pen, { fillStyle: fill, strokeStyle: ink.paper, lineWidth: 3 });
    pen.strokeText(text, x, y);
    pen.fillText(text, x, y);
  }
  pen.restore();
}

export function draw(target: HTMLElement, figure: Figure, size: Size, ink: Ink): uPlot {
  const box = boxOf(figure, size);
  // Hairs of one device pixel: a canvas strokes them many times faster than any wider line.
  const all = layers(figure, box.width, 1 / uPlot.pxRatio);
  // uPlot takes its scales from the first series, so there always is one.
  const series = [{ width: 0 }, ...all.map(seriesOf)];
  const facets = ["x", "y"].map((scale) => ({ scale, auto: false }));
  const options: uPlot.Options = {
    ...size,
    mode: 2,
    padding: [TOP, RIGHT, 0, 0],
    legend: { show: false },
    cursor: { show: false },
    scales: { x: scale(figure.x), y: scale(figure.y) },
    axes: [
      ruler(xTicks(figure.axis, figure.x, box.width), BOTTOM, ink, figure.boundaries.length === 0),
      ruler(yTicks(figure.y, box.height), box.left, ink, true),
    ],
    series: [{}, ...series.map((one) => ({ facets, pxAlign: 0, ...one }))],
    hooks: { draw: [({ ctx }) => paintMarks(ctx, figure, box, ink)] },
  };
  const data = [null, [[], []], ...all.map(({ x, y }) => [x, y])];
  return new uPlot(options, data as unknown as uPlot.AlignedData, target);
}
