import { suggest } from "../core/errors.js";
import { isList, isObject, type Json, type JsonSchema } from "../core/json.js";
import type { Effect, ToolSpec } from "../core/spec.js";
import { assemble, assertShown, checked, checkPattern, contractOf, type OwnSpec, reachOf } from "./common.js";
import * as is from "./options.js";
import type {
  AskOptions,
  Awaitable,
  CommonOptions,
  Duration,
  Functions,
  RunContext,
  Runnable,
  SchemaOf,
} from "./runnable.js";

export interface ToolContext extends RunContext {
  /** The same on every attempt at one write. Pass it on as the idempotency key. */
  readonly key: string;
  /** Aborts on a timeout or a cancel. */
  readonly signal: AbortSignal;
  readonly attempt: number;
  /** The token of the service account that it runs under, if any. */
  readonly credential?: string;
  /** Marks the result as uncertain. Below the threshold, a read is redone once, and writes that use it need approval. */
  doubt(confidence: number, reason: string): void;
}

/** `reason` is shown to the approver, as in "Refunds $749, over the limit of $500." */
export type Approval = boolean | (AskOptions & { readonly reason?: string });
export type Binding = "tenant" | "requester";

/**
 * A type with its literals and tuples widened. TypeScript widens those in what a function returns before it
 * has inferred the schema's type, so holding `run` to them would refuse right code.
 */
type Shape<Value> = unknown extends Value
  ? unknown
  : Value extends string
    ? string
    : Value extends number
      ? number
      : Value extends boolean
        ? boolean
        : Value extends readonly (infer Item)[]
          ? readonly Shape<Item>[]
          : { readonly [Key in keyof Value]: Shape<Value[Key]> };

type ToolFunction<Input, Result> = (input: Input, context: ToolContext) => Awaitable<Result>;

/** `Result` is what `run` gives, and `Accepted` what the output schema takes. As one type, each would widen the other. */
export interface ToolOptions<Given, Input, Result, Output, Bound extends string, Accepted = unknown>
  extends CommonOptions<Given, Input, Output> {
  readonly output?: SchemaOf<Accepted, Output>;
  /** `read` changes nothing. `idempotent` can repeat under one `key`. `once` cannot: a person settles any doubt. */
  readonly effect: Effect;
  readonly run: ToolFunction<Input, Result> & ToolFunction<Input, NoInfer<Shape<Accepted>>>;
  /** The write's business key. One key is written once, across all of a tenant's runs. */
  readonly dedupe?: (input: Input, context: RunContext) => Awaitable<string | number>;
  /** What it writes to. Writes to different resources need not wait for each other. */
  readonly resource?: (input: Input, context: RunContext) => Awaitable<string | number>;
  /** Unless this says otherwise, a `once` tool needs approval whenever a model chose to call it. */
  readonly approval?: Approval | ((input: Input, context: RunContext) => Awaitable<Approval>);
  /** Has the requester say yes to each call, before any approver is asked. A function words what they are shown. */
  readonly confirm?: boolean | ((input: Input, context: RunContext) => Awaitable<string>);
  /** One line on a result, for the chain and for a lead that is replanning. */
  readonly summary?: (output: NoInfer<Output>, context: RunContext) => Awaitable<string>;
  /** What a model is shown of a result. Text is shown as it is. Code and references get the whole result. */
  readonly view?: (output: NoInfer<Output>, context: RunContext) => unknown;
  /** Arguments that an agent may only copy from what it was shown, each with the RE2 pattern that finds them there. */
  readonly identifiers?: Readonly<Record<string, string>>;
  /** Tried in order, with the same input, when its retries are spent. */
  readonly fallbacks?: readonly Runnable[];
  /** Arguments that are always the run's tenant or its requester's id. No model sees or sets them. */
  readonly bind?: Readonly<Record<Bound, Binding>>;
  readonly account?: string;
  readonly timeout?: Duration;
  readonly retries?: number;
}

export const APPROVAL: is.Rule = is.either(is.flag, is.record({ ...is.askOptions.fields, reason: is.text }));

