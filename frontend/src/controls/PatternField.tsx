import type { Signal } from "@preact/signals";
import { MAX_PATTERN_LENGTH } from "../patterns";
import { Icon } from "./Icon";

interface Props {
  label: string;
  text: Signal<string>;
  problem: string;
}

export function PatternField({ label, text, problem }: Props) {
  return (
    <div class="pattern">
      <Icon name="search" />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        title="Text, or a regular expression"
        maxLength={MAX_PATTERN_LENGTH}
        spellcheck={false}
        value={text.value}
        onInput={({ currentTarget }) => {
          text.value = currentTarget.value;
        }}
      />
      {problem && <p role="status">{problem}</p>}
    </div>
  );
}
