/** The ranking in a sentence. */

import type { Best, BestRow, Spread } from "../api";
import { count, formatValue, listed } from "../format";
import { titleOf } from "../state";
import { colourOf } from "../trainings/colours";
import { bestValue, epochRemarks, place } from "./columns";

function overfitting({ overfits, last, group }: BestRow): string {
  if (!group) return overfits ? ` From there it overfits, and ends at ${formatValue(last)}.` : "";
  return group.overfitting > 0
    ? ` From there, ${group.overfitting} of ${group.members} overfit.`
    : "";
}

function members({ members, size }: Spread): string {
  return `${members < size ? `${members} of its ` : ""}${count(size, "training")}`;
}

function Means({ rows }: { rows: BestRow[] }) {
  const names = rows.filter(({ mean }) => mean).map(({ training }) => training);
  if (names.length === 0) return null;
  const whose = names.length < rows.length ? ` of ${listed(names)}` : "";
  return <small> The values{whose} are epoch means of the logged batches.</small>;
}

export function Verdict({ metric, split, rows, lower_is_better }: Best & { metric: string }) {
  const [winner] = rows;
  if (!winner) {
    return (
      <p class="verdict">
        No shown training has a {split} value of {metric}.
      </p>
    );
  }
  const { training, group } = winner;
  const extreme = lower_is_better ? "lowest" : "highest";
  const remarks = epochRemarks(winner);
  return (
    <p class="verdict">
      <i class="swatch" style={{ background: colourOf.value(training) }} />
      <b>{titleOf(training)}</b> {rows.length > 1 ? "has the" : "has its"} {extreme} {winner.split}{" "}
      {metric}, <b>{bestValue(winner)}</b>
      {group && ` over ${members(group)}`}, at <b>{place(winner)}</b>
      {remarks && ` (${remarks})`}.{overfitting(winner)}
      <Means rows={rows} />
    </p>
  );
}
