/** The columns of the best-epochs table, and its order. */

import type { Axis, Best, BestRow } from "../api";
import { AXIS_NAMES, formatPosition, formatValue } from "../format";

export interface Column {
  id: string;
  title: string;
  hint?: string;
  text: (row: BestRow) => string;
  /** Null sorts last, either way. */
  rank: (row: BestRow) => number | null;
}

function valued(id: string, title: string, of: (row: BestRow) => number | string | null): Column {
  const rank = (row: BestRow) => (typeof of(row) === "number" ? Number(of(row)) : null);
  return { id, title, text: (row) => formatValue(of(row)), rank };
}

function position(axis: Axis): Column {
  return {
    id: axis,
    title: AXIS_NAMES[axis],
    text: ({ at, estimated }) => formatPosition(axis, at[axis], estimated),
    rank: ({ at }) => at[axis],
  };
}

/** Trainers differ in their word for the held-out set. */
const SPLIT: Column = { id: "split", title: "Split", text: (row) => row.split, rank: () => null };

/** "epoch 12", or the step where epochs are unknown. */
export function place({ at, estimated }: BestRow): string {
  const axis = at.epoch === null ? "step" : "epoch";
  return `${axis} ${formatPosition(axis, at[axis], estimated)}`;
}

export function columnsOf(best: Best, isAssumed: (training: string) => boolean): Column[] {
  const epoch = position("epoch");
  const againstTrain: Column[] = [
    {
      id: "overfits",
      title: "Overfits",
      hint: "After its best value this split got worse, while train went on improving",
      text: (row) => (row.overfits ? `after ${place(row)}` : ""),
      rank: ({ overfits, at }) => (overfits ? (at.epoch ?? at.step) : null),
    },
    {
      ...valued("gap", "Gap to train", (row) => row.gap),
      hint: "The best value minus the train value at the same place",
    },
  ];
  return [
    ...(best.rows.some(({ split }) => split !== best.split) ? [SPLIT] : []),
    valued("best", "Best", (row) => row.value),
    { ...epoch, text: (row) => epoch.text(row) + (isAssumed(row.training) ? " (assumed)" : "") },
    position("step"),
    position("samples"),
    valued("last", "Last", (row) => row.last),
    ...againstTrain.filter(({ rank }) => best.rows.some((row) => rank(row) !== null)),
    ...best.others.map((metric, i) => ({
      ...valued(`metric:${metric}`, metric, (row) => row.others[i] ?? null),
      hint: `${best.split} ${metric} at the best value's place`,
    })),
  ];
}

const natural = new Intl.Collator("en", { numeric: true }).compare;

/** By a column, by name, or else as the server ranked them. */
export function sorted(rows: BestRow[], columns: Column[], by: string | null, descending: boolean) {
  const sign = descending ? -1 : 1;
  if (by === "training") return rows.toSorted((a, b) => sign * natural(a.training, b.training));
  const rank = columns.find(({ id }) => id === by)?.rank;
  if (!rank) return rows;
  return rows.toSorted((a, b) => {
    const [first, second] = [rank(a), rank(b)];
    if (first === null || second === null) return Number(first === null) - Number(second === null);
    return sign * (first - second);
  });
}
