import { dashOf } from "../palette";
import { splits } from "../state";

/** A sample of a split's line style. */
export function Stroke({ split, colour = "currentColor" }: { split: string; colour?: string }) {
  return (
    <svg class="stroke" viewBox="0 0 24 8" aria-hidden="true">
      <path
        d="M0 4h24"
        style={{ stroke: colour }}
        stroke-dasharray={dashOf(split, splits.value).join(" ")}
      />
    </svg>
  );
}
