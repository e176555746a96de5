/** What else the table can be asked. Each is a link at first, so that the first screen stays calm. */

import { batch } from "@preact/signals";
import { useState } from "preact/hooks";
import { axis } from "../state";
import { groups, shownNames } from "../trainings/selection";
import { nameOf } from "../trainings/titles";
import { view } from "../view";
import { Copy } from "./Copy";
import { Options } from "./Criterion";
import { rankBy } from "./question";
import type { Best } from "./reply";

interface AmountProps {
  name: string;
  label: string;
  example: string;
  value: number | null;
  accepts: (value: number) => boolean;
  onChange: (value: number | null) => void;
}

/** An empty field takes the number back. */
function Amount({ name, label, example, value, accepts, onChange }: AmountProps) {
  const [asked, setAsked] = useState(false);
  if (value === null && !asked) {
    return (
      <button type="button" class="link live" onClick={() => setAsked(true)}>
        Set a {name}
      </button>
    );
  }
  return (
    <label class="amount live">
      {label}
      <input
        type="text"
        inputMode="decimal"
        key={value}
        ref={(field) => void (asked && field?.focus())}
        placeholder={example}
        defaultValue={value === null ? "" : String(value)}
        onInput={({ currentTarget }) => currentTarget.setCustomValidity("")}
        onBlur={({ currentTarget }) => currentTarget.value === "" && setAsked(false)}
        onChange={({ currentTarget: field }) => {
          const typed = field.value.trim() === "" ? null : Number(field.value);
          if (typed !== null && !accepts(typed)) {
            field.setCustomValidity(`Enter a number, such as ${example}.`);
            field.reportValidity();
            return;
          }
          onChange(typed);
          setAsked(false);
        }}
      />
    </label>
  );
}

function Budget() {
  const [on, most] = view.budget.value ?? [axis.value, null];
  return (
    <Amount
      name="budget"
      label={`Budget in ${{ epoch: "epochs", step: "steps", time: "seconds" }[on] ?? on}`}
      example={on === "epoch" ? "5" : "1e4"}
      value={most}
      accepts={(typed) => view.budget.accepts([on, typed])}
      onChange={(typed) => {
        view.budget.value = typed === null ? null : [on, typed];
      }}
    />
  );
}

/** To choose a group of seeds is to group them. */
function Baseline({ baseline, baselines, has_seeds }: Best) {
  const choose = (name: string) =>
    batch(() => {
      view.baseline.value = name || null;
      if (name && has_seeds && groups.value.size === 0) view.groupSeeds.value = true;
    });
  return (
    <select
      class="link live"
      aria-label="Baseline"
      value={baseline ?? ""}
      onChange={({ currentTarget }) => choose(currentTarget.value)}
    >
      <option value="">{baseline ? "No baseline" : "Set a baseline"}</option>
      {[...new Set([...baselines, baseline ?? []].flat())].map((name) => (
        <option key={name} value={name}>
          {name === baseline && "Against "}
          {nameOf(name)}
        </option>
      ))}
    </select>
  );
}

function FurtherColumn({ shown, offered, split, metric }: Best) {
  const names = offered.filter((name) => !shown.includes(name) && name !== `${split}/${metric}`);
  if (names.length === 0) return null;
  return (
    <select
      class="link live"
      aria-label="Add a column"
      value=""
      onChange={({ currentTarget }) => {
        view.show.value = [...shown, currentTarget.value];
        currentTarget.value = "";
      }}
    >
      <option value="" hidden>
        Add a column
      </option>
      <Options names={names} />
    </select>
  );
}

export function Questions(best: Best) {
  const several = shownNames.value.length > 1;
  return (
    <div class="questions">
      {several && best.baselines.length > 1 && <Baseline {...best} />}
      {several && <FurtherColumn {...best} />}
      {(several || view.budget.value) && <Budget />}
      <Amount
        name="target"
        label="Target"
        example="0.25"
        value={view.target.value}
        accepts={view.target.accepts}
        onChange={(typed) =>
          batch(() => {
            rankBy(best.metric);
            view.target.value = typed;
          })
        }
      />
      {several && best.ranked > 0 && <Copy />}
    </div>
  );
}
