import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Size } from "./draw";

/** An element's size, and whether any of it is on screen. */
export function useSight() {
  const ref = useRef<HTMLDivElement>(null);
  const [size, setSize] = useState<Size | null>(null);
  const [onScreen, setOnScreen] = useState(false);
  useLayoutEffect(() => {
    const element = ref.current as HTMLElement;
    const observers = [
      new IntersectionObserver((entries) => setOnScreen(entries.at(-1)?.isIntersecting === true)),
      new ResizeObserver(() => {
        const { clientWidth: width, clientHeight: height } = element;
        if (width > 0) setSize({ width, height });
      }),
    ];
    for (const observer of observers) observer.observe(element);
    return () => {
      for (const observer of observers) observer.disconnect();
    };
  }, []);
  return { ref, size, onScreen };
}
