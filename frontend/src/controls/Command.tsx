import { useRef, useState } from "preact/hooks";
import { overview } from "../state";
import { linkTo, type View } from "../view";

interface Props {
  name: "plot" | "map";
  flags?: string;
  choices: Partial<View>;
}

/** A command that takes these choices as a link. */
export function Command({ name, flags, choices }: Props) {
  const block = useRef<HTMLPreElement>(null);
  const [copied, setCopied] = useState("");
  const { logdir, given } = overview.value?.arguments ?? {};
  const words = ["tb-epochs", name, logdir, flags, name === "plot" && given].filter(Boolean);
  const link = linkTo(parent.location.href, choices);
  const copy = () => {
    getSelection()?.selectAllChildren(block.current as Node);
    // `navigator.clipboard` is absent where TensorBoard runs on another machine, without TLS.
    setCopied(document.execCommand("copy") ? link : "");
  };
  return (
    <div class="command">
      <pre ref={block}>
        {words.join(" ")} <span class="flag">--view</span> <span class="url">"{link}"</span>
      </pre>
      <button type="button" class="link" aria-live="polite" onClick={copy}>
        {copied === link ? "Copied" : "Copy"}
      </button>
    </div>
  );
}
