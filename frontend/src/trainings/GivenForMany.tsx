import { count } from "../format";
import { overview } from "../state";
import { view } from "../view";
import { FIELDS, type Field } from "./GivenField";
import { give } from "./given";
import { inWords, SaveCommand } from "./Saved";

/** Each value that only the URL holds for several trainings, and a way to clear it for them all. */
export function GivenForMany() {
  const unsaved = new Set(overview.value?.unsaved);
  const entries = view.given.value.flatMap(([name, given]) =>
    [...(Object.keys(FIELDS) as Field[]), "has_epochs" as const].flatMap((field) => {
      const value = given[field] ?? null;
      return value === null || !unsaved.has(name)
        ? []
        : { name, field, text: inWords(field, value) };
    }),
  );
  const shared = [...Map.groupBy(entries, ({ text }) => text)].filter(([, all]) => all.length > 1);
  if (shared.length === 0) return null;
  return (
    <section class="notice" aria-label="Entered for several trainings">
      <div>
        {shared.map(([text, all]) => {
          const names = all.map(({ name }) => name);
          const undo = () =>
            give(names, Object.fromEntries(all.map((one) => [one.field, undefined])));
          return (
            <p key={text}>
              <b>{text}</b>, entered for {count(names.length, "training")}.{" "}
              <button type="button" class="link" aria-label={`Undo ${text}`} onClick={undo}>
                Undo
              </button>
            </p>
          );
        })}
        <details class="live">
          <summary>Keep it with the logs</summary>
          <SaveCommand />
        </details>
      </div>
    </section>
  );
}
