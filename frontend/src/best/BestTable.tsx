import { batch } from "@preact/signals";
import { useMemo } from "preact/hooks";
import type { Best } from "../api";
import { useRows } from "../controls/useRows";
import { trainingNamed } from "../state";
import { colourOf } from "../trainings/colours";
import { stressing } from "../trainings/TrainingRow";
import { view } from "../view";
import { columnsOf, sorted } from "./columns";

const ROW_HEIGHT = 24;

export function isAssumed(training: string): boolean {
  return trainingNamed.value.get(training)?.source === "assumed";
}

export function BestTable({ best }: { best: Best }) {
  const by = view.sortBy.value ?? "best";
  const descending = view.sortBy.value ? view.descending.value : !best.lower_is_better;
  const columns = useMemo(() => columnsOf(best, isAssumed), [best]);
  const rows = useMemo(
    () => sorted(best.rows, columns, by, descending),
    [best, columns, by, descending],
  );
  const { scroller, inSight, above, below } = useRows(rows, ROW_HEIGHT);

  const sortBy = (id: string) =>
    batch(() => {
      view.descending.value = id === by && !descending;
      view.sortBy.value = id;
    });
  return (
    <div class="table" ref={scroller}>
      <table aria-label="Best epochs" aria-rowcount={rows.length + 1}>
        <thead>
          <tr>
            {[{ id: "training", title: "Training", hint: "" }, ...columns].map((column) => (
              <th
                key={column.id}
                scope="col"
                title={column.hint}
                aria-sort={column.id !== by ? undefined : descending ? "descending" : "ascending"}
              >
                <button type="button" onClick={() => sortBy(column.id)}>
                  {column.title}
                </button>
              </th>
            ))}
          </tr>
        </thead>
        <tbody style={{ "--above": above, "--below": below }}>
          {inSight.map((row) => (
            <tr
              key={row.training}
              class={row === best.rows[0] ? "winner" : undefined}
              style={{ height: `${ROW_HEIGHT}px` }}
              {...stressing(row.training)}
            >
              <th scope="row" title={row.training}>
                <i class="swatch" style={{ background: colourOf.value(row.training) }} />
                {row.training}
              </th>
              {columns.map(({ id, text }) => (
                <td key={id}>{text(row)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
