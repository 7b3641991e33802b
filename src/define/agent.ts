import { suggest } from "../core/errors.js";
import type { Json } from "../core/json.js";
import { type AgentSpec, BUILTIN_TOOLS } from "../core/spec.js";
import { assemble, assertShown, checked, contractOf, type OwnSpec, reachOf } from "./common.js";
import { GIVEN, type LookUps, lookUpsOf } from "./look-ups.js";
import { functionsOf, MODEL_RULES, type ModelOptions, settingsOf } from "./model-options.js";
import * as is from "./options.js";
import type { AskOptions, CommonOptions, Runnable, SchemaOf } from "./runnable.js";

export interface AgentOptions<Given, Input, Output>
  extends CommonOptions<Given, Input, Output>,
    ModelOptions {
  /** Without one, it answers in plain text. */
  readonly output?: SchemaOf<unknown, Output>;
  /** All that it can call. */
  readonly tools?: readonly Runnable[];
  readonly given?: LookUps;
  /** Lets up to this many items of an `each` share one model call. Only for an agent that has no tools. */
  readonly batch?: number;
  /** Those of its tools that must have succeeded before its result counts. */
  readonly requires?: readonly (Runnable | string)[];
  /** The work that it must hand back to the lead. */
  readonly declines?: string;
  /** Lets it put a question to the requester, and wait for the answer. */
  readonly questions?: boolean | AskOptions;
  /** Lets it ask staff to take its thread over. `to` is who is asked. */
  readonly handOver?: boolean | { readonly to: string };
  /** Lets it search what the requester has said in any thread, and keep a few facts about them. */
  readonly memory?: boolean;
  readonly maxTurns?: number;
  /** Lets it publish notes for the run's other agents, look up theirs, or both. */
  readonly notes?: AgentSpec["notes"];
  /** The service account whose credential its tools receive. */
  readonly account?: string;
  /** For it and all beneath it. */
  readonly limits?: AgentSpec["limits"];
}

export const AGENT_RULES: is.Rules = {
  ...MODEL_RULES,
  tools: is.listOf(is.runnable),
  given: GIVEN,
  batch: is.whole(1),
  // A name here is one of its own tools, so YAML does not look it up.
  requires: is.listOf({ ...is.either(is.runnable, is.name), names: undefined }),
  declines: is.text,
  questions: is.either(is.flag, is.askOptions),
  handOver: is.either(is.flag, is.record({ to: is.required(is.label) })),
  memory: is.flag,
  maxTurns: is.whole(1),
  notes: is.oneOf("read", "publish", "both"),
  account: is.name,
  limits: is.limits,
};

export function agent<Given = unknown, Input = Json, Output = string>(
  options: AgentOptions<Given, Input, Output>,
): Runnable<Given, Output> {
  const where = checked("agent", options, AGENT_RULES);
  const { tools = [], questions, declines, account, limits } = options;
  const names = [...new Set(tools.map(({ name }) => name))];
  const requires = (options.requires ?? []).map((one) => (typeof one === "string" ? one : one.name));
  for (const [index, name] of requires.entries()) {
    if (names.includes(name)) continue;
    const problem = `requires "${name}", which is not among its tools.${suggest(name, names)}`;
    throw is.badOption(where, ["requires", index], problem);
  }
  const taken = BUILTIN_TOOLS.find((name) => names.includes(name));
  if (taken) throw is.badOption(where, ["tools"], `has a tool "${taken}", a name that Convoke uses itself.`);
  const { given, batch, guards, notes, checks } = options;
  const perItem = {
    tools: tools.length,
    given,
    questions,
    notes,
    memory: options.memory,
    checks: checks?.length,
    "guards.output": guards?.output,
  };
  const [unshared] = Object.entries(batch === undefined ? {} : perItem).find(([, option]) => option) ?? [];
  if (unshared)
    throw is.badOption(
      where,
      ["batch"],
      `has "${unshared}", which each item needs for itself. Remove that, or "batch".`,
    );
  assertShown(where, options.output, tools);
  const parts = [...new Set([...tools, ...Object.values(given ?? {})])];
  const reach = reachOf(options, parts);
  const spec: OwnSpec = {
    kind: "agent",
    ...contractOf(where, options),
    ...reach,
    waits: reach.waits || Boolean(questions),
    ...settingsOf(options),
    tools: names,
    requires,
    declines,
    questions: questions ? is.audienceOf(questions) : undefined,
    handOver: options.handOver === true ? {} : options.handOver || undefined,
    memory: options.memory || undefined,
    maxTurns: options.maxTurns ?? 20,
    notes,
    batch,
    lookUps: lookUpsOf(where, given),
    account,
    limits,
  };
  return assemble(options, spec, parts, functionsOf(options));
}
