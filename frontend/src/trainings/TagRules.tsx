/** Rules that say what some tags mean: their split, their chart, their counter, their direction. */

import { useId } from "preact/hooks";
import type { Training, Why } from "../api";
import { IconButton } from "../controls/Icon";
import { give, givenInTab, takeBack } from "./given";
import { ruleInWords } from "./Saved";

const CHOICES = {
  counts: ["Its step counts", ["updates", "epochs", "samples"]],
  best: ["Better is", ["lower", "higher"]],
} as const;

export function TagRules({ training, why }: { training: Training; why: Why }) {
  const id = useId();
  const { name, given } = training;
  // A rule that the server refuses is listed too, so that it can be removed.
  const rules = Object.entries({ ...givenInTab(name).tags, ...given.tags }).filter(([, is]) => is);

  // TensorBoard's frame submits no forms, so the fields are read on a click.
  const add = (event: MouseEvent) => {
    event.preventDefault();
    const { form } = event.currentTarget as HTMLButtonElement;
    if (!form?.reportValidity()) return;
    const filled = [...new FormData(form)].filter(([, value]) => String(value).trim());
    const { pattern = "", ...rule } = Object.fromEntries(filled) as Record<string, string>;
    give([name], { tags: { [pattern.trim()]: rule } });
    form.reset();
  };
  return (
    <details open={rules.length > 0}>
      <summary>Rules per tag{rules.length > 0 && ` (${rules.length})`}</summary>
      {rules.map(([pattern, rule]) => (
        <p key={pattern} class="rule">
          <span>
            <code>{pattern}</code> {ruleInWords(rule ?? {})}
          </span>
          <IconButton
            icon="close"
            label={`Remove the rule for ${pattern}`}
            onClick={() => takeBack(name, why.saved, { pattern })}
          />
        </p>
      ))}
      <form onSubmit={(event) => event.preventDefault()}>
        <label class="field wide">
          Tags
          <input
            type="text"
            name="pattern"
            list={id}
            placeholder="val/*"
            required
            pattern=".*\S.*"
          />
        </label>
        <datalist id={id}>
          {why.tags.map((tag) => (
            <option key={tag} value={tag} />
          ))}
        </datalist>
        <label class="field">
          Split
          <input type="text" name="split" />
        </label>
        <label class="field">
          Metric
          <input type="text" name="metric" />
        </label>
        {Object.entries(CHOICES).map(([name, [label, options]]) => (
          <label key={name} class="field">
            {label}
            <select name={name}>
              <option value="">–</option>
              {options.map((option) => (
                <option key={option}>{option}</option>
              ))}
            </select>
          </label>
        ))}
        <button type="submit" class="link" onClick={add}>
          Add the rule
        </button>
      </form>
    </details>
  );
}
