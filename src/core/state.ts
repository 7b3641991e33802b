import type { Agenda } from "./agenda.js";
import type { Attachment } from "./attachments.js";
import type { Failure } from "./errors.js";
import type { Event, NewTask, Report, RunStarted } from "./events.js";
import type { Rewritten } from "./framing.js";
import type { Json } from "./json.js";
import type { Attempted, ModelTask, Task, ToolTask } from "./kinds/index.js";
import type { Kind, NodeRules } from "./kinds/kind.js";
import type { Decision, OpenAsk } from "./policy/asks.js";
import type { Rejection } from "./policy/rejections.js";
import type { Amount, Reservation } from "./policy/reservations.js";
import { DEFAULT_LIMITS, type Limits, type NodeSpec, type Spec, type Step } from "./spec.js";
import type { QuestionTask } from "./state.js";
import type { Earlier, Stopped } from "./thread/earlier.js";
import type { Recalled } from "./thread/memory.js";
import type { Words } from "./words/say.js";

/** Milliseconds since the epoch. */
export type Instant = number;

export type RunStatus = "running" | "waiting" | "blocked" | "done" | "failed" | "cancelled";
export type PlanSource = "lead" | "classifier" | "cache" | "contracts" | "caller";
export type ModelRole = "turn" | "batch" | "plan" | "answer" | "summary" | "route";

export type Role = ModelRole | "try" | "reviewer" | "arbiter" | "work";

export interface Requester {
  readonly id: string;
  readonly scopes?: readonly string[];
  /** An IANA name, such as "Asia/Shanghai". Models are told the date there. */
  readonly timeZone?: string;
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
  /** The table of kinds. It is carried here because the kinds' own code needs it, and so cannot import it. */
  readonly kinds: Readonly<Record<NodeSpec["kind"], NodeRules<NodeSpec> & Pick<Kind<Task>, "delegates">>>;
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
  /** It was cancelled because the task that delegated it had ended. */
  endedWithAsker?: true;
  /** An approver has edited a call. Until then, no task needs to search the others for edits. */
  hasEdits?: true;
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
  readonly alerts: { readonly path: string; readonly code: string; readonly message: Words }[];
  readonly files: Map<string, Attachment>;
  earlier?: Earlier;
  stopped?: Stopped;
  /** The questions that the requester has answered in the run's thread. */
  readonly replies: QuestionTask[];
  /** Its calls of `withdraw`. */
  readonly withdrawals: Task[];
  /** Why each of its own writes was withdrawn, by `namesOf` that write. */
  readonly withdrawn: Map<string, string>;
  readonly agenda: Agenda;
}

export type Ending =
  | ({ status: "done"; output: Json; replayOf?: string } & Omit<Report, "value">)
  | { status: "failed"; failure: Failure }
  | { status: "skipped"; failure?: Failure }
  | { status: "cancelled" };

export interface TaskBase {
  /** Its entry in the table of kinds. */
  readonly rules: Kind<Task>;
  readonly spec: NodeSpec;
  /** What it is to its parent, where that has several sorts of children. */
  readonly role?: Role;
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
  conclusion?: { output?: Json; summary?: Words };
  /** How far what it was given can be trusted. */
  basis: number;
  /** Once done: the least of its basis, its own confidence and that of all it was made from. */
  confidence: number;
  /** The result to use if its work breaks down: a stale cache entry, or the first result of a redo. */
  fallbackResult?: Report;
  /** Present once it has been redone. Its children before `from` belong to the first try. */
  redo?: { readonly from: number; readonly first: Report };
  /** What a model is shown of its result, where its tool has a `view` and a prompt has needed it. */
  view?: Json;
  /** What its `instructions` gave, where those are a function. */
  instructions?: string;
  /** For an agent or a team that has memory. Null where this run may not use it. */
  memory?: Recalled | null;
  cacheKey?: string;
  alerted?: true;
  weak?: true;
  rewritten?: Rewritten;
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
  /** Turns, tries and replans are counted from this child. A person's decision moves it forward. */
  since: number;
  usage: Usage;
  /** Attempts in flight at or beneath it. */
  running: number;
  spent: Amount;
  reserved: Amount;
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

export function newChild({ path }: Task, id: string | number, child: NewTask): Event {
  return { type: "task.created", path: `${path}/${id}`, ...child };
}

/** The task, then its parent, and so on up to the root. */
export function lineage(task: Task): Task[] {
  const line: Task[] = [];
  for (let at: Task | undefined = task; at; at = at.parent) line.push(at);
  return line;
}

/** The nearest agent or team above a task. */
export function delegatorOf({ parent }: Task): Task | undefined {
  return parent?.rules.delegates ? parent : parent && delegatorOf(parent);
}

/** Whether it runs a runnable, and is not a part of one such as a model call. */
export function runsNode({ kind, spec }: Task): boolean {
  return kind === spec.kind || kind === "review";
}

export function isAttempted(task: Task): task is Attempted {
  return task.rules.start !== undefined;
}

export function outputOf(task: Task | undefined): Json | undefined {
  return task?.end?.status === "done" ? task.end.output : undefined;
}

export function failureOf(task: Task): Failure | undefined {
  return task.end && "failure" in task.end ? task.end.failure : undefined;
}

/** A runnable that has checks keeps to its limits over all its tries. */
export function limitsSetBy(task: Task): Limits | undefined {
  return runsNode(task) && task.role !== "try" ? task.spec.limits : undefined;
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
export function isTopmost({ parent, role }: Task): boolean {
  return !parent || (!parent.parent && role === "try");
}

/** Whether a task above has an output guard, which has not seen this task's result. */
export function isBeneathGuard(task: Task): boolean {
  return lineage(task)
    .slice(1)
    .some((above) => above.spec.functions.includes("guards.output"));
}

export type * from "./kinds/index.js";

export function misplaced({ path }: TaskBase): Error {
  return new Error(`The journal puts a task at ${path} that cannot be there.`);
}
