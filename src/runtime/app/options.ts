/** The options of an app's calls, and the rules that they are checked by. */

import type { NodeSpec } from "../../core/spec.js";
import type { RunStatus } from "../../core/state.js";
import { LANGUAGES } from "../../core/words/say.js";
import * as is from "../../define/options.js";
import type { CostFilter } from "../../store/ledger.js";
import { dayOf } from "../../views/index-rows.js";
import { DEFAULT_TENANT } from "./start.js";

export interface Scoped {
  readonly tenant?: string;
}

export interface Page extends Scoped {
  /** 100 by default. */
  readonly limit?: number;
  /** The id of the last entry of the previous page. */
  readonly after?: string;
}

export interface RunSearch {
  readonly status?: RunStatus;
  readonly name?: string;
  readonly requester?: string;
  readonly thread?: string;
  /** Text in its id, or in the start of its request. */
  readonly search?: string;
}

export interface Decider extends Scoped {
  /** Who decided. It goes in the journal. */
  readonly by: string;
}

export interface Period extends Scoped {
  /** How many days count, today among them. 30 by default. Days are in UTC. */
  readonly days?: number;
}

export interface CostOptions extends Period {
  /** "prompt" is by agent and version of its system prompt. */
  readonly by?: CostFilter["by"];
  readonly limit?: number;
}

/** A runnable as this process has it. `exposed` ones are in the config's `runs`. */
export type ContractView = NodeSpec & { readonly exposed: boolean };

const PAGE: is.Rules = { tenant: is.label, limit: is.whole(1), after: is.label };
const DECIDER: is.Rules = { tenant: is.label, by: is.required(is.label) };
const DAYS: is.Rule = { ...is.between(1, 36_500), expects: "a number of days, 1 or more" };
const ZERO: is.Rule = { expects: "0", test: (value) => value === 0 || /^0\s*[a-z]*$/.test(String(value)) };

const RULES = {
  fork: { from: is.required(is.text), input: is.anything, model: is.text, id: is.label, tenant: is.label },
  run: { id: is.required(is.label), tenant: is.label },
  runs: {
    ...PAGE,
    status: is.oneOf("running", "waiting", "blocked", "done", "failed", "cancelled"),
    name: is.name,
    requester: is.label,
    thread: is.label,
    search: is.text,
  },
  asks: {
    ...PAGE,
    language: is.oneOf(...LANGUAGES),
    run: is.label,
    to: is.either(is.label, is.listOf(is.anything)),
  },
  ask: { id: is.required(is.label), language: is.oneOf(...LANGUAGES) },
  approve: { ...DECIDER, input: is.anything },
  reject: { ...DECIDER, reason: is.required(is.text) },
  answer: { ...DECIDER, value: is.required(is.anything) },
  prune: { olderThan: is.required(is.either(is.duration, ZERO)) },
  cost: {
    tenant: is.label,
    days: DAYS,
    by: is.oneOf("run", "agent", "model", "day", "prompt"),
    limit: is.whole(1),
  },
  overview: { tenant: is.label, days: DAYS },
  close: { grace: is.either(is.duration, ZERO) },
  cancel: { by: is.label },
  retry: { from: is.oneOf("requester") },
  correct: { member: is.required(is.name), by: is.required(is.label), path: is.text },
  signal: { name: is.required(is.label), by: is.label, from: is.oneOf("requester") },
} satisfies Record<string, is.Rules>;

export function checkCall(call: keyof typeof RULES, options: object): void {
  is.checkOptions(call, options, RULES[call]);
}

export function paging({ tenant = DEFAULT_TENANT, limit = 100 }: Page): { tenant: string; limit: number } {
  return { tenant, limit };
}

export function firstDayOf({ days = 30 }: Period, now: number): string {
  return dayOf(now - (days - 1) * 86_400_000);
}
