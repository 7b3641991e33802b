import { type Agenda, newAgenda } from "./agenda.js";
import type { Decision, OpenAsk } from "./asks.js";
import type { Attachment } from "./attachments.js";
import type { Economy } from "./budget.js";
import type { Failure } from "./errors.js";
import type { CallPlan, Reading, Report, RunStarted, Setback } from "./events.js";
import { isObject, type Json } from "./json.js";
import type { ModelReply } from "./model.js";
import type { Routing } from "./picks.js";
import type { Plan } from "./plan.js";
import type { Rejection } from "./rejections.js";
import type { Amount, Reservation } from "./reservations.js";
import type { Builtin, Checks, PanelSpec, RouterSpec } from "./spec.js";
import {
  type AgentSpec,
  type Audience,
  DEFAULT_LIMITS,
  type FlowSpec,
  type Limits,
  type ModelSettings,
  type NodeSpec,
  type Spec,
  type Step,
  type TeamSpec,
  type ToolSpec,
  type WaitSpec,
} from "./spec.js";
import type { Progress } from "./steps.js";

/** Milliseconds since the epoch. */
export type Instant = number;

export type RunStatus = "running" | "waiting" | "blocked" | "done" | "failed" | "cancelled";
export type PlanSource = "lead" | "classifier" | "cache" | "contracts" | "caller";
export type ModelRole = "turn" | "batch" | "plan" | "answer" | "summary" | "route";

export interface Requester {
  readonly id: string;
  readonly scopes?: readonly string[];
}

export interface Usage {
  readonly modelCalls: number;
  readonly inputTokens: number;
  readonly outputTokens: number;
  /** Null once any call has used a model with no known price. */
  readonly usd: number | null;
  /** Set once any call's tokens had to be estimated. */
  readonly estimated?: true;
}

export const NO_USAGE: Usage = { modelCalls: 0, inputTokens: 0, outputTokens: 0, usd: 0 };

/** A journal, folded. Only `evolve` changes it, apart from its agenda. */
export interface RunState {
  spec: Spec;
  readonly start: RunStarted;
  seq: number;
  readonly startedAt: Instant;
  updatedAt: Instant;
  root?: Task;
  parked: boolean;
  blocked?: Failure;
  /** When the store was last put back from a backup. */
  restoredAt?: Instant;
  /** Every task, in the order of creation. */
  readonly tasks: Map<string, Task>;
  readonly inFlight: Set<Attempted>;
  /** The requests to providers that have yet to be settled, by id. */
  readonly reservations: Map<string, Reservation>;
  /** It was cancelled because the task whose worker asked for it had ended. */
  endedWithAsker?: true;
  /** Every ask there has been, open or closed, and the task it belongs to. */
  readonly asks: Map<string, Task>;
  /** The tasks for which a person has rejected something. */
  readonly rejected: Set<Task>;
  /** Signals that no wait has used yet, oldest first. */
  readonly signals: Map<string, Json[]>;
  /** The waits that have had each signal, in order. */
  readonly heard: Map<string, Task[]>;
  /** The writes that a model could ask for again, by tool and arguments. */
  readonly writes: Map<string, ToolTask[]>;
  /** The first call to summarise each value, by its digest. */
  readonly summaries: Map<string, ModelTask>;
  readonly alerts: { readonly path: string; readonly code: string; readonly message: string }[];
  readonly files: Map<string, Attachment>;
  readonly agenda: Agenda;
}

export type Ending =
  | ({ status: "done"; output: Json; replayOf?: string } & Omit<Report, "value">)
  | { status: "failed"; failure: Failure }
  | { status: "skipped"; failure?: Failure }
  | { status: "cancelled" };

export interface TaskBase {
  readonly run: RunState;
  readonly path: string;
  readonly id: string;
  readonly parent?: Task;
  /** Its place among its parent's children. */
  readonly index: number;
  /** The step or planned task that it carries out. The items of an `each` share theirs. */
  readonly step?: Step;
  /** Present where it is one of its parent's `given` look-ups: the name of its result. */
  readonly lookUp?: string;
  readonly createdAt: Instant;
  /** The numbers of the events that created and ended it. Unlike times, they say which came first. */
  readonly createdSeq: number;
  endedSeq?: number;
  /** When it was created, or last reopened. */
  openedAt: Instant;
  readonly children: Task[];
  openChildren: number;
  /** User code runs while it is `preparing` and `finishing`; the core decides while it is `active`. */
  phase: "preparing" | "active" | "finishing";
  input?: Json;
  given?: Json;
  conclusion?: { output?: Json; summary?: string };
  /** How far what it was given can be trusted. */
  basis: number;
  /** Once done: the least of its basis, its own confidence and that of all it was made from. */
  confidence: number;
  /** What it ends with if it breaks down. */
  standby?: Report;
  /** Present once it has been redone. Its children before `from` belong to the first try. */
  redo?: { readonly from: number; readonly first: Report };
  /** What a model is shown of its result, where its tool has a `view` and a prompt has needed it. */
  view?: Json;
  cacheKey?: string;
  alerted?: true;
  weak?: true;
  rehearsed?: true;
  end?: Ending;
  endedAt?: Instant;
  stopping?: "drain" | "abort";
  /** Whether it has stopped any of its children. */
  halted: boolean;
  /** Whether a write has been attempted at or beneath it. */
  wrote: boolean;
  ask?: OpenAsk;
  /** The rejections that its latest ask would overrule. */
  overrules?: readonly Rejection[];
  /** Whether it has ever had an ask. */
  asked: boolean;
  decisions: readonly Decision[];
  /** The latest decision, until it has been acted on. */
  verdict?: Decision;
  /** Allowances (turns, tries, replans) count from this child. A person's say-so moves it on. */
  since: number;
  usage: Usage;
  /** Attempts in flight at or beneath it. */
  running: number;
  spent: Amount;
  reserved: Amount;
}

