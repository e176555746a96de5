/** The reply to a chart's query, chosen from a recording. No value is computed here. */

import type { Axis, Chart, ChartQuery, Line } from "../api";
import { sameSplit } from "../splits";
import type { RecordedLine, Recording } from "./recording";

type Labelled = Pick<Line, "training" | "split" | "per" | "abandoned">;

/** A split that has only one of the two rates gives that one, whatever is asked. */
function inView<One extends Labelled>(lines: One[], names: string[], query: ChartQuery): One[] {
  const key = ({ training, split }: Labelled) => JSON.stringify([training, split]);
  const withRate = new Set(lines.filter((l) => l.per === query.per && !l.abandoned).map(key));
  const wanted = new Set(names);
  return lines.filter(
    (line) =>
      wanted.has(line.training) &&
      (line.per === query.per || !withRate.has(key(line))) &&
      (query.abandoned || !line.abandoned) &&
      !query.hidden_splits?.some((split) => sameSplit(split, line.split)),
  );
}

const placesOf = ({ at }: RecordedLine, axis: Axis) => new Map(Object.entries(at)).get(axis);

function onAxis(line: RecordedLine, axis: Axis): Line {
  // A logged step or epoch may go back, but a line does not.
  let reached = -Infinity;
  const x = (placesOf(line, axis) ?? []).map((place) => {
    reached = Math.max(reached, place ?? reached);
    return reached;
  });
  const marks = line.marks.map((mark) => ({ ...mark, x: mark.at[axis] ?? mark.x }));
  const smooth = new Map(line.smooth).get(axis) ?? null;
  return { ...line, x, marks, breaks: marks.map(({ x }) => x), smooth };
}

/** The part of a line that a log axis has room for, in the zoom and one point beyond each end. */
function visible(line: Line, { log_x, range }: Pick<ChartQuery, "log_x" | "range">): Line {
  const [low, high] = range ?? [-Infinity, Infinity];
  const places = [...line.x, ...line.breaks].sort((a, b) => a - b);
  const from = places.findLast((x) => x < low) ?? low;
  const to = places.find((x) => x > high) ?? high;
  const isKept = (x: number) => x >= from && x <= to && (x > 0 || !log_x);
  const [start, end] = [line.x.findIndex(isKept), line.x.findLastIndex(isKept) + 1];
  const cut = <Item>(column: Item[]) => column.slice(start, end);
  const each = <Column>(columns: Record<string, Column>, change: (column: Column) => Column) =>
    Object.fromEntries(Object.entries(columns).map(([axis, column]) => [axis, change(column)]));
  const { group, smooth, percentiles } = line;
  return {
    ...line,
    x: cut(line.x),
    y: cut(line.y),
    smooth: smooth && cut(smooth),
    at: each(line.at, (places) => places && cut(places)),
    estimated_points: each(line.estimated_points, (some) => some?.map((index) => index - start)),
    stretches: line.stretches.map((stretch) => ({ ...stretch, start: stretch.start - start })),
    marks: line.marks.filter(({ x }) => isKept(x)),
    breaks: line.breaks.filter(isKept),
    percentiles: percentiles?.map(cut) ?? null,
    group: group && {
      ...group,
      low: cut(group.low),
      high: cut(group.high),
      members: cut(group.members),
    },
  };
}

function extentOf(lines: Line[]): Chart["extent"] {
  const ends = lines
    .flatMap(({ x, marks }) => [x[0], x.at(-1), marks[0]?.x, marks.at(-1)?.x])
    .filter((end) => end !== undefined);
  return ends.length > 0 ? [Math.min(...ends), Math.max(...ends)] : null;
}

export function chartFrom({ overview, charts, boundaries }: Recording, query: ChartQuery): Chart {
  const { axis, trainings, groups = {} } = query;
  const index = overview.metrics.findIndex(
    ({ name, histogram }) => name === query.metric && histogram === query.histogram,
  );
  const { lines: own, means } = charts[index] ?? { lines: [], means: [] };
  const lines = [
    ...inView(own, trainings, query)
      .filter((line) => placesOf(line, axis))
      .map((line) => onAxis(line, axis)),
    ...inView(new Map(means).get(axis) ?? [], Object.keys(groups), query),
  ]
    .map((line) => (query.smoothing ? line : { ...line, smooth: null }))
    .map((line) => visible(line, { log_x: query.log_x }));
  const unplaced = inView(own, [...trainings, ...Object.values(groups).flat()], query)
    .filter((line) => !placesOf(line, axis))
    .map(({ training }) => training);
  const alone = trainings.length === 1 && Object.keys(groups).length === 0 && trainings[0];
  return {
    lines: lines.map((line) => visible(line, query)),
    unplaced: [...new Set(unplaced)],
    extent: extentOf(lines),
    boundaries: boundaries.find(([name, on]) => name === alone && on === axis)?.[2] ?? [],
  };
}
