import { fail } from "../endings.js";
import { newFailure } from "../errors.js";
import type { Event } from "../events.js";
import { isList, isObject } from "../json.js";
import { isPlanned } from "../kinds/graph/place.js";
import type { Quote } from "../model.js";
import { type Instant, lineage, type ModelTask, ownLimit, type Task } from "../state.js";
import { type Words, wordsOf } from "../words/say.js";
import { openAsk, refusalOf } from "./asks.js";
import { estimateNode } from "./estimate.js";
import { type Fit, fitIn, leastOfFits, UNITS, type Unit } from "./reservations.js";

/** The steps taken as a budget drains: 1 is the cheap model, and 2 is half the context as well. */
export type Economy = 0 | 1 | 2;

/** The share of the run's tokens beyond which a member that is over its estimate raises an alert. */
const GREEDY_SHARE = 0.3;

/** Starts a model call if every budget above has room for its worst case. If only reservations block it, it waits. */
export function admit(task: ModelTask, now: Instant): Event | undefined {
  const member = memberAbove(task);
  const excess = member ? excessOf(member) : 0;
  if (member && excess >= 1 && !member.alerted) {
    const message: Words = { code: "over-estimate", name: member.spec.name, tokens: member.spent.tokens };
    return { type: "alert.raised", path: member.path, code: "over-estimate", message };
  }
  if (member && excess >= 2 * 2 ** raisesOf(member)) return askForMore(task, member, undefined, now);
  const quote = quoteOf(task, task.settings.maxOutputTokens);
  let { maxOutputTokens } = quote;
  for (const scope of lineage(task)) {
    for (const unit of UNITS) {
      const fit = fitAt(scope, unit, { ...quote, maxOutputTokens });
      if (fit === "wait") return undefined;
      if (fit !== "spent") maxOutputTokens = fit;
      else if (task.economy < 2) return { type: "task.economised", path: task.path };
      else return askForMore(task, scope, unit, now);
    }
  }
  return { type: "attempt.started", path: task.path, maxOutputTokens, reserves: true };
}

export function quoteOf({ call, settings }: ModelTask, maxOutputTokens: number): Quote {
  const { model = settings.model, inputBound: inputTokens = 0, allowance, price } = call ?? {};
  return { model, inputTokens, maxOutputTokens, allowance, price };
}

/** How a request fits every budget at or above a task. */
export function fitAbove(task: Task, quote: Quote): Fit {
  return leastOfFits(lineage(task).flatMap((scope) => UNITS.map((unit) => fitAt(scope, unit, quote))));
}

function fitAt(scope: Task, unit: Unit, quote: Quote): Fit {
  const left = budgetOf(scope, unit) - scope.spent[unit] - scope.reserved[unit];
  return fitIn(quote, unit, left, scope.reserved.tokens === 0);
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
  return lineage(task).find(isPlanned);
}

/** What a member has spent, as a multiple of what it may spend without an alert. */
function excessOf(member: Task): number {
  const { run, spec, step, input, spent } = member;
  const share = GREEDY_SHARE * (run.root ? budgetOf(run.root, "tokens") : 0);
  if (spent.tokens < share) return 0;
  const items = member.kind === "each" && isList(input) ? input.length : 1;
  return spent.tokens / Math.max(share, items * estimateNode(run, spec, step?.estimatedSteps));
}

/** `unit` is the budget that has run out. Without one, a member has gone far over its estimate. */
function askForMore(task: ModelTask, scope: Task, unit: Unit | undefined, now: Instant): Event | undefined {
  if (scope.ask) return undefined;
  const shown = (count: number): Words =>
    unit === "usd" ? `$${count.toFixed(4)}` : { code: "tokens", count };
  const budget = unit && budgetOf(scope, unit);
  const { name } = scope.spec;
  const used = shown(scope.spent[unit ?? "tokens"]);
  const spent: Words = budget
    ? { code: "budget-spent", name, used, budget: shown(budget) }
    : { code: "far-over-estimate", name, used };
  const last = scope.decisions.findLast(({ ask }) => ask.kind === "budget");
  if (last?.verdict === "rejected" && last.at >= scope.openedAt) {
    return fail(task, newFailure("over-budget", [spent, wordsOf(refusalOf(last))]));
  }
  if (!unit || !budget)
    return openAsk(scope, { kind: "budget", message: [spent, { code: "let-it-go-on" }] }, {}, now);
  const message: Words = [spent, { code: "raise-budget" }];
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
