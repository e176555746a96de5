import { useState } from "preact/hooks";
import type { Given } from "../api";

export type Field = Exclude<keyof Given, "join">;

export const FIELDS: Record<Field, [label: string, hint: string]> = {
  steps_per_epoch: ["Steps per epoch", "Updates in one pass over the data"],
  batch_size: ["Batch size", "Samples per update, over all devices"],
  dataset_size: ["Dataset size", "Samples in one epoch"],
  sub_epochs: ["Sub-epochs", "How many of the trainer's epochs make one pass over the data"],
  step_counts: ["The step counts", "What the logged step is a count of"],
};

interface Props {
  field: Field;
  /** What was entered in the tab, and what holds without it. */
  entered: Given;
  inForce: Given;
  onGive: (change: Given) => void;
}

/** One setting. It applies on Enter or on leaving the field; the server judges the number. */
export function GivenField({ field, entered, inForce, onGive }: Props) {
  const [label, hint] = FIELDS[field];
  const [draft, setDraft] = useState<string | null>(null);
  if (field === "step_counts") {
    return (
      <label class="field" title={hint}>
        {label}
        <select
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
      </label>
    );
  }
  return (
    <label class="field" title={hint}>
      {label}
      <input
        type="number"
        step="any"
        value={draft ?? entered[field] ?? ""}
        placeholder={inForce[field]?.toString()}
        onInput={({ currentTarget }) => setDraft(currentTarget.value)}
        onChange={({ currentTarget: { value } }) => {
          setDraft(null);
          onGive({ [field]: value ? Number(value) : undefined });
        }}
      />
    </label>
  );
}
