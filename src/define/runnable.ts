import type { StandardSchemaV1 } from "@standard-schema/spec";
import { isObject, type Json, type JsonObject } from "../core/json.js";
import type { FunctionName, NodeSpec } from "../core/spec.js";
import type { Requester } from "../core/state.js";
import type { Folder } from "../knowledge/settings.js";
import type { Bid } from "../routing/auction.js";
import type { Schema } from "../schemas/schema.js";
import type { Destination } from "./endpoint.js";

/** A tool, agent, flow, team or wait. Any of them can be started, or be a part of any other. */
export interface Runnable<Input = never, Output = unknown> {
  readonly name: string;
  readonly spec: NodeSpec;
  /** The runnables that its spec names. */
  readonly parts: readonly Runnable[];
  readonly code: Code;
  /** Never present: it only carries the types. */
  readonly types?: (input: Input) => Output;
}

/** The parts of a runnable that cannot be stored, such as its functions. */
export interface Code {
  readonly input?: Schema;
  readonly output?: Schema;
  readonly functions: Functions;
  /** Why it cannot run unless it is handed a plan. */
  readonly faults?: readonly string[];
  /** Why it cannot run at all. This is an error only for what uses it. */
  readonly unusable?: string;
  /** Where its work is sent, which its functions' source does not show. It may hold keys: only a digest is stored. */
  readonly target?: object;
  /** What a `knowledge()` tool searches. */
  readonly folder?: Folder;
  /** What `check` should mention, though nothing is wrong. */
  readonly notes?: readonly string[];
  /** Lets go of what it holds open, when an app that has it closes. */
  readonly close?: () => Promise<void>;
  /** Requests that a router learns to send to it. */
  readonly examples?: readonly string[];
  /** Requests that a router's classifier learns to send to nobody. */
  readonly outOfScope?: readonly string[];
}

export type Functions = { readonly [Name in FunctionName]?: UserFunction } & {
  /** A remote agent's. It is a function so that printing the runnable shows no secret. */
  readonly endpoint?: () => Destination & { readonly formatStyle?: string };
};

export type UserFunction = (value: never, context: never) => unknown;
export type Awaitable<T> = T | Promise<T>;

/** A Standard Schema, such as Zod's, or a plain JSON Schema. */
export type SchemaOf<Given, Checked = Given> =
  | StandardSchemaV1<Given, Checked>
  | { readonly [keyword: string]: unknown; readonly "~standard"?: undefined };

/** Milliseconds, or text such as "15s", "10m", "48h" or "7d". */
export type Duration = number | string;

/** What every function of a runnable is told. No model can change any of it. */
export interface RunContext {
  readonly run: string;
  readonly path: string;
  readonly tenant: string;
  readonly requester?: Requester;
  /** What the run was started with as `context`, or else an empty object. */
  readonly context: JsonObject;
  /** The text of an attached file, by its handle or name. It refuses one that could not be read. */
  file(handle: string): { readonly name: string; readonly text: string; readonly title?: string };
}

/** A system prompt, or a function that writes one when a task begins. */
export type Instructions =
  string | ((run: Pick<RunContext, "context" | "requester" | "tenant">) => Awaitable<string>);

/** Each returns the value to go on with, or nothing to leave it as it is. `refuse` blocks it. */
export interface Guards<Input = Json, Output = Json> {
  readonly input?: (input: Input, context: RunContext) => Awaitable<Input | undefined>;
  readonly output?: (output: Output, context: RunContext) => Awaitable<Output | undefined>;
  /** For text that enters beside the input: files, earlier turns and answers. By default the input guard sees it. */
  readonly text?: (text: string, context: RunContext) => Awaitable<string | undefined>;
}

/** Who is asked, how long they have, and who is asked if they do not decide. */
export interface AskOptions {
  readonly to?: string;
  readonly within?: Duration;
  readonly escalateTo?: string;
}

/** Passes with true or nothing. Fails with false, or with its reasons. */
export type Rule<Input, Output> = (
  output: Output,
  context: RunContext & { readonly input: Input },
) => Awaitable<boolean | string | readonly string[] | undefined>;

export interface CacheOptions {
  readonly for: Duration;
  /** For how much longer an entry may stand in, marked as stale, when the work breaks down. */
  readonly stale?: Duration;
  /** Lets requesters with the same scopes share entries. Set it only if results do not depend on who asks. */
  readonly shared?: boolean;
}

export interface CommonOptions<Given, Input, Output> {
  readonly name: string;
  /** One line. It is all that a lead, or an agent that has this as a tool, is told of its purpose. */
  readonly description?: string;
  readonly input?: SchemaOf<Given, Input>;
  readonly guards?: Guards<NoInfer<Input>, NoInfer<Output>>;
  /** What a requester must hold, beyond what its parts need. */
  readonly scopes?: readonly string[];
  /** Rules in code, and reviewers. Work that fails one is returned with the reasons. */
  readonly checks?: readonly (Rule<NoInfer<Input>, NoInfer<Output>> | Runnable)[];
  /** How often work is returned before it fails. 2 by default. */
  readonly reworks?: number;
  /** Only for what cannot write. */
  readonly cache?: Duration | CacheOptions;
  readonly tags?: readonly string[];
  readonly version?: string;
  /** Requests that it is the right one for. A router learns from them. */
  readonly examples?: readonly string[];
  /** What it offers in an auction. A function may return nothing, to stay out. */
  readonly bid?: Bid | ((request: Json, context: RunContext) => Awaitable<Bid | undefined>);
}

/** By shape, since a project and the CLI may each have loaded their own copy of the package. */
export function isRunnable(value: unknown): value is Runnable {
  return isObject(value) && isObject(value.spec) && isObject(value.code) && Array.isArray(value.parts);
}
