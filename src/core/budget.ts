import { openAsk, refusalOf } from "./asks.js";
import { fail } from "./endings.js";
import { estimateNode } from "./estimate.js";
import type { Event } from "./events.js";
import { isList, isObject } from "./json.js";
import type { CallUsage, Price } from "./model.js";
import { type Instant, lineage, type ModelTask, ownLimit, type Task, type Usage } from "./state.js";

/** What a budget counts. */
export type Amount = Readonly<Record<Unit, number>>;
type Unit = "tokens" | "usd";
const UNITS: readonly Unit[] = ["tokens", "usd"];

/** The steps taken as a budget drains: 1 is the cheap model, and 2 is half the context as well. */
export type Economy = 0 | 1 | 2;

/** With less room than this for its reply, a call is not worth making. */
export const LEAST_OUTPUT = 256;
const FREE: Price = { input: 0, output: 0 };
const BY_TOKEN: Price = { input: 1, output: 1 };
/** The share of the run's tokens beyond which a member that is over its estimate raises an alert. */
const GREEDY_SHARE = 0.3;

/**
 * Starts a model call if every budget above it can hold its prompt and its whole output cap. A call
 * that only others' reservations stand in the way of waits, and gets nothing here.
 */
export function admit(task: ModelTask, now: Instant): Event | undefined {
  const member = memberAbove(task);
  const excess = member ? excessOf(member) : 0;
  if (member && excess >= 1 && !member.alerted) {
    const message = `"${member.spec.name}" has used ${member.spent.tokens} tokens: over its estimate, and over 30% of the run's budget.`;
    return { type: "alert.raised", path: member.path, code: "over-estimate", message };
  }
  if (member && excess >= 2 * 2 ** raisesOf(member)) return askForMore(task, member, undefined, now);
  let maxOutputTokens = task.settings.maxOutputTokens;
  for (const scope of lineage(task)) {
    for (const unit of UNITS) {
      const left = budgetOf(scope, unit) - scope.spent[unit] - scope.reserved[unit];
      const room = outputRoom(left, task.inputBound, unit === "usd" ? (task.price ?? FREE) : BY_TOKEN);
      if (room >= maxOutputTokens) continue;
      if (scope.reserved.tokens > 0) return undefined;
      if (room >= LEAST_OUTPUT) maxOutputTokens = room;
      else if (task.economy < 2) return { type: "task.economised", path: task.path };
      else return askForMore(task, scope, unit, now);
    }
  }
  return { type: "attempt.started", path: task.path, maxOutputTokens };
}

/** How many output tokens `left` pays for, after the prompt. */
export function outputRoom(left: number, inputTokens: number, price: Price): number {
  const afterPrompt = left - inputTokens * price.input;
  if (price.output > 0) return Math.floor(afterPrompt / price.output);
  return afterPrompt < 0 ? 0 : Number.POSITIVE_INFINITY;
}

export function economyOf(task: ModelTask): Economy {
  const drained = Math.max(
    ...lineage(task).flatMap((scope) => UNITS.map((unit) => scope.spent[unit] / budgetOf(scope, unit))),
  );
  const member = memberAbove(task);
  const excess = member ? excessOf(member) : 0;
  if (task.economy === 2 || drained >= 0.8 || excess >= 1.5) return 2;
  return task.economy === 1 || drained >= 0.6 || excess >= 1 ? 1 : 0;
}

export function hasMoneyLimit(task: Task): boolean {
  return lineage(task).some((scope) => Number.isFinite(budgetOf(scope, "usd")));
}

export function tokensLeft(task: Task): number {
  return Math.min(...lineage(task).map((scope) => budgetOf(scope, "tokens") - scope.spent.tokens));
}

function memberAbove(task: Task): Task | undefined {
  return lineage(task).find(({ parent }) => parent?.kind === "plan");
}

/** What a member has spent, as a multiple of what it may spend without an alert. */
function excessOf(member: Task): number {
  const { run, spec, step, input, spent } = member;
  const share = GREEDY_SHARE * (run.root ? budgetOf(run.root, "tokens") : 0);
  if (spent.tokens < share) return 0;
  const items = member.kind === "each" && isList(input) ? input.length : 1;
  return spent.tokens / Math.max(share, items * estimateNode(run.spec, spec, step?.estimatedSteps));
}

/** `unit` is the budget that has run out. Without one, a member has gone far over its estimate. */
function askForMore(task: ModelTask, scope: Task, unit: Unit | undefined, now: Instant): Event | undefined {
  if (scope.ask) return undefined;
  const shown = (amount: number): string => (unit === "usd" ? `$${amount.toFixed(4)}` : `${amount} tokens`);
  const budget = unit && budgetOf(scope, unit);
  const used = `"${scope.spec.name}" has used ${shown(scope.spent[unit ?? "tokens"])}`;
  const spent = budget
    ? `${used} of ${shown(budget)}, which leaves too little for the next call.`
    : `${used}, far over its estimate.`;
  const last = scope.decisions.findLast(({ ask }) => ask.kind === "budget");
  if (last?.verdict === "rejected" && last.at >= scope.openedAt) {
    return fail(task, { code: "over-budget", message: `${spent} ${refusalOf(last).message}` });
  }
  if (!unit || !budget)
    return openAsk(scope, { kind: "budget", message: `${spent} Approve to let it go on.` }, {}, now);
  const message = `${spent} Approve to double the budget, or answer with a new total.`;
  const schema = {
    type: "object",
    properties: { [unit]: { type: "number", exclusiveMinimum: budget } },
    required: [unit],
  };
  return openAsk(scope, { kind: "budget", message, value: { [unit]: budget }, schema }, {}, now);
}

function raisesOf({ decisions }: Task): number {
  return decisions.filter(({ ask, verdict }) => ask.kind === "budget" && !ask.input && verdict === "approved")
    .length;
}

function budgetOf(scope: Task, unit: Unit): number {
  let budget = ownLimit(scope, unit) ?? Number.POSITIVE_INFINITY;
  for (const { ask, verdict, value } of scope.decisions) {
    if (ask.kind !== "budget" || !isObject(ask.input) || !(unit in ask.input)) continue;
    if (verdict === "approved") budget *= 2;
    if (isObject(value) && typeof value[unit] === "number") budget = value[unit];
  }
  return budget;
}

export function costOf(price: Price | undefined, input: number, output: number): Amount {
  return { tokens: input + output, usd: price ? input * price.input + output * price.output : 0 };
}

export function reserve(task: ModelTask, sign: 1 | -1): void {
  const cost = costOf(task.price, sign * task.inputBound, sign * task.maxOutputTokens);
  for (const scope of lineage(task)) scope.reserved = add(scope.reserved, cost);
}

/** Without usage, as after a crash, the budget is charged for the prompt, which was surely sent. */
export function charge(task: Task, call: CallUsage | undefined): void {
  const { price, inputBound = 0 } = task.kind === "model" ? task : {};
  const bound = costOf(price, call?.inputTokens ?? inputBound, call?.outputTokens ?? 0);
  for (const scope of lineage(task)) {
    scope.spent = add(scope.spent, { tokens: bound.tokens, usd: call?.usd ?? bound.usd });
    if (call) scope.usage = plus(scope.usage, call);
  }
}

function add(a: Amount, b: Amount): Amount {
  return { tokens: a.tokens + b.tokens, usd: a.usd + b.usd };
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
