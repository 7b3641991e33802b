/** The options of an app's calls, and the rules that they are checked by. */

import type { RunStatus } from "../../core/state.js";
import { LANGUAGES } from "../../core/words/say.js";
import * as is from "../../define/options.js";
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

const PAGE: is.Rules = { tenant: is.label, limit: is.whole(1), after: is.label };
const DECIDER: is.Rules = { tenant: is.label, by: is.required(is.label) };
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
} satisfies Record<string, is.Rules>;

export function checkCall(call: keyof typeof RULES, options: object): void {
  is.checkOptions(call, options, RULES[call]);
}

export function paging({ tenant = DEFAULT_TENANT, limit = 100 }: Page): { tenant: string; limit: number } {
  return { tenant, limit };
}
