/** What speaks for and against the way a log is read, and the other ways to read it. */

import type { Reading, Training, Why } from "../api";
import { Prose } from "../controls/Prose";
import { formatPosition } from "../format";
import { give, takeBack } from "./given";

const MAX_RIVALS = 4;

function Findings({ evidence, against }: Reading) {
  if (evidence.length + against.length === 0) return null;
  const items = (sentences: string[], side: string) =>
    sentences.map((sentence) => (
      <li key={sentence} class={side} title={side === "for" ? "For it" : "Against it"}>
        <Prose text={sentence} />
      </li>
    ));
  return (
    <ul class="findings">
      {items(evidence, "for")}
      {items(against, "against")}
    </ul>
  );
}

export function Readings({ training, why }: { training: Training; why: Why }) {
  const { name, source } = training;
  const [taken, ...others] = why.readings;
  const rivals = others.filter(({ epochs }) => epochs !== null).slice(0, MAX_RIVALS);
  if (!taken) return null;
  return (
    <>
      <Findings {...taken} />
      {training.given.reading && (
        <p>
          <button type="button" class="link" onClick={() => takeBack(name, why.saved, "reading")}>
            Back to the likeliest reading
          </button>
        </p>
      )}
      {rivals.length > 0 && source !== "logger" && (
        <details>
          <summary>Other readings ({rivals.length})</summary>
          {rivals.map((rival) => (
            <fieldset key={rival.name} class="rival" aria-label={rival.claim}>
              <p>
                <Prose text={rival.claim} /> It ends at epoch{" "}
                {formatPosition("epoch", rival.epochs)}.{" "}
                <button
                  type="button"
                  class="link"
                  onClick={() => give([name], { reading: rival.name, has_epochs: undefined })}
                >
                  Take this
                </button>
              </p>
              <Findings {...rival} />
            </fieldset>
          ))}
        </details>
      )}
    </>
  );
}
