/** One loader is `val-1` in Lightning's own log and `val_1` in our callback's. They are one split. */
export const splitKey = (split: string) => split.replaceAll("-", "_");

export const sameSplit = (one: string, other: string) => splitKey(one) === splitKey(other);
