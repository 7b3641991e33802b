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

export interface FlowContext extends RunContext {
  /** What a step really ran with, which an approver may have edited. Nothing if it was not run. */
  inputOf(step: string): Json | undefined;
}

type Mapper<From, To> = (seen: From, context: FlowContext) => Awaitable<To>;
/** A reference such as "$order.parcels", or an object or list that holds some. */
type Template = string | JsonObject | readonly Json[];

export interface StepOptions<From, Needs, Given> {
  readonly needs?: readonly Needs[];
  /** By default: the flow's input, the one result that it needs, or all those results by name. */
  readonly input?: Mapper<From, Given> | Template;
  /** The step is skipped unless this is truthy. A reference may have "!" in front. */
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
  /** Only the items for which this is truthy are worked on. The others leave nothing in the result. */
  readonly where?: Mapper<From & { readonly item: Item }, unknown> | string;
  /** How many items may be under way at once. */
  readonly concurrency?: number;
}

/** `Own` is what an item has so far: `item`, and its own result from each earlier step of its chain. */
export interface ChainOptions<From, Needs, Given, Follows, Own>
  extends Omit<EachOptions<From, Needs, Given, unknown>, "items" | "input" | "where"> {
  /** The `each` or `chain` step whose items it takes up. */
  readonly follows: Follows;
  /** By default, the item's result from that step. */
  readonly input?: Mapper<From & Own, Given> | Template;
  readonly where?: Mapper<From & Own, unknown> | string;
}

type Certain = { readonly when?: undefined; readonly optional?: false };
type With<Results, Name extends string, Result> = Results & { readonly [Key in Name]: Result };

/** Each method gives a new builder and leaves this one as it was. `returns` gives the runnable. */
export class FlowBuilder<Given, Input, Results, Chains = Record<never, never>> {
  constructor(
    private readonly options: FlowOptions<Given, Input>,
    private readonly last?: Draft,
  ) {}

  step<Name extends string, In, Out, Needs extends keyof Results = never>(
    name: Name,
    runnable: Runnable<In, Out>,
    options?: StepOptions<Seen<Input, Results, Needs>, Needs, NoInfer<In>> & Certain,
  ): FlowBuilder<Given, Input, With<Results, Name, Out>, Chains>;
  step<Name extends string, In, Out, Needs extends keyof Results = never>(
    name: Name,
    runnable: Runnable<In, Out>,
    options: StepOptions<Seen<Input, Results, Needs>, Needs, NoInfer<In>>,
  ): FlowBuilder<Given, Input, With<Results, Name, Out | undefined>, Chains>;
  step(name: string, runnable: Runnable, options: object = {}): unknown {
    return new FlowBuilder(this.options, { name, runnable, options, method: "step", before: this.last });
  }

  /** Runs the runnable once for each item, in parallel. An optional item that fails gives null. */
  each<Name extends string, In, Out, Item, Needs extends keyof Results = never>(
    name: Name,
    runnable: Runnable<In, Out>,
    options: EachOptions<Seen<Input, Results, Needs>, Needs, NoInfer<In>, Item> & Certain,
  ): FlowBuilder<
    Given,
    Input,
    With<Results, Name, Out[]>,
    With<Chains, Name, With<{ readonly item: Item }, Name, Out>>
  >;
  each<Name extends string, In, Out, Item, Needs extends keyof Results = never>(
    name: Name,
    runnable: Runnable<In, Out>,
    options: EachOptions<Seen<Input, Results, Needs>, Needs, NoInfer<In>, Item>,
  ): FlowBuilder<
    Given,
    Input,
    With<Results, Name, (Out | null)[] | undefined>,
    With<Chains, Name, With<{ readonly item: Item }, Name, Out>>
  >;
  each(name: string, runnable: Runnable, options: object): unknown {
    return new FlowBuilder(this.options, { name, runnable, options, method: "each", before: this.last });
  }

  /** A further step for each item of an `each`. An item moves on as soon as its own earlier step is done. */
  chain<
    Name extends string,
    In,
    Out,
    Follows extends keyof Chains & keyof Results,
    Needs extends keyof Results = never,
  >(
    name: Name,
    runnable: Runnable<In, Out>,
    options: ChainOptions<Seen<Input, Results, Needs>, Needs, NoInfer<In>, Follows, Chains[Follows]> &
      Certain,
  ): FlowBuilder<
    Given,
    Input,
    With<Results, Name, Out[] | Extract<Results[Follows], undefined>>,
    With<Chains, Name, With<Chains[Follows], Name, Out>>
  >;
  chain<Name extends string, In, Out, Follows extends keyof Chains, Needs extends keyof Results = never>(
    name: Name,
    runnable: Runnable<In, Out>,
    options: ChainOptions<Seen<Input, Results, Needs>, Needs, NoInfer<In>, Follows, Chains[Follows]>,
  ): FlowBuilder<
    Given,
    Input,
    With<Results, Name, (Out | null)[] | undefined>,
    With<Chains, Name, With<Chains[Follows], Name, Out>>
  >;
  chain(name: string, runnable: Runnable, options: object): unknown {
    return new FlowBuilder(this.options, { name, runnable, options, method: "chain", before: this.last });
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
