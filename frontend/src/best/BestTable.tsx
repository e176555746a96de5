import { batch } from "@preact/signals";
import { useMemo } from "preact/hooks";
import { Icon } from "../controls/Icon";
import { useRows } from "../controls/useRows";
import { UNKNOWN } from "../format";
import { shortener } from "../names";
import { looks } from "../state";
import { colourOf } from "../trainings/colours";
import { condition, narrowTo } from "../trainings/filter";
import { orderOf } from "../trainings/selection";
import { stressing } from "../trainings/TrainingRow";
import { nameOf, titleOf } from "../trainings/titles";
import { view } from "../view";
import type { Best, BestRow, Cell } from "./reply";

const ROW_HEIGHT = 24;
const MOST_CHARACTERS = 44;
const ALPHABET = new Intl.Collator("en", { numeric: true });

/** By a column or by name, or else as the server ranked them. Empty cells come last. */
function sorted(rows: BestRow[], { columns }: Best, by: string | null, descending: boolean) {
  const column = columns.findIndex(({ id }) => id === by);
  if (column < 0 && by !== "training") return rows.toSorted((a, b) => a.turn - b.turn);
  const orderIn = ({ training, cells }: BestRow) =>
    column < 0 ? orderOf.value(training) : cells[column]?.order;
  return rows.toSorted((one, other) => {
    const [a, b] = [orderIn(one), orderIn(other)];
    if (a === undefined || b === undefined) return +(a === undefined) - +(b === undefined);
    const isNumbers = typeof a === "number" && typeof b === "number";
    return (descending ? -1 : 1) * (isNumbers ? a - b : ALPHABET.compare(String(a), String(b)));
  });
}

function Value({ cell, title }: { cell: Cell | null; title: string }) {
  if (!cell) return <td>{UNKNOWN}</td>;
  const { text, hint, is_best, in_doubt, is_problem, setting } = cell;
  const style = (is_best && "winner") || (in_doubt && "doubt") || (is_problem && "problem");
  return (
    <td title={hint} class={style || undefined}>
      {setting === undefined ? (
        text
      ) : (
        <button
          type="button"
          class="setting"
          title={`Show only ${condition(title, setting)}`}
          onClick={() => narrowTo(title, setting)}
        >
          {text}
        </button>
      )}
    </td>
  );
}

function Removal({ id, shown }: { id: string; shown: string[] }) {
  const name = shown.find((one) => id === `score:${one}`);
  const remove = () => {
    view.show.value = shown.filter((one) => one !== name);
  };
  return name ? (
    <button type="button" class="remove live" aria-label={`Remove ${name}`} onClick={remove}>
      <Icon name="close" />
    </button>
  ) : null;
}

export function BestTable({ best, first }: { best: Best; first?: number | null }) {
  const isRace = best.columns.some(({ id }) => id === "target");
  const by = view.sortBy.value ?? (isRace ? "target" : "best");
  const descending = view.sortBy.value ? view.descending.value : !isRace && !best.lower_is_better;
  const rows = useMemo(() => {
    const some = best.rows.length < best.ranked ? best.rows.slice(0, first ?? 0) : best.rows;
    return sorted(some, best, view.sortBy.value, descending);
  }, [best, view.sortBy.value, descending]);
  const shorten = useMemo(
    () => shortener(best.rows.map(({ training }) => nameOf(training))),
    [best, looks.value],
  );
  const { scroller, inSight, above, below } = useRows(rows, ROW_HEIGHT);

  const sortBy = (id: string) =>
    batch(() => {
      view.descending.value = id === by && !descending;
      view.sortBy.value = id;
    });
  return (
    <div class="table" ref={scroller}>
      <table aria-label="Best epochs" aria-rowcount={best.ranked + 1}>
        <thead>
          <tr>
            {[{ id: "training", title: "Training", hint: "" }, ...best.columns].map((column) => (
              <th
                key={column.id}
                scope="col"
                title={column.hint}
                aria-sort={column.id !== by ? undefined : descending ? "descending" : "ascending"}
              >
                <Removal id={column.id} shown={best.shown} />
                <button type="button" class="sort" onClick={() => sortBy(column.id)}>
                  {column.title}
                </button>
              </th>
            ))}
          </tr>
        </thead>
        <tbody style={{ "--above": above, "--below": below }}>
          {inSight.map(({ training, cells }) => (
            <tr key={training} style={{ height: `${ROW_HEIGHT}px` }} {...stressing(training)}>
              <th scope="row" title={titleOf(training)}>
                <i class="swatch" style={{ background: colourOf.value(training) }} />
                {shorten(nameOf(training), MOST_CHARACTERS)}
              </th>
              {best.columns.map(({ id, title }, index) => (
                <Value key={id} cell={cells[index] ?? null} title={title} />
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
