/** Metrics into the sections of the page. */

import type { Metric } from "../api";
import { count, whole } from "../format";

export interface Section {
  id: string;
  title: string;
  remark: string;
  startsOpen: boolean;
  metrics: Metric[];
}

type Reason = NonNullable<Metric["folded"]>["reason"];

const REASONS: Record<Reason, [one: string, many: string]> = {
  repeats: ["repeats another", "repeat another"],
  constant: ["never changes", "never change"],
  placeholder: ["is a placeholder", "are placeholders"],
  counter: ["only counts progress", "only count progress"],
};

/** A scalar and a histogram may share a name. */
export function chartName({ name, histogram }: Metric): string {
  return histogram && !name.endsWith("/histogram") ? `${name} (histogram)` : name;
}

export function whyFolded({ folded }: Metric): string {
  if (!folded) return "";
  return folded.repeats ? `repeats ${folded.repeats}` : REASONS[folded.reason][0];
}

function foldedSection(metrics: Metric[]): Section {
  const reasons = [...Map.groupBy(metrics, ({ folded }) => folded?.reason as Reason)];
  return {
    id: "folded",
    title: `${count(metrics.length, "chart")} folded:`,
    remark: reasons.map(([reason, { length }]) => count(length, ...REASONS[reason])).join(", "),
    startsOpen: false,
    metrics,
  };
}

function section(id: string, title: string, metrics: Metric[], startsOpen: boolean): Section {
  return { id, title, remark: whole(metrics.length), startsOpen, metrics };
}

/** Pinned charts, then each group, then the folded. What a filter found starts open. */
export function arrange(metrics: Metric[], pinned: string[], filtered: boolean): Section[] {
  const unfolded = metrics.filter(({ folded }) => !folded);
  const groups = [...Map.groupBy(unfolded, ({ group }) => group)].map(([group, members]) =>
    section(`group:${group}`, group || "Losses and scores", members, !members[0]?.collapsed),
  );
  const pins = metrics.filter((metric) => pinned.includes(chartName(metric)));
  return [
    section("pinned", "Pinned", pins, true),
    ...groups,
    foldedSection(metrics.filter(({ folded }) => folded)),
  ]
    .filter(({ metrics }) => metrics.length > 0)
    .map((each) =>
      filtered || unfolded.length === 0
        ? { ...each, id: `found:${each.id}`, startsOpen: true }
        : each,
    );
}
