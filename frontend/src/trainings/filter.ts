/** Conditions in the filter for trainings. The server reads them; the table's cells write them. */

import { view } from "../view";

export function condition(key: string, value: string): string {
  return `${key}=${/^\S+$/.test(value) ? value : `"${value}"`}`;
}

/** A filter's words. One in quotes may hold spaces. */
export function wordsOf(filter: string): string[] {
  return filter.match(/(?:"[^"]*"|\S)+/g) ?? [];
}

/** Show only those with this value. It replaces the key's other values, which would each pass. */
export function narrowTo(key: string, value: string): void {
  const words = wordsOf(view.trainingFilter.value.replace(/ ?= ?/g, "="));
  const others = words.filter((word) => !word.toLowerCase().startsWith(`${key.toLowerCase()}=`));
  view.trainingFilter.value = [...others, condition(key, value)].join(" ");
}
