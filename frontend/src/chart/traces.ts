/** Which of a chart's lines the eye should follow. plotting/traces.py is its twin. */

import type { Line, Per } from "../api";

/** So few epochs make no curve, but so many points for each of them do. */
const [FEW_EPOCHS, MANY_BATCHES] = [3, 5];

export interface Standing {
  line: Line;
  /** It stands behind the same values at the other rate, or was abandoned. */
  faint: boolean;
  /** The batches of one evaluation share a place, and make no line. */
  stacked: boolean;
  /** The values that the eye follows: the smoothed ones, if any. */
  y: number[];
}

/** Batches stand behind their epoch values, unless the chart has too few of those. */
export function standings(lines: Line[]): Standing[] {
  const key = ({ training, split }: Line, per: Per) => JSON.stringify([training, split, per]);
  const kept = lines.filter(({ abandoned }) => !abandoned);
  const points = new Map(kept.map((line) => [key(line, line.per), line.points]));
  const hasFewEpochs = kept.every(
    ({ split, per, points }) => split !== "train" || per !== "epoch" || points <= FEW_EPOCHS,
  );
  return lines.map((line) => {
    const epochs = points.get(key(line, "epoch")) ?? 0;
    const batches = points.get(key(line, "batch")) ?? 0;
    const isShort = line.split === "train" && hasFewEpochs && batches >= MANY_BATCHES * epochs;
    const isBehind = epochs > 0 && batches > 0 && line.per === (isShort ? "epoch" : "batch");
    const stacked = line.split !== "train" && line.x.some((x, i) => x === line.x[i + 1]);
    const y = (!stacked && line.smooth) || line.y;
    return { line, faint: line.abandoned || isBehind, stacked, y };
  });
}
