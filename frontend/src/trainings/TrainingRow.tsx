import { computed } from "@preact/signals";
import { useState } from "preact/hooks";
import type { Training } from "../api";
import { compact, exact, formatProgress, whole } from "../format";
import { shortener } from "../names";
import { inspected, looks, overview, readable, stressed, trainings } from "../state";
import { colourOf } from "./colours";
import { StateMark } from "./StateMark";
import { isAlone, isTicked, tick, tickOnly } from "./selection";
import { hasLabels, nameOf, rename, settings } from "./titles";

/** The characters that fit the sidebar's width. */
const MOST_CHARACTERS = 32;
const MOST_ON_HOVER = 30;

export const rowHeight = computed(() => (hasLabels.value ? 60 : 46));
const shorten = computed(() => shortener(trainings.value.map(({ name }) => nameOf(name))));

function progress({ end, planned_epochs }: Training): string {
  if (end.tokens && (end.epoch ?? 0) < 1) return `${compact(end.tokens)} tokens`;
  if (end.epoch === null) return end.step === null ? "" : `step ${whole(end.step)}`;
  const planned = planned_epochs === null ? "" : ` of ${exact(planned_epochs)}`;
  return `epoch ${formatProgress(end.epoch)}${planned}`;
}

/** Its whole name, and its settings: first those that differ. */
function described({ name, joined, hparams }: Training): string {
  const own = settings.value.map(({ key, index }) => [key, hparams[index]]);
  const pairs = [...own, ...(overview.value?.shared_hparams ?? [])].filter(([, v]) => v !== null);
  const lines = pairs.slice(0, MOST_ON_HOVER).map((pair) => pair.join(": "));
  const whole = [name, ...joined.map((part) => part.name)].map(readable).join(" + ");
  return [whole, ...lines, ...(pairs.length > MOST_ON_HOVER ? ["…"] : [])].join("\n");
}

/** Enter or leaving the field keeps the name, and Escape does not. An empty one undoes it. */
function NameField({ name, onDone }: { name: string; onDone: () => void }) {
  const focus = (field: HTMLInputElement | null) => {
    if (field && field !== document.activeElement) field.select();
    field?.focus();
  };
  return (
    <input
      type="text"
      ref={focus}
      aria-label={`Name to display for ${readable(name)}`}
      placeholder={readable(name)}
      maxLength={100}
      defaultValue={nameOf(name)}
      onBlur={({ currentTarget }) => {
        rename(name, currentTarget.value.trim());
        onDone();
      }}
      onKeyDown={({ key, currentTarget }) => {
        if (key === "Escape") currentTarget.value = nameOf(name);
        if (key === "Escape" || key === "Enter") currentTarget.blur();
      }}
    />
  );
}

/** Handlers that stress a training in the charts while its row is pointed at. */
export function stressing(name: string) {
  return {
    onPointerEnter: () => {
      stressed.value = name;
    },
    onPointerLeave: () => {
      stressed.value = null;
    },
  };
}

export function TrainingRow({ training }: { training: Training }) {
  const { name, source } = training;
  const [renaming, setRenaming] = useState(false);
  return (
    <li class="training" style={{ height: `${rowHeight.value}px` }} {...stressing(name)}>
      {renaming ? (
        <NameField name={name} onDone={() => setRenaming(false)} />
      ) : (
        <>
          <label title={described(training)}>
            <input
              type="checkbox"
              aria-label={nameOf(name)}
              style={{ "--colour": colourOf.value(name) }}
              checked={isTicked.value(training)}
              onChange={() => tick(training)}
            />
            <span class="name">
              <bdi>{shorten.value(nameOf(name), MOST_CHARACTERS)}</bdi>
            </span>
          </label>
          <span class="actions">
            <button
              type="button"
              class="link"
              aria-label={`Rename ${readable(name)}`}
              onClick={() => setRenaming(true)}
            >
              rename
            </button>
            <button
              type="button"
              class="link"
              aria-label={isAlone(name) ? "Show all" : `Show only ${readable(name)}`}
              onClick={() => tickOnly(isAlone(name) ? null : [name])}
            >
              {isAlone(name) ? "all" : "only"}
            </button>
          </span>
        </>
      )}
      {hasLabels.value && <span class="settings">{looks.value.get(name)?.label}</span>}
      <span class="progress">
        <span class="done">{progress(training)}</span>
        <StateMark training={training} />
      </span>
      <button
        type="button"
        class={`source ${source}`}
        title={training.evidence.replaceAll("`", "")}
        aria-label={`${source}: timeline of ${readable(name)}`}
        aria-expanded={inspected.value === name}
        onClick={() => {
          inspected.value = inspected.value === name ? null : name;
        }}
      >
        {source}
      </button>
    </li>
  );
}
