import type { Json, JsonSchema } from "./json.js";
import type { Plan } from "./plan.js";

/** All that a run needs to know of its code, as data. A run pins it; functions are bound by name. */
export interface Spec {
  readonly root: string;
  readonly nodes: Readonly<Record<string, NodeSpec>>;
}

export type NodeSpec = ToolSpec | AgentSpec | FlowSpec | TeamSpec | PanelSpec | RouterSpec | WaitSpec;

export interface Contract {
  readonly name: string;
  readonly description: string;
  readonly input?: JsonSchema;
  /** What its result is to those who read it. */
  readonly output?: JsonSchema;
  /** What is written to give that result, where a default or a transform comes between. See `writtenOutput`. */
  readonly written?: JsonSchema;
}

/** The side of its output that a model, a remote agent or a person must write. */
export function writtenOutput({ written, output }: Contract): JsonSchema | undefined {
  return written ?? output;
}

interface Common extends Contract {
  /** What a requester must hold to run this. */
  readonly scopes: readonly string[];
  /** Whether anything at or beneath it can write. */
  readonly writes: boolean;
  /** Whether anything at or beneath it can wait for a person, a signal or a time. */
  readonly waits: boolean;
  /** The functions it had when the run began. Code that lacks one cannot continue the run. */
  readonly functions: readonly string[];
  readonly limits?: Limits;
  /** The service account whose credential its tools receive. */
  readonly account?: string;
  readonly checks?: Checks;
  readonly cache?: Caching;
  readonly tags?: readonly string[];
  readonly version?: string;
  /** For an agent or a team: the runnables that code runs before its first model call, by the name of their result. */
  readonly lookUps?: Readonly<Record<string, string>>;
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

export interface ToolSpec extends Common, Attempts {
  readonly kind: "tool";
  readonly effect: Effect;
  /** Absent where the tool says nothing, or decides with a function. */
  readonly approval?: Audience | false;
  readonly fallbacks: readonly string[];
  /** Present where the work is done by an agent in another process. */
  readonly remote?: {
    /** How long a task that was accepted for later may take. */
    readonly deadlineMs: number;
    /** It joined through the API, so no process has code for it. */
    readonly registered?: true;
  };
  /** For a remote agent: the work that it must hand back. */
  readonly declines?: string;
  /** Arguments that Convoke fills in. They are not in `input`, so no model is shown them. */
  readonly bind?: Readonly<Record<string, "tenant" | "requester">>;
  /** Arguments that a model may only copy from what it was shown, each with the pattern that finds them there. */
  readonly identifiers?: Readonly<Record<string, string>>;
}

export interface ModelSettings extends Attempts {
  readonly model: string;
  readonly instructions: string;
  readonly temperature?: number;
  readonly maxOutputTokens: number;
  readonly contextTokens: number;
  /** Writes summaries, and takes over as a budget drains. */
  readonly cheapModel?: string;
}

export interface AgentSpec extends Common, ModelSettings {
  readonly kind: "agent";
  readonly tools: readonly string[];
  /** Tools that must have succeeded before its result counts. */
  readonly requires: readonly string[];
  /** The work that it must hand back. */
  readonly declines?: string;
  readonly maxTurns: number;
  /** Present where it may put questions to the requester. */
  readonly questions?: Audience;
  readonly notes?: "read" | "publish" | "both";
  /** How many items of an `each` it may be given in one model call. */
  readonly batch?: number;
}

export interface FlowSpec extends Common {
  readonly kind: "flow";
  readonly steps: readonly Step[];
  /** A step's name, or a template of references. Absent where a function makes the output. */
  readonly returns?: Json;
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
  readonly functions?: readonly ("input" | "when" | "where")[];
  readonly concurrency?: number;
  readonly estimatedSteps?: number;
}

export interface TeamSpec extends Common {
  readonly kind: "team";
  readonly members: readonly string[];
  /** Registered agents with any of these tags are members too. */
  readonly admits?: readonly string[];
  readonly lead?: ModelSettings;
  /** What the lead is told, besides its instructions, only when it plans. */
  readonly planning?: string;
  /** Where there is no lead: the plan that the members' contracts imply, if they imply one. */
  readonly plan?: Plan;
  /** Present where a person reviews each plan that the lead writes. */
  readonly review?: Audience;
  readonly escalation: Audience;
  /** What becomes of an answer that is still doubtful after its redo. */
  readonly onDoubt: "degrade" | "ask";
  readonly planCache: boolean;
  /** The share of requests that skip the lead which should reach the right member. */
  readonly precision?: number;
}

export interface PanelSpec extends Common {
  readonly kind: "panel";
  readonly members: readonly string[];
  readonly decide: "majority" | "unanimous" | "arbiter";
  /** The fields that members must agree on. By default, the whole result. */
  readonly by?: readonly string[];
  readonly arbiter?: string;
  /** 1 where members do not negotiate. */
  readonly rounds: number;
  readonly escalation: Audience;
}

export interface RouterSpec extends Common {
  readonly kind: "router";
  readonly members: readonly string[];
  readonly admits?: readonly string[];
  readonly rules: readonly RoutingRule[];
  readonly precision: number;
  readonly embeddings?: string;
  /** The model that chooses from a short list. */
  readonly chooser?: ModelSettings;
  readonly bidTimeoutMs: number;
  readonly escalation: Audience;
}

/** It applies if any of its conditions holds. */
export interface RoutingRule {
  /** Members' names or tags. */
  readonly to: readonly string[];
  readonly keywords?: readonly string[];
  readonly pattern?: string;
  /** Tags in the request's own `tags` field. */
  readonly tags?: readonly string[];
}

export interface WaitSpec extends Common {
  readonly kind: "wait";
  /** The signal to wait for. Without one it waits for a time: `forMs`, or else its input's `until`. */
  readonly signal?: string;
  /** Present where the run's requester may send the signal. */
  readonly from?: "requester";
  readonly forMs?: number;
  /** How long the signal may take. */
  readonly withinMs?: number;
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
export type BuiltinTool = (typeof BUILTIN_TOOLS)[number];
export type Builtin = Exclude<BuiltinTool, "ask_requester"> | "reply" | "rules" | "pick" | "auction";

/** The runnables that a node names. */
export function partsOf(node: NodeSpec): readonly string[] {
  return [...ownPartsOf(node), ...Object.values(node.lookUps ?? {}), ...(node.checks?.reviewers ?? [])];
}

function ownPartsOf(node: NodeSpec): readonly string[] {
  switch (node.kind) {
    case "tool":
      return node.fallbacks;
    case "agent":
      return node.tools;
    case "team":
    case "router":
      return node.members;
    case "panel":
      return node.arbiter ? [...node.members, node.arbiter] : node.members;
    case "flow":
      return node.steps.map((step) => step.node);
    case "wait":
      return [];
  }
}

/** The settings of the model that a node itself calls, if it calls one. */
export function modelSettingsOf(node: NodeSpec): ModelSettings | undefined {
  if (node.kind === "router") return node.chooser;
  return node.kind === "agent" ? node : node.kind === "team" ? node.lead : undefined;
}

/** Whether the member is a model, which is told its task's description, or code, which sees only the input. */
export function readsDescription(member: { readonly kind: string; readonly remote?: unknown }): boolean {
  return ["agent", "team", "panel", "router"].includes(member.kind) || member.remote !== undefined;
}

/** Whether the member is an agent that can be handed a request in the requester's own words. */
export function readsRequests(member: Contract & { readonly kind: string }): boolean {
  return member.kind === "agent" && (member.input === undefined || member.input.type === "string");
}