export interface AttemptState {
  attempts: number;
  /** Failed attempts, which count against its retries. Lost ones do not. */
  failures: number;
  /** The latest failed attempt, until it has been acted on. */
  setback?: Setback;
  lastFailure?: Failure;
  retryAt?: Instant;
}

export interface ToolTask extends TaskBase, AttemptState {
  readonly kind: "tool";
  readonly spec: ToolSpec;
  businessKey?: string;
  resource?: string;
  approval?: Audience | false;
  rejectedElsewhere?: readonly Rejection[];
  /** Its entry in `run.writes`. */
  signature?: string;
  /** Whether any attempt may have taken effect without our knowing. */
  uncertain: boolean;
  /** The same, until a person has ruled on it. */
  cutOff?: boolean;
  /** The result of an attempt that had been given up. */
  landed?: Json;
  /** What its maker said of that result. */
  landedWith?: Omit<Report, "value">;
  /** The latest attempt whose result was left outside the journal to be checked. */
  unchecked?: number;
  /** While a remote agent has the attempt, and is to call back by then. */
  accepted?: Instant;
  /** The ids of the runs that its worker has asked for. */
  delegated?: Set<string>;
  lastAccepted?: { readonly attempt: number; readonly at: string };
}

export interface ModelTask extends TaskBase, AttemptState {
  readonly kind: "model";
  readonly spec: AgentSpec | TeamSpec | RouterSpec;
  /** Its parent, except for a summary, which is the child of the call that needs it. */
  readonly owner: Caller;
  readonly role: ModelRole;
  readonly settings: ModelSettings;
  call?: CallPlan;
  offered?: readonly string[];
  economy: Economy;
  /** The id of its latest attempt's first reservation. */
  reservation?: string;
  /** The digest of the prompt with which it was last attempted. */
  sent?: string;
  maxOutputTokens: number;
  reply?: ModelReply & { readonly reading: Reading };
  partialText?: string;
}

export interface QuestionTask extends TaskBase {
  readonly kind: "question";
  readonly spec: AgentSpec;
}

/** Work that Convoke does itself, with no effect outside the run. */
export interface BuiltinTask extends TaskBase {
  readonly kind: "builtin";
  readonly spec: NodeSpec;
  readonly builtin: Builtin;
  drawsOn: Task[];
}

/** Stands in for a runnable that has checks. Its spec is that runnable's. */
export interface ReviewTask extends TaskBase {
  readonly kind: "review";
  readonly spec: NodeSpec;
  readonly checks: Checks;
}

export interface RouterTask extends TaskBase {
  readonly kind: "router";
  readonly spec: RouterSpec;
  routing?: Routing;
  correction?: { readonly member: string; readonly by: string };
}

export interface PanelTask extends TaskBase {
  readonly kind: "panel";
  readonly spec: PanelSpec;
}

export interface WaitTask extends TaskBase {
  readonly kind: "wait";
  readonly spec: WaitSpec;
}

export interface AgentTask extends TaskBase {
  readonly kind: "agent";
  readonly spec: AgentSpec;
  /** The model call that it shares with other items of its `each`. */
  batch?: ModelTask;
}

export interface TeamTask extends TaskBase {
  readonly kind: "team";
  readonly spec: TeamSpec;
  recalled?: { readonly plan: Plan; readonly template?: string };
  advice?: { readonly reliable: readonly string[]; readonly fragile: readonly string[] };
}

export interface FlowTask extends TaskBase {
  readonly kind: "flow";
  readonly spec: FlowSpec;
  readonly progress: Progress;
  /** The first child whose failure it cannot get past. */
  culprit?: Task;
}

