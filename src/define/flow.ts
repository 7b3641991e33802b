import type { Json, JsonObject } from "../core/json.js";
import type { Limits } from "../core/spec.js";
import { checked } from "./common.js";
import { type Draft, finishFlow } from "./flow-spec.js";
import * as is from "./options.js";
import type { Awaitable, CommonOptions, RunContext, Runnable, SchemaOf, UserFunction } from "./runnable.js";

export interface FlowOptions<Given, Input> extends CommonOptions<Given, Input, Json> {
  readonly output?: SchemaOf<unknown>;
  readonly limits?: Limits;
}

/** All that a step's functions see: the flow's input, and the results of the steps that it needs. */
export type Seen<Input, Results, Needs extends keyof Results> = { readonly input: Input } & Pick<
  Results,
  Needs
>;

type Mapper<From, To> = (seen: From, context: RunContext) => Awaitable<To>;
/** A reference such as "$order.parcels", or an object or list that holds some. */
type Template = string | JsonObject | readonly Json[];

export interface StepOptions<From, Needs, Given> {
  readonly needs?: readonly Needs[];
  /** By default: the flow's input, the one result that it needs, or all those results by name. */
  readonly input?: Mapper<From, Given> | Template;
  /** The step is skipped unless this is truthy. */
  readonly when?: Mapper<From, unknown> | string;
  /** If it fails, it is skipped and reported as missing, and the flow goes on. */
  readonly optional?: boolean;
  /** What an agent is told its task is. */
  readonly description?: string;
}

export interface EachOptions<From, Needs, Given, Item>
  extends Omit<StepOptions<From, Needs, Given>, "input"> {
  readonly items: Mapper<From, readonly Item[]> | string;
  /** By default, the item. */
  readonly input?: Mapper<From & { readonly item: Item }, Given> | Template;
  /** How many items may be under way at once. */
  readonly concurrency?: number;
}

type Certain = { readonly when?: undefined; readonly optional?: false };
type With<Results, Name extends string, Result> = Results & { readonly [Key in Name]: Result };

/** Each method gives a new builder and leaves this one as it was. `returns` gives the runnable. */
export class FlowBuilder<Given, Input, Results> {
  constructor(
    private readonly options: FlowOptions<Given, Input>,
    private readonly last?: Draft,
  ) {}

  step<Name extends string, In, Out, Needs extends keyof Results = never>(
    name: Name,
    runnable: Runnable<In, Out>,
    options?: StepOptions<Seen<Input, Results, Needs>, Needs, NoInfer<In>> & Certain,
  ): FlowBuilder<Given, Input, With<Results, Name, Out>>;
  step<Name extends string, In, Out, Needs extends keyof Results = never>(
    name: Name,
    runnable: Runnable<In, Out>,
    options: StepOptions<Seen<Input, Results, Needs>, Needs, NoInfer<In>>,
  ): FlowBuilder<Given, Input, With<Results, Name, Out | undefined>>;
  step(name: string, runnable: Runnable, options: object = {}): unknown {
    return new FlowBuilder(this.options, { name, runnable, options, each: false, before: this.last });
  }

  /** Runs the runnable once for each item, in parallel. An optional item that fails gives null. */
  each<Name extends string, In, Out, Item, Needs extends keyof Results = never>(
    name: Name,
    runnable: Runnable<In, Out>,
    options: EachOptions<Seen<Input, Results, Needs>, Needs, NoInfer<In>, Item> & Certain,
  ): FlowBuilder<Given, Input, With<Results, Name, Out[]>>;
  each<Name extends string, In, Out, Item, Needs extends keyof Results = never>(
    name: Name,
    runnable: Runnable<In, Out>,
    options: EachOptions<Seen<Input, Results, Needs>, Needs, NoInfer<In>, Item>,
  ): FlowBuilder<Given, Input, With<Results, Name, (Out | null)[] | undefined>>;
  each(name: string, runnable: Runnable, options: object): unknown {
    return new FlowBuilder(this.options, { name, runnable, options, each: true, before: this.last });
  }

  /** The flow's output: one step's result, a function of all of them, or a template of references. */
  returns<Name extends keyof Results & string>(step: Name): Runnable<Given, Results[Name]>;
  returns<Out>(output: Mapper<Seen<Input, Results, keyof Results>, Out>): Runnable<Given, Out>;
  returns(template: `$${string}` | JsonObject): Runnable<Given, Json>;
  returns(output: UserFunction | Json): Runnable<Given, unknown> {
    return finishFlow(this.options, this.last, output);
  }
}

export const FLOW_RULES: is.Rules = { limits: is.limits };

export function flow<Given = unknown, Input = Json>(
  options: FlowOptions<Given, Input>,
): FlowBuilder<Given, Input, Record<never, never>> {
  checked("flow", options, FLOW_RULES);
  return new FlowBuilder(options);
}
