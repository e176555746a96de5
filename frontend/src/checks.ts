/** Checks of the values in a URL, one for each type that a view has. */

export type Check = (value: unknown) => boolean;
export type Range = [number, number];
/** A range whose null ends are left to the data. */
export type Limits = [number | null, number | null];
/** A length on an axis. */
export type Width = number;

/** No number is beyond `largest`. */
export function checks(largest: number) {
  const number: Check = (value) => typeof value === "number" && Math.abs(value) <= largest;
  const nothing: Check = (value) => value === null;
  const either =
    (...any: Check[]): Check =>
    (value) =>
      any.some((check) => check(value));
  const tuple =
    (...each: Check[]): Check =>
    (value) =>
      Array.isArray(value) && value.length === each.length && each.every((is, i) => is(value[i]));
  const rising =
    (end: Check): Check =>
    (value) =>
      tuple(end, end)(value) &&
      ((value as Limits)[0] ?? -largest) < ((value as Limits)[1] ?? largest);
  return {
    number,
    either,
    tuple,
    null: nothing,
    string: (value: unknown) => typeof value === "string",
    boolean: (value: unknown) => typeof value === "boolean",
    oneOf: (choices: unknown[]) => (value: unknown) => choices.includes(value),
    list: (each: Check) => (value: unknown) => Array.isArray(value) && value.every(each),
    Range: rising(number),
    Limits: rising(either(number, nothing)),
    Width: (value: unknown) => number(value) && Number(value) >= 0,
    Entered: (value: unknown) => value instanceof Object && !Array.isArray(value),
  };
}
