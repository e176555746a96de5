import { PatternField } from "../controls/PatternField";
import { useRows } from "../controls/useRows";
import { count, whole } from "../format";
import { ABANDONED_DASH } from "../palette";
import { sameSplit } from "../splits";
import { inspected, readable, splits, trainingNamed, trainings } from "../state";
import { toggle, view } from "../view";
import { dashOf } from "./colours";
import { Grouping } from "./Grouping";
import { Stroke } from "./Stroke";
import { isTicked, matching, shown, tickListed } from "./selection";
import { Timeline } from "./Timeline";
import { rowHeight, TrainingRow } from "./TrainingRow";

function Splits() {
  const hiddenAs = (split: string) => view.hiddenSplits.value.find((one) => sameSplit(one, split));
  const abandoned = shown.value.reduce((sum, training) => sum + training.abandoned, 0);
  return (
    <fieldset class="splits" aria-label="Splits">
      {splits.value.map((split) => (
        <label key={split}>
          <input
            type="checkbox"
            checked={hiddenAs(split) === undefined}
            onChange={() => toggle(view.hiddenSplits, hiddenAs(split) ?? split)}
          />
          {split}
          <Stroke dash={dashOf(split)} />
        </label>
      ))}
      {abandoned > 0 && (
        <label title="The points that a restart went back over">
          <input
            type="checkbox"
            checked={view.abandoned.value}
            onChange={() => {
              view.abandoned.value = !view.abandoned.value;
            }}
          />
          {count(abandoned, "abandoned point")}
          <Stroke dash={ABANDONED_DASH} />
        </label>
      )}
    </fieldset>
  );
}

function List() {
  const withData = matching.value.filter(({ empty }) => !empty);
  const without = matching.value.filter(({ empty }) => empty).map(({ name }) => readable(name));
  const { scroller, inSight, above, below } = useRows(withData, rowHeight.value);
  const ticked = withData.filter(isTicked.value).length;
  const all = ticked === withData.length;
  return (
    <>
      <label class="all">
        <input
          type="checkbox"
          aria-label="All trainings"
          checked={all}
          indeterminate={!all && ticked > 0}
          onChange={() => tickListed(!all)}
        />
        {!all && `${whole(ticked)} of `}
        {count(withData.length, "training")}
      </label>
      <div class="list" ref={scroller}>
        <ul aria-label="Trainings" style={{ paddingTop: above, paddingBottom: below }}>
          {inSight.map((training) => (
            <TrainingRow key={training.name} training={training} />
          ))}
        </ul>
        {without.length > 0 && (
          <details>
            <summary>{count(without.length, "training")} without data</summary>
            <p>{without.join("\n")}</p>
          </details>
        )}
      </div>
    </>
  );
}

export function Sidebar() {
  const training = inspected.value !== null && trainingNamed.value.get(inspected.value);
  return (
    <aside aria-label="Trainings and splits">
      <PatternField label="Filter trainings" choice="trainingFilter" />
      <Splits />
      <List key={rowHeight.value} />
      {training && <Timeline key={training.name} training={training} />}
      {trainings.value.length > 1 && <Grouping />}
    </aside>
  );
}
