import type { ComponentChildren } from "preact";
import { toggle, view } from "../view";
import { Icon } from "./Icon";

export function isOpen(id: string, startsOpen: boolean): boolean {
  return startsOpen !== view.flipped.value.includes(id);
}

interface Props {
  id: string;
  open: boolean;
  children: ComponentChildren;
}

/** The heading that opens and closes a section. */
export function SectionHeading({ id, open, children }: Props) {
  return (
    <h2>
      <button type="button" aria-expanded={open} onClick={() => toggle(view.flipped, id)}>
        <Icon name="chevron" />
        {children}
      </button>
    </h2>
  );
}
