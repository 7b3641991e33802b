import type { Failure } from "./errors.js";
import type { Rewritten } from "./framing.js";
import type { Json, JsonObject, JsonSchema } from "./json.js";
import type { Routing, StageResult } from "./kinds/router/picks.js";
import type { Allowance, CallUsage, ModelReply, Price, Quote, Shown } from "./model.js";
import type { Plan } from "./plan.js";
import type { AskKind, Verdict } from "./policy/asks.js";
import type { Economy } from "./policy/budget.js";
import type { Rejection } from "./policy/rejections.js";
import type { Rehearsal } from "./recording.js";
import type { Audience, Builtin, BuiltinTool, Limits, NodeSpec } from "./spec.js";
import type { Instant, ModelRole, PlanSource, Requester } from "./state.js";
import type { Earlier, Exchange, Stopped, Unfinished } from "./thread/earlier.js";
import type { Recalled } from "./thread/memory.js";
import type { Words } from "./words/say.js";

/** The journal's events, and so the stored format. Users' data goes only in `value`, which the store deduplicates. */
export type Event = RunEvent | TaskEvent;

export type RunEvent =
  | RunStarted
  /** Nothing can move until a person, a signal or a distant time. Any later event ends that. */
  | { type: "run.parked" }
  | { type: "run.blocked"; failure: Failure }
  | { type: "run.unblocked" }
  /** The store was put back from a backup, so any write that is not recorded may have been made since. */
  | { type: "run.restored" }
  /** `value` is its text, unless it could not be read. */
  | { type: "file.attached"; name: string; value?: string; title?: string; unread?: string }
  /** Agents from the registry, whose contracts the run pins from here on. */
  | { type: "nodes.added"; nodes: readonly NodeSpec[] }
  | { type: "signal.received"; name: string; value: Json; by?: string };

export type TaskEvent = { path: string } & (
  | TaskCreated
  | TaskPrepared
  /** With `reserves`, it also reserves the model call's first request, under this event's number. */
  | { type: "attempt.started"; maxOutputTokens?: number; reserves?: true }
  | ({ type: "attempt.failed" } & Settlement & FailedAttempt)
  /** Reserves any other provider request: an embedding, a resend, or a request of a delegated run (`below`). */
  | { type: "call.reserved"; id: string; quote: Quote; below?: true }
  /** A request that was queued is now being sent, and may be billed. */
  | { type: "call.sent"; id: string; maxOutputTokens: number }
  /** `usageBelow` is a delegated run's spending. It is kept apart because that run enters it in the ledger. */
  | ({ type: "call.settled"; settles: string; below?: true; usageBelow?: CallUsage } & Settlement)
  /** The task's worker has asked for the run of this id. */
  | { type: "work.delegated"; run: string }
  /** Its worker vanished before recording a result. */
  | { type: "attempt.lost" }
  /** A remote agent will call back. `at` names the replica. */
  | { type: "attempt.accepted"; at: string; until: Instant }
  /** Its result came to a process that lacks the tool's code, and waits outside the journal to be checked. */
  | { type: "attempt.returned" }
  /** The write was not sent, because its thread has a message that nobody has read. */
  | { type: "attempt.held" }
  /** It may be attempted again. With `unread`, no model will read the thread up to that message, so a person must. */
  | { type: "hold.lifted"; unread?: number }
  | { type: "retry.scheduled"; until: Instant }
  /** For the root. `request` is its input, together with that of the turns that it replaces. */
  | { type: "thread.read"; value: { earlier: Earlier; request?: Json } }
  /** No further attempt is made at this write: by a retry, a fallback or a repeat. The task may have ended. */
  | { type: "call.withdrawn"; reason: string }
  /** For the root: the run begins no further write. */
  | ({ type: "turn.stopped" } & Stopped)
  /** What came of an attempt after it had been given up: timed out, cancelled or taken over. */
  | ({ type: "attempt.landed"; text?: string } & Settlement & Partial<Report>)
  | ({ type: "model.replied"; reading: Reading; value?: Json; rehearsed?: true } & ModelReply & Settlement)
  /** A branch has its output, which user code has yet to check. */
  | { type: "task.concluded"; value?: Json; summary?: Words }
  /** Its result is doubtful, so it runs again. The first result is the fallback if the redo fails. */
  | ({ type: "task.redone" } & Report)
  /** An expired cache entry is the fallback if the work breaks down. */
  | ({ type: "task.covered" } & Report)
  /** A model call does not fit its budget, and is prepared again with a cheaper model or less context. */
  | { type: "task.economised" }
  /** What a task's `instructions` gave, where those are a function. */
  | { type: "instructions.written"; value: string }
  /** What an agent or a team is told of its requester's memory. Null where this run may not use it. */
  | { type: "memory.recalled"; value: Recalled | null }
  /** What tools' `view`s made of the results that a model call is about to be shown, by their tasks' paths. */
  | { type: "views.taken"; value: JsonObject }
  /** The short list of members that a lead's call is shown. */
  | { type: "members.offered"; members: readonly string[] }
  /** The lead is not asked for a first plan: a template fits, or else the classifier has named a member. */
  | { type: "plan.recalled"; plan: Plan; template?: string }
  /** Advice for the lead: pairs of members that have lately worked well, and pairs that often needed a replan. */
  | { type: "lead.advised"; reliable: readonly string[]; fragile: readonly string[] }
  | { type: "route.chosen"; routing: Routing }
  /** A person names the right member. The run is unchanged, and the router learns from it. */
  | { type: "route.corrected"; member: string; by: string }
  | { type: "alert.raised"; code: string; message: Words }
  | TaskDone
  | { type: "task.failed"; failure: Failure }
  | { type: "task.skipped"; failure?: Failure }
  /** Start nothing more beneath this task. With `abort`, end what is in flight too. */
  | { type: "task.stopped"; abort?: true; by?: string; withAsker?: true }
  | { type: "task.cancelled" }
  | { type: "task.reopened" }
  | AskOpened
  | { type: "ask.escalated"; to: string; expiresAt: Instant }
  | AskClosed
);

