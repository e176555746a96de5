/** Offers to join each resumed training to the one that it continues, named before the click. */

import type { Training } from "../api";
import { count } from "../format";
import { inspected, readable } from "../state";
import { give } from "./given";

const MAX_NAMED = 4;

function Clear({ sequels }: { sequels: Training[] }) {
  const [first] = sequels;
  if (!first) return null;
  const join = () => {
    give(
      sequels.map(({ name }) => name),
      { join: true },
    );
    inspected.value = first.continues;
  };
  const inspect = () => {
    inspected.value = first.name;
  };
  const more = sequels.length - MAX_NAMED;
  return (
    <p class="notice">
      <span>
        {sequels.slice(0, MAX_NAMED).map(({ name, continues }) => (
          <span key={name}>
            <b>{readable(name)}</b> continues <b>{readable(continues ?? "")}</b>.{" "}
          </span>
        ))}
        {more > 0 && `${count(more, "more training")} continue others. `}
        <button type="button" class="link" onClick={join}>
          Join into one line
        </button>{" "}
        ·{" "}
        <button type="button" class="link" onClick={inspect}>
          Pick another
        </button>
      </span>
    </p>
  );
}

function Tie({ name, partners }: Training) {
  const join = (partner: string) => {
    give([name], { join: partner });
    inspected.value = partner;
  };
  return (
    <p class="notice">
      <span>
        <b>{readable(name)}</b> was resumed, and the logs do not tell from which training. Join it
        to
        {partners.slice(0, MAX_NAMED).map((partner, index) => (
          <span key={partner}>
            {index > 0 ? " or " : " "}
            <button type="button" class="link" onClick={() => join(partner)}>
              {readable(partner)}
            </button>
          </span>
        ))}
        .
      </span>
    </p>
  );
}

export function JoinOffers({ trainings }: { trainings: Training[] }) {
  const open = trainings.filter(({ given }) => given.join !== false);
  // A training is continued by one other at most.
  const byPartner = Map.groupBy(open, ({ continues }) => continues);
  const clear = [...byPartner].flatMap(([partner, all]) => (partner ? all.slice(0, 1) : []));
  const tied = open.filter(({ continues, partners }) => !continues && partners.length > 0);
  return (
    <>
      <Clear sequels={clear} />
      {tied.slice(0, MAX_NAMED).map((training) => (
        <Tie key={training.name} {...training} />
      ))}
    </>
  );
}
