/** Every provider request is reserved first and settled after. This is the arithmetic that all budgets share. */
import type { Event } from "../events.js";
import type { Allowance, CallUsage, Price, Quote } from "../model.js";
import { lineage, type RunState, type Task, type Usage } from "../state.js";

/** What a budget counts. */
export type Amount = Readonly<Record<Unit, number>>;
export type Unit = "tokens" | "usd";
export const UNITS: readonly Unit[] = ["tokens", "usd"];

/** The most that one request can cost, held against every budget above its task until the request is settled. */
export interface Reservation {
  readonly id: string;
  readonly task: Task;
  readonly quote: Quote;
  /** The request is queued, or waits for another budget. An event records when it is sent. */
  readonly unsent: boolean;
  /** The request is made by a run that the task's worker asked for. That run settles it. */
  readonly below: boolean;
}

/** The output cap with which a request may go, or else why it may not. */
export type Fit = number | "wait" | "spent";

/** With less room than this for its reply, a call is not worth making. */
export const LEAST_OUTPUT = 256;
const NO_ALLOWANCE: Allowance = { input: 0, cap: 0, times: 1, thinking: 0 };
const FREE: Price = { input: 0, output: 0 };
const BY_TOKEN: Price = { input: 1, output: 1 };

/** The most that a request can be billed for. */
export function mostOf(quote: Quote): CallUsage {
  const { model, maxOutputTokens, price } = quote;
  const { input, cap, times, thinking } = quote.allowance ?? NO_ALLOWANCE;
  const inputTokens = quote.inputTokens + input;
  const outputTokens = times * Math.max(cap, maxOutputTokens) + thinking;
  const usd = price ? inputTokens * price.input + outputTokens * price.output : null;
  return { model, inputTokens, outputTokens, usd, estimated: true };
}

export function amountOf({ inputTokens, outputTokens, usd }: CallUsage): Amount {
  return { tokens: inputTokens + outputTokens, usd: usd ?? 0 };
}

/** How a request fits what is `left` in one unit. It waits for other reservations, or with none, gets a lower cap. */
export function fitIn(quote: Quote, unit: Unit, left: number, isAlone: boolean): Fit {
  const { inputTokens, maxOutputTokens, allowance = NO_ALLOWANCE } = quote;
  const price = unit === "usd" ? (quote.price ?? FREE) : BY_TOKEN;
  const afterPrompt = left - (inputTokens + allowance.input) * price.input;
  const output = price.output > 0 ? afterPrompt / price.output : afterPrompt < 0 ? -1 : Infinity;
  const room = Math.floor((output - allowance.thinking) / allowance.times);
  if (room >= Math.max(maxOutputTokens, allowance.cap)) return maxOutputTokens;
  if (!isAlone) return "wait";
  return room >= Math.max(LEAST_OUTPUT, allowance.cap) ? room : "spent";
}

/** How a request fits several budgets at once. */
export function leastOfFits(fits: readonly Fit[]): Fit {
  if (fits.includes("spent")) return "spent";
  return fits.includes("wait")
    ? "wait"
    : Math.min(...fits.filter((fit) => fit !== "wait" && fit !== "spent"));
}

export function reserve(reservation: Reservation): void {
  reservation.task.run.reservations.set(reservation.id, reservation);
  hold(reservation, 1);
}

export function release(run: RunState, id: string): void {
  const reservation = run.reservations.get(id);
  if (reservation) hold(reservation, -1);
  run.reservations.delete(id);
}

function hold({ task, quote }: Reservation, sign: 1 | -1): void {
  const { tokens, usd } = amountOf(mostOf(quote));
  for (const scope of lineage(task))
    scope.reserved = add(scope.reserved, { tokens: sign * tokens, usd: sign * usd });
}

/** Other budgets may have lowered its cap since it was reserved. */
export function markSent(run: RunState, id: string, maxOutputTokens: number): void {
  const reservation = run.reservations.get(id);
  release(run, id);
  if (reservation)
    reserve({ ...reservation, quote: { ...reservation.quote, maxOutputTokens }, unsent: false });
}

/** The reservations that the run's owner has to settle before it lets go. */
export function ownReservations(run: RunState): Reservation[] {
  return [...run.reservations.values()].filter(({ below }) => !below);
}

/** Settles the reservations of a dead process. A request that was sent is charged in full, as its cost is unknown. */
export function settleLost({ id, task, quote, unsent }: Reservation, price = quote.price): Event {
  const usage = unsent ? undefined : mostOf({ ...quote, price });
  return { type: "call.settled", path: task.path, settles: id, usage };
}

/** A late report of a request that has already been charged as lost must not be charged again. */
export function unlessCharged(run: RunState, event: Event): Event {
  const isSettled = "settles" in event && event.settles !== undefined && !run.reservations.has(event.settles);
  return isSettled && event.type !== "model.replied" ? { ...event, usage: undefined } : event;
}

export function charge(task: Task, call: CallUsage): void {
  for (const scope of lineage(task)) {
    scope.spent = add(scope.spent, amountOf(call));
    scope.usage = plus(scope.usage, call);
  }
}

function add(a: Amount, b: Amount): Amount {
  return { tokens: a.tokens + b.tokens, usd: a.usd + b.usd };
}

export function plus(usage: Usage, call: CallUsage): Usage {
  return {
    modelCalls: usage.modelCalls + 1,
    inputTokens: usage.inputTokens + call.inputTokens,
    outputTokens: usage.outputTokens + call.outputTokens,
    usd: usage.usd === null || call.usd === null ? null : usage.usd + call.usd,
    ...((usage.estimated || call.estimated) && { estimated: true }),
  };
}