export interface AskClosed {
  type: "ask.closed";
  verdict: Verdict;
  by?: string;
  reason?: string;
  value?: Json;
  /** Present where the decision is also a message in the run's thread. `id` is its sender's, to recognise a repeat. */
  said?: { readonly id?: string; readonly text?: string };
}

/** Ends a reservation. Without `usage`, the request cost nothing. */
export interface Settlement {
  settles?: string;
  usage?: CallUsage;
}

/** The task, in the run with this id, whose worker delegated a run. */
export interface Asker {
  readonly run: string;
  readonly path: string;
}

export interface RunStarted {
  type: "run.started";
  /** Unique across tenants and stores, unlike `id`, which the caller may choose. */
  key: string;
  id: string;
  tenant: string;
  requester?: Requester;
  context?: JsonObject;
  /** The date of the request, in the requester's time zone. Without it, models are told no date. */
  asked?: { readonly date: string; readonly timeZone: string };
  limits?: Limits;
  /** A checked plan that the caller supplied for the root team. */
  plan?: Plan;
  /** The run ends with the plan as its output, and carries none of it out. */
  planOnly?: true;
  cheapModel?: string;
  thread?: string;
  /** Present where a remote agent asked for this work. `trail` has a digest of each request above it. */
  chain?: {
    readonly id: string;
    readonly depth: number;
    readonly trail: readonly string[];
    /** The tasks whose budgets it spends from, the nearest first. */
    readonly above?: readonly Asker[];
  };
  /** Earlier requests and answers, oldest first, where the caller keeps the conversation. */
  history?: readonly Exchange[];
  /** Its caller has kept the requester's memory out of it. */
  memory?: false;
  /** Its tenant has a daily budget. */
  metered?: true;
  /** Webhooks are to hear of its asks and its end. */
  notifies?: true;
  /** Nothing is to be learned from it. */
  forgets?: true;
  rehearsal?: Rehearsal;
}

export type TaskCreated = { type: "task.created" } & NewTask;

export type NewTask = { value?: Json; given?: Json } & (
  | { kind?: undefined; node: string; lookUp?: string }
  | { kind: "each"; node: string }
  | { kind: "model"; role: ModelRole }
  | { kind: "question" }
  | { kind: "builtin"; builtin: Builtin }
  | {
      kind: "plan";
      plan: Plan;
      source: PlanSource;
      repairs?: readonly string[];
      redo?: { task: string; reason: string };
    }
);

