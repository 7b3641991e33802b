import { openAsk, refusalOf } from "./asks.js";
import { fail } from "./endings.js";
import type { Event } from "./events.js";
import { isObject } from "./json.js";
import type { CallUsage } from "./model.js";
import { type Instant, lineage, type ModelTask, ownLimit, type Task, type Usage } from "./state.js";

/** With less room than this for its reply, a call is not worth making. */
const LEAST_OUTPUT = 256;

/**
 * Starts a model call if every budget above it can hold its prompt and its whole output cap. A call
 * that only others' reservations stand in the way of waits, and gets nothing here.
 */
export function admit(task: ModelTask, now: Instant): Event | undefined {
  let maxOutputTokens = task.settings.maxOutputTokens;
  for (const scope of lineage(task)) {
    const budget = budgetOf(scope);
    if (budget === undefined) continue;
    const room = budget - scope.spentTokens - scope.reservedTokens - task.inputBound;
    if (room >= maxOutputTokens) continue;
    if (scope.reservedTokens > 0) return undefined;
    if (room < LEAST_OUTPUT) return whenSpent(task, scope, budget, now);
    maxOutputTokens = room;
  }
  return { type: "attempt.started", path: task.path, maxOutputTokens };
}

function whenSpent(task: ModelTask, scope: Task, budget: number, now: Instant): Event | undefined {
  if (scope.ask) return undefined;
  const spent = `"${scope.spec.name}" has used ${scope.spentTokens} of its ${budget} tokens`;
  const last = scope.decisions.findLast(({ ask }) => ask.kind === "budget");
  if (last?.verdict === "rejected" && last.at >= scope.openedAt) {
    return fail(task, { code: "over-budget", message: `${spent}. ${refusalOf(last).message}` });
  }
  const message = `${spent}, which leaves too few for the next call. Approve to double the budget, or answer with a new total.`;
  const tokens = { type: "integer", exclusiveMinimum: budget };
  const schema = { type: "object", properties: { tokens }, required: ["tokens"] };
  return openAsk(scope, { kind: "budget", message, schema }, {}, now);
}

function budgetOf(scope: Task): number | undefined {
  let budget = ownLimit(scope, "tokens");
  if (budget === undefined) return undefined;
  for (const { ask, verdict, value } of scope.decisions) {
    if (ask.kind !== "budget") continue;
    if (verdict === "approved") budget *= 2;
    if (isObject(value) && typeof value.tokens === "number") budget = value.tokens;
  }
  return budget;
}

export function reserve(task: ModelTask, sign: 1 | -1): void {
  for (const scope of lineage(task)) scope.reservedTokens += sign * (task.inputBound + task.maxOutputTokens);
}

/** Without usage, as after a crash, the budget is charged for the prompt, which was surely sent. */
export function charge(task: Task, call: CallUsage | undefined): void {
  const unreported = task.kind === "model" ? task.inputBound : 0;
  for (const scope of lineage(task)) {
    scope.spentTokens += call ? call.inputTokens + call.outputTokens : unreported;
    if (call) scope.usage = plus(scope.usage, call);
  }
}

function plus(usage: Usage, call: CallUsage): Usage {
  return {
    modelCalls: usage.modelCalls + 1,
    inputTokens: usage.inputTokens + call.inputTokens,
    outputTokens: usage.outputTokens + call.outputTokens,
    usd: usage.usd === null || call.usd === null ? null : usage.usd + call.usd,
    ...((usage.estimated || call.estimated) && { estimated: true }),
  };
}
