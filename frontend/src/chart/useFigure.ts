/** Asks for a metric's chart as the view has it, and makes a figure of the reply. */

import { useMemo, useRef } from "preact/hooks";
import type { Chart, ChartQuery, Metric } from "../api";
import { chartName } from "../metrics/arrange";
import { axis, best, given, trainingNamed } from "../state";
import { colourOf, dashOf } from "../trainings/colours";
import { drawn } from "../trainings/selection";
import { useReply } from "../useReply";
import { type Range, view } from "../view";
import { figureOf } from "./figure";
import { yLimitsOf } from "./zoom";

/** Columns of two pixels, in steps, so that a small change of width asks for nothing. */
function columnsFor(width: number): number {
  return Math.min(4000, Math.ceil(width / 100) * 50);
}

/** A zoom that lies wholly below a log axis is none. */
function zoomInForce(): Range | null {
  const zoom = view.zoom.value;
  return zoom && view.logX.value && zoom[1] <= 0 ? null : zoom;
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
    range: zoomInForce(),
    pixels: columnsFor(width),
    log_x: view.logX.value,
    smoothing: view.smoothing.value,
    abandoned: view.abandoned.value,
  };
}

/**
 * Off screen the width is null: nothing is asked, and the figure stays as it was.
 *
 * The chart that is `inUse` zooms at once, on the points at hand, while finer ones are on their way.
 */
export function useFigure(metric: Metric, width: number | null, inUse: boolean) {
  const query = width === null ? null : queryFor(metric, width);
  const { answer, error, busy } = useReply<ChartQuery, Chart>("chart", query);

  const name = chartName(metric);
  const logY = view.logY.value.includes(name);
  const fitOutliers = view.outliers.value.includes(name);
  const ranking = best.value?.metric === name ? best.value : null;
  const yLimits = yLimitsOf(name);
  const target = ranking && view.target.value;
  // Lines that are about to be replaced keep their colours, or every chart would redraw at once.
  const latest = useRef(colourOf.value);
  if (query && (!busy || !answer)) latest.current = colourOf.value;
  const colours = latest.current;
  const early = inUse && answer?.query.axis === axis.value ? zoomInForce() : null;
  const zoom = early ?? answer?.query.range ?? null;
  const figure = useMemo(() => {
    if (!answer) return null;
    const { axis } = answer.query;
    return figureOf(answer.reply, {
      query: answer.query,
      zoom,
      yLimits,
      target,
      logY,
      fitOutliers,
      isLoss: metric.lower_is_better && !metric.group,
      best: ranking,
      colourOf: colours,
      dashOf,
      restartsOf: (name) =>
        (trainingNamed.peek().get(name)?.restarts ?? []).map((place) => place[axis] ?? null),
    });
  }, [answer, String(zoom), yLimits, target, logY, fitOutliers, ranking, colours]);
  return { figure, answer, error, busy };
}