export const TOOL_RULES: is.Rules = {
  effect: is.required(is.oneOf("read", "idempotent", "once")),
  run: is.required(is.func),
  dedupe: is.func,
  resource: is.func,
  approval: is.either(APPROVAL, is.func),
  confirm: is.either(is.flag, is.func),
  summary: is.func,
  view: is.func,
  identifiers: is.mapOf(is.label),
  fallbacks: is.listOf(is.runnable),
  bind: is.mapOf(is.oneOf("tenant", "requester")),
  account: is.name,
  timeout: is.duration,
  retries: is.whole(0),
};

export type Unbound<Given, Bound extends string> = [Bound] extends [never] ? Given : Omit<Given, Bound>;

export function tool<
  Given = unknown,
  Input = Json,
  Result = Json,
  Output = Result,
  Bound extends string = never,
  Accepted = unknown,
>(
  options: ToolOptions<Given, Input, Result, Output, Bound, Accepted>,
): Runnable<Unbound<Given, Bound>, Output> {
  return toolOf(checked("tool", options, TOOL_RULES), options, {}, { run: options.run });
}

/** All that a tool and a remote agent share. `own` and `functions` say how the work gets done. */
export function toolOf<Given, Input, Result, Output, Bound extends string>(
  where: string,
  options: Omit<ToolOptions<Given, Input, Result, Output, Bound>, "run">,
  own: Pick<ToolSpec, "remote" | "declines" | "knowledge">,
  functions: Functions,
): Runnable<Unbound<Given, Bound>, Output> {
  const {
    effect,
    dedupe,
    resource,
    approval,
    summary,
    view,
    identifiers,
    bind,
    account,
    fallbacks = [],
  } = options;
  if (dedupe && effect === "read") {
    throw is.badOption(where, ["dedupe"], 'has "dedupe", but only reads. Remove it, or correct "effect".');
  }
  const reach = reachOf(options, fallbacks);
  if (reach.writes && effect === "read") {
    throw is.badOption(where, ["fallbacks"], "only reads, so it cannot fall back on something that writes.");
  }
  const decides = typeof approval === "function";

  if (own.remote) assertShown(where, options.output);
  const contract = contractOf(where, options);
  for (const [field, pattern] of Object.entries(identifiers ?? {}))
    checkIdentifier(where, contract.input, field, pattern);
  const spec: OwnSpec = {
    kind: "tool",
    ...contract,
    input: bind && contract.input ? without(where, contract.input, Object.keys(bind)) : contract.input,
    ...reach,
    writes: effect !== "read",
    waits: reach.waits || Boolean(approval || options.confirm),
    confirm: options.confirm ? true : undefined,
    effect,
    approval: decides ? undefined : approval && is.audienceOf(approval),
    fallbacks: fallbacks.map(({ name }) => name),
    bind,
    identifiers,
    account,
    timeoutMs: is.millisecondsOf(options.timeout ?? "60s"),
    retries: options.retries ?? 2,
    ...own,
  };
  return assemble(options, spec, fallbacks, {
    ...functions,
    dedupe,
    resource,
    summary,
    view,
    approval: decides ? approval : undefined,
    confirm: typeof options.confirm === "function" ? options.confirm : undefined,
  });
}

function checkIdentifier(where: string, input: JsonSchema | undefined, field: string, pattern: string): void {
  const at = ["identifiers", field];
  const fields = Object.keys(isObject(input?.properties) ? input.properties : {});
  if (!fields.includes(field))
    throw is.badOption(
      where,
      at,
      `has the identifier "${field}", which is not in its input.${suggest(field, fields)}`,
    );
  checkPattern(where, at, pattern);
}

function without(where: string, schema: JsonSchema, fields: readonly string[]): JsonSchema {
  const properties = isObject(schema.properties) ? schema.properties : {};
  const stray = fields.find((field) => !Object.hasOwn(properties, field));
  if (stray !== undefined) {
    const hint = suggest(stray, Object.keys(properties));
    throw is.badOption(where, ["bind", stray], `binds "${stray}", which is not in its input.${hint}`);
  }
  return {
    ...schema,
    properties: Object.fromEntries(Object.entries(properties).filter(([key]) => !fields.includes(key))),
    required: isList(schema.required) ? schema.required.filter((key) => !fields.includes(String(key))) : [],
  };
}
