import type { CaseResult, Comparison, Metrics, Report, TrialEnded } from "../eval/index.js";
import { counted, dollars, duration, excerpt, listed, oneLine, table } from "./format.js";

const percent = (share: number): string => `${(share * 100).toFixed(1)}%`;
const range = (interval: readonly number[]): string => interval.map(percent).join(" to ");

const SCORES: Readonly<Record<string, string>> = {
  validPlan: "Valid plan",
  validAtOnce: "Valid at once",
  members: "Members (F1)",
  edges: "Edges (F1)",
};

export function trialLine({ id, trial, done, total }: TrialEnded): string {
  const count = `${String(done).padStart(String(total).length)}/${total}`;
  const parts = [count, trial.passed ? "pass" : "FAIL", oneLine(id), duration(trial.ms)];
  return [...parts, excerpt(trial.faults[0] ?? "", 160)].join("  ").trimEnd();
}

export function reportText(report: Report): string {
  const { suite, metrics, cases, skipped, comparison } = report;
  const failing = cases.filter(({ passRate }) => passRate < 1);
  return [
    ...failing.map(failureText),
    `${oneLine(suite)}: ${counted(metrics.cases, "case")}, ${counted(metrics.trials, "trial")}`,
    metricsText(metrics, comparison),
    skipped.length > 0 && `Skipped, with no recording: ${excerpt(skipped.join(", "), 300)}`,
    comparison && changesText(comparison),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function failureText({ id, trials, interval }: CaseResult): string {
  const passed = trials.filter((trial) => trial.passed).length;
  const rate = trials.length > 1 ? `  passed ${passed} of ${trials.length} (${range(interval)})` : "";
  const faults = [...new Set(trials.flatMap((trial) => trial.faults))];
  return `FAIL ${oneLine(id)}${rate}\n${listed(faults, (fault) => fault, 5).replace(/^/gm, "  ")}`;
}

function figuresOf(metrics: Metrics): Record<string, string> {
  const scores = Object.entries(metrics.scores).map(([name, score]) => [
    SCORES[name] ?? name,
    percent(score),
  ]);
  return {
    Success: `${percent(metrics.success)} (${range(metrics.interval)})`,
    "On the first try": percent(metrics.firstTry),
    Replanned: percent(metrics.replanned),
    "Needed a person": percent(metrics.intervened),
    ...Object.fromEntries(scores),
    "Tokens a trial": Math.round(metrics.tokens).toLocaleString("en-US"),
    "Cost a trial": dollars(metrics.usd),
    "Latency, median": duration(metrics.p50Ms),
    "Latency, p95": duration(metrics.p95Ms),
  };
}

function metricsText(metrics: Metrics, comparison?: Comparison): string {
  if (!comparison) return table(Object.entries(figuresOf(metrics)));
  const before = figuresOf(comparison.before);
  const rows = Object.entries(figuresOf(comparison.after)).map(([name, now]) => [
    name,
    before[name] ?? "",
    now,
  ]);
  return table([[counted(comparison.after.cases, "shared case"), "BASELINE", "NOW"], ...rows]);
}

function changesText({ regressed, improved, added, absent, changedPrompts }: Comparison): string {
  const changes = (label: string, some: Comparison["regressed"]): string[] =>
    some.map(({ id, before, after }) => `${label} ${oneLine(id)}: ${percent(before)} to ${percent(after)}`);
  const names = (label: string, some: readonly string[]): string[] =>
    some.length > 0 ? [`${label}: ${excerpt(some.join(", "), 300)}`] : [];
  return [
    ...names("Prompts that changed", changedPrompts),
    ...names("Not in the baseline", added),
    ...names("In the baseline, and not run", absent),
    ...changes("Improved", improved),
    ...changes("REGRESSED", regressed),
    regressed.length > 0 ? `${counted(regressed.length, "case")} regressed.` : "No case regressed.",
  ].join("\n");
}
