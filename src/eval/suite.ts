import { digest } from "../core/digest.js";
import { ConvokeError, suggest } from "../core/errors.js";
import { isObject, type Json } from "../core/json.js";
import type { Plan } from "../core/plan.js";
import type { Recording, Rehearsal } from "../core/recording.js";
import type { Limits } from "../core/spec.js";
import type { Requester } from "../core/state.js";
import * as is from "../define/options.js";
import type { Awaitable, Runnable } from "../define/runnable.js";
import { START_RULES } from "../runtime/app/start.js";
import type { Outcome, Trace } from "../views/types.js";

/** A tool's name, or that and some of its arguments. */
export type ExpectedCall = string | { readonly tool: string; readonly input?: Json };

export interface ExpectedPlan {
  /** The member of each task, in any order. */
  readonly members?: readonly string[];
  /** Each dependency, as [the member needed, the member that needs it]. */
  readonly edges?: readonly (readonly string[])[];
}

export interface Expected {
  /** "done" by default. */
  readonly status?: Outcome["status"];
  /** An object may have more fields than are given here. */
  readonly output?: Json;
  /** An output that is known to be wrong. */
  readonly unlike?: Json;
  readonly contains?: readonly string[];
  /** Of the run's first plan. */
  readonly plan?: ExpectedPlan;
  readonly calls?: readonly ExpectedCall[];
  readonly never?: readonly ExpectedCall[];
  readonly maxTokens?: number;
  readonly maxUsd?: number;
  /** What a model is to find true of the output. */
  readonly judge?: string;
}

/** A suite gives these for all its cases, and a case may give its own. */
export interface Settings {
  readonly run?: string | Runnable;
  readonly requester?: Requester;
  readonly context?: object;
  readonly limits?: Limits;
  readonly stubs?: Rehearsal["stubs"];
  readonly expect?: Expected;
}

export interface Case extends Settings {
  readonly id: string;
  readonly input?: Json;
  /** For a team: the plan to run in place of the lead's first. */
  readonly plan?: Json;
  readonly recording?: Recording;
  /** For the suite's `setup` and `check`, and for people. */
  readonly data?: Json;
}

export interface Observed {
  readonly case: Case;
  readonly trace: Trace;
  /** The first. */
  readonly plan?: Plan;
}

/** Gives what is wrong. An empty list passes. */
export type Check = (observed: Observed) => Awaitable<readonly string[]>;

/** The state that `setup` makes for one trial. */
export interface Fixture {
  /** Takes the place of the case's runnable. It gets a store of its own. */
  readonly run?: Runnable;
  readonly check?: Check;
  close?(): Awaitable<void>;
}

export interface Suite extends Settings {
  readonly name?: string;
  readonly cases: readonly Case[];
  /** Teams only plan, and the plan is the output. */
  readonly planOnly?: boolean;
  /** With "stub", the default, a tool that writes is not called. */
  readonly writes?: "stub" | "real";
  /** Grants every approval. Otherwise a trial ends at its first ask. */
  readonly approve?: boolean;
  /** The judge's model. */
  readonly judge?: string;
  readonly repeats?: number;
  setup?(one: Case): Awaitable<Fixture>;
  readonly check?: Check;
}

export interface Selection {
  /** Ids of cases. */
  readonly only?: readonly string[];
  /** A case's half follows from its id alone, so it stays there as the suite grows. */
  readonly half?: "tune" | "report";
  /** A sample of this many, the same every time. */
  readonly limit?: number;
}

const call = is.record({ tool: is.required(is.name), input: is.anything });
const calls = is.listOf({
  ...call,
  expects: "a tool's name, or { tool, input }",
  test: (value) => is.name.test(value) || call.test(value),
});
const edge: is.Rule = {
  expects: "a pair of members, such as [orders, refunds]",
  test: (value) => Array.isArray(value) && value.length === 2 && value.every(is.name.test),
};

const SETTINGS: is.Rules = {
  run: is.either(is.name, is.runnable),
  requester: START_RULES.requester ?? is.object,
  context: is.object,
  limits: is.limits,
  stubs: is.object,
  expect: is.record({
    status: is.oneOf("done", "waiting", "failed", "blocked", "cancelled"),
    output: is.anything,
    unlike: is.anything,
    contains: is.listOf(is.text),
    plan: is.record({ members: is.listOf(is.name), edges: is.listOf(edge) }),
    calls,
    never: calls,
    maxTokens: is.whole(0),
    maxUsd: is.money,
    judge: is.text,
  }),
};

const CASE: is.Rules = {
  id: is.required(is.label),
  ...SETTINGS,
  input: is.anything,
  plan: is.anything,
  recording: { ...is.mapOf(is.object), expects: "what run.recording() gave" },
  data: is.anything,
};

export function assertCase(value: unknown): asserts value is Case {
  is.checkOptions("The case", value, CASE);
}

export function assertSuite(value: unknown): asserts value is Suite {
  is.checkOptions("The suite", value, {
    name: is.label,
    cases: is.required(is.listOf(is.record(CASE))),
    ...SETTINGS,
    planOnly: is.flag,
    writes: is.oneOf("stub", "real"),
    approve: is.flag,
    judge: is.text,
    repeats: is.whole(1),
    setup: is.func,
    check: is.func,
  });
  const cases: Case[] = isObject(value) && Array.isArray(value.cases) ? value.cases : [];
  if (cases.length === 0) throw is.badOption("The suite", ["cases"], "has no cases.");
  const ids = new Set<string>();
  for (const [index, { id }] of cases.entries()) {
    if (ids.has(id))
      throw is.badOption("The suite", ["cases", index, "id"], `has two cases with the id "${id}".`);
    ids.add(id);
  }
}

/** The cases to run, in the suite's order, each with the suite's settings where it has none of its own. */
export function casesOf(suite: Suite, { only, half, limit }: Selection): Case[] {
  const ids = suite.cases.map(({ id }) => id);
  const unknown = only?.find((id) => !ids.includes(id));
  if (unknown !== undefined)
    throw new ConvokeError("bad-usage", `The suite has no case "${unknown}".${suggest(unknown, ids)}`);
  const halfOf = (id: string): string => (digest(`half ${id}`).charCodeAt(0) % 2 === 0 ? "tune" : "report");
  const sample = ids
    .filter((id) => (only?.includes(id) ?? true) && (half === undefined || halfOf(id) === half))
    .map((id) => ({ id, lot: digest(id) }))
    .sort((a, b) => (a.lot < b.lot ? -1 : 1))
    .slice(0, limit);
  const chosen = new Set(sample.map(({ id }) => id));
  return suite.cases
    .filter(({ id }) => chosen.has(id))
    .map((one) => ({
      ...one,
      run: one.run ?? suite.run,
      requester: one.requester ?? suite.requester,
      context: one.context ?? suite.context,
      limits: { ...suite.limits, ...one.limits },
      stubs: { ...suite.stubs, ...one.stubs },
      expect: { ...suite.expect, ...one.expect },
    }));
}
