import type { TaskCreated } from "./events.js";
import type { NodeSpec, Step } from "./spec.js";
import { modelSettingsOf } from "./spec.js";
import { type Instant, NO_USAGE, nodeOf, type RunState, type Task, type TaskBase } from "./state.js";
import { newProgress, stepsOfPlan } from "./steps.js";
import { isTry } from "./tries.js";

const NO_DECISIONS = Object.freeze([]);
/** Room for a short summary, and for the reasoning that some models put before it. */
const SUMMARY_TOKENS = 1024;
const NOTHING = Object.freeze({ tokens: 0, usd: 0 });

export function newTask(run: RunState, event: TaskCreated & { path: string }, at: Instant): Task {
  const cut = event.path.lastIndexOf("/");
  const parent = cut < 0 ? undefined : run.tasks.get(event.path.slice(0, cut));
  const id = event.path.slice(cut + 1);
  const base: TaskBase = {
    run,
    path: event.path,
    id,
    parent,
    index: parent?.children.length ?? 0,
    step: stepOf(parent, id),
    lookUp: event.kind === undefined ? event.lookUp : undefined,
    createdAt: at,
    createdSeq: run.seq,
    openedAt: at,
    children: [],
    openChildren: 0,
    phase: event.kind === "plan" ? "active" : "preparing",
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
    cacheKey: undefined,
    weak: undefined,
    rehearsed: undefined,
    end: undefined,
    endedAt: undefined,
    endedSeq: undefined,
    ask: undefined,
    verdict: undefined,
  };
  if (event.kind === undefined) return ofNode(base, nodeOf(run.spec, event.node));
  if (event.kind === "each")
    return extend(base, { kind: "each", spec: nodeOf(run.spec, event.node), begun: [] });
  if (event.kind === "builtin" && parent) {
    return extend(base, { kind: "builtin", spec: parent.spec, builtin: event.builtin, drawsOn: [] });
  }
  if (event.kind === "question" && parent?.kind === "agent") {
    return extend(base, { kind: "question", spec: parent.spec });
  }
  if (event.kind === "plan" && parent?.kind === "team") {
    const { plan, source, repairs = [], redo: redoes } = event;
    const planned = new Map(plan.tasks.map((one) => [one.task_id, one]));
    const progress = newProgress(stepsOfPlan(plan));
    return extend(base, {
      kind: "plan",
      spec: parent.spec,
      parent,
      plan,
      planned,
      source,
      repairs,
      redoes,
      progress,
    });
  }
  const owner = parent?.kind === "model" ? parent.owner : parent;
  const settings = owner && modelSettingsOf(owner.spec);
  if (
    event.kind === "model" &&
    settings &&
    (owner.kind === "agent" || owner.kind === "team" || owner.kind === "router")
  ) {
    const { role } = event;
    const own = role === "summary" ? { ...settings, maxOutputTokens: SUMMARY_TOKENS } : settings;
    const counts = { attempts: 0, failures: 0, economy: 0, maxOutputTokens: 0 } as const;
    return extend(base, { kind: "model", spec: owner.spec, owner, role, settings: own, ...counts });
  }
  throw new Error(`The journal puts a ${event.kind} task at ${event.path}, where none can be.`);
}

function ofNode(base: TaskBase, spec: NodeSpec): Task {
  if (spec.checks && !isTry(base)) return extend(base, { kind: "review", spec, checks: spec.checks });
  switch (spec.kind) {
    case "router":
      return extend(base, { kind: "router", spec });
    case "panel":
      return extend(base, { kind: "panel", spec });
    case "tool":
      return extend(base, { kind: "tool", spec, attempts: 0, failures: 0, uncertain: false });
    case "agent":
      return extend(base, { kind: "agent", spec });
    case "team":
      return extend(base, { kind: "team", spec });
    case "flow":
      return extend(base, { kind: "flow", spec, progress: newProgress(spec.steps) });
    case "wait":
      return extend(base, { kind: "wait", spec });
  }
}

/** In place: spreading a task is several times slower, and this runs for every one. */
function extend<Kind extends Task["kind"], Rest extends { kind: Kind }>(base: TaskBase, rest: Rest) {
  return Object.assign(base, rest);
}

function stepOf(parent: Task | undefined, id: string): Step | undefined {
  if (parent?.kind === "flow" || parent?.kind === "plan") return parent.progress.layout.byId.get(id);
  return parent?.kind === "each" ? parent.step : undefined;
}
