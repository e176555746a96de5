import { overview } from "../state";
import { linkTo, type View } from "../view";

interface Props {
  name: "plot" | "map";
  flags?: string;
  choices: Partial<View>;
}

/** A command that takes these choices as a link. A click selects it all. */
export function Command({ name, flags, choices }: Props) {
  const { logdir, given } = overview.value?.arguments ?? {};
  const words = ["tb-epochs", name, logdir, flags, name === "plot" && given];
  return (
    <pre class="command">
      {words.filter(Boolean).join(" ")} <span class="flag">--view</span>{" "}
      <span class="url">"{linkTo(parent.location.href, choices)}"</span>
    </pre>
  );
}
