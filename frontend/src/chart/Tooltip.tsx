import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { Axis, Line, Origin } from "../api";
import { isNarrow } from "../controls/Folding";
import { axisName, count, formatPoint, formatValue, whole } from "../format";
import { shortener } from "../names";
import { ABANDONED_DASH } from "../palette";
import { Stroke } from "../trainings/Stroke";
import { titleOf } from "../trainings/titles";
import type { Figure } from "./figure";
import { estimatedOf, originOf, type Point, placeOf } from "./pick";

const MAX_ROWS = 10;
const [GAP, MARGIN] = [14, 4];
const [ROW_HEIGHT, OTHER_HEIGHT] = [17, 130];

const spelled = ({ run, tag }: Origin) => `run ${run}, tag ${tag}`;

export function originsOf({ origins: [first], origin_count }: Line): string {
  const more = origin_count > 1 ? `, and ${whole(origin_count - 1)} more` : "";
  return first ? spelled(first) + more : "";
}

function spread({ trace: { line }, index }: Point): string {
  if (typeof index !== "number") return index.member ? "left out of the group's mean" : "";
  const span = (low?: number[], high?: number[]) =>
    `${formatValue(low?.[index] ?? null)} to ${formatValue(high?.[index] ?? null)}`;
  if (line.group) {
    const { low, high, members, size } = line.group;
    return `${members[index]} of ${count(size, "member")}, band ${span(low, high)}`;
  }
  const bands = line.percentiles;
  return bands ? `all values ${span(bands[0], bands[8])}` : "";
}

function remarks(point: Point): string {
  const { line } = point.trace;
  return [
    line.abandoned && "abandoned by a restart",
    line.note || `per ${line.per}, ${line.group ? "the group's mean" : "as logged"}`,
    spread(point),
    estimatedOf(point).some((axis) => placeOf(point, axis) !== null) && "≈ is estimated",
  ]
    .filter(Boolean)
    .join(" · ");
}

/** A group's NaN is one member's. */
function nameOf({ trace, index }: Point): string {
  return titleOf((typeof index !== "number" && index.member) || trace.line.training);
}

function smoothedAt({ trace, index }: Point): number | null {
  return (typeof index === "number" ? trace.line.smooth?.[index] : null) ?? null;
}

const positionOn = (axis: Axis, point: Point) =>
  formatPoint(axis, placeOf(point, axis), estimatedOf(point));

/** Below, above or beside the plot, wherever there is room; failing that, beside the point. */
function cornerFor(width: number, height: number, plot: DOMRect, picked: Point): [number, number] {
  const { clientWidth, clientHeight } = document.documentElement;
  const [right, bottom] = [clientWidth - width - MARGIN, clientHeight - height - MARGIN];
  const held = (place: number, most: number) => Math.max(MARGIN, Math.min(place, most));
  const [x, y] = [plot.left + picked.left, plot.top + picked.top];
  const [left, top] = [held(x - width / 2, right), held(plot.top, bottom)];
  const corners: [number, number][] = [
    [left, plot.bottom + 2 * GAP],
    [left, plot.top - 4 * GAP - height],
    [plot.right + GAP, top],
    [plot.left - 4 * GAP - width, top],
    [x + GAP, top],
    [x - GAP - width, top],
    [left, y - GAP - height],
  ];
  const fits = ([x, y]: [number, number]) => x === held(x, right) && y === held(y, bottom);
  return corners.find(fits) ?? [left, held(y + GAP, bottom)];
}

interface Props {
  figure: Figure;
  points: Point[];
  picked: Point;
  /** The plot's area, which the tooltip stays clear of where it can. */
  area: HTMLElement;
}

export function Tooltip({ figure, points, picked, area }: Props) {
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (!element.current) return;
    const { offsetWidth: width, offsetHeight: height, style } = element.current;
    const [left, top] = cornerFor(width, height, area.getBoundingClientRect(), picked);
    style.translate = `${Math.round(left)}px ${Math.round(top)}px`;
  });
  const shorten = useMemo(
    () => shortener(figure.traces.map(({ line }) => titleOf(line.training))),
    [figure],
  );

  const most = Math.min(
    Math.max(Math.floor((innerHeight - OTHER_HEIGHT) / ROW_HEIGHT), 1),
    MAX_ROWS,
  );
  const centred = Math.min(points.indexOf(picked) - Math.floor(most / 2), points.length - most);
  const rows = points.slice(Math.max(0, centred)).slice(0, most);
  const isSmoothed = figure.smoothing > 0;
  // A narrow window has columns for the chart's axis alone, and groups have a place on no other.
  const known = Object.keys(picked.trace.line.at);
  const isBrief = isNarrow.value || rows.every(({ trace }) => trace.line.group);
  const axes = isBrief ? [figure.axis] : known;
  const elsewhere = known
    .filter((axis) => !axes.includes(axis) && placeOf(picked, axis) !== null)
    .map((axis) => `${axis} ${positionOn(axis, picked)}`);
  const origin = originOf(picked);
  return (
    <div class="tooltip" role="tooltip" ref={element}>
      <table>
        <thead>
          <tr>
            <th>Training</th>
            <th>Split</th>
            <th>Value</th>
            {isSmoothed && <th>Smoothed</th>}
            {axes.map((axis) => (
              <th key={axis}>{axisName(axis)}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((point, row) => {
            const { line, colour, dash } = point.trace;
            return (
              <tr key={row} aria-current={point === picked}>
                <td>
                  <div class="who">
                    <Stroke dash={line.abandoned ? ABANDONED_DASH : dash} colour={colour} />
                    {shorten(nameOf(point), isNarrow.value ? 24 : 48)}
                  </div>
                </td>
                <td>{line.split}</td>
                <td>{formatValue(point.value)}</td>
                {isSmoothed && <td>{formatValue(smoothedAt(point))}</td>}
                {axes.map((axis) => (
                  <td key={axis}>{positionOn(axis, point)}</td>
                ))}
              </tr>
            );
          })}
        </tbody>
      </table>
      {points.length > most && <p>and {count(points.length - most, "more line")}</p>}
      {elsewhere.length > 0 && <p>{elsewhere.join(" · ")}</p>}
      <p>{remarks(picked)}</p>
      <p>{origin ? spelled(origin) : originsOf(picked.trace.line)}</p>
    </div>
  );
}
