/** A figure's traces as uPlot series: bands, then lines, then dots. */

import uPlot from "uplot";
import { ABANDONED_DASH } from "../palette";
import type { Figure, Trace } from "./figure";
import { share, valueAt } from "./ranges";

export interface Layer {
  series: uPlot.Series;
  data: [x: number[], y: (number | null)[]];
}

/** Points get dots while they are at least this many pixels apart. */
const DOT_SPACING = 7;
const dots = uPlot.paths.points?.();

/** Fills the outline that the layer's points make. */
const outline: uPlot.Series.PathBuilder = (plot, index) => {
  const [xs, ys] = plot.data[index] as unknown as [number[], number[]];
  const fill = new Path2D();
  for (const [i, x] of xs.entries()) {
    fill.lineTo(plot.valToPos(x, "x", true), plot.valToPos(ys[i] as number, "y", true));
  }
  return { fill };
};

function layersOf({ line, colour, dash, faint, y }: Trace, figure: Figure, pixels: number) {
  const first = figure.x.log ? line.x.filter((x) => x <= 0).length : 0;
  const xs = line.x.slice(first);
  // A canvas drops a path that strays very far outside it.
  const [floor, ceiling] = [valueAt(figure.y, -20), valueAt(figure.y, 20)];
  const held = (ys: number[]) => ys.slice(first).map((y) => Math.min(Math.max(y, floor), ceiling));

  const band = (low: number[], high: number[], alpha: number): Layer => ({
    series: { paths: outline, fill: colour, alpha, width: 0 },
    data: [xs.concat(xs.toReversed()), held(low).concat(held(high).reverse())],
  });
  const dotted = (ys: number[], size: number, alpha: number): Layer => ({
    series: { paths: dots, fill: colour, alpha, width: 0, points: { size, width: 0, show: false } },
    data: [xs, held(ys)],
  });
  const stroked = (ys: number[], width: number, alpha: number, dashes = dash): Layer => {
    // The line breaks at NaN and Inf, lest it suggest a value there.
    const data: Layer["data"] = [[...xs], held(ys)];
    for (const mark of line.marks) {
      const after = data[0].findIndex((x) => x > mark.x);
      if (after <= 0) continue;
      data[0].splice(after, 0, mark.x);
      data[1].splice(after, 0, null);
    }
    const dash = dashes.map((length) => length * devicePixelRatio);
    return { series: { stroke: colour, width, alpha, dash }, data };
  };

  const length = share(figure.x, xs.at(-1) ?? 0) - share(figure.x, xs[0] ?? 0);
  const spacing = xs.length > 1 ? (length * pixels) / (xs.length - 1) : Infinity;
  const isSparse = spacing >= DOT_SPACING;
  const isDense = spacing < 2;
  // One device pixel: a canvas strokes that many times faster than any wider line.
  const hair = 1 / devicePixelRatio;
  const crowd = figure.traces.filter(({ faint, line }) => faint && line.split === "train").length;
  const veil = Math.max(0.05, 0.42 / Math.max(1, crowd) ** 0.6);
  // The batches of one evaluation share a place, and make no line.
  const isStacked = line.split !== "train" && xs.some((x, i) => x === xs[i + 1]);

  const layers: Layer[] = [];
  if (line.group && !faint) layers.push(band(line.group.low, line.group.high, 0.16));
  for (const [i, low] of (line.percentiles ?? []).slice(0, 4).entries()) {
    layers.push(band(low, line.percentiles?.[8 - i] ?? low, 0.14));
  }
  if (line.abandoned) {
    layers.push(stroked(y, 1.5, 0.9, ABANDONED_DASH));
    if (isSparse) layers.push(dotted(y, 4, 0.9));
  } else if (isStacked) {
    layers.push(dotted(line.y, 3, faint ? veil : 0.6));
  } else if (faint) {
    layers.push(stroked(line.y, hair, isSparse ? 0.4 : veil, []));
    if (line.smooth) layers.push(stroked(y, 1, 0.6));
    if (isSparse) layers.push(dotted(line.y, 3, 0.4));
  } else {
    if (line.smooth) layers.push(stroked(line.y, hair, veil, []));
    const isNoisy = isDense && line.per === "batch" && !line.smooth && xs.length > pixels;
    if (isNoisy) layers.push(stroked(y, hair, 0.85));
    else layers.push(stroked(y, line.split === "train" ? 1.4 : 2, 1));
    if (isSparse) layers.push(dotted(y, spacing > 3 * DOT_SPACING ? 6 : 4, 1));
  }
  return xs.length > 0 ? layers : [];
}

export function layers(figure: Figure, pixels: number): Layer[] {
  return figure.traces.flatMap((trace) => layersOf(trace, figure, pixels));
}
