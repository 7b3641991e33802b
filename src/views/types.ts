import type { Lack } from "../core/endings.js";
import type { Failure } from "../core/errors.js";
import type { Json, JsonSchema } from "../core/json.js";
import type { Routing } from "../core/kinds/router/picks.js";
import type { Message, ReplyPart, Shown, ToolOffer } from "../core/model.js";
import type { Plan } from "../core/plan.js";
import type { AskKind, Decision } from "../core/policy/asks.js";
import type { Rejection } from "../core/policy/rejections.js";
import type { PlanSource, RunStatus, TaskKind, Usage } from "../core/state.js";
import type { Sender, Stopped } from "../core/thread/earlier.js";

export type Outcome<Output = Json> = Standing<Output> &
  (
    | { readonly status: "done"; readonly output: Output }
    | { readonly status: "failed"; readonly error: Failure }
    | { readonly status: Exclude<RunStatus, "running" | "done" | "failed"> }
  );

interface Standing<Output> {
  readonly id: string;
  readonly output?: Output;
  readonly error?: Failure;
  readonly asks: readonly Ask[];
  /** Signals and times that the run is waiting for. */
  readonly waits: readonly Waiting[];
  /** Work that was asked for and left undone, and optional work that failed. */
  readonly missing: readonly Missing[];
  /** The writes that were made, in the order in which they ended. */
  readonly writes: readonly Write[];
  /** Who did what: the tasks of every plan and of the outermost flow, in the order they began. */
  readonly chain: readonly Link[];
  /** Of the output. It is never higher than that of anything it rests on. */
  readonly confidence?: number;
  /** The paths of the links in the chain that the output rests on. */
  readonly sources: readonly string[];
  /** The passages that the output cites. Present if a `knowledge()` tool found any. */
  readonly citations?: readonly Citation[];
  /** The doubtful or stale results that the output rests on. */
  readonly doubts: readonly Doubt[];
  readonly dissent: readonly Dissent[];
  readonly alerts: readonly { readonly path: string; readonly code: string; readonly message: string }[];
  /** Present where a later message, or staff, stopped this turn of a thread. */
  readonly stopped?: Stopped;
  readonly usage: Usage;
}

export interface Citation {
  readonly source: string;
  /** Of the search that found it. */
  readonly path: string;
  /** Left out beneath an output guard, and for a requester. */
  readonly text?: string;
}

export interface Doubt {
  readonly path: string;
  readonly member: string;
  readonly confidence: number;
  readonly reason: string;
}

/** A panel member's last proposal, where the panel decided otherwise. */
export interface Dissent {
  readonly path: string;
  readonly panel: string;
  readonly member: string;
  readonly proposal: Json;
}

export interface Ask {
  readonly id: string;
  readonly kind: AskKind;
  readonly run: string;
  readonly path: string;
  readonly thread?: string;
  /** In the inbox: the latest of what was said in its thread after its request, oldest first. */
  readonly saidSince?: readonly ThreadMessage[];
  readonly requester?: string;
  /** A worker asked for its run, so the request in its `context` is not the requester's own. */
  readonly delegated?: true;
  /** The tool, agent or team that it concerns. */
  readonly subject: string;
  /** What is being asked and why, for a person to read. */
  readonly message: string;
  /** What a decision applies to: a tool's arguments, or a plan. */
  readonly input?: Json;
  /** The run's request, and the goal and task that led here. */
  readonly context: { readonly request: string; readonly goal?: string; readonly task?: string };
  /** What `answer` takes, where this kind of ask can be answered. */
  readonly schema?: JsonSchema;
  readonly to?: string;
  readonly escalateTo?: string;
  /** Times are ISO 8601, in UTC. */
  readonly openedAt: string;
  readonly expiresAt?: string;
  /** Present where a person has already said no to this, or to something like it. Oldest first. */
  readonly rejections?: readonly EarlierRejection[];
}

