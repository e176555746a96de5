import { batch } from "@preact/signals";
import { Switch } from "../controls/Switch";
import { count } from "../format";
import { scene } from "../state";
import { toggle, view } from "../view";
import { groups } from "./selection";
import { settings } from "./titles";

/** Trainings that agree in the pressed settings form a group. */
function BySettings() {
  const press = (key: string) =>
    batch(() => {
      view.groupBy.value = "";
      view.groupSeeds.value = false;
      toggle(view.groupKeys, key);
    });
  return (
    <fieldset class="keys" aria-label="Group by settings">
      <span>Group by</span>
      {settings.value.map(({ key, name }) => (
        <button
          key={key}
          type="button"
          class="tool"
          title={key}
          aria-pressed={!view.groupBy.value && view.groupKeys.value.includes(key)}
          onClick={() => press(key)}
        >
          {name}
        </button>
      ))}
    </fieldset>
  );
}

export function Grouping() {
  const text = view.groupBy.value;
  const isGrouping = text !== "" || view.groupSeeds.value || view.groupKeys.value.length > 0;
  const problem = scene.value?.problems.groupBy;
  return (
    <div class="grouping live">
      {settings.value.length > 0 && <BySettings />}
      <input
        type="text"
        aria-label="Group by pattern"
        placeholder={view.groupSeeds.value ? "Seeds are grouped" : "Group by pattern"}
        title="Trainings form a group if their names differ only in what this matches, or agree in what it captures"
        spellcheck={false}
        value={text}
        onInput={({ currentTarget }) => {
          view.groupBy.value = currentTarget.value;
        }}
      />
      {(isGrouping || scene.value?.has_seeds) && (
        <button
          type="button"
          class="link"
          onClick={() =>
            batch(() => {
              view.groupBy.value = "";
              view.groupKeys.value = [];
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
