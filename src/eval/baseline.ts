import { z } from "zod";
import { ConvokeError } from "../core/errors.js";
import { type CaseResult, type Comparison, Measured, metricsOf, passRateOf } from "./report.js";

/** All that a comparison needs of an earlier report. */
export interface Baseline {
  readonly cases: readonly { readonly id: string; readonly trials: readonly Measured[] }[];
}

const Saved = z.object({ cases: z.array(z.object({ id: z.string(), trials: z.array(Measured).min(1) })) });

/** A report without its outputs and arguments, which are large and may be private. */
export function baselineOf(report: unknown, name = "The baseline"): Baseline {
  const { data, error } = Saved.safeParse(report);
  if (data) return data;
  const at = error.issues[0]?.path.join(".") || "its top";
  throw new ConvokeError("bad-input", `${name} is not a saved evaluation: see ${at}. Save one with --save.`);
}

/** A case regresses when its pass rate falls by more than `tolerance`. */
export function compare(baseline: Baseline, cases: readonly CaseResult[], tolerance: number): Comparison {
  const earlier = new Map(baseline.cases.map(({ id, trials }) => [id, passRateOf(trials)]));
  const ran = new Set(cases.map(({ id }) => id));
  const shared = cases.filter(({ id }) => earlier.has(id));
  const changes = shared.map(({ id, passRate }) => ({ id, before: earlier.get(id) ?? 0, after: passRate }));
  // In floating point, 0.8 - 0.6 is more than 0.2.
  const margin = tolerance + 1e-9;
  const promptsOf = (some: Baseline["cases"]): string[] =>
    some.flatMap(({ trials }) => trials.flatMap(({ prompts }) => prompts));
  const known = new Set(promptsOf(baseline.cases));
  const fresh = promptsOf(shared).filter((prompt) => !known.has(prompt));
  return {
    before: metricsOf(baseline.cases.filter(({ id }) => ran.has(id))),
    after: metricsOf(shared),
    regressed: changes.filter(({ before, after }) => before - after > margin),
    improved: changes.filter(({ before, after }) => after - before > margin),
    added: [...ran].filter((id) => !earlier.has(id)),
    absent: [...earlier.keys()].filter((id) => !ran.has(id)),
    changedPrompts: [...new Set(fresh.map((prompt) => prompt.replace(/@.*/, "")))],
  };
}
