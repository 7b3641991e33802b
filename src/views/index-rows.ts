import type { Event } from "../core/events.js";
import type { Json } from "../core/json.js";
import {
  NO_USAGE,
  type RunState,
  type RunStatus,
  statusOf,
  type ToolTask,
  type Usage,
} from "../core/state.js";
import { askOf } from "./asks.js";
import type { Ask } from "./types.js";

/** What a commit changes in the tables that lists are read from. */
export interface IndexRows {
  readonly status: RunStatus;
  readonly statusChanged: boolean;
  readonly usage: Usage;
  /** Whether a task finished, which shows that the run is not what kills its workers. */
  readonly progressed: boolean;
  /** By path: the task's open ask, or nothing where it no longer has one. */
  readonly asks: ReadonlyMap<string, Ask | undefined>;
  readonly writes: readonly WriteChange[];
}

export interface KeyedWrite {
  readonly tenant: string;
  readonly tool: string;
  readonly key: string;
  readonly input: Json;
  readonly run: string;
  readonly path: string;
  readonly origin: string;
}

export type WriteChange = { readonly write: KeyedWrite } & (
  | { readonly status: "done"; readonly result: Json }
  | { readonly status: "unknown" | "free" }
);

/** `run` is the state after `events`, and `before` its status before them. */
export function indexRows(run: RunState, events: readonly Event[], before: RunStatus): IndexRows {
  const asks = new Map<string, Ask | undefined>();
  const keyed = new Set<ToolTask>();
  for (const event of events) {
    const task = "path" in event ? run.tasks.get(event.path) : undefined;
    if (task?.asked) asks.set(task.path, task.ask && askOf(task, task.ask));
    if (task?.kind === "tool" && task.businessKey !== undefined && task.attempts > 0) keyed.add(task);
  }
  const status = statusOf(run);
  return {
    status,
    statusChanged: status !== before,
    usage: run.root?.usage ?? NO_USAGE,
    progressed: events.some(({ type }) => type === "task.done" || type === "model.replied"),
    asks,
    writes: [...keyed].flatMap(changeOf),
  };
}

export function keyedWrite({ run, spec, path }: ToolTask, key: string, input: Json): KeyedWrite {
  const { tenant, id } = run.start;
  return { tenant, tool: spec.name, key, input, run: run.start.key, path, origin: `${id}:${path}` };
}

function changeOf(task: ToolTask): WriteChange[] {
  const write = keyedWrite(task, task.businessKey ?? "", task.input ?? null);
  const result = task.end?.status === "done" ? task.end.output : task.landed;
  if (result !== undefined) return [{ write, status: "done", result }];
  if (task.run.inFlight.has(task)) return [];
  const last = task.decisions.at(-1);
  const ruledOut = last?.ask.kind === "outcome-unknown" && last.verdict === "rejected";
  const fellBack = task.openChildren > 0 || task.children.some((one) => one.kind === "tool" && one.uncertain);
  return [{ write, status: (task.uncertain && !ruledOut) || fellBack ? "unknown" : "free" }];
}
