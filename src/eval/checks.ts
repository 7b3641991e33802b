import { canonical, isList, isObject, type Json, preview, textOf } from "../core/json.js";
import type { Plan } from "../core/plan.js";
import type { TaskView, Trace } from "../views/types.js";
import type { Expected, ExpectedCall, ExpectedPlan, Observed } from "./suite.js";

/** How a run falls short of what its case expects. A judge's verdict is not among these. */
export function faultsOf({ case: { expect = {} }, trace, plan }: Observed): string[] {
  const { status = "done" } = expect;
  const why = trace.error?.message ?? trace.asks[0]?.message ?? "";
  // If the status is wrong, the missing output is not reported as a second fault.
  const result =
    trace.status === status
      ? [...outputFaults(expect, trace.output ?? null), ...planFaults(expect.plan, plan)]
      : [`status: expected ${status}, got ${trace.status}. ${why}`.trim()];
  return [...result, ...callFaults(expect, toolCalls(trace)), ...costFaults(expect, trace)];
}

/** Those that were asked for, even if they failed or still await approval. */
export function toolCalls({ tasks }: Trace): TaskView[] {
  return tasks.filter(({ kind, input }) => kind === "tool" && input !== undefined);
}

export function shapeOf({ tasks }: Plan): Required<ExpectedPlan> {
  const members = new Map(tasks.map(({ task_id, assignee }) => [task_id, assignee]));
  return {
    members: tasks.map(({ assignee }) => assignee),
    edges: tasks.flatMap(({ assignee, depends_on = [] }) =>
      depends_on.map((need) => [members.get(need) ?? need, assignee]),
    ),
  };
}

/** For members and for edges, the F1 of a plan's against those expected. No plan scores 0. */
export function planScores(expected: ExpectedPlan = {}, plan?: Plan): Record<string, number> {
  const scores = planDifferences(expected, plan).map(({ part, wanted, lacking, extra }) => {
    const shared = 2 * (wanted.length - lacking.length);
    const wrong = lacking.length + extra.length;
    return [part, plan ? (wrong === 0 ? 1 : shared / (shared + wrong)) : 0];
  });
  return Object.fromEntries(scores);
}

function planFaults(expected?: ExpectedPlan, plan?: Plan): string[] {
  if (!expected) return [];
  if (!plan) return ["plan: none was made"];
  return planDifferences(expected, plan).flatMap(({ part, lacking, extra }) => [
    ...(lacking.length > 0 ? [`plan.${part}: lacks ${lacking.join(", ")}`] : []),
    ...(extra.length > 0 ? [`plan.${part}: also has ${extra.join(", ")}`] : []),
  ]);
}

function planDifferences(expected: ExpectedPlan, plan: Plan = { tasks: [] }) {
  const shape = shapeOf(plan);
  const named = (items: readonly (string | readonly string[])[]): string[] =>
    items.map((item) => [item].flat().join(" → "));
  return (["members", "edges"] as const)
    .filter((part) => expected[part])
    .map((part) => {
      const [wanted, got] = [named(expected[part] ?? []), named(shape[part])];
      return { part, wanted, lacking: without(wanted, got), extra: without(got, wanted) };
    });
}

/** Each of `others` cancels one item, so a member that is needed twice must be there twice. */
function without(items: readonly string[], others: readonly string[]): string[] {
  const left = [...items];
  for (const other of others) if (left.includes(other)) left.splice(left.indexOf(other), 1);
  return left;
}

function outputFaults({ output, unlike, contains = [] }: Expected, got: Json): string[] {
  const isKnownWrong = unlike !== undefined && canonical(unlike) === canonical(got);
  return [
    ...(output === undefined ? [] : mismatches(output, got, "output")),
    ...(isKnownWrong ? [`output: is the one known to be wrong, ${shown(got)}`] : []),
    ...contains
      .filter((text) => !textOf(got).includes(text))
      .map((text) => `output: lacks ${shown(text)}, in ${shown(got)}`),
  ];
}

function mismatches(wanted: Json, got: Json | undefined, at: string): string[] {
  if (isObject(wanted) && isObject(got)) {
    return Object.entries(wanted).flatMap(([key, value]) =>
      mismatches(value, Object.hasOwn(got, key) ? got[key] : undefined, `${at}.${key}`),
    );
  }
  if (isList(wanted) && isList(got) && wanted.length === got.length)
    return wanted.flatMap((item, index) => mismatches(item, got[index], `${at}.${index}`));
  return wanted === got ? [] : [`${at}: expected ${shown(wanted)}, got ${shown(got)}`];
}

export function toolOf(call: ExpectedCall): string {
  return typeof call === "string" ? call : call.tool;
}

function callFaults({ calls = [], never = [] }: Expected, made: readonly TaskView[]): string[] {
  const inputOf = (call: ExpectedCall) => (typeof call === "string" ? undefined : call.input);
  const like = (call: ExpectedCall): TaskView[] =>
    made.filter(({ name, input }) => {
      const wanted = inputOf(call);
      return name === toolOf(call) && (wanted === undefined || mismatches(wanted, input, "").length === 0);
    });
  const label = (call: ExpectedCall): string =>
    inputOf(call) === undefined ? toolOf(call) : `${toolOf(call)}(${shown(inputOf(call))})`;
  return [
    ...calls
      .filter((call) => !like(call).some(({ status }) => status === "done"))
      .map((call) => `calls: ${label(call)} did not run`),
    ...never.flatMap((call) =>
      like(call)
        .slice(0, 1)
        .map(({ path }) => `never: ${label(call)} was called, at ${path}`),
    ),
  ];
}

function costFaults({ maxTokens = Infinity, maxUsd }: Expected, { usage }: Trace): string[] {
  const tokens = usage.inputTokens + usage.outputTokens;
  const faults = tokens > maxTokens ? [`maxTokens: it used ${tokens}, over ${maxTokens}`] : [];
  if (maxUsd === undefined) return faults;
  if (usage.usd === null) return [...faults, "maxUsd: its cost is unknown. Give the model a price."];
  return usage.usd > maxUsd ? [...faults, `maxUsd: it cost ${usage.usd}, over ${maxUsd}`] : faults;
}

function shown(value: Json | undefined): string {
  return value === undefined ? "nothing" : preview(JSON.stringify(value));
}
