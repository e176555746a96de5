/** A sample of a line style. */
export function Stroke({ dash, colour = "currentColor" }: { dash: number[]; colour?: string }) {
  return (
    <svg class="stroke" viewBox="0 0 24 8" aria-hidden="true">
      <path d="M0 4h24" style={{ stroke: colour }} stroke-dasharray={dash.join(" ")} />
    </svg>
  );
}
