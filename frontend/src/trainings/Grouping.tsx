import { batch, computed } from "@preact/signals";
import type { RE2JS } from "re2js";
import { Switch } from "../controls/Switch";
import { count } from "../format";
import { compile, MAX_PATTERN_LENGTH } from "../patterns";
import { view } from "../view";
import { grouped, SEED_PATTERN } from "./groups";
import { groupPattern, groups, shownNames } from "./selection";

const seeds = computed(() => compile(SEED_PATTERN) as RE2JS);
const hasSeeds = computed(() => grouped(shownNames.value, seeds.value).size > 0);

export function Grouping() {
  const text = view.groupBy.value;
  const isGrouping = groupPattern.value !== "";
  const problem = typeof groupPattern.value === "string" && groupPattern.value;
  return (
    <div class="grouping">
      <input
        type="text"
        aria-label="Group by pattern"
        placeholder={view.groupSeeds.value ? "Grouped by seed" : "Group by pattern"}
        title="Trainings form a group if their names differ only in what this matches, or agree in what it captures"
        maxLength={MAX_PATTERN_LENGTH}
        spellcheck={false}
        value={text}
        onInput={({ currentTarget }) => {
          view.groupBy.value = currentTarget.value;
        }}
      />
      {(isGrouping || hasSeeds.value) && (
        <button
          type="button"
          class="link"
          onClick={() =>
            batch(() => {
              view.groupBy.value = "";
              view.groupSeeds.value = !isGrouping;
            })
          }
        >
          {isGrouping ? "Ungroup" : "Group seeds"}
        </button>
      )}
      {isGrouping && (
        <div class="outcome">
          <span role="status">{problem || count(groups.value.size, "group")}</span>
          {groups.value.size > 0 && (
            <Switch
              label="Band"
              options={[
                ["deviation", "Deviation"],
                ["range", "Range"],
              ]}
              value={view.band.value}
              onChange={(band) => {
                view.band.value = band;
              }}
            />
          )}
        </div>
      )}
    </div>
  );
}
