/** The route `best`. tb_epochs_plugin/views/ranking/ computes and words all of it. */

import type { Axis, Position, Query } from "../api";

/** Null leaves a choice to the logs, and so does a name that they do not hold. */
export interface BestQuery extends Query {
  trainings: string[];
  /** Those of the trainings that are ranked together, by the group's name. */
  groups?: Record<string, string[]>;
  metric?: string | null;
  split?: string | null;
  lower_is_better?: boolean | null;
  /** The same, by metric. */
  directions?: Record<string, boolean>;
  /** The split on which each training's epoch is chosen. */
  select_on?: string | null;
  /** Further columns, each as SPLIT/METRIC; by default the test scores. */
  show?: string[] | null;
  baseline?: string | null;
  target?: number | null;
  /** A budget: only the values up to this place count. */
  until?: [Axis, number] | null;
  /** On which the race to the target is run. */
  axis?: Axis;
  /** Only so many of the best rows come, and those that `also` names. */
  first?: number | null;
  also?: string[];
  /** Ask for `Best.copies`, with rows called by `names`. */
  copies?: boolean;
  names?: Record<string, string>;
}

/** Of a `winner` or a `name`, the text is the name of a training or a group. */
export type Sentence = (string | { kind: "strong" | "winner" | "name"; text: string })[];

export interface Cell {
  text: string;
  /** What it sorts by. Without it, it comes last. */
  order?: number | string;
  hint?: string;
  is_best?: boolean;
  in_doubt?: boolean;
  is_problem?: boolean;
  /** A setting's value, unrounded. */
  setting?: string;
}

export interface BestRow {
  training: string;
  /** `Best.split`, or this training's own word for it. */
  split: string;
  /** The point to mark in the chart, if it has one. */
  value: number | null;
  at: Partial<Position>;
  /** Its place in the table while no column is sorted by. */
  turn: number;
  /** By `Best.columns`. */
  cells: (Cell | null)[];
}

/** Places run from 0 to 1. */
export type Ticks = [place: number, label: string][];

export interface Plot {
  name: string;
  caption: string;
  /** Shuffled values would not explain as much. */
  is_clear: boolean;
  is_log: boolean;
  ticks: Ticks;
  /** By `Plots.dots`; null where a training lacks the setting. */
  x: (number | null)[];
  values: (string | null)[];
}

/** The best value against each setting, those that explain most first. */
export interface Plots {
  /** One that `is_off` has diverged or is far worse than the rest, and stands at the edge. */
  dots: { training: string; y: number; text: string; is_off: boolean }[];
  ticks: Ticks;
  plots: Plot[];
}

export type Format = "markdown" | "latex" | "csv";

/** POST best, with a BestQuery. The reply is null if the trainings have no scalar. */
export interface Best {
  metric: string;
  split: string;
  lower_is_better: boolean;
  /** Else nobody chose the metric, and it tells no winner. */
  is_fit: boolean;
  /** The metric's splits that these trainings have. */
  splits: string[];
  select_on: string;
  /** The further columns, and those that could be, each as SPLIT/METRIC. */
  shown: string[];
  offered: string[];
  baseline: string | null;
  /** What could be the baseline. Where seeds exist, these are their groups. */
  baselines: string[];
  has_seeds: boolean;
  verdict: Sentence;
  race: Sentence;
  remarks: string[];
  notes: { lead: string; reason: string; trainings: string[] }[];
  columns: { id: string; title: string; hint: string }[];
  /** The best first. */
  rows: BestRow[];
  /** How many rows there are, with those that `first` held back. */
  ranked: number;
  matters: Sentence;
  plots: Plots | null;
  copies: Record<Format, string> | null;
}

/** A reply as a report holds it. */
export interface Ranking {
  axis: Axis;
  grouped: boolean;
  best: Best;
}
