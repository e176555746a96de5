import { count } from "../format";
import type { Recording } from "./recording";
import { isGrouped } from "./scene";

function thinning({ thinned }: Recording): string {
  if (thinned.length === 0) return "It holds every point.";
  const what = thinned.map((per) => (per === "batch" ? "batches" : "epoch values")).join(" and ");
  return `Its ${what} are thinned to the lowest and highest of each stretch, so spikes stay.`;
}

/** What the reader is looking at, and what it lacks. */
export function Heading({ recording }: { recording: Recording }) {
  const { title, overview, scene } = recording;
  const made = new Date(1000 * overview.now).toLocaleDateString("en-GB", { dateStyle: "long" });
  return (
    <header>
      <b>{title}</b>
      <p>
        A report of {count(overview.trainings.length, "training")}, made on {made}.{" "}
        {thinning(recording)}
      </p>
      {scene.groups.length > 0 && (
        <button
          type="button"
          class="link"
          onClick={() => {
            isGrouped.value = !isGrouped.value;
          }}
        >
          {isGrouped.value ? "Ungroup" : recording.grouped ? "Group" : "Group seeds"}
        </button>
      )}
    </header>
  );
}
