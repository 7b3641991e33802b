import type { Json, JsonSchema } from "./json.js";
import type { NodeSpec } from "./kinds/index.js";

/** All that a run needs to know of its code, as data. A run pins it; functions are bound by name. */
export interface Spec {
  readonly root: string;
  readonly nodes: Readonly<Record<string, NodeSpec>>;
}

export interface Contract {
  readonly name: string;
  readonly description: string;
  readonly input?: JsonSchema;
  /** What its result is to those who read it. */
  readonly output?: JsonSchema;
  /** What is written to give that result, where a default or a transform comes between. See `writtenOutput`. */
  readonly written?: JsonSchema;
}

/** The schema that a model, a remote agent or a person writes to: the output before defaults and transforms. */
export function writtenOutput({ written, output }: Contract): JsonSchema | undefined {
  return written ?? output;
}

export type StepFunction = "input" | "when" | "where" | "items";

/** The names under which a runnable's code keeps its functions, and a spec lists them. */
export type FunctionName =
  | "confirm"
  | ("run" | "endpoint" | "dedupe" | "resource" | "approval" | "summary" | "view" | "bid" | "returns")
  | "instructions"
  | `guards.${"input" | "output" | "text"}`
  | `checks.${number}`
  | `steps.${string}.${StepFunction}`;

export interface Common extends Contract {
  /** What a requester must hold to run this. */
  readonly scopes: readonly string[];
  /** Whether anything at or beneath it can write. */
  readonly writes: boolean;
  /** Whether anything at or beneath it can wait for a person, a signal or a time. */
  readonly waits: boolean;
  /** The functions it had when the run began. Code that lacks one cannot continue the run. */
  readonly functions: readonly FunctionName[];
  readonly limits?: Limits;
  /** The service account whose credential its tools receive. */
  readonly account?: string;
  readonly checks?: Checks;
  readonly cache?: Caching;
  readonly tags?: readonly string[];
  readonly version?: string;
  /** For an agent or a team: the runnables that code runs before its first model call, by the name of their result. */
  readonly lookUps?: Readonly<Record<string, string>>;
  /** For an agent or a team: it has its requester's memory. */
  readonly memory?: true;
}

export interface Checks {
  /** How many rules in code it has. */
  readonly rules: number;
  readonly reviewers: readonly string[];
  /** How often failed work is returned. */
  readonly reworks: number;
}

export interface Caching {
  readonly forMs: number;
  /** For how much longer an entry may stand in for work that has broken down. */
  readonly staleMs: number;
  /** Whether requesters with the same scopes share entries. */
  readonly shared: boolean;
}

export type Effect = "read" | "idempotent" | "once";

export interface Attempts {
  readonly timeoutMs: number;
  readonly retries: number;
}

export interface ModelSettings extends Attempts {
  readonly model: string;
  /** Empty where a function writes them. */
  readonly instructions: string;
  readonly temperature?: number;
  readonly maxOutputTokens: number;
  readonly contextTokens: number;
  /** Writes summaries, and takes over as a budget drains. */
  readonly cheapModel?: string;
}

/** A node of a graph: a step of a flow, or a task of a plan. */
export interface Step {
  readonly id: string;
  readonly node: string;
  readonly needs: readonly string[];
  readonly optional?: boolean;
  readonly description?: string;
  /** A template of references. */
  readonly input?: Json;
  /** Set where the step runs once for each item: a reference to the list, or true if a function gives it. */
  readonly each?: string | true;
  /** A condition: the step is skipped unless it holds. */
  readonly when?: string;
  /** A condition on each item. */
  readonly where?: string;
  /** The needs that it reads item by item. Where one is itself an `each`, the two form a chain. */
  readonly follows?: readonly string[];
  /** Which of its options are functions. */
  readonly functions?: readonly StepFunction[];
  readonly concurrency?: number;
  readonly estimatedSteps?: number;
}

/** Who is asked, for how long, and who is asked next. */
export interface Audience {
  readonly to?: string;
  readonly withinMs?: number;
  readonly escalateTo?: string;
  /** For an approval: why it is needed, in words for whoever decides. */
  readonly reason?: string;
}

export interface Limits {
  /** Input and output tokens, over all model calls beneath. */
  readonly tokens?: number;
  /** US dollars. Every model beneath must have a known price. */
  readonly usd?: number;
  /** A result less certain than this is doubted. */
  readonly confidence?: number;
  /** Tool and model calls in flight at once. */
  readonly concurrency?: number;
  readonly replans?: number;
  /** Plans that a lead may write by choice. Those that follow a failure are replans. */
  readonly rounds?: number;
  /** How many agents and teams may stand above a piece of delegated work. */
  readonly depth?: number;
  /** Tasks in one plan that a model writes. */
  readonly planTasks?: number;
  /** Members that a lead is shown. A team with more has the most relevant picked for each request. */
  readonly shortList?: number;
}

export const DEFAULT_LIMITS: Required<Limits> = {
  tokens: 500_000,
  usd: Number.POSITIVE_INFINITY,
  confidence: 0.7,
  concurrency: 64,
  replans: 2,
  rounds: 6,
  depth: 3,
  planTasks: 200,
  shortList: 24,
};

/** Items in one `each`, and steps in one flow. */
export const MAX_ITEMS = 10_000;

/** Tools that Convoke itself gives an agent. No tool of the user's may take one of these names. */
export const BUILTIN_TOOLS = ["ask_requester", "publish_note", "find_notes", "read_more"] as const;
/** These reach outside the run. One whose name a tool of the user's has is offered under another. */
export const OUTER_TOOLS = [
  "withdraw",
  "search_conversation",
  "hand_over",
  "search_memory",
  "remember",
] as const;
export type OuterTool = (typeof OUTER_TOOLS)[number];
export type BuiltinTool = (typeof BUILTIN_TOOLS)[number] | OuterTool;
export type Builtin = Exclude<BuiltinTool, "ask_requester"> | "reply" | "rules" | "pick" | "auction";

/** Whether the member is a model, which is told its task's description, or code, which sees only the input. */
export function readsDescription(member: { readonly kind: string; readonly remote?: unknown }): boolean {
  return ["agent", "team", "panel", "router"].includes(member.kind) || member.remote !== undefined;
}

/** Whether the member is an agent that can be handed a request in the requester's own words. */
export function readsRequests(member: Contract & { readonly kind: string }): boolean {
  return member.kind === "agent" && (member.input === undefined || member.input.type === "string");
}

export type * from "./kinds/index.js";