/** What user code said about a task before it began. */
export interface TaskPrepared {
  type: "task.prepared";
  /** The checked input. */
  value?: Json;
  /** The input as it was given, where a schema turns it into something that cannot be given again. */
  given?: Json;
  businessKey?: string;
  resource?: string;
  approval?: Audience | false;
  /** What the requester must say yes to. */
  confirm?: string;
  /** What people said to the same call in the requester's other runs. */
  rejectedElsewhere?: readonly Rejection[];
  cacheKey?: string;
  /** The member has lately failed more often than not at this kind of request. */
  weak?: true;
  /** The thread's history and the plan's text, where its guard changed them. */
  rewritten?: Rewritten;
  call?: CallPlan;
}

/** A model call, as it is to be made. */
export interface CallPlan {
  model: string;
  economy: Economy;
  /** The model is not trusted with native tool calls, and writes its turn as JSON under a schema. */
  constrained?: true;
  /** No fewer tokens than its prompt will take. */
  inputBound: number;
  promptBytes: number;
  /** A digest of its system prompt. */
  promptVersion: string;
  /** A digest of all that it is sent. */
  promptDigest: string;
  price?: Price;
  allowance?: Allowance;
  /** It is not sent as soon as it starts: it waits for a turn or another budget, or its reply is recorded. */
  deferred?: true;
  manifest: readonly Shown[];
}

/** A result, with its producer's summary and confidence. Its inputs may lower that confidence further. */
export interface Report {
  value: Json;
  summary?: Words;
  confidence?: number;
  /** Why it is not certain. */
  doubt?: Words;
  cached?: "fresh" | "stale";
  /** Work that an agent was asked for and left undone, and why. */
  undone?: Undone;
  /** The part of the request that the agent says is not its job. Empty if it says that there is none. */
  rest?: string;
}

export interface TaskDone extends Report {
  type: "task.done";
  /** For a look-up of notes: the tasks that published them. */
  drawsOn?: readonly string[];
  /** In format 1, for a router's pick: what embedding the request cost. */
  usage?: CallUsage;
  /** It came from a recording or a stub, and nothing was called. */
  rehearsed?: true;
  /** The earlier write whose result this is: a path in this run, or `run:path` in another. */
  replayOf?: string;
  /** For a question in a thread: the work that was unfinished when the reply came. */
  unfinished?: readonly Unfinished[];
  /** The signal that it used up. */
  signal?: string;
}

export interface AskOpened {
  type: "ask.opened";
  kind: AskKind;
  message: Words;
  value?: Json;
  schema?: JsonSchema;
  to?: string;
  escalateTo?: string;
  expiresAt?: Instant;
  /** The edited arguments in `value` were refused. Approved as they are, they are checked afresh like any edit. */
  refusedEdit?: true;
}

export interface FailedAttempt {
  failure: Failure;
  /** A write that may have taken effect. */
  uncertain?: true;
  /** Its business key has been written with other arguments. */
  conflict?: true;
  retryAfterMs?: number;
}

export type Undone = "not-allowed" | "not-possible";

/** Only a lead reports "unfinished": while writing the answer, it found more work for its members. */
export type MemberStatus = "done" | "declined" | "false-premise" | "failed" | "unfinished";

/** What a model says of its own work. */
export interface Claim extends Pick<Report, "confidence" | "undone" | "rest"> {
  status: MemberStatus;
  summary?: string;
  /** The id of a task whose result looks wrong. */
  doubts?: string;
}

/** What the runtime made of a model's reply. A result's data is the event's `value`. */
export type Reading =
  | { kind: "calls"; calls: readonly CallReading[] }
  | ({ kind: "result" } & Claim)
  | { kind: "plan"; plan: Plan; repairs: readonly string[]; unchanged?: true; withdraw?: Json }
  | { kind: "pick"; pick: StageResult }
  /** `uncalled` where the model wrote text in place of a tool call. */
  | { kind: "faults"; faults: readonly string[]; uncalled?: true };

export type CallReading = { id: string; name: string } & (
  | { input: Json; builtin?: BuiltinTool | "reply"; fault?: undefined }
  /** `madeUp` where it holds an identifier that the model was not shown. */
  | { fault: string; madeUp?: true }
);

/** Events that were appended together. `seq` numbers the last of them, counting from 1. */
export interface Commit {
  readonly seq: number;
  readonly at: Instant;
  readonly events: readonly Event[];
}
