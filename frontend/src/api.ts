/** The plugin's routes. Every number is computed on the server; the tab only draws. */

import type { View } from "./generated/view";

/** "epoch", "step", "samples", "time", or one of `Overview.axes`. */
export type Axis = string;
export type Per = "epoch" | "batch";
export type Source = "logger" | "given" | "inferred" | "assumed" | "unknown";

/** What the user can tell about a training. */
export interface Given {
  steps_per_epoch?: number;
  batch_size?: number;
  dataset_size?: number;
  sub_epochs?: number;
  step_counts?: "updates" | "epochs" | "samples";
  has_epochs?: boolean;
  /** The name of one of its `Why.readings`. */
  reading?: string;
  /** By a glob on the tag. */
  tags?: Record<string, Rule>;
  /** Append this training to the one that it continues, or to the one of this name. */
  join?: boolean | string;
}

export interface Rule {
  split?: string;
  metric?: string;
  counts?: "updates" | "epochs" | "samples";
  best?: "lower" | "higher";
}

/** What was entered in the tab. A null takes a saved setting or rule back. */
export type Entered = { [Key in Exclude<keyof Given, "tags">]?: Given[Key] | null } & {
  tags?: Record<string, Rule | null | undefined>;
};

/** An entry of an epochs.json, and the trainings that it speaks for. */
export interface Saved {
  file: string;
  given: Given;
  trainings: string[];
}

export interface Part {
  name: string;
}

/** One way to read a training's log. */
export interface Reading {
  name: string;
  claim: string;
  /** How many epochs have ended by it; null for "no epochs". */
  epochs: number | null;
  evidence: string[];
  against: string[];
}

export interface WhyQuery extends Query {
  training: string;
}

/** POST why, with a WhyQuery. */
export interface Why {
  /** The one that it goes by, and then its rivals. None for EpochLogger's logs. */
  readings: Reading[];
  tags: string[];
  /** The trainings that it could be joined to, the likeliest first. */
  earlier: string[];
  /** The nearest first. */
  saved: Saved[];
}

/** Part of every POST: what was entered in the tab, by training. */
export interface Query {
  given?: Record<string, Entered>;
}

/** A place on all axes; null is unknown. `time` is elapsed seconds, without pauses at restarts. */
export type Position = Record<"epoch" | "step" | "samples" | "time", number | null> &
  Partial<Record<Axis, number | null>>;

/** GET status. Cheap: poll it. `?reload=1` also asks for a scan of the logdir now. */
export interface Status {
  /** Changes whenever the data or a training's state does. */
  version: string;
  /** When the logdir was last scanned, as the server's Unix time. */
  now: number;
  /** Bytes, during the first load. The other routes then give partial results. */
  loading: { done: number; total: number } | null;
  /** TensorBoard's --reload_interval in seconds; 0 means never. */
  reload_interval: number;
}

export type State = "diverged" | "silent" | "running" | "finished";

export interface Training extends Part {
  source: Source;
  /** One sentence on where the epochs come from. */
  evidence: string;
  notices: string[];
  /** No metrics, or placeholders only. */
  empty: boolean;
  splits: string[];
  /** Its first and last train positions. */
  start: Position;
  end: Position;
  planned_epochs: number | null;
  /** The steps in its usual epoch. */
  steps_per_epoch: number | null;
  /** These three are as of `Overview.now`; null is unknown. Only a running one has time left. */
  state: State | null;
  seconds_silent: number | null;
  seconds_left: number | null;
  restarts: Position[];
  /** How many points its restarts abandoned. */
  abandoned: number;
  /** Each axis that it lacks: a sentence, and the fields that would supply it. */
  missing: Partial<Record<Axis, { text: string; fields: (keyof Given)[] }>>;
  /** The settings in force, from the tab, epochs.json and flags together. */
  given: Given;
  /** Why what was entered in the tab for it is ignored. */
  given_error: string | null;
  /** The training that it resumes, where that is clear: `given.join` appends it there. */
  continues: string | null;
  /** All that it may resume, the likeliest first. */
  partners: string[];
  /** The trainings that were appended to this one; `join: false` on one undoes it. */
  joined: Part[];
  /** Its value of each of `Overview.differences`; null where it has none. */
  hparams: (string | null)[];
}

/** A hyperparameter in which the trainings differ. Paths, times and other noise are none. */
export interface Difference {
  key: string;
  /** As short as is unambiguous: "lr" for "optimizer.learning_rate". */
  name: string;
  seed: boolean;
  /** The trainings' names spell it, so a label need not. */
  in_names: boolean;
}

export interface Metric {
  name: string;
  histogram: boolean;
  /** "" for losses and scores, which come first; else the title of a collapsible group. */
  group: string;
  /** The group starts collapsed: parameter and gradient statistics. */
  collapsed: boolean;
  /** Why the chart is folded away. `repeats` names the metric that it repeats. */
  folded: { reason: "repeats" | "constant" | "placeholder" | "counter"; repeats?: string } | null;
  lower_is_better: boolean;
  splits: string[];
  /** The tags that it was logged under. */
  tags: string[];
}

