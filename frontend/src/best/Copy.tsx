/** Copies the table, and shows what was copied. */

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { ask } from "../routes";
import { view } from "../view";
import { question } from "./question";
import type { Best, Format } from "./reply";

const FORMATS: [Format, string][] = [
  ["markdown", "Markdown"],
  ["latex", "LaTeX"],
  ["csv", "CSV"],
];

async function tableAs(format: Format): Promise<string> {
  const query = { ...question.value, copies: true, names: Object.fromEntries(view.renamed.value) };
  const reply = await ask<Best | null>("best", JSON.stringify({ ...query, first: 0 }));
  return reply?.copies?.[format] ?? "";
}

function Copied({ text, onClose }: { text: string; onClose: () => void }) {
  const [panel, field] = [useRef<HTMLDivElement>(null), useRef<HTMLTextAreaElement>(null)];
  const [isCopied, setCopied] = useState(false);
  useLayoutEffect(() => {
    panel.current?.showPopover();
    field.current?.select();
    // `navigator.clipboard` is absent where TensorBoard runs on another machine, without TLS.
    setCopied(document.execCommand("copy"));
  }, [text]);
  return (
    <div
      class="copied"
      popover="auto"
      ref={panel}
      onToggle={({ newState }) => newState === "closed" && onClose()}
    >
      <p role="status">{isCopied ? "Copied to the clipboard." : "Press Ctrl+C to copy it."}</p>
      <textarea aria-label="The copied table" readOnly wrap="off" ref={field} value={text} />
    </div>
  );
}

export function Copy() {
  const [text, setText] = useState("");
  const [problem, setProblem] = useState("");
  const copy = (format: Format) => {
    setProblem("");
    tableAs(format).then(setText, (error: Error) => setProblem(error.message));
  };
  return (
    <span class="copy">
      Copy as
      {FORMATS.map(([format, name]) => (
        <button
          key={format}
          type="button"
          class="link"
          aria-label={`Copy as ${name}`}
          onClick={() => copy(format)}
        >
          {name}
        </button>
      ))}
      {problem && <span class="problem">{problem}</span>}
      {text && <Copied text={text} onClose={() => setText("")} />}
    </span>
  );
}
