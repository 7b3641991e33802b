import { ConvokeError } from "../core/errors.js";
import * as is from "../define/options.js";
import type { App } from "../runtime/app/app.js";
import { type Baseline, baselineOf, compare } from "./baseline.js";
import { type Judge, openJudge } from "./judge.js";
import { type CaseResult, metricsOf, passRateOf, type Report, type Trial, wilson } from "./report.js";
import { assertSuite, type Case, casesOf, type Selection, type Suite } from "./suite.js";
import { type Harness, runnableOf, runTrial } from "./trial.js";

export interface TrialEnded {
  readonly id: string;
  readonly trial: Trial;
  readonly done: number;
  readonly total: number;
}

export interface EvaluateOptions extends Selection {
  /** Trials under way at once. 4 by default. */
  readonly concurrency?: number;
  readonly repeats?: number;
  /** Takes the place of every agent's and lead's model. */
  readonly model?: string;
  /** Plays the cases' recordings, and calls no model, tool or judge. */
  readonly replay?: boolean;
  /** An earlier report. */
  readonly baseline?: Baseline;
  /** How far a case's pass rate may fall, from 0 (the default) to 1. */
  readonly tolerance?: number;
  onTrial?(ended: TrialEnded): void;
}

const RULES: is.Rules = {
  only: is.listOf(is.label),
  half: is.oneOf("tune", "report"),
  limit: is.whole(1),
  concurrency: is.whole(1),
  repeats: is.whole(1),
  model: is.notWith("replay", is.text),
  replay: is.flag,
  baseline: is.anything,
  tolerance: is.between(0, 1),
  onTrial: is.func,
};

/** Runs a suite's cases as rehearsals, so nothing is learned from them. */
export async function evaluate(app: App, suite: Suite, options: EvaluateOptions = {}): Promise<Report> {
  assertSuite(suite);
  is.checkOptions("evaluate", options, RULES);
  const { replay, model, tolerance = 0 } = options;
  const baseline = options.baseline && baselineOf(options.baseline);
  const chosen = casesOf(suite, options);
  const isPlayable = ({ recording }: Case): boolean => !replay || recording !== undefined;
  const cases = chosen.filter(isPlayable);
  assertWorthRunning(cases, replay, baseline);
  if (!suite.setup) for (const one of cases) runnableOf(app, one);
  const judge = replay ? undefined : await judgeFor(app, suite, cases);
  const results = await runAll({ app, suite, judge, replay, model }, cases, options).finally(() =>
    judge?.close(),
  );
  const metrics = metricsOf(results);
  const comparison = baseline && compare(baseline, results, tolerance);
  return {
    suite: suite.name ?? "suite",
    ok: comparison ? comparison.regressed.length === 0 : metrics.success === 1,
    metrics,
    comparison,
    cases: results,
    skipped: chosen.filter((one) => !isPlayable(one)).map(({ id }) => id),
  };
}

/** An evaluation that checks nothing must not pass. */
function assertWorthRunning(cases: readonly Case[], replay?: boolean, baseline?: Baseline): void {
  if (cases.length === 0) {
    const problem = replay
      ? 'No case has a recording. "convoke case RUN" makes one.'
      : "No case is selected.";
    throw new ConvokeError("bad-usage", problem);
  }
  const known = new Set(baseline?.cases.map(({ id }) => id));
  if (baseline && !cases.some(({ id }) => known.has(id)))
    throw new ConvokeError(
      "bad-usage",
      "The baseline has none of these cases. Is it of another suite or half?",
    );
}

async function judgeFor(app: App, { judge }: Suite, cases: readonly Case[]): Promise<Judge | undefined> {
  const judged = cases.find(({ expect }) => expect?.judge !== undefined);
  if (!judged) return undefined;
  if (judge !== undefined) return openJudge(app, judge);
  throw new ConvokeError(
    "bad-config",
    `The case "${judged.id}" needs a judge. Name its model in the suite's "judge", or with --judge.`,
  );
}

async function runAll(
  harness: Harness,
  cases: readonly Case[],
  options: EvaluateOptions,
): Promise<CaseResult[]> {
  const { concurrency = 4, repeats = harness.suite.repeats ?? 1, onTrial } = options;
  const results = cases.map((one): { one: Case; trials: Trial[] } => ({ one, trials: [] }));
  const total = cases.length * repeats;
  function* rounds() {
    for (let round = 0; round < repeats; round++) yield* results;
  }
  // The workers share one generator, which the first of them to throw closes for all.
  const queue = rounds();
  let done = 0;
  const work = async (): Promise<void> => {
    for (const { one, trials } of queue) {
      const trial = await runTrial(harness, one);
      trials.push(trial);
      done += 1;
      onTrial?.({ id: one.id, trial, done, total });
    }
  };
  const workers = Array.from({ length: Math.min(concurrency, total) }, work);
  await Promise.allSettled(workers);
  await Promise.all(workers);
  return results.map(({ one: { id }, trials }) => {
    const passRate = passRateOf(trials);
    return { id, passRate, interval: wilson(passRate, trials.length), trials };
  });
}