/** POST overview, with a Query. */
export interface Overview {
  logdir: string;
  /** The logdir and TensorBoard's `--epochs_…` flags, as the arguments of a command. */
  arguments: { logdir: string; given: string };
  /** The name of its folder. */
  folder: string;
  /** The trainings with corrections that only the URL holds. */
  unsaved: string[];
  /** The logdir does not exist (yet). */
  logdir_missing: boolean;
  /** When the logdir was read, as the server's Unix time. */
  now: number;
  /** Files and records that were skipped, broken epochs.json files, missing drivers. */
  notices: string[];
  /** In natural order of names. */
  trainings: Training[];
  /** In order of display. The first is the default of the best-epochs table. */
  metrics: Metric[];
  /** Trainings that have the same metrics, and those as indices into `metrics`. */
  holdings: { trainings: string[]; metrics: number[] }[];
  /** The further axes that any training has: "tokens", and the tags of logged counters. */
  axes: Axis[];
  /** At most 40; those that matter most come first. */
  differences: Difference[];
  /** The keys and values in which all trainings agree. */
  shared_hparams: [string, string][];
  /** `train` first. */
  splits: string[];
}

/** POST scene, and POST report, whose reply is text/html: one file that opens offline. */
export interface ViewQuery extends Query {
  view: Partial<View>;
}

/** How a training or a group is shown. */
export interface Look {
  name: string;
  /** With the settings that tell it from the other shown ones: "version_5 · lr 0.01". */
  title: string;
  /** The settings that tell it from the other listed ones. */
  label: string;
  colours: [light: string, dark: string];
}

/** What a view shows. tb_epochs_plugin/views/scene/ decides it, for the commands too. */
export interface Scene {
  /** The trainings that pass the filter, and those of them that have data and are ticked. */
  listed: string[];
  shown: string[];
  groups: [string, string[]][];
  has_seeds: boolean;
  /** The groups, and the shown trainings outside them. Charts draw the first `most_lines`. */
  lines: string[];
  most_lines: number;
  looks: [string, Look][];
  /** What the trainings in the logdir's root are called. */
  called: [string, string][];
  /** The view's next `colours`, by which each training keeps its own. */
  colours: string;
  /** By the key of each split. */
  dashes: [string, number[]][];
  usual_axis: Axis;
  /** The titles of those that pass the filter; null without one. */
  charts: string[] | null;
  problems: Record<"trainingFilter" | "groupBy" | "metricFilter", string>;
}

export interface ChartQuery extends Query {
  metric: string;
  histogram?: boolean;
  axis: Axis;
  /** Drawn as lines of their own; at most 100. */
  trainings: string[];
  /** Drawn as a mean with a band, by the group's name; at most 100, with any number of members. */
  groups?: Record<string, string[]>;
  band?: "deviation" | "range";
  hidden_splits?: string[];
  /** A split that has only one of the two gives that one whatever is asked. */
  per?: Per | "both";
  /** The zoom. One point beyond each end comes too, so that lines reach the edges. */
  range?: [number, number] | null;
  /** The plot's width; at most 4,000. */
  pixels: number;
  log_x?: boolean;
  /** The width of the smoothing window in axis units; 0 for none. */
  smoothing?: number;
  abandoned?: boolean;
}

export interface Origin {
  run: string;
  tag: string;
}

/** A NaN or Inf. */
export interface Mark {
  x: number;
  value: "NaN" | "Inf" | "-Inf";
  at: Position;
  estimated: Axis[];
  origin: Origin;
  /** In a group: the member that has this value, and is left out of the mean there. */
  member: string | null;
}

/** POST csv. The reply is text/csv, with every point. */
export interface CsvQuery extends ChartQuery {
  /** Add all else that the chart draws: more axes, smoothed values, and groups with their bands. */
  drawn?: boolean;
  looks?: [name: string, title: string, colour: string][];
}

/** One stream. A dense one is cut to the real lowest and highest point of each pixel column. */
export interface Line {
  /** A training's name, or a group's. */
  training: string;
  split: string;
  per: Per;
  /** How many points it has, whatever the zoom and the pixels. */
  points: number;
  /** Each abandoned stretch is a line of its own. */
  abandoned: boolean;
  /** Plain words for the tooltip, such as "mean of the epoch's batches"; "" if as logged. */
  note: string;
  /** The runs and tags that it was read from, at most 5, and how many there are. */
  origins: Origin[];
  origin_count: number;
  /** With several origins: that of the points from index `start` up to the next `start`. */
  stretches: (Origin & { start: number })[];
  /** The axes on which any of its positions is not exact. */
  estimated: Axis[];
  /** Of those axes, the ones on which only some are not exact, with the indices of these. */
  estimated_points: Partial<Record<Axis, number[]>>;
  /** Finite values only. `x` never falls; held-out batches of one evaluation share an x. */
  x: number[];
  y: number[];
  /** Each point's place on each axis; null where the axis, or that point on it, is unknown. */
  at: Record<Axis, (number | null)[] | null>;
  /** With smoothing: the smoothed value at each x, from every point. */
  smooth: number[] | null;
  /** At most one of a kind per pixel column. In a group, only where a member's begin. */
  marks: Mark[];
  /** The places where the line has no value. A group's goes on while any member has one. */
  breaks: number[];
  /** A group: `y` is the mean, and `members` says how many of its `size` have a value there. */
  group: { low: number[]; high: number[]; members: number[]; size: number } | null;
  /** A histogram: nine columns, from minimum to maximum; `y` is the fifth, the median. */
  percentiles: number[][] | null;
}

/** POST chart, with a ChartQuery. */
export interface Chart {
  lines: Line[];
  /** Trainings that have this metric, but no place for it on this axis. */
  unplaced: string[];
  /** The first and last place of all its points, whatever the zoom; null if there are none. */
  extent: [number, number] | null;
  /** The ends of epochs, when exactly one training is asked for; thinned to the pixels. */
  boundaries: { x: number; epoch: number }[];
}

/** Any refusal is a 4xx with this body. */
export interface Refusal {
  error: string;
}
