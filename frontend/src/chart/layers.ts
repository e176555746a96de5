/** A figure's traces as what is painted, from back to front: bands, then lines, then dots. */

import { ABANDONED_DASH } from "../palette";
import type { Figure, Trace } from "./figure";
import { share, valueAt } from "./ranges";

export interface Layer {
  /** A band is filled within the outline that its points make. */
  kind: "band" | "line" | "dots";
  x: number[];
  /** A line breaks at null. */
  y: (number | null)[];
  colour: string;
  alpha: number;
  /** A line's width, or a dot's. */
  size: number;
  dash: number[];
}

/** Points get dots while they are at least this many pixels apart. */
const DOT_SPACING = 7;

function layersOf(trace: Trace, figure: Figure, pixels: number, hair: number): Layer[] {
  const { line, colour, dash, faint, stacked, y } = trace;
  const first = figure.x.log ? line.x.filter((x) => x <= 0).length : 0;
  const xs = line.x.slice(first);
  // A canvas drops a path that strays very far outside it.
  const [floor, ceiling] = [valueAt(figure.y, -20), valueAt(figure.y, 20)];
  const held = (ys: number[]) => ys.slice(first).map((y) => Math.min(Math.max(y, floor), ceiling));

  // Lines and bands break at NaN and Inf, lest they suggest a value there.
  const cuts = line.breaks.map((place) => xs.findIndex((x) => x > place)).filter((at) => at > 0);
  const starts = [0, ...new Set(cuts)];
  const pieces = (all: number[]) => starts.map((start, i) => all.slice(start, starts[i + 1]));

  const bands = (low: number[], high: number[], alpha: number): Layer[] => {
    const [lows, highs] = [pieces(held(low)), pieces(held(high))];
    return pieces(xs).map((x, i) => {
      const y = (lows[i] as number[]).concat((highs[i] as number[]).toReversed());
      return { kind: "band", x: x.concat(x.toReversed()), y, colour, alpha, size: 0, dash: [] };
    });
  };
  const dotted = (ys: number[], size: number, alpha: number): Layer => {
    return { kind: "dots", x: xs, y: held(ys), colour, alpha, size, dash: [] };
  };
  const stroked = (ys: number[], size: number, alpha: number, dashes = dash): Layer => {
    const layer: Layer = { ...dotted(ys, size, alpha), kind: "line", x: [...xs], dash: dashes };
    for (const start of starts.slice(1).reverse()) {
      layer.x.splice(start, 0, xs[start] as number);
      layer.y.splice(start, 0, null);
    }
    return layer;
  };

  const length = share(figure.x, xs.at(-1) ?? 0) - share(figure.x, xs[0] ?? 0);
  const spacing = xs.length > 1 ? (length * pixels) / (xs.length - 1) : Infinity;
  const isSparse = spacing >= DOT_SPACING;
  const isDense = spacing < 2;
  const crowd = figure.traces.filter(({ faint, line }) => faint && line.split === "train").length;
  const veil = Math.max(0.05, 0.42 / Math.max(1, crowd) ** 0.6);

  const layers: Layer[] = [];
  if (line.group && !faint) layers.push(...bands(line.group.low, line.group.high, 0.16));
  for (const [i, low] of (line.percentiles ?? []).slice(0, 4).entries()) {
    layers.push(...bands(low, line.percentiles?.[8 - i] ?? low, 0.14));
  }
  if (line.abandoned) {
    layers.push(stroked(y, 1.5, 0.9, ABANDONED_DASH));
    if (isSparse) layers.push(dotted(y, 4, 0.9));
  } else if (stacked) {
    layers.push(dotted(y, 3, faint ? veil : 0.6));
  } else if (faint && line.per === "epoch") {
    layers.push(dotted(line.y, 7, 1));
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

/** `hair` is the width of the thinnest lines. */
export function layers(figure: Figure, pixels: number, hair: number): Layer[] {
  return figure.traces.flatMap((trace) => layersOf(trace, figure, pixels, hair));
}
