import { scene } from "../state";
import { view } from "../view";
import { Icon } from "./Icon";

interface Props {
  label: string;
  choice: "trainingFilter" | "metricFilter";
}

export function PatternField({ label, choice }: Props) {
  const [text, problem] = [view[choice], scene.value?.problems[choice]];
  return (
    <div class="pattern">
      <Icon name="search" />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        title="Text, or a regular expression"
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
