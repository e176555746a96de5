/** For a search: the best value against each setting, as small plots. */

import { useMemo } from "preact/hooks";
import { isOpen, SectionHeading } from "../controls/SectionHeading";
import { stressed } from "../state";
import { colourOf } from "../trainings/colours";
import { groupOf, shownNames } from "../trainings/selection";
import { stressing } from "../trainings/TrainingRow";
import { nameOf } from "../trainings/titles";
import type { Best, Plot, Plots } from "./reply";
import { Worded } from "./Verdict";

const [WIDTH, HEIGHT, MARGIN, LABELS] = [200, 96, 8, 14];
const LETTER = 6;

const across = (x: number) => MARGIN + x * (WIDTH - 2 * MARGIN);
const down = (y: number) => HEIGHT - MARGIN - y * (HEIGHT - 2 * MARGIN);

/** It is drawn apart from the dots, so that pointing does not draw a thousand of them again. */
function Stress({ plot, dots }: { plot: Plot; dots: Plots["dots"] }) {
  const name = stressed.value;
  return dots.map(({ training, y }, at) => {
    const x = plot.x[at] ?? null;
    const isStressed = name !== null && (name === training || name === groupOf.value.get(training));
    return isStressed && x !== null && <circle key={at} class="ring" cx={across(x)} cy={down(y)} />;
  });
}

function Figure({ plot, dots, subject }: { plot: Plot; dots: Plots["dots"]; subject: string }) {
  const { name, caption, is_clear, is_log, ticks, x, values } = plot;
  const most = Math.max(Math.floor(WIDTH / ticks.length / LETTER), 3);
  const shown = useMemo(() => new Set(shownNames.value), [shownNames.value]);
  return (
    <figure class={is_clear ? "clear" : undefined}>
      <figcaption>
        <b>{name}</b> <small>{caption + (is_log ? " · log" : "")}</small>
      </figcaption>
      <svg width={WIDTH} height={HEIGHT + LABELS} role="img" aria-label={`${subject} by ${name}`}>
        <rect x={0.5} y={0.5} width={WIDTH - 1} height={HEIGHT - 1} />
        {ticks.map(([place, label]) => (
          <g key={place}>
            <line x1={across(place)} x2={across(place)} y1={HEIGHT - 4} y2={HEIGHT} />
            <text
              x={across(place)}
              y={HEIGHT + LABELS - 2}
              text-anchor={place < 0.05 ? "start" : place > 0.95 ? "end" : "middle"}
            >
              {label.length > most ? `${label.slice(0, most - 1)}…` : label}
            </text>
          </g>
        ))}
        {dots.map(({ training, y, text, is_off }, at) => {
          const [place, colour] = [x[at] ?? null, colourOf.value(training)];
          if (place === null || !shown.has(training)) return null;
          return (
            <circle
              key={training}
              cx={across(place)}
              cy={down(y)}
              fill={is_off ? "transparent" : colour}
              stroke={is_off ? colour : "transparent"}
              class={is_off ? "off" : undefined}
              {...stressing(groupOf.value.get(training) ?? training)}
            >
              <title>{`${nameOf(training)}\n${name} ${values[at]}\n${subject} ${text}`}</title>
            </circle>
          );
        })}
        <Stress plot={plot} dots={dots} />
      </svg>
    </figure>
  );
}

export function Matters({ best, dots, ticks, plots }: Plots & { best: Best }) {
  const [open, subject] = [isOpen("matters", true), `${best.split} ${best.metric}`];
  return (
    <section class="section best matters" aria-label="Which settings matter">
      <header>
        <SectionHeading id="matters" open={open}>
          Which settings matter
        </SectionHeading>
        <p>
          <Worded sentence={best.matters} />
          {open && dots.some(({ is_off }) => is_off) && (
            <small> Hollow dots have diverged, or lie beyond the edge.</small>
          )}
        </p>
      </header>
      {open && (
        <div class="plots">
          <div class="scale" style={{ height: `${HEIGHT}px`, marginBottom: `${LABELS}px` }}>
            <span>{ticks[1]?.[1]}</span>
            <span>{subject}</span>
            <span>{ticks[0]?.[1]}</span>
          </div>
          {plots.map((plot) => (
            <Figure key={plot.name} plot={plot} dots={dots} subject={subject} />
          ))}
        </div>
      )}
    </section>
  );
}