export interface PlanTask extends TaskBase {
  readonly kind: "plan";
  readonly spec: TeamSpec;
  readonly parent: TeamTask;
  readonly plan: Plan;
  readonly planned: ReadonlyMap<string, Plan["tasks"][number]>;
  readonly source: PlanSource;
  readonly repairs: readonly string[];
  /** Present where it runs a doubted task again, with all that depended on it. */
  readonly redoes?: { readonly task: string; readonly reason: string };
  readonly progress: Progress;
  culprit?: Task;
}

/** Its input is the list, and its spec is that of the runnable that takes each item. */
export interface EachTask extends TaskBase {
  readonly kind: "each";
  readonly spec: NodeSpec;
  /** Its items in the order in which they got their inputs. In a chain, that is not the order of the list. */
  readonly begun: Task[];
  culprit?: Task;
}

/** The tasks that call a model. */
export type Caller = AgentTask | TeamTask | RouterTask;
export type GraphTask = FlowTask | PlanTask;
export type Attempted = ToolTask | ModelTask;
export type Task =
  | Attempted
  | QuestionTask
  | WaitTask
  | AgentTask
  | TeamTask
  | GraphTask
  | EachTask
  | BuiltinTask
  | ReviewTask
  | PanelTask
  | RouterTask;
export type TaskKind = Task["kind"];

export function newState(spec: Spec, start: RunStarted, at: Instant): RunState {
  return {
    spec,
    start,
    seq: 0,
    startedAt: at,
    updatedAt: at,
    parked: false,
    tasks: new Map(),
    inFlight: new Set(),
    reservations: new Map(),
    asks: new Map(),
    rejected: new Set(),
    signals: new Map(),
    heard: new Map(),
    writes: new Map(),
    summaries: new Map(),
    files: new Map(),
    alerts: [],
    agenda: newAgenda(),
  };
}

export function statusOf(run: RunState): RunStatus {
  const status = run.root?.end?.status;
  if (status) return status === "skipped" ? "failed" : status;
  if (run.blocked) return "blocked";
  return run.parked ? "waiting" : "running";
}

export function nodeOf(spec: Spec, name: string): NodeSpec {
  const node = spec.nodes[name];
  if (!node) throw new Error(`The spec of "${spec.root}" has no node "${name}".`);
  return node;
}

export function childOf(task: Task, id: string): Task | undefined {
  return task.run.tasks.get(`${task.path}/${id}`);
}

/** The task, then its parent, and so on up to the root. */
export function lineage(task: Task): Task[] {
  const line: Task[] = [];
  for (let at: Task | undefined = task; at; at = at.parent) line.push(at);
  return line;
}

export function isAttempted(task: Task): task is Attempted {
  return task.kind === "tool" || task.kind === "model";
}

/** The arguments that come from the requester or tenant, which no model sees and no edit changes. */
export function boundOf({ spec }: Task): string[] {
  return Object.keys((spec.kind === "tool" && spec.bind) || {});
}

/** A task's input, or another for it, less those arguments. */
export function unboundOf(task: Task, input: Json = task.input ?? null): Json {
  const bound = boundOf(task);
  if (bound.length === 0 || !isObject(input)) return input;
  return Object.fromEntries(Object.entries(input).filter(([key]) => !bound.includes(key)));
}

export function outputOf(task: Task | undefined): Json | undefined {
  return task?.end?.status === "done" ? task.end.output : undefined;
}

export function failureOf(task: Task): Failure | undefined {
  return task.end && "failure" in task.end ? task.end.failure : undefined;
}

/** A runnable that has checks keeps to its limits over all its tries. */
export function limitsSetBy({ kind, spec, parent }: Task): Limits | undefined {
  const isOneTry = parent?.kind === "review" && parent.spec === spec;
  return kind === "review" || (kind === spec.kind && !isOneTry) ? spec.limits : undefined;
}

/** The limit that this task itself sets. The root has every limit. */
export function ownLimit(task: Task, name: keyof Limits): number | undefined {
  const own = limitsSetBy(task)?.[name];
  return task.parent ? own : (task.run.start.limits?.[name] ?? own ?? DEFAULT_LIMITS[name]);
}

/** The limit that the nearest task above sets. */
export function limitOf(task: Task, name: keyof Limits): number {
  return ownLimit(task, name) ?? (task.parent ? limitOf(task.parent, name) : DEFAULT_LIMITS[name]);
}

/** Whether the run was started with this task's runnable: it is the root, or a try of the root's. */
export function isTopmost({ parent, spec }: Task): boolean {
  return !parent || (!parent.parent && parent.kind === "review" && parent.spec === spec);
}

/** An output guard above a task has not seen its result. */
export function isBeneathGuard(task: Task): boolean {
  return lineage(task)
    .slice(1)
    .some((above) => above.spec.functions.includes("guards.output"));
}
