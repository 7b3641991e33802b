import { messageOf } from "../core/errors.js";
import { isObject } from "../core/json.js";
import { modelSettingsOf } from "../core/kinds/index.js";
import type { Contract, FunctionName, NodeSpec } from "../core/spec.js";
import { compilePattern } from "../routing/rules.js";
import { assertShowable, jsonSchemaOf, type Schema, writtenSideOf } from "../schemas/schema.js";
import * as is from "./options.js";
import {
  type Code,
  type CommonOptions,
  type Functions,
  type Guards,
  isRunnable,
  type Runnable,
  type UserFunction,
} from "./runnable.js";

export const COMMON_RULES: is.Rules = {
  name: is.required(is.name),
  description: is.text,
  input: is.schema,
  output: is.schema,
  guards: is.record({ input: is.func, output: is.func, text: is.func }),
  scopes: is.listOf(is.label),
  checks: is.listOf({ ...is.either(is.func, is.runnable), names: "check" }),
  reworks: is.onlyWith("checks", is.whole(0)),
  cache: is.either(
    is.duration,
    is.record({ for: is.required(is.duration), stale: is.duration, shared: is.flag }),
  ),
  tags: is.listOf(is.label),
  version: is.label,
  examples: is.listOf(is.text),
  bid: is.either(
    is.func,
    is.record({
      confidence: is.required(is.between(0, 1)),
      cost: is.between(0, Number.MAX_SAFE_INTEGER),
      load: is.between(0, 1),
    }),
  ),
};

export const ADMIT: is.Rule = is.record({ tags: is.required(is.listOf(is.label)) });

/** The options that every kind has, without the types of its input and output. */
export interface Shared extends Omit<CommonOptions<unknown, never, never>, "input" | "guards" | "checks"> {
  readonly input?: Schema;
  readonly output?: Schema;
  readonly guards?: Readonly<Partial<Record<keyof Guards, UserFunction>>>;
  readonly checks?: readonly (UserFunction | Runnable)[];
}

/** Checks a constructor's options, and returns the prefix for its error messages. */
export function checked(kind: string, options: unknown, rules: is.Rules): string {
  const named = isObject(options) && typeof options.name === "string";
  const where = named ? `${kind} "${options.name}"` : `This ${kind}`;
  is.checkOptions(where, options, { ...COMMON_RULES, ...rules });
  return where;
}

export function contractOf(where: string, { name, description = "", input, output }: Shared): Contract {
  return {
    name,
    description,
    input: input === undefined ? undefined : jsonSchemaOf(input, "input", `${where}: "input"`),
    output: output === undefined ? undefined : jsonSchemaOf(output, "output", `${where}: "output"`),
    written: output === undefined ? undefined : writtenSideOf(output, `${where}: "output"`),
  };
}

/** Throws unless a model can be shown the schemas that it writes to: this output, and its tools' inputs. */
export function assertShown(
  where: string,
  output: Schema | undefined,
  called: readonly Runnable[] = [],
): void {
  assertShowable(output, `${where}: "output"`);
  for (const { name, code } of called) assertShowable(code.input, `${where}: the "input" of "${name}"`);
}

export function checkPattern(where: string, at: is.Trail, pattern: string): void {
  try {
    compilePattern(pattern);
  } catch (error) {
    throw is.badOption(where, at, `has a pattern that RE2 does not take: ${messageOf(error)}.`);
  }
}

/** What each kind's constructor works out for itself. */
export type OwnSpec = NodeSpec extends infer Kind
  ? Kind extends NodeSpec
    ? Omit<Kind, "functions">
    : never
  : never;

/** Completes a runnable with all that every kind has: its functions, guards, checks and cache. */
export function assemble<Given, Output>(
  options: Shared,
  own: OwnSpec,
  parts: readonly Runnable[],
  ownFunctions: Functions = {},
  { notes = [], ...ownCode }: Pick<Code, "faults" | "notes" | "outOfScope"> = {},
): Runnable<Given, Output> {
  const { checks = [], reworks = 2, guards, input, output, tags, version, examples, bid } = options;
  const where = `${own.kind} "${own.name}"`;
  const rules = checks.filter((check) => typeof check === "function");
  const reviewers = [...new Set(checks.filter(isRunnable))];
  const writer = reviewers.find(({ spec }) => spec.writes);
  if (writer)
    throw is.badOption(
      where,
      ["checks"],
      `is checked by "${writer.name}", which can write. A check only reads.`,
    );
  const functions: Functions = {
    ...ownFunctions,
    bid: typeof bid === "object" ? () => bid : bid,
    "guards.input": guards?.input,
    "guards.output": guards?.output,
    "guards.text": guards?.text,
    ...Object.fromEntries(rules.map((rule, index) => [`checks.${index}`, rule])),
  };
  const reach = reachOf(own, reviewers);
  const spec: NodeSpec = {
    ...own,
    scopes: reach.scopes,
    waits: own.waits || reach.waits,
    functions: Object.keys(functions).filter((name): name is FunctionName => Reflect.get(functions, name)),
    checks:
      checks.length > 0
        ? { rules: rules.length, reviewers: reviewers.map(({ name }) => name), reworks }
        : undefined,
    cache: cachingOf(where, options.cache, own.writes),
    tags,
    version,
  };
  const alike = reviewers.filter(
    (one) => modelSettingsOf(spec) && modelSettingsOf(one.spec)?.model === modelSettingsOf(spec)?.model,
  );
  const hints = alike.map(
    ({ name }) => `${where} is reviewed by "${name}" on the same model, which tends to repeat its mistakes.`,
  );
  const code = { input, output, functions, examples, ...ownCode, notes: [...notes, ...hints] };
  return { name: spec.name, spec, parts: [...parts, ...reviewers], code };
}

function cachingOf(where: string, cache: Shared["cache"], writes: boolean): NodeSpec["cache"] {
  if (cache === undefined) return undefined;
  if (writes) throw is.badOption(where, ["cache"], "can write, so its results cannot be cached.");
  const { for: fresh, stale = 0, shared = false } = typeof cache === "object" ? cache : { for: cache };
  return { forMs: is.millisecondsOf(fresh), staleMs: is.millisecondsOf(stale), shared };
}

/** What a runnable inherits from its parts. It needs the scopes of those that it cannot do without. */
export function reachOf(
  options: Pick<Shared, "scopes">,
  parts: readonly Runnable[],
  needed: readonly Runnable[] = parts,
) {
  return {
    scopes: [...new Set([...(options.scopes ?? []), ...needed.flatMap(({ spec }) => spec.scopes)])].sort(),
    writes: parts.some(({ spec }) => spec.writes),
    waits: parts.some(({ spec }) => spec.waits),
  };
}