export interface ThreadMessage {
  /** Its number in the thread, counting from 1. */
  readonly seq: number;
  readonly from: Sender;
  /** The requester's id, the runnable's name, or the member of staff. */
  readonly by: string;
  readonly text: string;
  readonly at: string;
  /** The run that it began, or that it belongs to. */
  readonly run?: string;
  /** The question or confirmation that it puts, or answers. */
  readonly ask?: string;
}

export interface EarlierRejection extends Omit<Rejection, "at"> {
  readonly at: string;
}

export interface Waiting {
  readonly path: string;
  readonly signal?: string;
  /** The remote agent that is to call back. */
  readonly remote?: string;
  readonly until?: string;
}

export interface Missing extends Omit<Lack, "message"> {
  readonly message: string;
}

export interface Write {
  readonly path: string;
  readonly tool: string;
  /** What it really ran with, less its bound arguments. Like `summary`, it is withheld beneath an output guard. */
  readonly input?: Json;
  readonly summary?: string;
  /** The approver who changed its arguments. */
  readonly editedBy?: string;
  /** An earlier run had made it, under the same business key. */
  readonly replayed?: true;
}

export interface Link {
  readonly path: string;
  readonly task: string;
  readonly member: string;
  readonly status: TaskStatus;
  readonly summary: string;
  readonly confidence?: number;
}

export type TaskStatus = "queued" | "running" | "waiting" | "done" | "failed" | "skipped" | "cancelled";

export interface TaskView {
  readonly path: string;
  readonly parent?: string;
  /** The last part of the path. */
  readonly id: string;
  readonly kind: TaskKind;
  /** The tool, agent, flow or team; for a model call or a plan, the one it belongs to. */
  readonly name: string;
  readonly description?: string;
  readonly status: TaskStatus;
  readonly attempts: number;
  readonly startedAt: string;
  /** Once it has ended. */
  readonly ms?: number;
  /** Its own and that of everything beneath it. */
  readonly usage: Usage;
  readonly input?: Json;
  readonly output?: Json;
  readonly summary?: string;
  readonly confidence?: number;
  /** Why it failed or was skipped; while it is being retried, the last failure. */
  readonly error?: Failure;
  /** Set where a write was not repeated, and its recorded result was used. */
  readonly replayed?: true;
  /** What a model call had streamed when it was cancelled. */
  readonly partialText?: string;
  /** The ids of the steps beside it that it depends on. */
  readonly needs: readonly string[];
  /** The paths of the tasks whose results its own rests on directly. */
  readonly restsOn: readonly string[];
  /** Why it is not certain of its own result. */
  readonly doubt?: string;
  /** Set where its confidence is below the threshold, be that its own doing or inherited. */
  readonly doubtful?: true;
  readonly cached?: true;
  readonly stale?: true;
  readonly redone?: true;
  /** It came from a recording or a stub, and nothing was called. */
  readonly rehearsed?: true;
  /** For a model call: who answered, the version of its system prompt, and what it was shown. */
  readonly model?: string;
  readonly promptVersion?: string;
  readonly manifest?: readonly Shown[];
  /** For a router: its decision, all whom it could have chosen, and what a person said afterwards. */
  readonly routing?: Omit<Routing, "reason"> & {
    readonly reason: string;
    readonly choices: readonly string[];
    readonly corrected?: { readonly member: string; readonly by: string };
  };
  readonly decisions: readonly DecisionView[];
}

export interface DecisionView extends Pick<Decision, "verdict" | "by" | "reason"> {
  readonly ask: string;
  readonly kind: AskKind;
  readonly at: string;
}

export interface PlanView {
  readonly path: string;
  readonly source: PlanSource;
  readonly plan: Plan;
  /** What was mended without a model. */
  readonly repairs: readonly string[];
  /** Rough, and made before it ran. */
  readonly estimate: { readonly tokens: number };
  /** For a plan from the cache. */
  readonly template?: string;
}

/** A run in full. Its tasks are in tree order: each is followed by those beneath it. */
export interface Trace extends Omit<Outcome, "status"> {
  readonly name: string;
  readonly status: RunStatus;
  readonly input: Json;
  readonly startedAt: string;
  /** The number of the last event that it reflects. */
  readonly seq: number;
  readonly plans: readonly PlanView[];
  readonly tasks: readonly TaskView[];
}

