export { type Baseline, baselineOf } from "./baseline.js";
export { caseFromRun } from "./case-from-run.js";
export { shapeOf } from "./checks.js";
export { type EvaluateOptions, evaluate, type TrialEnded } from "./evaluate.js";
export { junitOf } from "./junit.js";
export type { CaseResult, Change, Comparison, Metrics, Report, Trial } from "./report.js";
export type { Case, Check, Expected, Fixture, Observed, Suite } from "./suite.js";
