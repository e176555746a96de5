import { useLayoutEffect, useRef } from "preact/hooks";
import type { Given, Training, Why, WhyQuery } from "../api";
import { IconButton } from "../controls/Icon";
import { Prose } from "../controls/Prose";
import { count, formatPosition, listed } from "../format";
import { isLive } from "../routes";
import { given, inspected, overview, readable } from "../state";
import { useReply } from "../useReply";
import { FIELDS, type Field, GivenField } from "./GivenField";
import { give, givenInTab, inForce, takeBack } from "./given";
import { Readings } from "./Readings";
import { SaveCommand, SavedFiles } from "./Saved";
import { shownNames } from "./selection";
import { TagRules } from "./TagRules";

function Restarts({ restarts, abandoned }: Training) {
  if (restarts.length === 0) return null;
  const places = restarts.map(({ epoch, step }) =>
    epoch === null
      ? `step ${formatPosition("step", step)}`
      : `epoch ${formatPosition("epoch", epoch)}`,
  );
  return (
    <p>
      Restarted from {listed(places)}
      {abandoned > 0 && `, which abandoned ${count(abandoned, "point")}`}.
    </p>
  );
}

/** The partner of a join: the one that the logs point to, none, or any earlier training. */
function Continues({ training, earlier }: { training: Training; earlier: string[] }) {
  const { join } = givenInTab(training.name);
  // Only a choice of "nothing" parts what was taken as one training because its loss goes on.
  if (earlier.length === 0 && join === undefined && training.source !== "assumed") return null;
  const choose = (value: string) => {
    const partner = value ? JSON.parse(value) : undefined;
    give([training.name], { join: partner });
    if (typeof partner === "string") inspected.value = partner;
  };
  return (
    <label class="field wide">
      Continues
      <select
        value={(join ?? true) === true ? "" : JSON.stringify(join)}
        onChange={({ currentTarget }) => choose(currentTarget.value)}
      >
        <option value="">–</option>
        <option value="false">nothing</option>
        {earlier.map((one) => (
          <option key={one} value={JSON.stringify(one)}>
            {readable(one)}
          </option>
        ))}
      </select>
    </label>
  );
}

/** What was entered here, but for a join, can go to the others at once. */
function ForAll({ name }: Training) {
  const { join: _, ...entered } = givenInTab(name);
  const others = shownNames.value.filter((other) => other !== name);
  const has = (other: string) =>
    Object.entries(entered).every(
      ([key, value]) =>
        JSON.stringify(givenInTab(other)[key as keyof Given]) === JSON.stringify(value),
    );
  if (others.every(has)) return null;
  return (
    <p>
      <button type="button" class="link" onClick={() => give(others, entered)}>
        Apply to all {count(shownNames.value.length, "shown training")}
      </button>
    </p>
  );
}

/** Where a training's epochs come from, and the fields that correct them. */
export function Timeline({ training }: { training: Training }) {
  const { name } = training;
  const entered = givenInTab(name);
  const unsaved = overview.value?.unsaved ?? [];
  const query = isLive() ? { training: name, given: given.value } : null;
  const { answer } = useReply<WhyQuery, Why>("why", query);
  const why = answer?.query.training === name ? answer.reply : null;
  // Nothing overrides the logger's records: numbers only fill their gaps.
  const recorded = training.source === "logger";
  const lacking = Object.values(training.missing).flatMap((axis) => axis?.fields ?? []);
  const fields = (Object.keys(FIELDS) as Field[]).filter(
    (field) => !recorded || lacking.includes(field) || field in entered,
  );
  const panel = useRef<HTMLElement>(null);

  useLayoutEffect(() => {
    const opener = document.activeElement as HTMLElement;
    panel.current?.focus();
    return () => opener.focus({ preventScroll: true });
  }, []);

  const close = () => {
    inspected.value = null;
  };
  return (
    <section
      class="timeline"
      aria-label={`Timeline of ${readable(name)}`}
      tabIndex={-1}
      ref={panel}
      onKeyDown={({ key }) => key === "Escape" && close()}
    >
      <header>
        <h2>{readable(name)}</h2>
        <IconButton icon="close" label="Close" onClick={close} />
      </header>
      <p>
        <span class={`source ${training.source}`}>{training.source}</span>{" "}
        <Prose text={training.evidence} />
      </p>
      {why && <Readings training={training} why={why} />}
      {training.notices.map((notice) => (
        <p key={notice} class="doubt">
          <Prose text={notice} />
        </p>
      ))}
      <Restarts {...training} />
      {training.joined.map((part) => (
        <p key={part.name}>
          Goes on in {readable(part.name)}.{" "}
          <button
            type="button"
            class="link live"
            onClick={() => give([part.name], { join: false })}
          >
            Separate
          </button>
        </p>
      ))}
      {(fields.length > 0 || why) && <hr class="live" />}
      {fields.map((field) => (
        <GivenField
          key={field}
          field={field}
          entered={entered}
          inForce={inForce(training)}
          explained={field === "sub_epochs" || field === "step_counts"}
          onGive={(change) => give([name], change)}
        />
      ))}
      {!recorded && (
        <label class="field live">
          It has no epochs
          <input
            type="checkbox"
            checked={("has_epochs" in entered ? entered : training.given).has_epochs === false}
            onChange={({ currentTarget: { checked } }) =>
              checked
                ? give([name], { has_epochs: false })
                : takeBack(name, why?.saved ?? [], "has_epochs")
            }
          />
        </label>
      )}
      {why && <Continues training={training} earlier={why.earlier} />}
      {why && <TagRules training={training} why={why} />}
      {why && <SavedFiles name={name} saved={why.saved} />}
      <footer>
        {training.given_error && (
          <p class="problem" role="alert">
            {training.given_error}
          </p>
        )}
        <ForAll {...training} />
        {unsaved.length > 0 && (
          <>
            <p>
              Only this URL holds the changes to {listed(unsaved.map(readable))}. To keep them, run:
            </p>
            <SaveCommand />
          </>
        )}
      </footer>
    </section>
  );
}
