import {
  elementScroll,
  observeElementOffset,
  observeElementRect,
  Virtualizer,
} from "@tanstack/virtual-core";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** The rows of a long list that are in sight, and the space that stands for the others. */
export function useRows<Row>(rows: Row[], height: number) {
  const scroller = useRef<HTMLDivElement>(null);
  const [, rerender] = useState({});
  const options = {
    count: rows.length,
    overscan: 12,
    initialRect: { width: 0, height },
    estimateSize: () => height,
    getScrollElement: () => scroller.current,
    onChange: () => rerender({}),
    scrollToFn: elementScroll,
    observeElementOffset,
    observeElementRect,
  };
  const [list] = useState(() => new Virtualizer<HTMLDivElement, Element>(options));
  list.setOptions(options);
  useLayoutEffect(() => list._didMount(), [list]);
  useLayoutEffect(() => list._willUpdate());

  const items = list.getVirtualItems();
  const first = items[0]?.index ?? 0;
  return {
    scroller,
    inSight: rows.slice(first, first + items.length),
    above: `${first * height}px`,
    below: `${(rows.length - first - items.length) * height}px`,
  };
}
