import type { Lack } from "../endings.js";
import type { Failure } from "../errors.js";
import type { Event, TaskCreated, TaskEvent } from "../events.js";
import type { Json } from "../json.js";
import type { Shown } from "../model.js";
import type { Recorded } from "../recording.js";
import type { ModelSettings, NodeSpec, Step } from "../spec.js";
import type { Instant, Role, RouterTask, Task, TaskBase } from "../state.js";
import type { Place } from "./graph/place.js";
import type { Routing } from "./router/picks.js";

/** All that is particular to one kind of task. The rest of the core is written once, over these. */
export interface Kind<Own extends TaskBase> {
  /** Adds the kind's own state to what every task has. */
  create(base: TaskBase, spec: Own["spec"], event: TaskCreated): Own;
  /** What should become true next, once user code has prepared the task. */
  decide(task: Own, now: Instant): Event[];
  /** The children that go on when a failed task is retried. */
  retries(task: Own): Task[];
  /** The tasks that its result was made from. Its confidence is at most the lowest of theirs. */
  madeFrom(task: Own): Task[];
  /** The entries that it adds to a recording, by path. */
  records(task: Own, kept: Kept): [string, Recorded][];
  /** What a trace shows of it, beyond what it shows of every task. */
  shows(task: Own): Shows;

  /** Updates the kind's own state. It sees each event before the common state does. */
  evolve?(task: Own, event: TaskEvent): void;
  /** Events that replace preparing the task, as when it must wait or can share another's work. */
  instead?(task: Own): Event[] | undefined;
  /** For a kind that is attempted: the event that starts an attempt, or one that must come first. Nothing to wait. */
  start?(task: Own, now: Instant): Event | undefined;
  /** A model chooses whom it hands work to, so it counts towards `limits.depth`. */
  readonly delegates?: true;
  /** Whether a model chose the calls beneath it. Those that are `once` then need approval by default. */
  isModelsChoice?(task: Own): boolean;
  /** Its later children may do the work of its earlier ones again. */
  readonly repeats?: true;
  /** It is its owner's own work, as a model call is, and so bears its owner's name. */
  readonly isOwnersWork?: true;
  /** Its summary tells of its own result, and does not repeat a child's. */
  readonly hasOwnSummary?: true;
  /** It is a leaf whose recorded result a replay uses. */
  readonly isReplayed?: true;
  /** The runnables that it may still need, where those are not all that its spec names. */
  ahead?(task: Own): readonly string[];
  /** For a task that is done: the work that it left undone. */
  missing?(task: Own): Lack[];
  /** For a task that is done: the children whose results it decided against. */
  dissenters?(task: Own): Task[];
  readonly children?: ChildRules<Own>;
}

/** How a kind that has children treats each of them. */
export interface ChildRules<Own> {
  roleOf?(task: Own, created: TaskCreated): Role | undefined;
  /** The step that the child with this id carries out. */
  stepOf?(task: Own, id: string): Step | undefined;
  placeOf?(task: Own, child: Task): Place | undefined;
  /** The tasks whose results the child was given, or that were seen by the model that chose it. */
  givenTo?(task: Own, child: Task): Task[];
  /** Whether the child is a member whose results go into its record. */
  isMember?(task: Own, child: Task): boolean;
  /** Whether the outcome's chain lists the child. */
  isLink?(task: Own, child: Task): boolean;
  /** Whether the child's output becomes this task's own, with no check or person on the way. */
  givesAnswer?(task: Own, child: Task): boolean;
  /** The children that a fork from this one keeps. By default, those before it. */
  keptBeside?(task: Own, child: Task): Task[];
  /** The earlier tasks whose work this child does again. */
  redoneBy?(task: Own, child: Task): Task[];
  /** Whether the child's work has since been done again, so that its result no longer counts. */
  isReplaced?(task: Own, child: Task): boolean;
  /** The siblings whose writes come before the child's, nearest first. A planned one may not exist yet. */
  writersBefore?(task: Own, child: Task): Iterable<{ path: string; other?: Task }>;
  onCreated?(task: Own, child: Task): void;
  /** The child has its input. */
  onBegun?(task: Own, child: Task): void;
  onEnded?(task: Own, child: Task): void;
}

/** What a kind that users define, such as a tool or a team, also says of its spec. */
export interface NodeRules<Own> {
  /** The runnables that it names. */
  parts(spec: Own): readonly string[];
  /** The model that it calls itself. */
  model(spec: Own): ModelSettings | undefined;
  /** The alias of the embedding model that it calls. */
  embeddings?(spec: Own): string | undefined;
  /** Tokens for one run of it. `steps` is the number of turns that a plan expects. */
  estimate(spec: Own, part: (name: string) => { spec: NodeSpec; tokens: number }, steps?: number): number;
}

export type RunnableKind<Own extends TaskBase> = Kind<Own> & NodeRules<Own["spec"]>;

/** Which tasks a recording keeps. For a fork, `from` is the task that runs again. */
export interface Kept {
  keep(task: Task): boolean;
  readonly from?: Task;
}

export interface Shows {
  readonly name?: string;
  /** Where it has not ended. */
  readonly status?: "running" | "waiting" | "queued";
  /** What it waits for, other than a person. */
  readonly waits?: { readonly signal?: string; readonly remote?: string; readonly until?: Instant };
  readonly attempts?: number;
  readonly output?: Json;
  readonly error?: Failure;
  readonly partialText?: string;
  readonly model?: string;
  readonly promptVersion?: string;
  readonly manifest?: readonly Shown[];
  readonly routing?: Routing & {
    readonly choices: readonly string[];
    readonly corrected?: RouterTask["correction"];
  };
}