export interface RunSummary {
  readonly id: string;
  readonly name: string;
  readonly status: RunStatus;
  /** The start of its input. */
  readonly request: string;
  readonly requester?: string;
  readonly thread?: string;
  /** Present once it has ended, where a later message or staff stopped it. */
  readonly stopped?: Pick<Stopped, "why">;
  readonly startedAt: string;
  readonly updatedAt: string;
  readonly usage: Usage;
}

/**
 * What `watch` yields. A task is reported after its parent, and again whenever it changes. An update with a `seq` is
 * the last for that event, so watching `after` it misses nothing.
 */
export type Update<Output = Json> = { readonly seq?: number } & (
  | { readonly type: "task"; readonly task: TaskView }
  | ({ readonly type: "plan" } & PlanView)
  /** More of a model call's text, to go at `offset`. A higher `attempt` starts the text over. */
  | {
      readonly type: "text";
      readonly path: string;
      readonly attempt: number;
      readonly offset: number;
      readonly text: string;
    }
  | { readonly type: "ask"; readonly ask: Ask }
  /** Always the last. */
  | { readonly type: "outcome"; readonly outcome: Outcome<Output> }
);

/** One commit of a run's journal. */
export interface Moment {
  readonly seq: number;
  readonly at: string;
  readonly events: readonly { readonly type: string; readonly path?: string }[];
}

/** What a model call was sent, or else why that cannot be shown. Either way it has the reply, if there was one. */
export type PromptView = { readonly reply?: readonly ReplyPart[] } & (
  | {
      readonly unavailable?: undefined;
      readonly system: string;
      readonly messages: readonly Message<{ readonly text: string }>[];
      readonly tools: readonly ToolOffer[];
    }
  /** It was never sent, its wording has changed since, or its reply was kept from a run with another prompt. */
  | { readonly unavailable: "unsent" | "changed" | "kept"; readonly reason: string }
);

export interface Cost {
  readonly key: string;
  readonly modelCalls: number;
  readonly inputTokens: number;
  readonly outputTokens: number;
  readonly cachedTokens: number;
  readonly reasoningTokens: number;
  /** Null where any of the calls had no known price. */
  readonly usd: number | null;
}

/** Counts of runs that ended. Durations include time spent waiting for people. */
export interface Tally {
  readonly runs: number;
  readonly done: number;
  readonly failed: number;
  readonly cancelled: number;
  readonly firstTry: number;
  readonly replanned: number;
  readonly intervened: number;
  readonly p50Ms: number;
  readonly p95Ms: number;
}

export interface Overview {
  readonly days: readonly (Tally & { readonly day: string })[];
  readonly total: Tally;
}

/** A plan that succeeded, and holds no value from its request. */
export interface Template {
  readonly id: string;
  readonly team: string;
  readonly plan: Plan;
  /** Only on a retired template: the fields of `$input` that stand where its request's values were. */
  readonly input?: JsonSchema;
  readonly writes: boolean;
  /** "proposed" while it has a wording that nobody has accepted. A "retired" one is from an older store, and is never reused. */
  readonly status: "proposed" | "in-use" | "retired";
  /** `planned` counts the times that the lead wrote this plan for that wording. */
  readonly wordings: readonly {
    readonly id: string;
    readonly text: string;
    readonly planned: number;
    readonly acceptedBy?: string;
  }[];
  readonly reused: number;
  /** Tokens of planning: those saved so far, and those spent on wordings that await acceptance. */
  readonly saved: number;
  readonly wouldSave: number;
}

/** How a member, or a chain of two, has lately done for a router or team. Old results count for less. */
export interface RecordView {
  readonly for: string;
  readonly member: string;
  readonly isChain: boolean;
  readonly good: number;
  readonly bad: number;
  readonly chance: number;
  readonly weak: boolean;
  /** The requesters in whose own runs alone it is weak. */
  readonly weakFor?: readonly string[];
}
