import { computed } from "@preact/signals";
import type { ComponentChild } from "preact";
import { useState } from "preact/hooks";
import type { Metric } from "../api";
import { Card } from "../chart/Card";
import { isOpen, SectionHeading } from "../controls/SectionHeading";
import { whole } from "../format";
import { sameSplit } from "../splits";
import { scene } from "../state";
import { drawn, shown } from "../trainings/selection";
import { view } from "../view";
import { arrange, chartName, type Section } from "./arrange";
import { shownMetrics } from "./shown";

const PAGE = 24;

const found = computed(() => (scene.value?.charts ? new Set(scene.value.charts) : null));

/** Tells whether a metric passes the filter. */
export const isFound = (metric: Metric) => found.value?.has(chartName(metric)) ?? true;

/** A metric has no chart while its trainings, or its splits, are all hidden. */
const charted = computed(() => {
  const isHidden = (split: string) => view.hiddenSplits.value.some((one) => sameSplit(one, split));
  return shownMetrics.value.filter(({ splits }) => !splits.every(isHidden));
});

function whyNoCharts(): string {
  if (shown.value.length === 0) return "No training is shown, so there are no charts.";
  if (charted.value.length === 0) return "Every split is hidden, so there are no charts.";
  return "No metric of the shown trainings matches the filter.";
}

const sections = computed(() =>
  arrange(charted.value.filter(isFound), view.pinned.value, found.value !== null),
);

interface PagedProps<Item> {
  items: Item[];
  noun: string;
  children: (item: Item) => ComponentChild;
}

/** The first items of a long list, and a button for more. */
function Paged<Item>({ items, noun, children }: PagedProps<Item>) {
  const [limit, setLimit] = useState(PAGE);
  return (
    <>
      {items.slice(0, limit).map(children)}
      {items.length > limit && (
        <button type="button" class="link further" onClick={() => setLimit(limit + 2 * PAGE)}>
          Show more {noun} ({whole(items.length - limit)} left)
        </button>
      )}
    </>
  );
}

function Charts({ id, title, remark, startsOpen, metrics }: Section) {
  const open = isOpen(id, startsOpen);
  return (
    <section class="section" aria-label={title}>
      <SectionHeading id={id} open={open}>
        {title} <small>{remark}</small>
      </SectionHeading>
      {open && (
        <div class="cards">
          <Paged items={metrics} noun="charts">
            {(metric) => <Card key={chartName(metric)} metric={metric} />}
          </Paged>
        </div>
      )}
    </section>
  );
}

export function Sections() {
  const [some, all] = [drawn.value.members.length, shown.value.length];
  return (
    <>
      {some < all && (
        <p class="notice">
          The charts draw the best {whole(some)} of {whole(all)} trainings. Filter or group the
          trainings to see the others.
        </p>
      )}
      {sections.value.length === 0 && <p class="notice">{whyNoCharts()}</p>}
      <Paged items={sections.value} noun="groups">
        {(section) => <Charts key={section.id} {...section} />}
      </Paged>
    </>
  );
}
