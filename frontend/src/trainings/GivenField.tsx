import { useId, useState } from "preact/hooks";
import type { Entered, Given } from "../api";

export type Field = Exclude<keyof Given, "join" | "has_epochs" | "reading" | "tags">;

export const FIELDS: Record<Field, [label: string, hint: string]> = {
  steps_per_epoch: ["Steps per epoch", "Updates in one pass over the data"],
  batch_size: ["Batch size", "Samples per update, over all devices"],
  dataset_size: ["Dataset size", "Samples in one epoch"],
  sub_epochs: ["Sub-epochs", "Logged epochs in one pass over the data"],
  step_counts: ["The step counts", "What the x axis of the Scalars tab counts"],
};

interface Props {
  field: Field;
  /** What was entered in the tab, and what holds without it. */
  entered: Entered;
  inForce: Given;
  /** The hint stands under the field, and not only on hover. */
  explained?: boolean;
  onGive: (change: Given) => void;
}

/** One setting. It applies on Enter or on leaving the field; the server judges the number. */
export function GivenField({ field, entered, inForce, explained, onGive }: Props) {
  const [label, hint] = FIELDS[field];
  const [draft, setDraft] = useState<string | null>(null);
  const id = useId();
  const help = explained ? `${id}-help` : undefined;
  return (
    <div class="live">
      <label class="field" title={hint} for={id}>
        {label}
        {field === "step_counts" ? (
          <select
            id={id}
            aria-describedby={help}
            value={entered.step_counts ?? ""}
            onChange={({ currentTarget: { value } }) =>
              onGive({ step_counts: (value || undefined) as Given["step_counts"] })
            }
          >
            <option value="">{(!entered.step_counts && inForce.step_counts) || "–"}</option>
            <option>updates</option>
            <option>epochs</option>
            <option>samples</option>
          </select>
        ) : (
          <input
            id={id}
            type="number"
            step="any"
            aria-describedby={help}
            value={draft ?? entered[field] ?? ""}
            placeholder={inForce[field]?.toString()}
            onInput={({ currentTarget }) => setDraft(currentTarget.value)}
            onChange={({ currentTarget: { value } }) => {
              setDraft(null);
              onGive({ [field]: value ? Number(value) : undefined });
            }}
          />
        )}
      </label>
      {help && <small id={help}>{hint}</small>}
    </div>
  );
}
