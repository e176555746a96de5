/** A drawn figure, and the pointer and the keyboard on it. */

import { batch } from "@preact/signals";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { axisName, count, formatPoint, formatValue } from "../format";
import { dark } from "../host";
import { inkOf } from "../palette";
import { cursor, zoomTo } from "../state";
import { titleOf } from "../trainings/titles";
import { insetOf, type Spot, selected } from "./drag";
import { boxOf, draw, type Size } from "./draw";
import type { Figure } from "./figure";
import { pointAfter, zoomByKey } from "./keys";
import { Overlay } from "./Overlay";
import { alongside, estimatedOf, nearest, type Point, pointsInSight } from "./pick";
import { share } from "./ranges";
import { Tooltip } from "./Tooltip";
import { between, limitY, resetZoom } from "./zoom";

const KEYS = "Arrow keys move between points and lines; plus and minus zoom, and 0 resets.";

function spoken(point: Point, { axis }: Figure): string {
  const { training, split } = point.trace.line;
  const place = formatPoint(axis, point.x, estimatedOf(point));
  return `${titleOf(training)} ${split}: ${formatValue(point.value)} at ${axis} ${place}`;
}

interface Props {
  name: string;
  figure: Figure;
  size: Size;
  /** Off screen the chart keeps its place in the order of focus, but no canvas. */
  onScreen: boolean;
}

export function Plot({ name, figure, size, onScreen }: Props) {
  const canvas = useRef<HTMLDivElement>(null);
  const area = useRef<HTMLDivElement>(null);
  const isDark = dark.value;
  useLayoutEffect(() => {
    if (!onScreen) return;
    const plot = draw(canvas.current as HTMLElement, figure, size, inkOf(isDark));
    return () => plot.destroy();
  }, [figure, size, isDark, onScreen]);

  const box = useMemo(() => boxOf(figure, size), [figure, size]);
  /** Listed only once the chart is pointed at. */
  const points = useMemo(() => {
    let all: Point[][] | undefined;
    return () => (all ??= pointsInSight(figure, box));
  }, [figure, box]);

  // The pointer's place, or the point that the keys led to. Both outlast an update of the data.
  const [pointer, setPointer] = useState<Spot | null>(null);
  const [keyed, setKeyed] = useState<Point | null>(null);
  const [dragFrom, setDragFrom] = useState<Spot | null>(null);
  const picked = useMemo(() => {
    if (pointer) return nearest(points(), pointer.left, pointer.top);
    if (!keyed) return undefined;
    if (figure.traces.includes(keyed.trace)) return keyed;
    const top = typeof keyed.value === "number" ? 1 - share(figure.y, keyed.value) : 0;
    return nearest(points(), share(figure.x, keyed.x) * box.width, top * box.height);
  }, [pointer, keyed, points]);

  useLayoutEffect(() => {
    if (!picked) return;
    cursor.value = picked.x;
    return () => {
      cursor.value = null;
    };
  }, [picked]);

  // A finger leaves at once, so its tooltip stays until the next touch elsewhere, or a scroll.
  useLayoutEffect(() => {
    if (!pointer) return;
    const dismiss = ({ type, target }: Event) => {
      if (type === "scroll" || !area.current?.contains(target as Node)) setPointer(null);
    };
    const types = ["pointerdown", "scroll"];
    for (const type of types) addEventListener(type, dismiss, true);
    return () => {
      for (const type of types) removeEventListener(type, dismiss, true);
    };
  }, [pointer === null]);

  const placeOf = ({ clientX, clientY }: PointerEvent): Spot => {
    const { left, top } = (area.current as HTMLElement).getBoundingClientRect();
    const held = (place: number, most: number) => Math.min(Math.max(place, 0), most);
    return { left: held(clientX - left, box.width), top: held(clientY - top, box.height) };
  };
  const selection = dragFrom && pointer && selected(dragFrom, pointer);

  function endDrag(event: PointerEvent) {
    const { across, down } = (dragFrom && selected(dragFrom, placeOf(event))) ?? {};
    const x = across && between(figure.x, [across[0] / box.width, across[1] / box.width]);
    const y = down && between(figure.y, [1 - down[1] / box.height, 1 - down[0] / box.height]);
    batch(() => {
      if (x) zoomTo(x);
      if (y) limitY(name, y);
    });
    setDragFrom(null);
  }

  function onKey(event: KeyboardEvent) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const point = pointAfter(event.key, points(), picked);
    if (point || event.key === "Escape") {
      setKeyed(point ?? null);
      setPointer(null);
    } else if (!zoomByKey(event.key, name, figure, picked?.x)) return;
    event.preventDefault();
  }

  const lines = count(figure.traces.filter(({ faint }) => !faint).length, "line");
  return (
    <>
      <div ref={canvas} aria-hidden="true" />
      <div
        class="area"
        ref={area}
        role="application"
        aria-label={`${name} by ${axisName(figure.axis).toLowerCase()}, ${lines}`}
        aria-description={KEYS}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the chart is worked by keys
        tabIndex={0}
        style={Object.fromEntries(Object.entries(box).map(([side, px]) => [side, `${px}px`]))}
        onPointerDown={(event) => {
          if (event.button !== 0) return;
          event.currentTarget.setPointerCapture(event.pointerId);
          setDragFrom(placeOf(event));
          setPointer(placeOf(event));
        }}
        onPointerMove={(event) => setPointer(placeOf(event))}
        onPointerUp={endDrag}
        onPointerCancel={() => setDragFrom(null)}
        onPointerLeave={({ pointerType }) => pointerType === "touch" || setPointer(null)}
        onDblClick={() => resetZoom(name)}
        onKeyDown={onKey}
        onBlur={() => setKeyed(null)}
      >
        <Overlay figure={figure} box={box} picked={picked} />
        {selection && <div class="selection" style={{ inset: insetOf(selection, box) }} />}
        <span class="unseen" aria-live="polite">
          {keyed && spoken(keyed, figure)}
        </span>
      </div>
      {picked && !selection && area.current && (
        <Tooltip
          figure={figure}
          points={alongside(points(), picked)}
          picked={picked}
          area={area.current}
        />
      )}
    </>
  );
}
