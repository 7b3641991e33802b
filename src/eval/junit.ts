import type { CaseResult, Report } from "./report.js";

/** With a baseline only a regression is a failure, as for the exit code. A case that failed before is skipped. */
export function junitOf({ suite, cases, skipped, comparison }: Report): string {
  const regressed = new Set(comparison?.regressed.map(({ id }) => id));
  const verdictOf = ({ id, passRate }: CaseResult): "failure" | "skipped" | undefined => {
    if (passRate === 1) return undefined;
    return !comparison || regressed.has(id) ? "failure" : "skipped";
  };
  const count = (verdict: string): number => cases.filter((one) => verdictOf(one) === verdict).length;
  const testcase = (id: string, ms: number, body: string): string =>
    `    <testcase classname="${escaped(suite)}" name="${escaped(id)}" time="${ms / 1000}">${body}</testcase>`;
  const ran = cases.map((one) => {
    const verdict = verdictOf(one);
    const faults = [...new Set(one.trials.flatMap((trial) => trial.faults))].map(escaped);
    const ms = one.trials.reduce((total, trial) => total + trial.ms, 0);
    return testcase(
      one.id,
      ms,
      verdict ? `<${verdict} message="${faults[0]}">${faults.join("\n")}</${verdict}>` : "",
    );
  });
  const totals = `tests="${cases.length + skipped.length}" failures="${count("failure")}" skipped="${count("skipped") + skipped.length}"`;
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    "<testsuites>",
    `  <testsuite name="${escaped(suite)}" ${totals}>`,
    ...ran,
    ...skipped.map((id) => testcase(id, 0, '<skipped message="It has no recording."/>')),
    "  </testsuite>",
    "</testsuites>\n",
  ].join("\n");
}

/** XML cannot hold most control characters, even escaped. */
function escaped(text: string): string {
  return text
    .replace(/[^\P{Cc}\t\n]|[\p{Cs}\uFFFE\uFFFF]/gu, "\uFFFD")
    .replace(/[<>&"\n]/g, (character) => `&#${character.charCodeAt(0)};`);
}
