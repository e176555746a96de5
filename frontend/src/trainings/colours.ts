import { computed } from "@preact/signals";
import { dark } from "../host";
import { splitKey } from "../splits";
import { looks, scene } from "../state";
import { groupOf } from "./selection";

/** The colour of a training or a group. Members have that of their group. */
export const colourOf = computed(() => {
  const [all, group, isDark] = [looks.value, groupOf.value, dark.value];
  return (name: string) => all.get(group.get(name) ?? name)?.colours[isDark ? 1 : 0] ?? "grey";
});

export function dashOf(split: string): number[] {
  return scene.peek()?.dashes.find(([key]) => key === splitKey(split))?.[1] ?? [];
}
