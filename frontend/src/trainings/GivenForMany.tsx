import { count, exact } from "../format";
import { view } from "../view";
import { FIELDS, type Field } from "./GivenField";
import { give } from "./given";

/** Each value that was entered for several trainings, and a way to take it back from them all. */
export function GivenForMany() {
  const entries = view.given.value.flatMap(([name, given]) =>
    (Object.keys(FIELDS) as Field[]).flatMap((field) => {
      const value = given[field];
      if (value === undefined) return [];
      const text = `${FIELDS[field][0]}: ${typeof value === "number" ? exact(value) : value}`;
      return { name, field, text };
    }),
  );
  const shared = [...Map.groupBy(entries, ({ text }) => text)].filter(([, all]) => all.length > 1);
  if (shared.length === 0) return null;
  return (
    <section class="notice" aria-label="Entered for several trainings">
      {shared.map(([text, all]) => {
        const names = all.map(({ name }) => name);
        const undo = () => give(names, { [all[0]?.field as Field]: undefined });
        return (
          <p key={text}>
            <b>{text}</b>, entered for {count(names.length, "training")}.{" "}
            <button type="button" class="link" aria-label={`Undo ${text}`} onClick={undo}>
              Undo
            </button>
          </p>
        );
      })}
    </section>
  );
}
