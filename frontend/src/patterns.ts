/** Users' patterns. RE2 runs in time linear in the text and in the pattern's program. */

import { RE2JS } from "re2js";

export const MAX_PATTERN_LENGTH = 200;
/** A counted repetition, such as `(.?){1000}`, makes a large program of a short pattern. */
const MAX_PROGRAM_SIZE = 400;

/** The compiled pattern, or why there is none. */
export function compile(text: string): RE2JS | string {
  if (text.length > MAX_PATTERN_LENGTH) {
    return `A pattern has at most ${MAX_PATTERN_LENGTH} characters.`;
  }
  try {
    const pattern = RE2JS.compile(text, RE2JS.CASE_INSENSITIVE);
    return pattern.programSize() > MAX_PROGRAM_SIZE ? "This pattern repeats too much." : pattern;
  } catch {
    return "This is not a valid pattern.";
  }
}

export interface Filter {
  passes: (name: string) => boolean;
  problem: string;
}

/** Passes the names that contain `text`, or match it as a pattern. */
export function filterFor(text: string): Filter {
  if (!text) return { passes: () => true, problem: "" };
  const contains = (name: string) => name.toLowerCase().includes(text.toLowerCase());
  const pattern = compile(text);
  return typeof pattern === "string"
    ? { passes: contains, problem: `${pattern} It is matched as plain text.` }
    : { passes: (name) => contains(name) || pattern.test(name), problem: "" };
}
