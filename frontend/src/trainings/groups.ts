/** Groups of trainings, such as the seeds of one setting. */

import type { RE2JS } from "re2js";

export const SEED_PATTERN = String.raw`seed[-_=]?\d+|[-_/]s\d+$`;

/** What the pattern captures; without captures, the name with a star for each match. */
function groupName(training: string, pattern: RE2JS): string | null {
  const match = pattern.matcher(training);
  if (!match.find()) return null;
  if (pattern.groupCount() === 0) return match.replaceAll("*");
  const captures = Array.from({ length: pattern.groupCount() }, (_, i) => match.group(i + 1));
  return `${captures.filter(Boolean).join(" ")} *`;
}

/** Members by group name. A training with no fellow is in no group. */
export function grouped(trainings: string[], pattern: RE2JS): Map<string, string[]> {
  const groups = new Map<string, string[]>();
  for (const training of trainings) {
    const name = groupName(training, pattern);
    if (name === null) continue;
    if (!groups.has(name)) groups.set(name, []);
    groups.get(name)?.push(training);
  }
  return new Map([...groups].filter(([, members]) => members.length > 1));
}
