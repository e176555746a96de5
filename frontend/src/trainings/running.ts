/** A training's silence and its time left, which move on while its data stays as it is. */

import type { Training } from "../api";
import { overviewAge } from "../follow";

export function secondsSilent({ seconds_silent }: Training): number | null {
  return seconds_silent === null ? null : seconds_silent + overviewAge.value;
}

/** Null unless it is running, and its planned end is known. */
export function secondsLeft({ seconds_left }: Training): number | null {
  return seconds_left === null ? null : Math.max(Math.round(seconds_left - overviewAge.value), 1);
}
