import { ConvokeError, suggest } from "../core/errors.js";
import { type Json, toJson } from "../core/json.js";
import { followedBy } from "../core/kinds/graph/steps.js";
import { CURRENT, parseReference, referencesIn, withoutNot } from "../core/references.js";
import { type FunctionName, type Limits, MAX_ITEMS, type Step } from "../core/spec.js";
import { assemble, contractOf, type OwnSpec, reachOf, type Shared } from "./common.js";
import * as is from "./options.js";
import type { Runnable, UserFunction } from "./runnable.js";

/** A step as it was given to the builder. A linked list, so that adding one copies nothing. */
export interface Draft {
  readonly name: string;
  readonly runnable: Runnable;
  readonly method: keyof typeof RULES;
  readonly options: {
    readonly needs?: readonly string[];
    readonly input?: UserFunction | Json;
    readonly when?: UserFunction | string;
    readonly where?: UserFunction | string;
    readonly items?: UserFunction | string;
    readonly follows?: string;
    readonly optional?: boolean;
    readonly description?: string;
    readonly concurrency?: number;
  };
  readonly before?: Draft;
}

function functionOr(expects: string, test: (text: string) => boolean): is.Rule {
  return { ...is.either(is.func, is.matching({ test }, expects)), names: "mapper" };
}

const isReference = (text: string): boolean => parseReference(text) !== undefined;
const list = functionOr('a reference such as "$order.parcels"', isReference);
const condition = functionOr('a reference such as "$order.late", or "!$order.late"', (text) =>
  isReference(withoutNot(text)),
);

export const STEP_RULES: is.Rules = {
  needs: is.listOf(is.text),
  input: { ...is.anything, names: "mapper" },
  when: condition,
  optional: is.flag,
  description: is.text,
};

const ITEM_RULES: is.Rules = { ...STEP_RULES, where: condition, concurrency: is.whole(1) };
export const EACH_RULES: is.Rules = { ...ITEM_RULES, items: is.required(list) };
export const CHAIN_RULES: is.Rules = { ...ITEM_RULES, follows: is.required(is.text) };

const RULES = { step: STEP_RULES, each: EACH_RULES, chain: CHAIN_RULES };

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
  const functions: { [Name in Exclude<FunctionName, "endpoint">]?: UserFunction } = {};
  const steps = new Map<string, Step>();
  for (const draft of drafts.reverse()) {
    steps.set(draft.name, stepOf(where, draft, steps));
    for (const option of ["input", "when", "where", "items"] as const) {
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
  const plain =
    returned && returned.method === "step" && !returned.options.when && !returned.options.optional;
  const output =
    spec.output ?? (plain && !options.guards?.output ? returned.runnable.spec.output : undefined);
  return assemble(options, { ...spec, output }, parts, functions);
}

function stepOf(flow: string, draft: Draft, earlier: ReadonlyMap<string, Step>): Step {
  const { name: id, runnable, method, options } = draft;
  const where = `${flow}: step "${id}"`;
  const at = ["steps", earlier.size];
  is.checkOptions(where, { name: id, run: runnable }, { name: is.name, run: is.required(is.runnable) }, at);
  is.checkOptions(where, options, RULES[method], at);
  if (earlier.has(id)) throw is.badOption(where, at, "is defined twice. Rename one.");
  if (id === "input" || id === "item") throw is.badOption(where, at, "has a reserved name. Rename it.");
  const { input, when, items, follows, optional, description, concurrency } = options;
  const followed = follows === undefined ? undefined : earlier.get(follows);
  if (follows !== undefined && followed?.each === undefined) {
    const lists = [...earlier.values()].flatMap((one) => (one.each === undefined ? [] : one.id));
    const problem = `follows "${follows}", which is not an earlier step with items.${suggest(follows, lists)}`;
    throw is.badOption(where, [...at, "follows"], problem);
  }
  const step = {
    id,
    node: runnable.name,
    input:
      typeof input === "function"
        ? undefined
        : input === undefined
          ? followed && `$${followed.id}.${CURRENT}`
          : toJson(input, `${where}: "input"`),
    when: typeof when === "string" ? when : undefined,
    where: typeof options.where === "string" ? options.where : undefined,
    each: followed?.each ?? (typeof items === "function" ? (true as const) : items),
  };
  const chain = followed ? [...(followed.follows ?? []), followed.id] : [];
  const needs = new Map<string, string>([...(options.needs ?? []), ...chain].map((need) => [need, "needs"]));
  const templates = {
    input: step.input,
    when: step.when && withoutNot(step.when),
    where: step.where && withoutNot(step.where),
    items: followed ? undefined : step.each,
  };
  for (const [option, template] of Object.entries(templates)) {
    const isPerItem = method !== "step" && (option === "input" || option === "where");
    for (const { reference } of referencesIn(template)) {
      const given = reference.source === "input" || (reference.source === "item" && isPerItem);
      if (!given) needs.set(reference.source, option);
    }
  }
  const read = (followedBy(step) ?? []).filter(
    (name) => !chain.includes(name) && earlier.get(name)?.each !== undefined,
  );
  const stranger = read.find((name) => step.each === true || earlier.get(name)?.each !== step.each);
  if (stranger !== undefined)
    throw is.badOption(
      where,
      at,
      `reads "$${stranger}.@", but has other items. Have it follow "${stranger}".`,
    );
  for (const [need, option] of needs) {
    if (earlier.has(need)) continue;
    const problem = `needs "${need}", which is not an earlier step.${suggest(need, [...earlier.keys()])}`;
    throw is.badOption(where, [...at, option], problem);
  }
  const functions = (["input", "when", "where"] as const).filter(
    (option) => typeof options[option] === "function",
  );
  const all = [...read, ...chain];
  return {
    ...step,
    needs: [...needs.keys()],
    follows: all.length > 0 ? all : undefined,
    functions,
    optional,
    description,
    concurrency,
  };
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
