/** The ranking in sentences. */

import { Prose } from "../controls/Prose";
import { listed } from "../format";
import { trainingNamed } from "../state";
import { colourOf } from "../trainings/colours";
import { groups } from "../trainings/selection";
import { nameOf, titleOf } from "../trainings/titles";
import { view } from "../view";
import type { Best, Sentence } from "./reply";

const MOST_ON_HOVER = 40;

/** Seeds that are not grouped have no colour in common. */
function Winner({ name }: { name: string }) {
  const isDrawn = groups.value.has(name) || trainingNamed.value.has(name);
  return (
    <b>
      {isDrawn && <i class="swatch" style={{ background: colourOf.value(name) }} />}
      {titleOf(name)}
    </b>
  );
}

export function Worded({ sentence }: { sentence: Sentence }) {
  return sentence.map((part, at) => {
    if (typeof part === "string") return part;
    if (part.kind === "winner") return <Winner key={at} name={part.text} />;
    return part.kind === "name" ? nameOf(part.text) : <b key={at}>{part.text}</b>;
  });
}

/** The sentence speaks of groups of seeds, which the table does not show yet. */
function Means() {
  const group = () => {
    view.groupSeeds.value = true;
  };
  return (
    <span class="live">
      {" "}
      <button type="button" class="link" onClick={group}>
        Show the means
      </button>
    </span>
  );
}

export function Verdict({ verdict, race, remarks, notes, has_seeds }: Best) {
  return (
    <>
      <p class="verdict">
        <Worded sentence={verdict} />
        {has_seeds && groups.value.size === 0 && <Means />}
        {remarks.map((remark) => (
          <small key={remark}> {remark}</small>
        ))}
        {notes.map(({ lead, reason, trainings }) => (
          <small key={lead + reason} title={trainings.slice(0, MOST_ON_HOVER).join("\n")}>
            {" "}
            {lead.charAt(0).toUpperCase() + lead.slice(1)}: {listed(trainings.map(nameOf))},{" "}
            <Prose text={reason} />.
          </small>
        ))}
      </p>
      {race.length > 0 && (
        <p class="verdict">
          <Worded sentence={race} />
        </p>
      )}
    </>
  );
}
