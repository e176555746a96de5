/** Which training is best, whether that is more than noise, and which settings matter. */

import { useLayoutEffect, useState } from "preact/hooks";
import { isOpen, SectionHeading } from "../controls/SectionHeading";
import { best } from "../state";
import { NoneShown } from "../trainings/NoneShown";
import { drawn, groupOf, groups, MAX_DRAWN, shownNames } from "../trainings/selection";
import { useReply } from "../useReply";
import { view } from "../view";
import { BestTable } from "./BestTable";
import { Criterion } from "./Criterion";
import { Matters } from "./Matters";
import { Questions } from "./Questions";
import { candidates, question } from "./question";
import type { Best, BestQuery } from "./reply";
import { Verdict } from "./Verdict";

/** Of a large sweep only the best rows are fetched, until the user scrolls, sorts or sets a target. */
const FIRST_ROWS = 30;

function Ranking() {
  const [scrolled, setScrolled] = useState(false);
  const rows = shownNames.value.length - groupOf.value.size + groups.value.size;
  const isWhole =
    rows <= MAX_DRAWN || scrolled || view.target.value !== null || view.sortBy.value !== null;
  const { answer, error, busy } = useReply<BestQuery, Best | null>("best", {
    ...question.value,
    // The charts mark the best points of what they draw.
    ...(!isWhole && { first: FIRST_ROWS, also: drawn.value.trainings }),
  });
  const reply = answer?.reply ?? null;
  useLayoutEffect(() => {
    best.value = reply;
  }, [reply]);

  const open = isOpen("best", true);
  const shown = error || rows === 0 ? null : reply;
  return (
    <>
      <section class="section best" aria-label="Best epochs" aria-busy={busy}>
        <header>
          <SectionHeading id="best" open={open}>
            Best epochs
          </SectionHeading>
          {reply && <Criterion {...reply} />}
          {reply && <Questions {...reply} />}
        </header>
        {error && <p class="verdict problem">{error}</p>}
        {!error && !shown && <p class="verdict">{rows > 0 ? "\u00a0" : <NoneShown />}</p>}
        {shown && <Verdict {...shown} />}
        {open && rows > 0 && (
          // The space is held from the start, so that the charts do not jump when the reply comes.
          <div
            class="rows"
            style={{ "--rows": reply?.ranked ?? rows }}
            onScrollCapture={() => setScrolled(true)}
          >
            {shown && shown.rows.length > 0 && (
              <BestTable best={shown} first={answer?.query.first} />
            )}
          </div>
        )}
      </section>
      {shown?.plots && <Matters best={shown} {...shown.plots} />}
    </>
  );
}

export function BestEpochs() {
  return candidates.value.length > 0 ? <Ranking /> : null;
}
