/** Asks for a metric's chart as the view has it, and makes a figure of the reply. */

import { useMemo, useRef } from "preact/hooks";
import type { Chart, ChartQuery, Metric } from "../api";
import { chartName } from "../metrics/arrange";
import { dashOf } from "../palette";
import { axis, best, given, splits, trainingNamed } from "../state";
import { colourOf } from "../trainings/colours";
import { drawn } from "../trainings/selection";
import { useReply } from "../useReply";
import { view } from "../view";
import { type Figure, figureOf } from "./figure";

/** Columns of two pixels, in steps, so that a small change of width asks for nothing. */
function columnsFor(width: number): number {
  return Math.min(4000, Math.ceil(width / 100) * 50);
}

function queryFor(metric: Metric, width: number): ChartQuery {
  return {
    given: given.value,
    metric: metric.name,
    histogram: metric.histogram,
    axis: axis.value,
    trainings: drawn.value.trainings,
    groups: drawn.value.groups,
    band: view.band.value,
    hidden_splits: view.hiddenSplits.value,
    per: view.per.value,
    range: view.zoom.value,
    pixels: columnsFor(width),
    log_x: view.logX.value,
    smoothing: view.smoothing.value,
    abandoned: view.abandoned.value,
  };
}

/** Off screen the width is null: nothing is asked, and the figure stays as it was. */
export function useFigure(metric: Metric, width: number | null) {
  const query = width === null ? null : queryFor(metric, width);
  const { answer, error, busy } = useReply<ChartQuery, Chart>("chart", query);

  const name = chartName(metric);
  // A zoom shows at once, on the points at hand, while finer ones are on their way.
  const isCurrent = answer?.query.axis === axis.value && view.zoom.value !== null;
  const setting = {
    zoom: isCurrent ? view.zoom.value : (answer?.query.range ?? null),
    logY: view.logY.value.includes(name),
    fitOutliers: view.outliers.value.includes(name),
    colourOf: colourOf.value,
    best: best.value?.metric === name ? best.value : null,
  };
  const last = useRef<Figure | null>(null);
  const inputs = [answer, String(setting.zoom), setting.logY, setting.fitOutliers];
  last.current = useMemo(() => {
    if (!answer || width === null) return last.current;
    const { axis, log_x } = answer.query;
    return figureOf(answer.reply, {
      ...setting,
      axis,
      logX: log_x === true,
      dashOf: (split) => dashOf(split, splits.peek()),
      restartsOf: (name) =>
        (trainingNamed.peek().get(name)?.restarts ?? []).map((place) => place[axis]),
    });
  }, [...inputs, setting.colourOf, setting.best, width === null]);
  return { figure: last.current, answer, error, busy };
}
