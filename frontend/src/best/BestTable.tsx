import { batch } from "@preact/signals";
import { useMemo } from "preact/hooks";
import type { Best } from "../api";
import { useRows } from "../controls/useRows";
import { titleOf } from "../state";
import { colourOf } from "../trainings/colours";
import { stressing } from "../trainings/TrainingRow";
import { view } from "../view";
import { columnsOf, sorted } from "./columns";

const ROW_HEIGHT = 24;

export function BestTable({ best }: { best: Best }) {
  const by = view.sortBy.value ?? "best";
  const descending = view.sortBy.value ? view.descending.value : !best.lower_is_better;
  const columns = useMemo(() => columnsOf(best), [best]);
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
              <th scope="row" title={titleOf(row.training)}>
                <i class="swatch" style={{ background: colourOf.value(row.training) }} />
                {titleOf(row.training)}
              </th>
              {columns.map(({ id, text, remark, inDoubt }) => (
                <td
                  key={id}
                  title={remark?.(row) || undefined}
                  class={inDoubt?.(row) ? "doubt" : undefined}
                >
                  {text(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
