/** A chart that stands by itself, as SVG: with the names of its axes, a legend and a caption. */

import { render } from "preact";
import { axisName, whole } from "../format";
import { dark } from "../host";
import { ABANDONED_DASH, type Ink, inkOf } from "../palette";
import { drawn, orderOf, shown } from "../trainings/selection";
import { titleOf } from "../trainings/titles";
import { widthOf } from "./annotate";
import { boxOf } from "./draw";
import { factsOf, LOG_CUT } from "./facts";
import type { Figure } from "./figure";
import { caption } from "./notes";
import { SvgPlot } from "./SvgPlot";

const SIZE = { width: 680, height: 380 };
const [MARGIN, ROW, SAMPLE, TEXT_SIZE] = [12, 18, 28, 12];
const [LEFT, TOP] = [MARGIN + ROW, MARGIN + ROW];

/** Fonts that every reader has, and that are all as wide as each other. */
const FAMILY = "Helvetica, Arial, Liberation Sans, sans-serif";

const measure = (text: string, size = TEXT_SIZE) => widthOf(text, size, FAMILY);

interface Key {
  text: string;
  colour: string;
  dash: number[];
}

/** The line style of each split, and then the colour of each training. */
function legendOf({ traces }: Figure, ink: Ink): Key[][] {
  const styles = traces.map(({ line, dash }) => ({
    text: line.abandoned ? "abandoned" : line.split,
    colour: ink.text,
    dash: line.abandoned ? ABANDONED_DASH : dash,
  }));
  const colours = traces
    .toSorted((a, b) => orderOf.value(a.line.training) - orderOf.value(b.line.training))
    .map(({ line, colour }) => ({ text: titleOf(line.training), colour, dash: [] }));
  return [styles, colours].map((keys: Key[]) => [
    ...new Map(keys.map((key) => [key.text + key.colour, key])).values(),
  ]);
}

/** As many keys in each row as fit, in columns of one width. */
function rowsOf(keys: Key[]): (Key & { x: number })[][] {
  const column = SAMPLE + 24 + Math.max(...keys.map(({ text }) => measure(text)));
  const columns = Math.max(1, Math.floor(SIZE.width / column));
  const placed = keys.map((key, i) => ({ ...key, x: (i % columns) * column }));
  return [...Map.groupBy(placed, (_, i) => Math.floor(i / columns)).values()];
}

function wrapped(text: string, width: number): string[] {
  const lines: string[] = [];
  for (const word of text.split(" ").filter(Boolean)) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length > 0 && measure(longer) <= width) lines[lines.length - 1] = longer;
    else lines.push(word);
  }
  return lines;
}

function noteOf(figure: Figure): string {
  const [some, all] = [drawn.value.members.length, shown.value.length];
  return [
    ...caption(factsOf(figure)),
    some < all && `Only the best ${whole(some)} of ${whole(all)} trainings are drawn.`,
    figure.hasNonPositive && LOG_CUT,
    figure.outliers.length > 0 && "Triangles mark values beyond the y range.",
    figure.bests.length > 0 && "Diamonds mark best values.",
  ]
    .filter(Boolean)
    .join(" ");
}

function Picture({ name, figure, ink }: { name: string; figure: Figure; ink: Ink }) {
  const box = boxOf(figure, SIZE);
  const title = `${name} by ${figure.axis}`;
  const legend = legendOf(figure, ink).flatMap(rowsOf);
  const notes = wrapped(noteOf(figure), SIZE.width - SAMPLE);
  const texts = [...legend.flat().map(({ text }) => text), ...notes];
  const widest = Math.max(measure(title, 15), ...texts.map((text) => measure(text)));
  const below = (row: number) => TOP + SIZE.height + (row + 2) * ROW;
  const width = Math.ceil(LEFT + Math.max(SIZE.width, widest + SAMPLE) + MARGIN);
  const height = below(legend.length + notes.length) + MARGIN / 2;
  return (
    <svg
      width={width}
      height={height}
      viewBox={`0 0 ${width} ${height}`}
      font-family={FAMILY}
      font-size={TEXT_SIZE}
      fill={ink.text}
    >
      <title>{title}</title>
      <rect width={width} height={height} fill={ink.paper} />
      <text x={LEFT} y={MARGIN + 12} font-size="15" font-weight="500">
        {title}
      </text>
      <g transform={`translate(${LEFT + box.left} ${TOP + box.top})`} text-anchor="middle">
        <SvgPlot figure={figure} box={box} ink={ink} />
        <text x={box.width / 2} y={box.height + 36}>
          {axisName(figure.axis)}
        </text>
        <text transform={`translate(${-box.left - 4} ${box.height / 2}) rotate(-90)`}>
          {measure(name) < box.height ? name : ""}
        </text>
      </g>
      {legend.map((keys, row) =>
        keys.map(({ text, colour, dash, x }) => (
          <g key={x} transform={`translate(${LEFT + x} ${below(row)})`}>
            <path
              d={`M0 -4h${SAMPLE}`}
              stroke={colour}
              stroke-width="2"
              stroke-dasharray={dash.join(" ") || undefined}
            />
            <text x={SAMPLE + 6}>{text}</text>
          </g>
        )),
      )}
      {notes.map((line, row) => (
        <text key={row} x={LEFT} y={below(legend.length + row) + 6} fill={ink.faint}>
          {line}
        </text>
      ))}
    </svg>
  );
}

export function pictureOf(name: string, figure: Figure): string {
  const holder = document.createElement("div");
  render(<Picture name={name} figure={figure} ink={inkOf(dark.value)} />, holder);
  // XML has no way to hold the control characters that a name may have.
  return new XMLSerializer()
    .serializeToString(holder.children[0] as Element)
    .replace(/\p{Cc}/gu, " ");
}
