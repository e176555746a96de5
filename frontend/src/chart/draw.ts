/** Hands a figure to uPlot. */

import uPlot from "uplot";
import { FONT_FAMILY, type Ink } from "../palette";
import { annotate, type Box } from "./annotate";
import type { Figure } from "./figure";
import { layers } from "./layers";
import type { Scale } from "./ranges";
import { type Ticks, xTicks, yTicks } from "./ticks";

export interface Size {
  width: number;
  height: number;
}

const [TOP, RIGHT, BOTTOM] = [16, 12, 24];
const DIGIT_WIDTH = 6.4;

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
    font: `11px ${FONT_FAMILY}`,
    stroke: ink.faint,
    gap: 3,
    grid: { show: grid, stroke: ink.grid, width: 1 },
    ticks: { stroke: ink.rule, width: 1, size: 4 },
    border: { show: true, stroke: ink.rule, width: 1 },
  };
}

export function draw(target: HTMLElement, figure: Figure, size: Size, ink: Ink): uPlot {
  const box = boxOf(figure, size);
  // uPlot takes its scales from the first series, so there always is one.
  const all = [{ series: { width: 0 }, data: [[], []] }, ...layers(figure, box.width)];
  const facets = ["x", "y"].map((scale) => ({ scale, auto: false }));
  const marks = ({ ctx }: uPlot) => {
    ctx.save();
    ctx.scale(uPlot.pxRatio, uPlot.pxRatio);
    ctx.translate(box.left, box.top);
    annotate(ctx, figure, box, ink);
    ctx.restore();
  };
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
    series: [{}, ...all.map(({ series }) => ({ facets, pxAlign: 0, ...series }))],
    hooks: { draw: [marks] },
  };
  const data = [null, ...all.map((layer) => layer.data)];
  return new uPlot(options, data as unknown as uPlot.AlignedData, target);
}
