import { newAgenda } from "./agenda.js";
import type { RunStarted, TaskCreated } from "./events.js";
import { KINDS } from "./kinds/index.js";
import type { Kind } from "./kinds/kind.js";
import type { Spec } from "./spec.js";
import { type Instant, NO_USAGE, nodeOf, type RunState, type Task, type TaskBase } from "./state.js";
import { earlierFrom } from "./thread/earlier.js";

const NO_DECISIONS = Object.freeze([]);
const NOTHING = Object.freeze({ tokens: 0, usd: 0 });

export function newTask(run: RunState, event: TaskCreated & { path: string }, at: Instant): Task {
  const cut = event.path.lastIndexOf("/");
  const parent = cut < 0 ? undefined : run.tasks.get(event.path.slice(0, cut));
  const id = event.path.slice(cut + 1);
  const spec = "node" in event ? nodeOf(run.spec, event.node) : parent?.spec;
  if (!spec) throw new Error(`The journal puts a ${event.kind} task at the root.`);
  const role = parent?.rules.children?.roleOf?.(parent, event);
  // A runnable that has checks runs as the tries of a review, which stands in its place.
  const rules: Kind<Task> = KINDS[event.kind ?? (spec.checks && role !== "try" ? "review" : spec.kind)];
  const base: TaskBase = {
    rules,
    spec,
    role,
    run,
    path: event.path,
    id,
    parent,
    index: parent?.children.length ?? 0,
    step: parent?.rules.children?.stepOf?.(parent, id),
    lookUp: event.kind === undefined ? event.lookUp : undefined,
    createdAt: at,
    createdSeq: run.seq,
    openedAt: at,
    children: [],
    openChildren: 0,
    phase: "preparing",
    input: event.value,
    given: event.given,
    halted: false,
    wrote: false,
    asked: false,
    decisions: NO_DECISIONS,
    since: 0,
    usage: NO_USAGE,
    running: 0,
    spent: NOTHING,
    reserved: NOTHING,
    basis: 1,
    confidence: 1,
    // Set here so that tasks keep one shape in V8, whatever happens to them and in whatever order.
    memory: undefined,
    cacheKey: undefined,
    weak: undefined,
    rewritten: undefined,
    rehearsed: undefined,
    end: undefined,
    endedAt: undefined,
    endedSeq: undefined,
    ask: undefined,
    verdict: undefined,
  };
  // Each kind adds to this in place: copying a task is several times slower.
  return rules.create(base, spec, event);
}

export function newState(spec: Spec, start: RunStarted, at: Instant): RunState {
  return {
    spec,
    kinds: KINDS,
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
    earlier: start.history && start.thread === undefined ? earlierFrom(start.history) : undefined,
    replies: [],
    withdrawals: [],
    withdrawn: new Map(),
    agenda: newAgenda(),
  };
}
