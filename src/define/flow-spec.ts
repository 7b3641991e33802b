import { ConvokeError, suggest } from "../core/errors.js";
import { type Json, toJson } from "../core/json.js";
import { parseReference, referencesIn } from "../core/references.js";
import { type Limits, MAX_ITEMS, type Step } from "../core/spec.js";
import { assemble, contractOf, type OwnSpec, reachOf, type Shared } from "./common.js";
import * as is from "./options.js";
import type { Runnable, UserFunction } from "./runnable.js";

/** A step as it was given to the builder. A linked list, so that adding one copies nothing. */
export interface Draft {
  readonly name: string;
  readonly runnable: Runnable;
  readonly each: boolean;
  readonly options: {
    readonly needs?: readonly string[];
    readonly input?: UserFunction | Json;
    readonly when?: UserFunction | string;
    readonly items?: UserFunction | string;
    readonly optional?: boolean;
    readonly description?: string;
    readonly concurrency?: number;
  };
  readonly before?: Draft;
}

const functionOrReference = is.either(is.func, {
  ...is.text,
  expects: 'a reference such as "$order.parcels"',
  test: (value) => typeof value === "string" && parseReference(value) !== undefined,
});

export const STEP_RULES: is.Rules = {
  needs: is.listOf(is.text),
  input: is.anything,
  when: functionOrReference,
  optional: is.flag,
  description: is.text,
};

export const EACH_RULES: is.Rules = {
  ...STEP_RULES,
  items: is.required(functionOrReference),
  concurrency: is.whole(1),
};

export function finishFlow<Given>(
  options: Shared & { readonly limits?: Limits },
  last: Draft | undefined,
  returns: UserFunction | Json,
): Runnable<Given, unknown> {
  const where = `flow "${options.name}"`;
  const drafts: Draft[] = [];
  for (let draft = last; draft; draft = draft.before) drafts.push(draft);
  if (drafts.length > MAX_ITEMS) {
    throw new ConvokeError("too-large", `${where} has ${drafts.length} steps. The limit is ${MAX_ITEMS}.`);
  }
  const functions: Record<string, UserFunction> = {};
  const steps = new Map<string, Step>();
  for (const draft of drafts.reverse()) {
    steps.set(draft.name, stepOf(where, draft, steps));
    for (const option of ["input", "when", "items"] as const) {
      const value = draft.options[option];
      if (typeof value === "function") functions[`steps.${draft.name}.${option}`] = value;
    }
  }
  if (typeof returns === "function") functions.returns = returns;
  else checkReturns(where, returns, steps);
  const parts = [...new Set(drafts.map(({ runnable }) => runnable))];

  const spec: OwnSpec = {
    kind: "flow",
    ...contractOf(where, options),
    ...reachOf(options, parts),
    steps: [...steps.values()],
    returns: typeof returns === "function" ? undefined : returns,
    limits: options.limits,
  };
  // A flow that hands on one step's result as it is has that step's contract.
  const returned = drafts.find(({ name }) => name === returns);
  const plain = returned && !returned.each && !returned.options.when && !returned.options.optional;
  const output =
    spec.output ?? (plain && !options.guards?.output ? returned.runnable.spec.output : undefined);
  return assemble(options, { ...spec, output }, parts, functions);
}

function stepOf(flow: string, draft: Draft, earlier: ReadonlyMap<string, Step>): Step {
  const { name: id, runnable, each, options } = draft;
  const where = `${flow}: step "${id}"`;
  const at = ["steps", earlier.size];
  try {
    is.checkOptions(where, { name: id, run: runnable }, { name: is.name, run: is.required(is.runnable) });
    is.checkOptions(where, options, each ? EACH_RULES : STEP_RULES);
  } catch (error) {
    if (!(error instanceof ConvokeError)) throw error;
    throw new ConvokeError(error.code, error.message, { at: [...at, ...error.at] });
  }
  if (earlier.has(id)) throw is.badOption(where, at, "is defined twice. Rename one.");
  if (id === "input" || id === "item") throw is.badOption(where, at, "has a reserved name. Rename it.");
  const { input, when, items, optional, description, concurrency } = options;
  const step = {
    id,
    node: runnable.name,
    input:
      typeof input === "function" || input === undefined ? undefined : toJson(input, `${where}: "input"`),
    when: typeof when === "string" ? when : undefined,
    each: typeof items === "function" ? (true as const) : items,
  };
  const needs = new Map<string, string>(options.needs?.map((need) => [need, "needs"]));
  for (const [option, template] of Object.entries({ input: step.input, when: step.when, items: step.each })) {
    for (const { reference } of referencesIn(template)) {
      const given =
        reference.source === "input" || (reference.source === "item" && each && option === "input");
      if (!given) needs.set(reference.source, option);
    }
  }
  for (const [need, option] of needs) {
    if (earlier.has(need)) continue;
    const problem = `needs "${need}", which is not an earlier step.${suggest(need, [...earlier.keys()])}`;
    throw is.badOption(where, [...at, option], problem);
  }
  const functions = (["input", "when"] as const).filter((option) => typeof options[option] === "function");
  return { ...step, needs: [...needs.keys()], functions, optional, description, concurrency };
}

function checkReturns(where: string, returns: Json | undefined, steps: ReadonlyMap<string, Step>): void {
  if (returns === undefined) throw is.badOption(where, ["returns"], "must say which step it returns.");
  const sources =
    typeof returns === "string" && !parseReference(returns)
      ? [returns]
      : [...referencesIn(returns)]
          .map(({ reference }) => reference.source)
          .filter((name) => name !== "input");
  const unknown = sources.find((name) => !steps.has(name));
  if (unknown === undefined) return;
  const problem = `returns "${unknown}", which is not one of its steps.${suggest(unknown, [...steps.keys()])}`;
  throw is.badOption(where, ["returns"], problem);
}
