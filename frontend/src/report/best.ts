/** The reply to a ranking's query, chosen from a recording. */

import type { Best, BestQuery, BestRow, Ranking } from "../best/reply";

/** The sentences are worded once, so they cannot follow a reader who hides trainings. */
const OF_ALL =
  "The sentences, the bold values and the copies take in all trainings of this report.";

/** Those that hold what is asked, or all of them if none does. */
function preferring(rankings: Ranking[], holds: (ranking: Ranking) => boolean): Ranking[] {
  const some = rankings.filter(holds);
  return some.length > 0 ? some : rankings;
}

function fitting(rankings: Ranking[], query: BestQuery): Ranking[] {
  const metric = query.metric ?? rankings[0]?.best.metric ?? "";
  const own = rankings.filter(({ best }) => best.metric === metric);
  const lower = query.lower_is_better ?? query.directions?.[metric] ?? own[0]?.best.lower_is_better;
  const split = own.some(({ best }) => best.split === query.split)
    ? query.split
    : own[0]?.best.split;
  const asked = own.filter(({ best }) => best.lower_is_better === lower && best.split === split);
  return preferring(asked, ({ axis }) => axis === query.axis);
}

/** The members of a group that is not shown whole stand alone, under the same columns. */
function rowsUnder({ columns }: Best, alone: Best): BestRow[] {
  const places = columns.map(({ id }) => alone.columns.findIndex((own) => own.id === id));
  return alone.rows.map((row) => ({ ...row, cells: places.map((at) => row.cells[at] ?? null) }));
}

export function bestFrom({ rankings }: { rankings: Ranking[] }, query: BestQuery): Best {
  const [shown, groups] = [new Set(query.trainings), new Map(Object.entries(query.groups ?? {}))];
  const found = fitting(rankings, query);
  const [alone, best] = [false, groups.size > 0].map(
    (wanted) => found.find(({ grouped }) => grouped === wanted)?.best,
  );
  if (!alone || !best) {
    throw new Error(`This report is too large to hold a ranking by ${query.metric}.`);
  }
  const members = new Set([...groups.values()].flat());
  const isAlone = ({ training }: BestRow) => shown.has(training) && !members.has(training);
  const kept = best.rows.filter((row) => groups.has(row.training) || isAlone(row));
  const names = new Set(kept.map(({ training }) => training));
  const parted = rowsUnder(best, alone).filter((row) => isAlone(row) && !names.has(row.training));
  const rows = [...kept, ...parted.map((row) => ({ ...row, turn: best.ranked + row.turn }))];
  const remarks = kept.length < best.ranked ? [OF_ALL, ...best.remarks] : best.remarks;
  return { ...best, rows, ranked: rows.length, remarks };
}
