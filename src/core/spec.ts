import type { Json, JsonSchema } from "./json.js";
import type { Plan } from "./plan.js";

/** All that a run needs to know of its code, as data. A run pins it; functions are bound by name. */
export interface Spec {
  readonly root: string;
  readonly nodes: Readonly<Record<string, NodeSpec>>;
}

export type NodeSpec = ToolSpec | AgentSpec | FlowSpec | TeamSpec | WaitSpec;

export interface Contract {
  readonly name: string;
  readonly description: string;
  readonly input?: JsonSchema;
  readonly output?: JsonSchema;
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
  /** Arguments that Convoke fills in. They are not in `input`, so no model is shown them. */
  readonly bind?: Readonly<Record<string, "tenant" | "requester">>;
}

export interface ModelSettings extends Attempts {
  readonly model: string;
  readonly instructions: string;
  readonly temperature?: number;
  readonly maxOutputTokens: number;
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
  /** A reference: the step runs if it leads to a truthy value. */
  readonly when?: string;
  /** Which of `input` and `when` are functions. */
  readonly functions?: readonly ("input" | "when")[];
  readonly concurrency?: number;
}

export interface TeamSpec extends Common {
  readonly kind: "team";
  readonly members: readonly string[];
  readonly lead?: ModelSettings;
  /** Where there is no lead: the plan that the members' contracts imply, if they imply one. */
  readonly plan?: Plan;
  /** Present where a person reviews each plan that the lead writes. */
  readonly review?: Audience;
  readonly escalation: Audience;
}

export interface WaitSpec extends Common {
  readonly kind: "wait";
  /** The signal to wait for. Without one it waits for a time: `forMs`, or else its input's `until`. */
  readonly signal?: string;
  readonly forMs?: number;
  /** How long the signal may take. */
  readonly withinMs?: number;
}

/** Who is asked, for how long, and who is asked next. */
export interface Audience {
  readonly to?: string;
  readonly withinMs?: number;
  readonly escalateTo?: string;
}

export interface Limits {
  /** Input and output tokens, over all model calls beneath. */
  readonly tokens?: number;
  /** Tool and model calls in flight at once. */
  readonly concurrency?: number;
  readonly replans?: number;
  /** How many agents and teams may stand above a piece of delegated work. */
  readonly depth?: number;
  /** Tasks in one plan that a model writes. */
  readonly planTasks?: number;
}

export const DEFAULT_LIMITS: Required<Limits> = {
  tokens: 500_000,
  concurrency: 64,
  replans: 2,
  depth: 3,
  planTasks: 200,
};

/** Items in one `each`, and steps in one flow. */
export const MAX_ITEMS = 10_000;

/** What an agent calls to put a question to the requester. */
export const QUESTION_TOOL = "ask_requester";
