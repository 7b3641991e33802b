import { z } from "zod";
import type { Json } from "../core/json.js";
import type { TaskStatus } from "../views/types.js";

/** What is counted of one run of one case. */
export const Measured = z.object({
  passed: z.boolean(),
  /** It passed with no retry, redo, rework or replan. */
  firstTry: z.boolean(),
  replanned: z.boolean(),
  intervened: z.boolean(),
  tokens: z.number(),
  usd: z.number().nullable(),
  ms: z.number(),
  /** Each from 0 to 1. */
  scores: z.record(z.string(), z.number()).readonly(),
  /** The system prompts that it used, as `agent@version`. */
  prompts: z.array(z.string()).readonly(),
});
export type Measured = Readonly<z.infer<typeof Measured>>;

export interface Trial extends Measured {
  readonly faults: readonly string[];
  readonly calls: readonly { readonly tool: string; readonly input?: Json; readonly status: TaskStatus }[];
  readonly output?: Json;
  /** Where a replay first left its recording. */
  readonly diverged?: { readonly path: string; readonly message: string };
}

export type Interval = readonly [low: number, high: number];

export interface CaseResult {
  readonly id: string;
  readonly passRate: number;
  readonly interval: Interval;
  readonly trials: readonly Trial[];
}

/** Rates are shares of trials. Tokens and dollars are the means for a trial. */
export interface Metrics {
  readonly cases: number;
  readonly trials: number;
  readonly success: number;
  readonly interval: Interval;
  readonly firstTry: number;
  readonly replanned: number;
  readonly intervened: number;
  readonly tokens: number;
  readonly usd: number | null;
  readonly p50Ms: number;
  readonly p95Ms: number;
  readonly scores: Readonly<Record<string, number>>;
}

export interface Report {
  readonly suite: string;
  /** With a baseline, no case regressed. Without one, every trial passed. */
  readonly ok: boolean;
  readonly metrics: Metrics;
  readonly cases: readonly CaseResult[];
  /** The cases that a replay left out, for want of a recording. */
  readonly skipped: readonly string[];
  readonly comparison?: Comparison;
}

export interface Change {
  readonly id: string;
  readonly before: number;
  readonly after: number;
}

export interface Comparison {
  /** Both are over only the cases that the two share. */
  readonly before: Metrics;
  readonly after: Metrics;
  readonly regressed: readonly Change[];
  readonly improved: readonly Change[];
  /** Cases that the baseline lacks, and cases of the baseline that were not run. */
  readonly added: readonly string[];
  readonly absent: readonly string[];
  /** The agents and leads that used a prompt which the baseline did not. */
  readonly changedPrompts: readonly string[];
}

const Z_95 = 1.959964;

/** Wilson's 95% score interval, which stays honest for few trials and for rates of 0 and 1. */
export function wilson(rate: number, count: number): Interval {
  const pull = Z_95 ** 2 / count;
  const centre = (rate + pull / 2) / (1 + pull);
  const reach = (Z_95 * Math.sqrt((rate * (1 - rate) + pull / 4) / count)) / (1 + pull);
  return [rate === 0 ? 0 : centre - reach, rate === 1 ? 1 : centre + reach];
}

function mean(values: readonly (number | boolean)[]): number {
  return values.reduce<number>((total, value) => total + Number(value), 0) / values.length;
}

export function passRateOf(trials: readonly Measured[]): number {
  return mean(trials.map(({ passed }) => passed));
}

export function metricsOf(cases: readonly { readonly trials: readonly Measured[] }[]): Metrics {
  const trials = cases.flatMap((one) => one.trials);
  const meanOf = (key: "firstTry" | "replanned" | "intervened" | "tokens"): number =>
    mean(trials.map((trial) => trial[key]));
  const times = trials.map(({ ms }) => ms).sort((a, b) => a - b);
  const percentile = (share: number): number => times[Math.ceil(share * times.length) - 1] ?? 0;
  const scored = [...new Set(trials.flatMap(({ scores }) => Object.keys(scores)))];
  const success = passRateOf(trials);
  return {
    cases: cases.length,
    trials: trials.length,
    success,
    // Repeats of one case are not independent of each other, so they do not narrow it.
    interval: wilson(success, cases.length),
    firstTry: meanOf("firstTry"),
    replanned: meanOf("replanned"),
    intervened: meanOf("intervened"),
    tokens: meanOf("tokens"),
    usd: trials.some(({ usd }) => usd === null) ? null : mean(trials.map(({ usd }) => usd ?? 0)),
    p50Ms: percentile(0.5),
    p95Ms: percentile(0.95),
    scores: Object.fromEntries(
      scored.map((name) => [name, mean(trials.flatMap(({ scores }) => scores[name] ?? []))]),
    ),
  };
}
