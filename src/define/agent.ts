import { suggest } from "../core/errors.js";
import type { Json } from "../core/json.js";
import { type AgentSpec, QUESTION_TOOL } from "../core/spec.js";
import {
  checked,
  codeOf,
  contractOf,
  MODEL_RULES,
  type ModelOptions,
  reachOf,
  settingsOf,
} from "./common.js";
import * as is from "./options.js";
import type { AskOptions, CommonOptions, Runnable, SchemaOf } from "./runnable.js";

export interface AgentOptions<Given, Input, Output>
  extends CommonOptions<Given, Input, Output>,
    ModelOptions {
  /** Without one, it answers in plain text. */
  readonly output?: SchemaOf<unknown, Output>;
  /** All that it can call. */
  readonly tools?: readonly Runnable[];
  /** Those of its tools that must have succeeded before its result counts. */
  readonly requires?: readonly (Runnable | string)[];
  /** The work that it must hand back to the lead. */
  readonly declines?: string;
  /** Lets it put a question to the requester, and wait for the answer. */
  readonly questions?: boolean | AskOptions;
  readonly maxTurns?: number;
  /** The service account whose credential its tools receive. */
  readonly account?: string;
  /** Tokens and concurrency, for it and all beneath it. */
  readonly limits?: AgentSpec["limits"];
}

const RULES: is.Rules = {
  ...MODEL_RULES,
  tools: is.listOf(is.runnable),
  requires: is.listOf(is.either(is.runnable, is.name)),
  declines: is.text,
  questions: is.either(is.flag, is.askOptions),
  maxTurns: is.whole(1),
  account: is.name,
  limits: is.limits,
};

export function agent<Given = unknown, Input = Json, Output = string>(
  options: AgentOptions<Given, Input, Output>,
): Runnable<Given, Output> {
  const where = checked("agent", options, RULES);
  const { tools = [], questions, declines, account, limits } = options;
  const names = [...new Set(tools.map(({ name }) => name))];
  const requires = (options.requires ?? []).map((one) => (typeof one === "string" ? one : one.name));
  for (const [index, name] of requires.entries()) {
    if (names.includes(name)) continue;
    const problem = `requires "${name}", which is not among its tools.${suggest(name, names)}`;
    throw is.badOption(where, ["requires", index], problem);
  }
  if (questions && names.includes(QUESTION_TOOL)) {
    throw is.badOption(where, ["tools"], `has a tool "${QUESTION_TOOL}", a name that "questions" takes.`);
  }
  const code = codeOf(options);
  const reach = reachOf(options, tools);
  const spec: AgentSpec = {
    kind: "agent",
    ...contractOf(where, options),
    ...reach,
    waits: reach.waits || Boolean(questions),
    functions: Object.keys(code.functions),
    ...settingsOf(options),
    tools: names,
    requires,
    declines,
    questions: questions ? is.audienceOf(questions) : undefined,
    maxTurns: options.maxTurns ?? 20,
    account,
    limits,
  };
  return { name: spec.name, spec, parts: tools, code };
}
