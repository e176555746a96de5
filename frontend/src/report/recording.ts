/** What a report holds in place of a server. tb_epochs_plugin/report/ writes it. */

import type { Axis, Chart, Line, Overview, Per, Scene } from "../api";
import type { Ranking } from "../best/reply";
import type { View } from "../view";

/** A line on all axes at once. Its `at` gives the x of each, and its marks' too. */
export type RecordedLine = Omit<Line, "x" | "breaks" | "smooth"> & {
  smooth: [Axis, number[]][];
};

export interface RecordedChart {
  lines: RecordedLine[];
  /** The groups' lines, which differ from axis to axis. */
  means: [Axis, Line[]][];
}

export interface Recording {
  title: string;
  overview: Overview;
  /** The choices that it opens with. */
  view: Partial<View>;
  /** With all its trainings shown, and its groups formed. */
  scene: Scene;
  /** The one width of smoothing that each axis has, if any. */
  smoothing: [Axis, number][];
  /** It opens with its groups formed. */
  grouped: boolean;
  /** The metric that the view's target is of. */
  ranked_by: string | null;
  rankings: Ranking[];
  boundaries: [training: string, Axis, Chart["boundaries"]][];
  /** One for each of the overview's metrics. */
  charts: RecordedChart[];
  /** The rates at which some line has lost points. */
  thinned: Per[];
}

/** The page holds it as JSON, gzipped, in base 64. */
export function unpacked(text: string): Promise<Recording> {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length).map((_, i) => binary.charCodeAt(i));
  return new Response(
    new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")),
  ).json();
}
